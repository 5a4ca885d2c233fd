from sklearn.utils.estimator_checks import parametrize_with_checks

import eigendigit as ed


@parametrize_with_checks(
    [
        ed.SubspaceClassifier(),
        ed.LeastSquaresClassifier(),
        ed.RandomReLUFeatures(),
        ed.KernelClassifier(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
