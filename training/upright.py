"""The bases by which `load_dataset` tells digits that lie on their sides.

python -m training.upright
"""

import cv2
import numpy as np

import eigendigit as ed
from benchmarks.harness import DATA
from eigendigit.base.arrays import Array
from eigendigit.datasets.upright import BASES, thumbnails
from training.sources import TEST_WRITERS

RANK = 12
COUNT = 6000  # MNIST images at each size
COARSE = 10  # pixels a side: 28×28 at this size has digits as small as scikit-learn's


def bases() -> Array:
    """(10, RANK, pixels): the leading singular vectors of each digit's thumbnails."""
    mnist = ed.load_dataset(DATA / "mnist", transpose=False)
    european = ed.load_dataset(DATA / "european-digits", shape=(32, 32))
    chosen = [name.partition("/")[0] not in TEST_WRITERS for name in european.names]
    coarse = [cv2.resize(x, (COARSE,) * 2, interpolation=cv2.INTER_AREA) for x in mnist.images]
    parts = [
        (mnist.images[:COUNT], mnist.labels[:COUNT]),
        (np.stack(coarse[-COUNT:]), mnist.labels[-COUNT:]),
        (european.images[chosen], european.labels[chosen]),
    ]
    x = np.concatenate([thumbnails(images).reshape(len(images), -1) for images, _ in parts])
    x /= np.linalg.norm(x, axis=1, keepdims=True) + 1e-12
    model = ed.SubspaceClassifier(RANK).fit(x, np.concatenate([labels for _, labels in parts]))
    return np.stack([basis.T for basis in model.bases_])


if __name__ == "__main__":
    np.save(BASES, bases().astype(np.float32))
