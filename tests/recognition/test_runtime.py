import pickle

import numpy as np
import pytest
from scipy import signal

from eigendigit.learning.layers import inputs_of, outputs_of, through
from eigendigit.models.base import softmax
from eigendigit.recognition.network import EXTENT, Layer
from eigendigit.recognition.runtime import Runtime
from eigendigit.recognition.storage import load_reader
from eigendigit.recognition.strips import HEIGHT, strip_of


@pytest.mark.parametrize(
    ("stride", "dilation"), [((1, 1), 1), ((2, 1), 1), ((2, 2), 1), ((1, 1), 3)]
)
def test_a_layer_is_scipys_correlation(stride, dilation):
    rng = np.random.default_rng(0)
    x, weights, bias = rng.normal(size=(6, 9, 2)), rng.normal(size=(3, 3, 2, 4)), rng.normal(size=4)
    spread = np.zeros((3, 1 + 2 * dilation, 2, 4))
    spread[:, ::dilation] = weights
    padded = np.pad(x, ((1, 1), (dilation, dilation), (0, 0)))
    sums = np.dstack([signal.correlate(padded, spread[..., k], "valid") for k in range(4)])
    found = through([Layer(weights, bias, stride, (1, dilation), dilation)], x[None])[0]
    assert found == pytest.approx(np.maximum(sums + bias, 0)[:: stride[0], :: stride[1]], abs=1e-5)


def test_bytes_give_nearly_what_floats_give():
    reader = load_reader()
    network = reader.line.network
    strips = np.array([strip for strip in reader.replay.each() if strip.shape[1] == 72][:40])
    chances, extents, _ = Runtime(network, reader.line.ceilings)(strips)
    exact = outputs_of(network, through(network.layers, inputs_of(strips)))
    assert np.abs(chances - softmax(exact[..., :-EXTENT])).sum(axis=2).mean() < 0.02
    assert np.abs(extents - exact[..., -EXTENT:])[..., 1:].mean() < 0.01


def test_a_crop_reads_the_same_alone_in_a_batch_and_in_another_process():
    reader = load_reader()
    greys = [255 - strip for strip in reader.replay.each()[:30]]
    together = reader.line.look(greys)
    travelled = pickle.loads(pickle.dumps(reader)).line
    for grey, look in zip(greys, together, strict=True):
        assert travelled.look([grey])[0].chances == pytest.approx(look.chances, abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (500, 2), (3, 100_000), (34, 60)])
def test_any_crop_gives_a_strip_and_even_paper_gives_no_ink(shape):
    strip = strip_of(np.full(shape, 130, np.uint8))
    assert len(strip) == HEIGHT
    assert not strip.any()
