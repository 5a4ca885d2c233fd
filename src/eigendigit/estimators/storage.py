"""ed.save and ed.load: estimators to frozen models and back."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.estimators.base import Estimator, seed_of
from eigendigit.estimators.kernel import DigitClassifier, KernelClassifier
from eigendigit.estimators.textbook import LeastSquaresClassifier, SubspaceClassifier
from eigendigit.estimators.transformers import DirectionFeatures, RandomReLUFeatures
from eigendigit.models.base import Classifier
from eigendigit.models.schema import building_from
from eigendigit.models.steps import Chain, Directions, MinMax, Projection, RandomReLU, Standard
from eigendigit.models.store import load_model, save_model

_FACES = {
    face._method: face
    for face in (DigitClassifier, KernelClassifier, LeastSquaresClassifier, SubspaceClassifier)
}


def save(model: Any, path: PathLike) -> None:
    """Write a fitted estimator to a safetensors file, whole or not at all.

    A Pipeline may hold DirectionFeatures, RandomReLUFeatures, MinMaxScaler, StandardScaler and PCA
    before its classifier.
    """
    names = getattr(model, "feature_names_in_", None)
    levels = [getattr(stage, "_levels", None) for stage in _stages(model)]
    save_model(_freeze(model), path, levels, columns=None if names is None else names.tolist())


def load(path: PathLike) -> Any:
    """The estimator that `save` or `eigendigit train` wrote. Loading runs no code from the file."""
    model, notes = load_model(path)
    with building_from(path):
        estimator = _thaw(model)
    for stage, levels in zip(_stages(estimator), notes["levels"], strict=True):
        stage._levels = levels
    if isinstance(notes.get("columns"), list):
        _stages(estimator)[0].feature_names_in_ = np.array(notes["columns"], object)
    return estimator


def _stages(estimator: Any) -> list[Any]:
    """The estimators of a pipeline, and of those within it, in order."""
    if not isinstance(estimator, Pipeline):
        return [estimator]
    steps = (step for _, step in estimator.steps if step not in (None, "passthrough"))
    return [stage for step in steps for stage in _stages(step)]


def _freeze(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        *steps, last = map(_freeze, _stages(estimator))
        if steps and not isinstance(last, Classifier):
            raise InputError("Only a pipeline that ends in a classifier can be saved.")
        return Chain(last.classes, tuple(steps), last) if steps else last
    if isinstance(estimator, MinMaxScaler) and not estimator.clip:
        check_is_fitted(estimator)
        ends = np.array([estimator.data_min_, estimator.data_max_], np.float64)
        return MinMax(ends[0], ends[1], *estimator.feature_range)
    if type(estimator) in (StandardScaler, PCA):
        check_is_fitted(estimator)
        return _freeze_pca(estimator) if isinstance(estimator, PCA) else _freeze_scaler(estimator)
    if not isinstance(estimator, Estimator):
        raise InputError(
            f"Cannot save {estimator!r}. A model file holds eigendigit's estimators, and pipelines "
            "of them with MinMaxScaler, StandardScaler and PCA."
        )
    check_is_fitted(estimator)
    return estimator.model_


def _freeze_scaler(scaler: Any) -> Standard:
    """A scaler leaves as None what its settings do not need."""
    fitted = (scaler.mean_, 0), (scaler.var_, 1), (scaler.scale_, 1)
    mean, variance, deviation = (
        np.full(scaler.n_features_in_, neutral if values is None else values, np.float64)
        for values, neutral in fitted
    )
    count = float(np.max(scaler.n_samples_seen_))
    return Standard(mean, variance, deviation, count, scaler.with_mean, scaler.with_std)


def _thaw_scaler(model: Standard) -> Any:
    scaler = StandardScaler(with_mean=model.with_mean, with_std=model.with_std)
    scaler.mean_ = model.mean if model.with_mean or model.with_std else None
    scaler.var_, scaler.scale_ = (
        (model.variance, model.deviation) if model.with_std else (None, None)
    )
    scaler.n_samples_seen_, scaler.n_features_in_ = np.float64(model.count), model.width
    return scaler


def _freeze_pca(pca: Any) -> Projection:
    variances = pca.explained_variance_, pca.explained_variance_ratio_, float(pca.noise_variance_)
    settings = pca.get_params() | {"random_state": seed_of(pca.random_state)}
    return Projection(pca.mean_, pca.components_, *variances, pca.n_samples_, settings)


def _thaw_pca(model: Projection) -> Any:
    pca = PCA(**model.settings)
    pca.mean_, pca.components_, pca.noise_variance_ = model.mean, model.axes, model.noise
    pca.explained_variance_, pca.explained_variance_ratio_ = model.variances, model.shares
    pca.singular_values_ = np.sqrt(model.variances * (model.count - 1))
    pca.n_samples_, pca.n_components_ = model.count, model.width_out
    pca.n_features_in_ = model.width
    return pca


def _thaw(model: Any) -> Any:
    if isinstance(model, Chain):
        return make_pipeline(*map(_thaw, model.steps), _thaw(model.last))
    if isinstance(model, MinMax):
        return MinMaxScaler((model.bottom, model.top)).fit(np.stack([model.low, model.high]))
    if isinstance(model, Standard):
        return _thaw_scaler(model)
    if isinstance(model, Projection):
        return _thaw_pca(model)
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
