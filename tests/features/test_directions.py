import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from eigendigit import InputError
from eigendigit.features.directions import View, direction_features
from eigendigit.features.distort import affine_warps


def reference(image, view):
    """The same features in float64, with SciPy's interpolation and an arctangent."""
    image = (image - image.min()) / np.ptp(image)

    def border(a):
        return np.concatenate([a[0], a[-1], a[:, 0], a[:, -1]])

    if border(image).mean() + image[[0, 0, -1, -1], [0, -1, 0, -1]].mean() > 1:
        image = 1 - image
    ink = np.maximum(image - 2 * border(image)[border(image) < 0.25].mean(), 0)

    places = np.indices(ink.shape).reshape(2, -1)
    y0, x0 = np.average(places, axis=1, weights=ink.ravel())
    (yy, xy), (_, xx) = np.cov(places, aweights=ink.ravel(), bias=True) + np.eye(2) / 12
    slant = view.upright * np.clip(xy / yy, -1, 1)
    sides = np.sqrt([yy, xx - 2 * slant * xy + slant**2 * yy])
    side, middle = view.side, (view.side - 1) / 2
    steps = view.span / side * sides * (sides.max() / sides) ** view.aspect
    down, across = np.maximum(np.floor(steps * (1 if side == 32 else 0.75) + 0.5), 1).astype(int)
    ink = np.add.reduceat(ink, np.arange(0, ink.shape[0], down), axis=0)
    ink = np.add.reduceat(ink, np.arange(0, ink.shape[1], across), axis=1)
    dy, dx = (np.indices((side, side)) - middle) * steps[:, None, None]
    where = [(y0 + dy + 0.5) / down - 0.5, (x0 + dx + slant * dy + 0.5) / across - 0.5]
    canvas = ndimage.map_coordinates(ink, where, order=1, mode="grid-constant")

    south, east = (ndimage.sobel(canvas, axis, mode="constant") for axis in (0, 1))
    gaps = np.angle((east + 1j * south) * np.exp(-0.25j * np.pi * np.arange(8))[:, None, None])
    planes = np.hypot(east, south) * np.sqrt(2) * np.sin(np.maximum(np.pi / 4 - np.abs(gaps), 0))

    pitch = side / view.grid
    centres = (np.arange(view.grid)[:, None] + 0.5) * pitch - 0.5
    window = np.arange(side) - np.clip(np.round(centres - side / 4 + 0.5), 0, side / 2)
    pool = np.exp(-((np.pi * (np.arange(side) - centres) / (2 * pitch)) ** 2))
    pool *= (window >= 0) & (window < side / 2)
    sums = np.einsum("ry,dyx,cx->rcd", pool, planes, pool).ravel()
    return np.sqrt(sums / sums.sum())


def blob(seed, height, width):
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.standard_normal((height, width)), min(height, width) / 9)
    inside = np.outer(np.hanning(height), np.hanning(width))
    return np.abs(smooth) * inside / np.abs(smooth).max() + 0.01 * rng.random((height, width))


@given(
    st.integers(0, 999),
    st.integers(4, 150),
    st.integers(4, 150),
    st.builds(
        View,
        st.floats(3, 7),
        st.floats(0, 1),
        st.floats(0, 1),
        st.integers(3, 16),
        side=st.sampled_from([16, 32]),
    ),
    st.sampled_from([1, -1]),
)
def test_kernels_match_the_plain_reference(seed, height, width, view, polarity):
    image = polarity * blob(seed, height, width)
    found = direction_features(image[None], view)[0]
    np.testing.assert_allclose(found, reference(image, view), atol=1e-3)


def test_bytes_in_any_layout_match_the_reference(digits):
    images = digits[0][:50]
    expected = [reference(image.astype(float), View()) for image in images]
    for given_images in (images, np.asfortranarray(images), 255 - images, images + 1e12):
        np.testing.assert_allclose(direction_features(given_images), expected, atol=1e-3)


def test_bends_match_array_arithmetic(digits):
    maps = direction_features(digits[0][:70], View(grid=9)).reshape(70, 9, 9, 8)
    a, b, p, q = maps[:, 1:, 1:], maps[:, :-1, :-1], maps[:, 1:, :-1], maps[:, :-1, 1:]
    ends = np.abs([a - b, p - q, 0.7 * (a + p - b - q), 0.7 * (a + q - b - p)])
    turns = 8 * np.array([a, b, p, q]) * np.roll([b, a, q, p], 1, axis=-1)
    pool = np.exp(-0.5 * (np.arange(8) - np.arange(0.5, 8, 2)[:, None]) ** 2)
    sums = np.einsum("ry,knyxd,cx->nrckd", pool, np.vstack([ends, turns]), pool).reshape(70, -1)
    found = direction_features(digits[0][:70], View(grid=9, bends=True))
    np.testing.assert_allclose(found, np.sqrt(sums / sums.sum(axis=1, keepdims=True)), atol=1e-5)


def test_the_identity_warp_changes_nothing(digits):
    same = affine_warps(np.eye(2)[None], np.zeros((1, 2)))
    images = digits[0][:50]
    warped = direction_features(images, View(), same)
    np.testing.assert_allclose(warped, direction_features(images), atol=1e-3)


def test_blank_images_give_zeros():
    assert not direction_features(np.full((2, 9, 9), 7.0)).any()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_unusable_values_are_refused(value):
    images = np.zeros((1, 9, 9))
    images[0, 4, 4] = value
    with pytest.raises(InputError, match="NaN, infinity"):
        direction_features(images)


def test_a_plain_processor_with_no_cache_gives_the_same_results(digits, tmp_path):
    np.save(tmp_path / "images.npy", digits[0][:20])
    script = (
        "import numpy as np; from eigendigit.features import directions as d; assert d.LANES == 8;"
        "from eigendigit.models.kernel import Expansion, Stage;"
        "x = d.direction_features(np.load('images.npy')); axes = np.eye(288, dtype='f4');"
        "stage = Stage(Expansion(0 * x[0], axes, x), axes[:20, :20], 0 * x[0, :20]);"
        "np.savez('found.npz', x=x, scores=stage.scores(x));"
        "assert not d._describe.stats.cache_hits"
    )
    nowhere = {"NUMBA_CACHE_DIR": str(tmp_path / "images.npy" / "no folder")}
    plain = os.environ | nowhere | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=plain, check=True)
    expected = direction_features(digits[0][:20])
    with np.load(tmp_path / "found.npz") as found:
        np.testing.assert_allclose(found["x"], expected, atol=1e-3)
        np.testing.assert_allclose(
            found["scores"], np.exp(2 * expected @ expected.T - 2), atol=1e-3
        )
