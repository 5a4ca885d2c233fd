import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from eigendigit.features.gaussians import Gaussians
from eigendigit.features.lanes import LANES
from eigendigit.features.tiles import panels

sizes = st.integers(1, 70)


def problem(rows, width, kept, count):
    """Rows, the packed expansion, and its features in float64."""
    rng = np.random.default_rng(rows)
    x, origin = np.split(100 + rng.standard_normal((rows + 1, width), np.float32), [rows])
    axes = rng.standard_normal((width, kept), np.float32) / np.float32(np.sqrt(4 * width * kept))
    centres = rng.standard_normal((count, kept), np.float32) / np.float32(np.sqrt(2 * kept))
    features = np.exp(-cdist((x - origin).astype(float) @ axes, centres, "sqeuclidean"))
    return x, Gaussians.of(origin[0], axes, centres), features


@given(sizes, sizes, sizes, sizes, st.integers(1, 40))
def test_scores_match_float64(rows, width, kept, count, classes):
    x, gaussians, features = problem(rows, width, kept, count)
    weights = np.random.default_rng(0).standard_normal((count, classes), np.float32)
    found = gaussians.scores(x, panels(weights, LANES))[:, :classes]
    np.testing.assert_allclose(found, features @ weights, atol=2e-5)


@given(sizes | st.sampled_from([2048, 2049, 4500]), sizes, sizes, sizes, st.integers(1, 40))
def test_moments_match_float64_to_their_rounding(rows, width, kept, count, classes):
    x, gaussians, features = problem(rows, width, kept, count)
    y = np.eye(classes)[np.random.default_rng(0).integers(classes, size=rows)]
    found, centred = gaussians.moments(x, y), features - features.mean(axis=0)
    slack = 5e-4 * np.sqrt(rows)
    np.testing.assert_allclose(found.x_mean, features.mean(axis=0), atol=2.5e-4)
    np.testing.assert_allclose(found.xx, centred.T @ centred, atol=slack)
    np.testing.assert_allclose(found.xy, centred.T @ y, atol=slack)
    np.testing.assert_allclose(found.yy, rows * y.var(axis=0).sum(), atol=1e-9)


def test_features_of_0_and_1_do_not_overflow_the_sums():
    x = np.float32(8) * (np.arange(6144) % 2).astype(np.float32)[:, None]
    found = Gaussians.of(x[0], np.ones((1, 1), np.float32), x[:2]).moments(x, x > 0)
    np.testing.assert_allclose(found.xx, 1536 * np.array([[1, -1], [-1, 1]]), rtol=1e-3)
