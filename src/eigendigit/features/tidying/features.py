"""Direction features of crops that are tidied first, where they need it."""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.features.directions import NO_WARPS, View, direction_features, flatten
from eigendigit.features.tidying.crops import tidy


def tidy_features(
    images: Array, view: View, warps: Array = NO_WARPS, first_warp: int = 0
) -> tuple[Array, Array]:
    """As `direction_features`, and also the images, with each spoiled one replaced by its ink."""
    suspect = np.empty(len(images), bool)
    features = direction_features(images, view, warps, first_warp, suspect)
    (rows,) = suspect.nonzero()
    if not len(rows):
        return features, images
    inks = np.zeros((len(rows), *images.shape[1:]), np.uint8)
    changed = tidy(*flatten(images[rows]), inks)
    if changed.any():
        rows, inks = rows[changed], inks[changed]
        features[rows] = direction_features(inks, view, warps, first_warp)
        images = images.astype(np.result_type(images, inks))
        images[rows] = inks
    return features, images
