import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, special
from sklearn.datasets import make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_score

import eigendigit as ed
from benchmarks.spoiling import spoiled
from eigendigit.models.metrics import calibration_error, error_after_rejecting


@pytest.fixture(scope="module")
def mnist_model(public):
    return ed.DigitClassifier().fit(*public("mnist", "train"))


def test_with_every_row_a_centre_it_is_kernel_ridge_regression():
    x, y = make_moons(150, noise=0.3, random_state=0)
    ours = ed.KernelClassifier(gamma=2.0, alpha=0.5).fit(x, y).model_.stage
    targets = np.eye(2)[y] - ours.intercept
    theirs = KernelRidge(alpha=0.5, kernel="rbf", gamma=2.0).fit(x, targets)
    new = make_moons(50, noise=0.3, random_state=1)[0]
    np.testing.assert_allclose(ours.scores(new), theirs.predict(new) + ours.intercept, atol=0.01)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-12, 0), (1e12, 0)])
def test_kernel_classifier_ignores_the_unit_and_the_origin(digits, scale, offset):
    x, y = digits[0] * float(scale) + offset, digits[1]
    assert ed.KernelClassifier().fit(x[:900], y[:900]).score(x[900:], y[900:]) > 0.96


def test_mnist_accuracy_and_confidence(mnist_model, public):
    images, truth = public("mnist", "test")
    chances = mnist_model.predict_proba(images)
    right, confidence = chances.argmax(axis=1) == truth, chances.max(axis=1)
    assert (~right).sum() <= 55
    assert calibration_error(right, confidence) < 0.01
    assert error_after_rejecting(right, confidence, 0.02) <= 0.001
    assert (chances.argmax(axis=1) == mnist_model.predict(images)).all()


def test_the_quick_stage_answers_most_and_costs_no_accuracy(mnist_model, public):
    images, model = public("mnist", "test")[0], mnist_model.model_
    both, full = model.logits(images), replace(model, margin=99).logits(images)
    assert (np.abs(both - full).max(axis=1) > 1e-3).mean() > 0.85
    assert (both.argmax(axis=1) != full.argmax(axis=1)).sum() <= 4


@pytest.mark.parametrize(
    "change",
    [
        lambda x: 255 - x,
        lambda x: x.reshape(-1, 784) / 127.5 - 1,
        lambda x: ndimage.zoom(x, (1, 3.1, 3.1), order=1),
        lambda x: ndimage.zoom(x / 255, (1, 0.6, 0.6), order=1),
        lambda x: np.pad(200 - x // 2, ((0, 0), (3, 30), (40, 9)), constant_values=200),
        lambda x: 200.0 - x / 2 + np.random.default_rng(0).normal(0, 4, x.shape),
    ],
    ids=["dark on light", "flat from -1 to 1", "large", "small", "off centre", "grainy paper"],
)
def test_another_size_range_or_polarity(mnist_model, public, change):
    images, truth = public("mnist", "test")
    assert mnist_model.score(change(images[:1000]), truth[:1000]) > 0.985


def test_blanks_and_noise_get_low_confidence(mnist_model):
    rng = np.random.default_rng(5)
    static = rng.random((300, 28, 28))
    for images in (0 * static, static, static < 0.2, rng.normal(size=(300, 50, 35))):
        assert np.quantile(mnist_model.predict_proba(images).max(axis=1), 0.99) < 0.5


@pytest.mark.parametrize("effort", ["fast", "best"])
def test_five_examples_a_class_with_text_labels(public, effort):
    images, labels = public("mnist", "train")
    names = np.array(list("٠١٢٣٤٥٦٧٨٩"))[labels]
    few = np.concatenate([np.flatnonzero(labels == digit)[:5] for digit in range(10)])
    model = ed.DigitClassifier(effort).fit(images[few], names[few])
    assert model.score(images[-2000:], names[-2000:]) > 0.9


def test_sorted_data_with_a_rare_class_trains_as_well(public):
    images, labels = public("mnist", "train")
    rows = np.flatnonzero((labels[:20_000] != 7) | (np.arange(20_000) < 300))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    assert (
        ed.DigitClassifier().fit(images[rows], labels[rows]).score(*public("mnist", "test")) > 0.975
    )


@pytest.mark.parametrize("make", [ed.KernelClassifier, ed.DigitClassifier])
def test_partial_fit_learns_more_rows_and_a_new_class(make, digits):
    x, y = digits
    first = np.flatnonzero(y[:200] != 9)
    model = make().partial_fit(x[first], y[first])
    assert model.score(x[1300:], y[1300:]) < 0.9
    assert model.partial_fit(x[200:1300], y[200:1300]).score(x[1300:], y[1300:]) > 0.93


def test_calls_from_several_threads_agree(digits):
    x, y = digits

    def job(threads):
        return ed.DigitClassifier().fit(x[:100], y[:100]).predict(np.tile(x, (2, 1, 1)))

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(job, range(3))
    assert all((found == first).all() for found in others)


def test_cross_validation_clones_it(digits):
    assert cross_val_score(ed.DigitClassifier(), digits[0][:400], digits[1][:400], cv=2).min() > 0.9


def test_flat_images_that_are_not_square_are_refused():
    with pytest.raises(ed.InputError, match=r"flat squares, but the shape is \(4, 30\)"):
        ed.DigitClassifier().fit(np.ones((4, 30)), [0, 1, 0, 1])


@pytest.mark.parametrize("make", [ed.KernelClassifier, ed.DigitClassifier, ed.SubspaceClassifier])
def test_partial_fit_takes_classes_but_not_labels_of_another_kind(make, digits):
    x, y = digits[0][:5, :, :, None], digits[1][:5]
    model = make().partial_fit(x, y, classes=range(10))
    assert model.predict_proba(x).shape == (5, 10)
    with pytest.raises(ed.InputError, match="text and some are numbers"):
        model.partial_fit(x, y.astype(str))
    assert (model.predict(x) == y).all()


@pytest.mark.parametrize("shape", [(16, 16), (64, 64), (28, 28, 3)])
def test_one_image_is_not_taken_for_a_batch(mnist_model, shape):
    image = np.zeros(shape)
    image[4:-4, shape[1] // 2] = 1
    with pytest.raises(ed.InputError, match="one image is"):
        mnist_model.predict(image)


@pytest.mark.parametrize("shape", [(28, 28), (56, 64)])
@pytest.mark.parametrize("kind", ["frame", "part of a frame", "underline", "shadow"])
def test_crops_as_users_cut_them(mnist_model, public, kind, shape):
    images, truth = (part[:400] for part in public("mnist", "test"))
    assert mnist_model.score(spoiled(images, kind, shape), truth) >= 0.97


def test_a_line_or_a_shadow_alone_is_no_digit(mnist_model):
    images = np.zeros((3, 28, 28))
    images[0, 25] = images[1, :, 2] = 1
    images[2] = np.arange(28)
    assert mnist_model.predict_proba(images).max() < 0.5


def test_a_model_taught_on_framed_crops_reads_clean_ones(public):
    images, labels = public("mnist", "train")
    model = ed.DigitClassifier().fit(spoiled(images[:600], "frame", (28, 28)), labels[:600])
    assert model.score(images[-1000:], labels[-1000:]) > 0.97


def test_weights_give_weighted_kernel_ridge_regression():
    x, y = make_moons(600, noise=0.3, random_state=0)
    weights = np.random.default_rng(0).exponential(size=600) * (1 + 4 * y)
    ours = ed.KernelClassifier(gamma=2.0, alpha=0.5).fit(x, y, weights).model_.stage
    theirs = KernelRidge(alpha=0.5, kernel="rbf", gamma=2.0)
    theirs.fit(x, np.eye(2)[y] - ours.intercept, weights)
    np.testing.assert_allclose(ours.scores(x), theirs.predict(x) + ours.intercept, atol=0.02)


def test_digit_weights_count_as_repeats_in_any_unit(digits):
    x, y = digits[0][:100], digits[1][:100]
    weights, new = np.arange(100) % 3, digits[0][-200:]
    repeated = ed.DigitClassifier().fit(x.repeat(weights, axis=0), y.repeat(weights))
    weighted = ed.DigitClassifier().fit(x[::-1], y[::-1], weights[::-1] / 1024)
    np.testing.assert_allclose(weighted.predict_proba(new), repeated.predict_proba(new), atol=1e-6)


@pytest.mark.parametrize("make", [ed.KernelClassifier, ed.DigitClassifier])
def test_the_heavier_of_two_labellings_wins(make, digits):
    x, y = digits[0][:300], digits[1][:300]
    model = make().fit(np.vstack([x, x]), np.r_[y, 9 - y], np.repeat([1, 0.1], 300))
    assert model.score(x, y) > 0.98
    assert model.partial_fit(x, 9 - y, sample_weight=np.full(300, 10)).score(x, 9 - y) > 0.98


def test_decision_function_gives_the_log_odds(digits):
    x, y = digits[0][:100], digits[1][:100]
    many, two = ed.DigitClassifier().fit(x, y), ed.DigitClassifier().fit(x, y > 4)
    chances = special.softmax(many.decision_function(x), axis=1)
    np.testing.assert_allclose(chances, many.predict_proba(x), atol=1e-6)
    chances = special.expit(two.decision_function(x))
    np.testing.assert_allclose(chances, two.predict_proba(x)[:, 1], atol=1e-6)


def test_a_pickle_holds_nothing_packed_for_this_processor(mnist_model, digits):
    expected, content = mnist_model.predict(digits[0]), pickle.dumps(mnist_model.model_)
    assert b"Gaussians" not in content
    assert (pickle.loads(content).predict(digits[0]) == expected).all()
