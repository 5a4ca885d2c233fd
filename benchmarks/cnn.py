"""The peer: a small tuned CNN, trained with PyTorch and served with ONNX Runtime."""

import io
import warnings
from collections.abc import Callable

import numpy as np
import onnxruntime
import torch
from torch import nn

from eigendigit.base.arrays import Array
from eigendigit.base.threads import thread_count

BATCH = 128


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 5, padding=2, bias=False)
    return [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()]


def train(images: Array, labels: Array, epochs: int = 4, seed: int = 0) -> nn.Module:
    """Train on 28×28 bytes, in float32 and channels-last, with AdamW and one cycle."""
    torch.manual_seed(seed)
    torch.set_num_threads(thread_count())
    dense = [nn.Linear(32 * 7 * 7, 128, bias=False), nn.BatchNorm1d(128), nn.ReLU()]
    net = nn.Sequential(*_block(1, 16), *_block(16, 32), nn.Flatten(), *dense, nn.Linear(128, 10))
    net = net.to(memory_format=torch.channels_last)
    x, y = torch.tensor(images)[:, None] / 255, torch.tensor(labels).long()
    steps = len(x) // BATCH
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=epochs * steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(x))[: steps * BATCH].reshape(steps, BATCH):
            scores = net(x[rows].contiguous(memory_format=torch.channels_last))
            loss = nn.functional.cross_entropy(scores, y[rows], label_smoothing=0.1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return net.eval()


def serve(net: nn.Module) -> Callable[[Array, int], Array]:
    """A function from raw images and a batch size to labels."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
        torch.onnx.export(net, (torch.zeros(2, 1, 28, 28),), file, dynamo=False, **names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    session = onnxruntime.InferenceSession(file.getvalue(), options)

    def predict(images: Array, batch: int) -> Array:
        parts = (images[start : start + batch, None] for start in range(0, len(images), batch))
        scores = [session.run(None, {"x": part * np.float32(1 / 255)})[0] for part in parts]
        return np.concatenate(scores).argmax(axis=1)

    return predict
