"""Training the line reader's network by back-propagation, with CTC. Only this needs PyTorch."""

import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import ALPHABET
from eigendigit.learning.ctc import Label, align
from eigendigit.learning.layers import inputs_of
from eigendigit.recognition.network import EXTENT, Layer, Network
from eigendigit.recognition.runtime import WEIGHT_LEVELS
from eigendigit.recognition.strips import FRAME, strip_of
from eigendigit.recognition.symbols import NO_FIGURES, OTHER
from training.synthetic.dice import Dice
from training.synthetic.hands import Hands
from training.synthetic.photo import Crop, random_crop

SYMBOLS = ALPHABET + NO_FIGURES
_WIDEST = 256  # columns of a strip to train on
_BATCH_COLUMNS = 8192  # about 90 strips of the usual width
_ECHOES = 500, 1500  # new batches between a batch and its repeats
_AHEAD = 64  # batches that are made before they are needed
_LEEWAY = 1.5  # frames, each way from a symbol's middle
_ELSEWHERE = 1e-6  # times a symbol's chance: crowded symbols must still find room
_SAVES = 10  # checkpoints in a run
_MUON_RATE, _ADAM_RATE, _DECAY = 0.01, 0.003, 0.02
_WARM_UP, _COOL_DOWN, _ROUNDED = 0.02, 0.85, 0.06  # shares of the run


class Shape(NamedTuple):
    window: tuple[int, int]
    channels: int
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (1, 1)
    dilation: int = 1
    residual: bool = False


SHAPES = (
    Shape((3, 3), 16),
    Shape((3, 3), 32),
    Shape((3, 3), 64, stride=(2, 2)),
    Shape((3, 3), 64, residual=True),
    Shape((3, 3), 96, stride=(2, 1)),
    Shape((3, 3), 96, residual=True),
    Shape((4, 1), 192, padding=(0, 0)),
    *(Shape((1, 3), 192, (1, 1), (0, step), step, True) for step in (1, 2, 4)),
)


@dataclass(frozen=True)
class Batch:
    strips: Array
    labels: list[str]
    boxes: Array
    allowed: Array  # (strips, frames, blank and symbols): where each may be said


class Block(nn.Module):
    """A `Layer` with batch normalisation. Its weights are a matrix, as Muon wants them."""

    rounded = False

    def __init__(self, channels: int, shape: Shape) -> None:
        super().__init__()
        inputs = shape.window[0] * shape.window[1] * channels
        self.shape, self.norm = shape, nn.BatchNorm2d(shape.channels, momentum=0.02)
        self.matrix = nn.Parameter(torch.randn(shape.channels, inputs) / inputs**0.5)

    def weights(self) -> torch.Tensor:
        matrix = self.matrix
        if self.rounded:  # as they will run, while the slope goes straight through
            steps = matrix.abs().amax(dim=1, keepdim=True) / WEIGHT_LEVELS
            matrix = matrix + ((matrix / steps).round() * steps - matrix).detach()
        return matrix.view(self.shape.channels, *self.shape.window, -1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shape, weights = self.shape, self.weights().permute(0, 3, 1, 2)
        y = functional.conv2d(x, weights, None, shape.stride, shape.padding, (1, shape.dilation))
        y = self.norm(y).relu_()
        return x + y if shape.residual else y

    def frozen(self) -> Layer:
        norm = self.norm
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weights = (self.weights().permute(1, 2, 3, 0) * gain).contiguous().numpy()
        return Layer(weights, (norm.bias - gain * norm.running_mean).numpy(), *self.shape[2:])


class Trainee(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        channels = [4, *(shape.channels for shape in SHAPES)]
        self.blocks = nn.Sequential(*map(Block, channels, SHAPES))
        self.last = nn.Linear(channels[-1], 1 + len(SYMBOLS) + EXTENT)

    def forward(self, strips: Array) -> torch.Tensor:
        x = torch.from_numpy(inputs_of(strips)).permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.blocks(x)
        return self.last(features.permute(0, 2, 3, 1).squeeze(1).float())

    @torch.no_grad()
    def frozen(self) -> Network:
        weights, bias = self.last.weight.T.contiguous().numpy(), self.last.bias.clone().numpy()
        return Network(tuple(block.frozen() for block in self.blocks), weights, bias)


def batches(hands: Hands, seed: int, columns: int = _BATCH_COLUMNS) -> Iterator[Batch]:
    """An endless run of batches of new crops. Those of a batch have one width."""
    dice, waiting = Dice(seed), defaultdict(list)
    while True:
        crop = random_crop(hands, dice)
        strip = strip_of(crop.grey)
        width = strip.shape[1]
        if width <= _WIDEST:
            waiting[width].append((strip, crop))
            if len(waiting[width]) * width >= columns:
                strips, crops = zip(*waiting.pop(width), strict=True)
                yield Batch(
                    np.stack(strips),
                    [crop.label for crop in crops],
                    np.array([crop.box for crop in crops], np.float32),
                    np.array([_allowed(crop, width // FRAME) for crop in crops]),
                )


def _allowed(crop: Crop, frames: int) -> Array:
    """A symbol may be said only near its middle. Left free, CTC drops and doubles wide digits."""
    allowed = np.zeros((frames, 1 + len(SYMBOLS)), bool)
    allowed[:, [0, 1 + SYMBOLS.index(OTHER)]] = True
    for symbol, left, right in crop.spans:
        middle = min(max(frames * (left + right) / 2, 0), frames)
        first, stop = max(round(middle - _LEEWAY), 0), round(middle + _LEEWAY)
        allowed[first:stop, 1 + SYMBOLS.index(symbol)] = True
    return allowed


def in_background(hands: Hands, seed: int) -> Iterator[Batch]:
    """`batches`, made by another process."""

    class Source(IterableDataset):
        def __iter__(self) -> Iterator[Batch]:
            return batches(hands, seed)

    options = {"num_workers": 1, "prefetch_factor": _AHEAD, "multiprocessing_context": "fork"}
    yield from DataLoader(Source(), batch_size=None, **options)


def echoed(source: Iterator[Batch]) -> Iterator[Batch]:
    """Each batch, and again after each of _ECHOES: a crop costs as much to make as to learn."""
    past: deque[Batch] = deque(maxlen=max(_ECHOES) + 1)
    for batch in source:
        past.appendleft(batch)
        yield from (past[delay] for delay in (0, *_ECHOES) if delay < len(past))


def loss_of(outputs: torch.Tensor, batch: Batch) -> torch.Tensor:
    """CTC on the symbols, and a little for telling where the writing is."""
    frames, logs = outputs.shape[1], outputs[..., :-EXTENT].log_softmax(2)
    labels = [Label.exact(text, SYMBOLS) for text in batch.labels]
    given = align(logs.detach().exp().numpy() * np.where(batch.allowed, 1, _ELSEWHERE), labels)[1]
    spelling = -(torch.from_numpy(given.astype(np.float32)) * logs).sum()
    left, top, right, bottom = torch.from_numpy(batch.boxes).T[..., None]
    middles = (torch.arange(frames) + 0.5) / frames
    within = ((torch.minimum(middles - left, right - middles) * frames + 0.7).clamp(0, 1)) * (
        right > left
    )
    present = functional.binary_cross_entropy_with_logits(outputs[..., -3], within, reduction="sum")
    off = (outputs[..., -2] - top).abs() + (outputs[..., -1] - bottom).abs()
    return (spelling + 0.04 * present + 0.08 * (within * off).sum()) * FRAME / _BATCH_COLUMNS


def train(
    source: Iterator[Batch],
    steps: int,
    checkpoint: Path,
    watch: Callable[[Network], str] | None = None,
) -> Network:
    """Train for `steps` batches. A run that was cut short goes on from its `checkpoint`."""
    torch.manual_seed(0)
    trainee = Trainee()
    matrices = [block.matrix for block in trainee.blocks]
    others = [part for name, part in trainee.named_parameters() if not name.endswith("matrix")]
    optimisers = (
        torch.optim.Muon(matrices, _MUON_RATE, _DECAY, momentum=0.9, ns_steps=4),
        torch.optim.AdamW(others, _ADAM_RATE, (0.9, 0.98), weight_decay=0, fused=True),
    )
    parts, done = (trainee, *optimisers), 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if done >= steps:
        return trainee.frozen()
    began, total, strips = time.monotonic(), 0.0, 0
    for step, batch in zip(range(1, steps + 1), source, strict=False):
        if step <= done:
            continue
        pace = min(step / (_WARM_UP * steps), 1, 0.01 + (1 - step / steps) / _COOL_DOWN)
        for block in trainee.blocks:
            block.rounded = step > (1 - _ROUNDED) * steps
        loss = loss_of(trainee(batch.strips), batch)
        loss.backward()
        for optimiser, rate in zip(optimisers, (_MUON_RATE, _ADAM_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = pace * rate
            optimiser.step()
            optimiser.zero_grad()
        total, strips = total + loss.item() * _BATCH_COLUMNS / FRAME, strips + len(batch.labels)
        if step % max(steps // _SAVES, 1) == 0 or step == steps:
            torch.save([step, *(part.state_dict() for part in parts)], checkpoint)
            progress = f"Step {step:,} of {steps:,}, {time.monotonic() - began:.0f} s"
            seen = watch(trainee.frozen()) if watch else ""
            print(f"{progress}: loss {total / strips:.3f} {seen}", file=sys.stderr, flush=True)
            total, strips = 0.0, 0
    return trainee.frozen()
