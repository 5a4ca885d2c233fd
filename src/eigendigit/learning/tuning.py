"""Tuning the line reader's layers by gradient, in NumPy.

The first layers find strokes, which are the same in every hand, so they stay as they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.learning.ctc import Label, align
from eigendigit.learning.layers import gather, inputs_of, outputs_of, respond, scatter, through
from eigendigit.learning.lessons import Lesson, batches_of, labels_of, varied
from eigendigit.models.base import softmax
from eigendigit.recognition.network import EXTENT, Layer, Network

FIXED_LAYERS = 3
_BATCH_COLUMNS = 720  # of strips of one width: about ten
_STEP_COLUMNS = 1400  # of strips for each step, so that one takes in a few widths
_REPLAYED = 0.2, 1.0  # columns of the replay for each of the lessons: with many, and with few
_FEW = 100  # lessons: with fewer, the steps shrink and the replay grows
_RATE = 0.02  # of a step, as a share of the size of its output's weights
_WARM_UP = 0.08  # share of the run
_MOMENTUM, _MEMORY = 0.9, 0.98  # Adam's two decays
_WORST = 8.0  # a label with a greater loss pulls less, as it may be wrong
_KEEP_EXTENT = (
    0.04,
    1.0,
    1.0,
)  # weights of the pulls toward the old outputs for where the writing is


def tune(
    network: Network, lessons: Sequence[Lesson], replay: Sequence[Lesson], columns: int, seed: int
) -> Network:
    """The network after Adam has gone through `columns` of varied lessons, and some replay."""
    rng = np.random.default_rng(seed)
    parts = [part.astype(np.float32) for part in tunable_parts(network)]
    sizes = [np.sqrt(np.square(w).reshape(-1, w.shape[-1]).mean(axis=0)) for w in parts[::2]]
    plenty = min(len(lessons) / _FEW, 1) ** 0.5
    replay_share = min(_REPLAYED[0] / plenty**2, _REPLAYED[1])
    rates = [plenty * _RATE * size for size in sizes for _ in ("weights", "bias")]
    moments = [np.zeros((2, *part.shape), np.float32) for part in parts]
    tuned = with_parts(network, parts)  # its arrays are `parts`, which change in place
    new, old = _endless(lessons, rng), _endless(replay, rng)
    done = replayed = step = 0
    while done < columns:
        slopes, stop, step = [np.zeros_like(part) for part in parts], done + _STEP_COLUMNS, step + 1
        while done < stop:
            is_old = replayed < replay_share * done
            batch = next(old if is_old else new)
            strips = np.array([varied(lesson.strip, rng) for lesson in batch])
            found = gradient(tuned, strips, labels_of(batch), network)
            for total, slope in zip(slopes, found, strict=True):
                total += slope
            replayed += is_old * strips.shape[0] * strips.shape[2]
            done += (not is_old) * strips.shape[0] * strips.shape[2]
        pace = min(done / columns / _WARM_UP, max(1 - done / columns, 0) + _STEP_COLUMNS / columns)
        pace *= (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        for part, slope, (mean, square), rate in zip(parts, slopes, moments, rates, strict=True):
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _MEMORY) * (slope * slope - square)
            part -= mean * (pace * rate) / np.sqrt(square + np.float32(1e-8))
    return tuned


def averaged(networks: Sequence[Network]) -> Network:
    """The mean of networks that were tuned from one. It has learnt what each of them has."""
    parts = zip(*map(tunable_parts, networks), strict=True)
    return with_parts(networks[0], [np.mean(each, axis=0) for each in parts])


def tunable_parts(network: Network) -> list[Array]:
    """Weights and bias, in turn, of each layer that is tuned."""
    layers: list[Layer | Network] = [*network.layers[FIXED_LAYERS:], network]
    return [part for layer in layers for part in (layer.weights, layer.bias)]


def with_parts(network: Network, parts: list[Array]) -> Network:
    pairs = zip(network.layers[FIXED_LAYERS:], parts[::2], parts[1::2], strict=False)
    tuned = (replace(layer, weights=weights, bias=bias) for layer, weights, bias in pairs)
    return Network((*network.layers[:FIXED_LAYERS], *tuned), *parts[-2:])


def gradient(network: Network, strips: Bytes, labels: list[Label], base: Network) -> list[Array]:
    """The slope of the labels' loss in each of the `tunable_parts`, by back-propagation.

    With no labels, the loss is the distance from what `base` says, and where it sees the writing.
    """
    x = shared = through(network.layers[:FIXED_LAYERS], inputs_of(strips))
    trail = []
    for layer in network.layers[FIXED_LAYERS:]:
        gathered = gather(layer, x)
        y = respond(layer, gathered)
        trail.append((layer, x.shape, gathered, y))
        x = y + x if layer.residual else y
    outputs = outputs_of(network, x)
    chances, back = softmax(outputs[..., :-EXTENT]), np.zeros_like(outputs)
    if labels:
        losses, given = align(chances, labels)
        pulls = _WORST / np.maximum(losses, _WORST)
        back[..., :-EXTENT] = (chances - given) * pulls[:, None, None]
    else:
        old = outputs_of(base, through(base.layers[FIXED_LAYERS:], shared))
        back[..., :-EXTENT] = chances - softmax(old[..., :-EXTENT])
        back[..., -EXTENT:] = (outputs - old)[..., -EXTENT:] * _KEEP_EXTENT

    flat = back.reshape(-1, back.shape[2])
    slopes = [flat.sum(axis=0), x.reshape(len(flat), -1).T @ flat]
    back = (flat @ network.weights.T).reshape(x.shape)
    for layer, shape, gathered, y in reversed(trail):
        flat = (back * (y > 0)).reshape(-1, y.shape[3])
        weights = gathered.reshape(len(flat), -1).T @ flat
        slopes += [flat.sum(axis=0), weights.reshape(layer.weights.shape)]
        if layer is not trail[0][0]:
            scattered = scatter(layer, flat, shape)
            back = scattered + back if layer.residual else scattered
    return slopes[::-1]


def _endless(lessons: Sequence[Lesson], rng: np.random.Generator) -> Iterator[list[Lesson]]:
    while True:
        mixed = [lessons[i] for i in rng.permutation(len(lessons))]
        batches = list(batches_of(mixed, _BATCH_COLUMNS))
        yield from (batches[at] for at in rng.permutation(len(batches)))
