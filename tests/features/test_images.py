import cv2
import numpy as np
import pytest

from eigendigit import InputError
from eigendigit.features.images import as_images


@pytest.mark.parametrize("shape", [(16, 16), (28, 28), (64, 64), (90, 64), (100, 100), (200, 256)])
@pytest.mark.parametrize("grain", [0, 8])
def test_a_lone_picture_is_refused_at_any_size(digits, shape, grain):
    rng = np.random.default_rng(0)
    for digit in digits[0][:10]:
        picture = cv2.resize(255 * (digit / digit.max()), shape[::-1]) + rng.normal(0, grain, shape)
        for given in (picture, 255 - picture, np.dstack([picture] * 3), np.dstack([picture] * 4)):
            with pytest.raises(InputError, match="one image is"):
                as_images(given)


@pytest.mark.parametrize("count", [1, 30, 63, 64, 65, 190])
def test_batches_of_flat_images_are_not_taken_for_a_picture(digits, count):
    x, y = digits[0].reshape(-1, 64), digits[1]
    for rows in (x[:count], x[np.argsort(y)][:count], x[y == 1][:count], x[[0] * count]):
        assert as_images(rows).shape == (len(rows), 8, 8)
