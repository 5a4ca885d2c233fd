import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from eigendigit.models.neighbours import ClassMeans, Index, NearestNeighbour
from eigendigit.models.tangents import TangentDistance


@pytest.mark.parametrize("width", [1, 40, 600])
@pytest.mark.parametrize("count", [1, 7])
def test_the_index_is_exact_and_ties_go_to_the_first(width, count):
    rng = np.random.default_rng(width)
    rows = np.tile(rng.integers(0, 3, (150, width)), (2, 1)).astype(np.float32)
    queries = np.vstack([rows[:20], rng.integers(0, 3, (600, width))], dtype=np.float32)
    expected = np.argsort(cdist(queries, rows, "sqeuclidean"), kind="stable")[:, :count]
    np.testing.assert_array_equal(Index.of(rows).nearest(queries, count), expected)


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (2.0**-90, 0), (2.0**90, 0), (1, 1e9)])
def test_real_digits_in_any_units(public, factor, offset):
    images, labels = public("mnist", "test")
    x, y, z = images[:1000].reshape(-1, 784), labels[:1000], images[-100:].reshape(-1, 784)
    means = [x[y == digit].mean(axis=0) for digit in range(10)]
    expected = {ClassMeans: cdist(z, means).argmin(1), NearestNeighbour: y[cdist(z, x).argmin(1)]}
    for method, answers in expected.items():
        model = method.fit(x * float(factor) + offset, y)
        np.testing.assert_array_equal(model.predict(z * float(factor) + offset), answers)


def plane_of(image, sigma):
    """A smoothed image and its seven tangents, as Eldén lists them."""
    p = ndimage.gaussian_filter(image / 1, sigma, mode="nearest")
    py, px = (each[1:-1, 1:-1] for each in np.gradient(np.pad(p, 1, "edge")))
    y, x = np.indices(p.shape)
    moves = [px, py, y * px - x * py, x * px + y * py, x * px - y * py, y * px + x * py]
    return p.ravel(), np.reshape([*moves, px**2 + py**2], (7, -1)).T


@pytest.mark.parametrize(
    ("crop", "sigma"), [(np.s_[:, 4:, 7:21], 0.75), (np.s_[:, ::4, 4:24:3], 0.75 * 7 / 16)]
)
def test_tangent_distances_against_least_squares(public, crop, sigma):
    images, labels = public("mnist", "test")
    images = images[:40][crop].copy()
    images[[0, 30]] = 0  # which have no tangents
    planes = [plane_of(image, sigma) for image in images]

    def distance(one, other):
        gap, both = one[0] - other[0], np.hstack([one[1], other[1]])
        return np.linalg.norm(gap - both @ np.linalg.lstsq(both, gap, 1e-9)[0])

    expected = np.array([[distance(one, other) for other in planes[:30]] for one in planes[30:]])
    model = TangentDistance.fit(images[:30], labels[:30])
    places, found = model.distances(images[30:])
    np.testing.assert_allclose(found, np.take_along_axis(expected, places, 1), 1e-3, 0.5)
    np.testing.assert_array_equal(model.predict(images[30:]), labels[expected.argmin(axis=1)])


def test_tangent_distance_halves_the_errors_on_eldens_digits(public):
    (x, y), (z, truth) = public("zipdata", "train"), public("zipdata", "test")
    plain, tangent = (m.fit(x, y).predict(z) != truth for m in (NearestNeighbour, TangentDistance))
    assert tangent.sum() < 0.55 * plain.sum()
