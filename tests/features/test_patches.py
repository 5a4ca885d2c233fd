import numpy as np

from eigendigit.features.directions import View, direction_features
from eigendigit.features.patches import Patches


def test_patch_features_match_array_arithmetic(digits):
    directions = direction_features(digits[0][:20], View(grid=16))
    layer = Patches.learn(directions, np.random.default_rng(0))
    maps = directions.reshape(20, 16, 16, 8).astype(float)
    squares = [
        [maps[:, y : y + 4, x : x + 4].reshape(20, -1) for x in range(13)] for y in range(13)
    ]
    white = np.array(squares) @ layer.whitening
    likeness = white @ layer.filters - 0.15 * np.linalg.norm(white, axis=-1, keepdims=True)
    pool = np.exp(-2 * ((np.arange(13) + 0.5) / 3.25 - np.arange(0.5, 4)[:, None]) ** 2)
    sums = np.einsum("ry,cx,yxnk->nrck", pool, pool, likeness.clip(0), optimize=True).reshape(
        20, -1
    )
    expected = np.sqrt(sums / sums.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(layer.features(directions), expected, atol=2e-4)


def test_blanks_teach_a_layer_that_gives_zeros():
    blanks = np.zeros((3, 2048), np.float32)
    assert not Patches.learn(blanks, np.random.default_rng(0)).features(blanks).any()
