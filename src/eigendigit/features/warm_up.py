"""Calling the digit classifier's kernels, so that the package's build can compile them."""

import numpy as np

from eigendigit.features.directions import View, direction_features
from eigendigit.features.gaussians import Gaussians
from eigendigit.features.lanes import LANES
from eigendigit.features.patches import CELLS, Patches
from eigendigit.features.tidying.features import tidy_features
from eigendigit.features.tiles import panels


def warm_up() -> None:
    framed = np.pad(255 * np.eye(24, dtype=np.uint8), 1, constant_values=255)[None]
    for images in (framed, framed / 255):
        x = tidy_features(images, View(bends=True))[0][:, :2]
    gaussians = Gaussians.of(x[0], np.eye(2, dtype=np.float32), x)
    gaussians.scores(x, panels(np.ones((1, 1)), LANES))
    gaussians.moments(x, np.ones((1, 1)))
    fine = direction_features(framed, View(grid=CELLS))
    Patches.learn(fine, np.random.default_rng(0)).features(fine)
