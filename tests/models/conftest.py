import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import eigendigit as ed

MODELS = {
    "subspace": lambda: ed.SubspaceClassifier(4, {"n1": 2}, early_exit=0.1),
    "least-squares": ed.LeastSquaresClassifier,
    "random-features": lambda: make_pipeline(
        MinMaxScaler((-1, 1)), ed.RandomReLUFeatures(20), ed.LeastSquaresClassifier(1.0)
    ),
    "kernel": lambda: make_pipeline(ed.DirectionFeatures(grid=3), ed.KernelClassifier(30, 8)),
    "digit": ed.DigitClassifier,
    "best": lambda: ed.DigitClassifier("best"),
}


@pytest.fixture(scope="session", params=MODELS)
def fitted(request, digits):
    """A small model of each kind, with text labels."""
    labels = np.char.add("n", digits[1][:60].astype(str))
    return MODELS[request.param]().fit(digits[0][:60].reshape(-1, 64), labels)
