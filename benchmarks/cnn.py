"""The peer: a small tuned CNN, trained with PyTorch and served in the quickest of several ways."""

import copy
import io
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import onnxruntime
import torch
from torch import nn

from eigendigit.base.arrays import Array
from eigendigit.base.threads import thread_count

BATCH = 128
# Where the processor cannot multiply bfloat16, float32 is quicker.
BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
Predict = Callable[[Array], Array]


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 5, padding=2, bias=False)
    return [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()]


def train(images: Array, labels: Array, epochs: int = 4, seed: int = 0) -> nn.Module:
    """Train on 28×28 bytes, channels-last, with AdamW and one cycle."""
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
            with torch.autocast("cpu", torch.bfloat16, BFLOAT16):
                scores = net(x[rows].contiguous(memory_format=torch.channels_last))
                loss = nn.functional.cross_entropy(scores, y[rows], label_smoothing=0.1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return net.eval()


def _in_onnx_runtime(net: nn.Module, threads: int) -> Predict:
    """In float32: it has no bfloat16 convolution, and its bytes are no quicker on this network."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
        torch.onnx.export(net, (torch.zeros(2, 1, 28, 28),), file, dynamo=False, **names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows the next
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda x: session.run(None, {"x": x[:, None] * np.float32(1 / 255)})[0].argmax(axis=1)


def _in_pytorch(net: nn.Module, kind: torch.dtype, threads: int) -> Predict:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        sample = torch.zeros(2, 1, 28, 28, dtype=kind)
        frozen = torch.jit.freeze(torch.jit.trace(copy.deepcopy(net).to(kind), sample))

    @torch.no_grad()
    def predict(images: Array) -> Array:
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        x = torch.tensor(images)[:, None].to(kind) / 255
        return frozen(x.contiguous(memory_format=torch.channels_last)).argmax(1).numpy()

    return predict


def _in_batches(predict: Predict, batch: int, workers: int, images: Array) -> Array:
    parts = [images[start : start + batch] for start in range(0, len(images), batch)]
    if workers == 1 or len(parts) == 1:
        return np.concatenate(list(map(predict, parts)))
    with ThreadPoolExecutor(workers) as pool:
        return np.concatenate(list(pool.map(predict, parts)))


def servers(net: nn.Module) -> Iterator[tuple[str, Predict]]:
    """Functions from raw images to labels, with their descriptions.

    The cores either share each batch, or each take batches of their own.
    """
    kind = torch.bfloat16 if BFLOAT16 else torch.float32
    for workers, threads in {(1, thread_count()), (thread_count(), 1)}:
        runtimes = {
            "ONNX Runtime": _in_onnx_runtime(net, threads),
            f"PyTorch, {kind}": _in_pytorch(net, kind, threads),
        }
        for name, predict in runtimes.items():
            for batch in (50, 100, 200):
                words = f"{name}, {workers} batch(es) of {batch} at a time"
                yield words, partial(_in_batches, predict, batch, workers)
