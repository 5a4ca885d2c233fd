"""ed.save and ed.load: estimators to frozen models and back."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.validation import check_is_fitted

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.estimators.base import Estimator
from eigendigit.estimators.kernel import DigitClassifier, KernelClassifier
from eigendigit.estimators.textbook import LeastSquaresClassifier, SubspaceClassifier
from eigendigit.estimators.transformers import DirectionFeatures, RandomReLUFeatures
from eigendigit.models.base import Classifier
from eigendigit.models.steps import Chain, Directions, MinMax, RandomReLU
from eigendigit.models.store import load_model, save_model

_FACES = {
    face._method: face
    for face in (DigitClassifier, KernelClassifier, LeastSquaresClassifier, SubspaceClassifier)
}


def save(model: Any, path: PathLike) -> None:
    """Write a fitted estimator to a safetensors file, whole or not at all.

    A Pipeline may hold DirectionFeatures, MinMaxScaler and RandomReLUFeatures before its
    classifier.
    """
    names = getattr(model, "feature_names_in_", None)
    save_model(_freeze(model), path, columns=None if names is None else names.tolist())


def load(path: PathLike) -> Any:
    """The estimator that `save` or `eigendigit train` wrote. Loading runs no code from the file."""
    model, notes = load_model(path)
    estimator = _thaw(model)
    if isinstance(notes.get("columns"), list):
        first = estimator[0] if isinstance(estimator, Pipeline) else estimator
        first.feature_names_in_ = np.array(notes["columns"], object)
    return estimator


def _freeze(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        *steps, last = (_freeze(s) for _, s in estimator.steps if s not in (None, "passthrough"))
        if steps and not isinstance(last, Classifier):
            raise InputError("Only a pipeline that ends in a classifier can be saved.")
        return Chain(last.classes, tuple(steps), last) if steps else last
    if isinstance(estimator, MinMaxScaler) and not estimator.clip:
        check_is_fitted(estimator)
        ends = np.array([estimator.data_min_, estimator.data_max_], np.float64)
        return MinMax(ends[0], ends[1], *estimator.feature_range)
    if not isinstance(estimator, Estimator):
        raise InputError(
            f"Cannot save {estimator!r}. A model file holds eigendigit's estimators, and pipelines "
            "of them with MinMaxScaler."
        )
    check_is_fitted(estimator)
    return estimator.model_


def _thaw(model: Any) -> Any:
    if isinstance(model, Chain):
        return make_pipeline(*map(_thaw, model.steps), _thaw(model.last))
    if isinstance(model, MinMax):
        return MinMaxScaler((model.bottom, model.top)).fit(np.stack([model.low, model.high]))
    if isinstance(model, Directions):
        return DirectionFeatures(**asdict(model.view))
    estimator: Any
    if isinstance(model, RandomReLU):
        estimator = RandomReLUFeatures(len(model.signs), model.random_state)
    else:
        estimator = _FACES[type(model.method)](**asdict(model.method))
        estimator.classes_ = model.classes
    estimator.model_ = model
    if hasattr(model, "width"):
        estimator.n_features_in_ = model.width
    return estimator
