import cv2
import numpy as np
import pytest

from eigendigit.features.runs import pieces_of


@pytest.mark.parametrize("density", [0, 0.05, 0.3, 0.5, 0.8, 1])
def test_pieces_are_those_of_opencv(density):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (1, 30), (30, 1), (200, 203), *rng.integers(2, 40, (30, 2))]:
        mask = (rng.random(shape) < density).astype(np.uint8) * rng.choice([1, 255]).item()
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        ours, measured = pieces_of(mask)
        np.testing.assert_array_equal(ours, labels)
        np.testing.assert_array_equal(measured[1:], stats[1:])


def test_a_part_of_a_mask_has_its_own_pieces():
    mask = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]], np.uint8)
    labels, stats = pieces_of(mask[1:, 1:])
    assert labels.tolist() == [[1, 0, 2], [0, 0, 2]]
    assert stats[1:].tolist() == [[0, 0, 1, 1, 1], [2, 0, 1, 2, 2]]
