"""The frozen digit classifier: direction features, a quick stage, and a full one for the rest."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array, check_amount
from eigendigit.base.errors import InputError
from eigendigit.base.threads import map_rows
from eigendigit.features.directions import View, as_images, direction_features
from eigendigit.models.base import Classifier
from eigendigit.models.kernel import Stage

EFFORTS = ("fast", "best")
LEAST_LIKENESS = 0.1
_CHUNK_PIXELS = 800_000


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
    quick: Stage  # sees the first view
    full: tuple[Stage, ...]  # one for each view; their scores are averaged
    margin: float  # the quick stage answers if its best score leads by more
    quick_sharpness: float
    full_sharpness: float

    def __post_init__(self) -> None:
        super().__post_init__()
        for view, stage in zip(self.views[:1] + self.views, (self.quick, *self.full), strict=True):
            if not isinstance(view, View):
                raise InputError("The views are of the wrong kind.")
            stage.check(view.size, len(self.classes))
        for name in ("margin", "quick_sharpness", "full_sharpness"):
            check_amount(name, getattr(self, name))

    def logits(self, x: Array) -> Array:
        images = as_images(x)
        step = max(1, min(_CHUNK_PIXELS // (images.shape[1] * images.shape[2]), 1000))
        if len(images) <= step:
            return self._both_stages(images)
        parts = map_rows(lambda rows: self._both_stages(images[rows]), len(images), step)
        return np.concatenate(list(parts))

    def _both_stages(self, images: Array) -> Array:
        features = direction_features(images, self.views[0])
        logits = self.quick.scores(features)
        (unsure,) = (lead(logits) <= self.margin).nonzero()
        logits *= self.quick_sharpness
        if len(unsure):
            scores = self.full[0].scores(features[unsure])
            for view, stage in zip(self.views[1:], self.full[1:], strict=True):
                scores += stage.scores(direction_features(images[unsure], view))
            scores /= len(self.full)
            # The scores of a digit add up to about 1, and those of a blank or noise to about 0.
            likeness = scores.sum(axis=1, keepdims=True).clip(LEAST_LIKENESS, 1)
            logits[unsure] = scores * (self.full_sharpness * likeness)
        return logits


def lead(scores: Array) -> Array:
    """How far each row's best score is ahead of its second."""
    ranked = scores.copy()
    ranked.sort()
    return ranked[:, -1] - ranked[:, -2]
