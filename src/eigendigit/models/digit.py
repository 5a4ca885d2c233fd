"""The frozen digit classifier: a quick stage for the easy images, and a full one for the rest."""

from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from eigendigit.base.arrays import Array, check_amount
from eigendigit.base.errors import InputError
from eigendigit.base.jit import kernel
from eigendigit.base.threads import map_rows, thread_count
from eigendigit.features.directions import View, direction_features
from eigendigit.features.images import as_images
from eigendigit.features.patches import Patches
from eigendigit.features.tidying.features import tidy_features
from eigendigit.models.base import Classifier
from eigendigit.models.kernel import Stage

EFFORTS = ("fast", "best")
# The scores of a digit add up to about 1, and those of a blank or noise to about 0.
LEAST_LIKENESS, QUICK_LIKENESS = 0.1, 0.8
_CHUNK_PIXELS = 2_000_000
_CHUNK_ROWS = 500, 2500  # fewer are not worth a thread, and threads take turns between kernels


@dataclass(frozen=True)
class DigitSettings:
    effort: str = "fast"
    random_state: int | None = 0

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise InputError(f'effort must be "fast" or "best", not {self.effort!r}.')


@dataclass(frozen=True, eq=False)
class DigitModel(Classifier):
    method: DigitSettings
    views: tuple[View, ...]
    quick: Stage  # sees the glance
    full: tuple[Stage, ...]  # one for each view; their scores are averaged
    margin: float  # the quick stage answers if its best score leads by more
    quick_sharpness: float
    full_sharpness: float
    glance: View | None = field(default=None, metadata={"added": True})  # or else the first view
    tidies: bool = field(default=False, metadata={"added": True})  # frames and shadows away
    layers: tuple[Patches, ...] = field(default=(), metadata={"added": True})  # for the first views

    def __post_init__(self) -> None:
        super().__post_init__()
        views = all(isinstance(view, View) for view in (self.quick_view, *self.views))
        if not (views and all(isinstance(layer, Patches) for layer in self.layers)):
            raise InputError("The views are of the wrong kind.")
        self.quick.check(self.quick_view.size, len(self.classes))
        for (view, layer), stage in zip(self.sights, self.full, strict=True):
            stage.check((layer or view).size, len(self.classes))
        for name in ("margin", "quick_sharpness", "full_sharpness"):
            check_amount(name, getattr(self, name))

    @property
    def quick_view(self) -> View:
        return self.views[0] if self.glance is None else self.glance

    @property
    def sights(self) -> list[tuple[View, Patches | None]]:
        """Each full stage's view, and the second layer over it if it has one."""
        return list(zip_longest(self.views, self.layers))

    def logits(self, x: Array) -> Array:
        images = as_images(x)
        least, most = _CHUNK_ROWS
        step = max(1, _CHUNK_PIXELS // (images.shape[1] * images.shape[2]))
        if len(images) <= min(step, least):
            return self._both_stages(images)
        step = min(step, most, max(least, -(-len(images) // thread_count())))
        parts = map_rows(lambda rows: self._both_stages(images[rows]), len(images), step)
        return np.concatenate(list(parts))

    def _both_stages(self, images: Array) -> Array:
        if self.tidies:
            features, images = tidy_features(images, self.quick_view)
        else:
            features = direction_features(images, self.quick_view)
        logits = self.quick.scores(features)
        doubted = lead(logits) <= self.margin
        if self.glance:  # too coarse to be trusted on what is not much like a digit
            doubted |= logits.dot(np.ones(len(self.classes), logits.dtype)) < QUICK_LIKENESS
        (unsure,) = doubted.nonzero()
        logits *= self.quick_sharpness
        if len(unsure):
            images, scores = images[unsure], np.zeros((len(unsure), len(self.classes)), np.float32)
            for (view, layer), stage in zip(self.sights, self.full, strict=True):
                features = direction_features(images, view)
                scores += stage.scores(layer.features(features) if layer else features)
            scores /= len(self.full)
            likeness = scores.sum(axis=1, keepdims=True).clip(LEAST_LIKENESS, 1)
            logits[unsure] = scores * (self.full_sharpness * likeness)
        return logits


@kernel
def lead(scores: Array) -> Array:
    """How far each row's best score is ahead of its second."""
    leads = np.empty(len(scores), scores.dtype)
    for i in range(len(scores)):
        best, second = scores[i, 0], -np.inf
        for j in range(1, scores.shape[1]):
            best, second = max(best, scores[i, j]), max(second, min(best, scores[i, j]))
        leads[i] = best - second
    return leads
