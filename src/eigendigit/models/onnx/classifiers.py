"""Each frozen classifier as ONNX: "images" in, "label" and "probabilities" out."""

import numpy as np

from eigendigit.models.base import Classifier
from eigendigit.models.digit import LEAST_LIKENESS, QUICK_LIKENESS, DigitModel
from eigendigit.models.kernel import KernelModel, Stage
from eigendigit.models.least_squares import LeastSquaresModel
from eigendigit.models.onnx import wire
from eigendigit.models.onnx.directions import direction_features, find_ink, patch_features
from eigendigit.models.onnx.graph import Graph, Value, stored
from eigendigit.models.steps import Chain, Directions, MinMax, Projection, Standard, Step
from eigendigit.models.subspace import SubspaceModel


def to_onnx(model: Classifier) -> bytes:
    graph = Graph()
    logits = _logits(model, Value(graph, "images"))
    logits.to("Softmax", axis=1, name="probabilities")
    graph.constant(model.classes).to(
        "Gather", logits.to("ArgMax", axis=1, keepdims=0), name="label"
    )
    outputs = [
        wire.port("label", stored(model.classes).dtype, ["n"]),
        wire.port("probabilities", np.float32, ["n", len(model.classes)]),
    ]
    return graph.model([wire.port("images", np.float32, ["n", "h", "w"])], outputs)


def _logits(model: Classifier, x: Value) -> Value:
    match model:
        case Chain():
            for step in model.steps:
                x = _transform(step, x)
            return _logits(model.last, x)
        case LeastSquaresModel():
            return (x.to("Flatten") @ model.weights + model.intercept) * float(model.sharpness)
        case SubspaceModel():
            return _squared_residuals(model, x.to("Flatten")) * -model.sharpness
        case KernelModel():
            return _scores(model.stage, x.to("Flatten")) * float(model.sharpness)
        case DigitModel():
            return _both_stages(model, find_ink(x))
    raise TypeError(f"{type(model).__name__} has no ONNX form")


def _transform(step: Step, x: Value) -> Value:
    if isinstance(step, Directions):
        return direction_features(find_ink(x), step.view)
    x = x.to("Flatten")
    if isinstance(step, MinMax):
        slope, offset = step.line()
        return x * slope + offset
    if isinstance(step, Standard):
        return (x - step.mean * bool(step.with_mean)) / step.deviation
    if isinstance(step, Projection):
        return (x - step.mean) @ step.matrix()
    signs = step.signs.astype(np.float32)
    return x.to("Concat", (x @ signs[:, 1:].T + signs[:, 0]).to("Relu"), axis=1)


def _squared_residuals(model: SubspaceModel, x: Value) -> Value:
    length = (x * x).sum(1).to("Max", 1e-30)

    def left(rank: int) -> Value:
        bases = model.bases[:, :rank]
        parts = (x @ bases.reshape(-1, model.width).T).to("Reshape", [0, *bases.shape[:2]])
        return -(parts * parts).sum(2).to("Flatten") / length + 1.0

    full = left(model.bases.shape[1])
    if model.method.early_exit is None:
        return full
    first = left(1)
    early = _lead(-first.to("Relu").to("Sqrt"), len(model.classes)) > float(model.method.early_exit)
    return early.to("Where", first, full)


def _scores(stage: Stage, x: Value) -> Value:
    expansion = stage.expansion
    z: Value = (x - expansion.origin) @ expansion.axes
    lifted = expansion.lifted
    exponents: Value = z @ lifted[:-2] - (z * z).sum(1) + lifted[-1]
    return exponents.to("Exp").to("MatMul", stage.weights).to("Add", stage.intercept)


def _both_stages(model: DigitModel, ink: Value) -> Value:
    """Both stages run on every image, and the quick one answers where it does in Python."""
    seen = ((direction_features(ink, view), layer) for view, layer in model.sights)
    features = [patch_features(x, layer) if layer else x for x, layer in seen]
    quick = _scores(model.quick, direction_features(ink, model.quick_view))
    first, *others = map(_scores, model.full, features)
    full = first.to("Mean", *others)
    full = full * full.sum(1).to("Clip", LEAST_LIKENESS, 1.0) * float(model.full_sharpness)
    sure = _lead(quick, len(model.classes)) > float(model.margin)
    sure = sure.to("And", quick.sum(1) > QUICK_LIKENESS) if model.glance else sure
    return sure.to("Where", quick * float(model.quick_sharpness), full)


def _lead(scores: Value, classes: int) -> Value:
    winner = scores.to("ArgMax", axis=1).to("Equal", np.arange(classes))
    second = winner.to("Where", -1e30, scores).to("ReduceMax", axes=[1])
    return scores.to("ReduceMax", axes=[1]) - second
