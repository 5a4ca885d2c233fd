import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from eigendigit.learning.calibrating import fit_logistic
from eigendigit.learning.ctc import Label, align
from eigendigit.learning.last_layer import refit_last_layer
from eigendigit.learning.layers import inputs_of, outputs_of, through
from eigendigit.learning.lessons import Lesson
from eigendigit.learning.tuning import gradient, tunable_parts, with_parts
from eigendigit.models.base import softmax
from eigendigit.recognition.network import EXTENT
from eigendigit.recognition.storage import load_reader
from tests.recognition.test_decoding import every_path


@given(st.integers(0, 10**6))
def test_the_loss_is_that_of_all_paths(seed):
    chances = np.random.default_rng(seed).dirichlet([1] * 3, 4)
    truth, texts = every_path(chances, "12"), ["", "1", "11", "121", "2121"]
    losses, given = align(np.array([chances] * 5), [Label.exact(text, "12") for text in texts])
    assert np.exp(-losses) == pytest.approx([truth[text] for text in texts])
    assert given.sum(axis=2) == pytest.approx(1)


def test_a_label_that_cannot_fit_has_no_gradient():
    chances = np.full((1, 3, 3), 1 / 3)
    losses, given = align(chances, [Label.exact("1111", "12")])
    assert np.isinf(losses[0])
    assert (given == chances).all()


def test_a_typed_label_stands_for_its_unsaid_and_closing_marks():
    chances = np.random.default_rng(0).dirichlet([1] * 6, 4)
    truth = every_path(chances, "12-.,")

    def chance(text, unsaid):
        return np.exp(-align(chances[None], [Label.typed(text, "12-.,", unsaid)])[0][0])

    def total(fits):
        return pytest.approx(sum(p for text, p in truth.items() if fits(text)))

    assert chance("12", "") == total(lambda text: text.rstrip("-.,") == "12")
    assert chance("1.2", "") == total(
        lambda text: text.rstrip("-.,") in ("1.2", "1,2", "1.,2", "1,.2")
    )
    assert chance("12", "-.,") == total(lambda text: "".join(filter(str.isdigit, text)) == "12")


def losses_of(network, strips, labels):
    outputs = outputs_of(network, through(network.layers, inputs_of(strips)))
    return align(softmax(outputs[..., :-EXTENT]), labels)[0]


@pytest.fixture(scope="module")
def lessons():
    """Synthetic strips, each labelled with its second likeliest text, so that there is a slope."""
    line, strips = load_reader().line, load_reader().replay.each()
    looks = line.look([255 - strip for strip in strips if strip.shape[1] == 64])
    seconds = ((look, sorted(look.texts, key=look.texts.get)[-2:][0]) for look in looks)
    return [
        Lesson(look.strip, Label.exact(text, line.symbols))
        for look, text in seconds
        if look.strip.shape[1] == 88 and look.texts[text] > 0.02
    ]


def test_back_propagation_gives_the_slope_that_differences_give(lessons):
    network = load_reader().line.network
    strips, labels = np.array([one.strip for one in lessons]), [one.label for one in lessons]
    kept = np.flatnonzero(losses_of(network, strips, labels) < 6)[:12]
    strips, labels = strips[kept], [labels[i] for i in kept]
    parts = tunable_parts(network)
    for place, slope in enumerate(gradient(network, strips, labels, network)):
        step = 0.02 * slope / np.square(slope).sum()  # should change the loss by 0.02 each way
        moved = (
            [*parts[:place], parts[place] + way * step, *parts[place + 1 :]] for way in (1, -1)
        )
        up, down = (losses_of(with_parts(network, some), strips, labels).sum() for some in moved)
        assert up - down == pytest.approx(0.04, rel=0.1), place


def test_least_squares_on_the_last_layer_lowers_the_loss(lessons):
    network = load_reader().line.network
    strips, labels = np.array([one.strip for one in lessons]), [one.label for one in lessons]
    refitted = refit_last_layer(network, lessons, [])
    assert (
        losses_of(refitted, strips, labels).sum() < 0.7 * losses_of(network, strips, labels).sum()
    )


def test_calibration_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 3, (500, 3))
    right = rng.logistic(size=500) < x @ [2, -1, 0]
    peer = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10).fit(x, right)
    found = fit_logistic(x, right, np.zeros(3), 2 * np.eye(3))
    assert found == pytest.approx(peer.coef_[0], abs=1e-4)
