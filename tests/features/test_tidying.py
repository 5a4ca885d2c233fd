import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from eigendigit.features.directions import View, direction_features, flatten
from eigendigit.features.tidying import shade
from eigendigit.features.tidying.crops import tidy
from eigendigit.features.tidying.features import tidy_features


def ring():
    y, x = np.indices((40, 40)) - 19.5
    return np.clip(2 - np.abs(np.hypot(y, 1.5 * x) - 10), 0, 1)


@pytest.mark.parametrize(
    "lines",
    [
        [np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]],
        [np.s_[4:6, 4:36], np.s_[34:36, 4:36], np.s_[4:36, 4:6], np.s_[4:36, 34:36]],
        [np.s_[:5], np.s_[-5:], np.s_[:, :5], np.s_[:, -5:]],
        [np.s_[:, :3]],
        [np.s_[34, 7:33]],
        [np.s_[35, start : start + 4] for start in range(3, 37, 6)],
        [np.s_[31:33, 9:31]],
        [np.s_[31]],
        [np.s_[20]],
    ],
    ids=["edge", "box", "thick", "wall", "underline", "dashes", "short", "touching", "through"],
)
@pytest.mark.parametrize("polarity", [1, -1])
def test_lines_go_and_the_digit_stays(lines, polarity):
    crop = ring()
    for line in lines:
        crop[line] = 1
    ink = tidy_features(polarity * crop[None], View())[1][0] / 255
    assert not ink[ndimage.maximum_filter(ring(), 3) == 0].any()
    assert ink[ring() == 1].mean() > 0.93


@pytest.mark.parametrize("shaded", [np.s_[:, :18], np.s_[25:], np.s_[:, 8:19]], ids=str)
def test_a_hard_shadow_goes_and_the_ink_in_it_is_restored(shaded):
    grey = 1 - ring()
    grey[shaded] *= 0.4
    np.testing.assert_allclose(tidy_features(grey[None], View())[1][0] / 255, ring(), atol=0.14)


def test_faint_ruling_goes_from_round_a_small_digit():
    crop = np.pad(ring(), 25)
    crop[[10, 56, 80], 20:] = 0.15
    crop += np.linspace(0, 0.1, 90)
    ink = tidy_features(crop[None], View())[1][0] / 255
    assert ink[30:60, 30:60].sum() == pytest.approx(ink.sum())
    assert ink[np.pad(ring(), 25) == 1].mean() > 0.85


@given(st.integers(0, 99), st.integers(2, 30), st.integers(2, 30))
def test_shade_is_the_opening_by_a_square(seed, height, width):
    ink = np.random.default_rng(seed).random((height, width), np.float32) / 2
    side = int(0.4 * max(height, width)) | 1
    paper = ndimage.grey_opening(np.pad(ink, side, constant_values=1), side)[side:-side, side:-side]
    expected = (ink - paper) / (1 - paper)
    uneven = (
        paper.max() - min(paper[[0, -1]].min(), paper[:, [0, -1]].min(), paper.mean())
        > shade.OFF_PAPER
    )
    expected = expected if uneven else ink.copy()
    assert shade.flatten(ink, False) == uneven
    np.testing.assert_allclose(ink, expected, atol=1e-6)


@given(st.integers(0, 999), st.integers(2, 220), st.integers(2, 220))
def test_any_pattern_of_blocks_gives_features_and_spares_the_callers_array(seed, height, width):
    rng, images = np.random.default_rng(seed), np.zeros((3, height, width), np.uint8)
    for image in (*images, *images, *images):
        y, x = np.sort(rng.integers(height + 1, size=2)), np.sort(rng.integers(width + 1, size=2))
        image[y[0] : y[1], x[0] : x[1]] = rng.integers(256)
    before, out = images.copy(), np.zeros_like(images)
    assert not out[~tidy(*flatten(images), out)].any()
    features, tidied = tidy_features(images, View())
    np.testing.assert_array_equal(features, direction_features(tidied, View()))
    np.testing.assert_array_equal(images, before)


@pytest.mark.parametrize(("name", "most"), [("mnist", 6), ("usps", 0)])
def test_clean_digits_are_left_as_they_are(public, name, most):
    images = public(name, "train")[0]
    assert (tidy_features(images, View(grid=4, side=16))[1] != images).any(
        axis=(1, 2)
    ).sum() <= most
