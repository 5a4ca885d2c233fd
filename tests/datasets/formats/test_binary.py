import io
import pickle
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigendigit import InputError, load_dataset, stream_dataset
from eigendigit.datasets.formats import binary
from tests.datasets.samples import assert_holds, digits, idx_bytes, rows_of, write, write_mnist

TRAIN, TEST = digits(30), digits(11, start=100)
IMAGES, LABELS = TRAIN


@pytest.mark.parametrize("mark", "-.")
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_mnist_folder_and_files(tmp_path, mark, suffix):
    write_mnist(tmp_path, TRAIN, TEST, mark, suffix)
    assert assert_holds(tmp_path, *TRAIN).splits == ("train", "test")
    assert_holds(tmp_path, *TEST, "test")
    for file in tmp_path.glob("t10k*"):
        assert assert_holds(file, *TEST).splits == ("all",)


def test_torchvision_and_kaggle_folders(tmp_path):
    for suffix in ("", ".gz"):
        write_mnist(tmp_path / "MNIST" / "raw", TRAIN, TEST, suffix=suffix)
    assert_holds(tmp_path / "MNIST", *TEST, "test")
    for name in ("train-images-idx3-ubyte", "t10k-images-idx3-ubyte"):
        write(tmp_path / "kaggle" / name / name, idx_bytes(IMAGES))
    assert_holds(write_mnist(tmp_path / "kaggle", TRAIN, TEST, ".", ""), *TEST, "test")


def test_emnist_comes_out_upright(tmp_path):
    stored = [(images.transpose(0, 2, 1), labels) for images, labels in (TRAIN, TEST)]
    write_mnist(tmp_path, *stored, names=("emnist-digits-train", "emnist-digits-test"))
    assert_holds(tmp_path, *TEST, "test")
    assert_holds(tmp_path, *stored[0], transpose=False)
    write_mnist(tmp_path, *stored[::-1], names=("emnist-letters-train", "emnist-letters-test"))
    with pytest.raises(InputError, match="--images"):
        load_dataset(tmp_path)
    assert_holds(tmp_path, *TEST, images="emnist-letters-train-images")


@pytest.mark.parametrize("kind", ["i1", "i2", "i4", "f4", "f8"])
def test_every_idx_type(tmp_path, kind):
    images = (IMAGES[:8, :, :5] // 2).astype(kind) - 3
    assert assert_holds(write(tmp_path / "a", idx_bytes(images)), images, None).images.dtype == kind


def npy_promising(shape):
    content = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(content, header)
    return content.getvalue() + bytes(100)


@pytest.mark.parametrize("name", ["a", "a.gz", "a.npz"])
@pytest.mark.parametrize("count", [100, 10**6, 2**32 - 1])
@pytest.mark.parametrize("idx", [True, False])
def test_a_lying_header_allocates_nothing(tmp_path, name, count, idx):
    promise = struct.pack(">4I", 0x803, count, 28, 28) + bytes(100)
    content = promise if idx else npy_promising((count, 28, 28))
    write(tmp_path / name, content)
    if name == "a.npz":
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("images.npy", content)
    tracemalloc.start()
    with pytest.raises(InputError, match="header promises"):
        load_dataset(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (idx_bytes(IMAGES) + b"\0", "holds more"),
        (idx_bytes(IMAGES)[:10], "inside its IDX header"),
        (b"\0\0\x08\x00", "0 axes"),
        (struct.pack(">4I", 0x803, 2**32 - 1, 0, 28), "no images"),
        (struct.pack(">5I", 0x804, 0, *[2**32 - 1] * 3), "no images"),
        (idx_bytes(np.zeros((1, 1, 5000), "u1")), "limit is 4096"),
        (idx_bytes(np.full((2, 3, 3), np.nan)), "image 1 has a missing"),
        (idx_bytes(LABELS.astype("u1")), "not images"),
    ],
    ids=range(8),
)
def test_bad_idx(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write(tmp_path / "a", content))


@settings(max_examples=300)
@given(
    kind=st.sampled_from([8, 9, 11, 12, 13, 14, 7]),
    shape=st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, 10, 2**31, 2**32 - 1]), max_size=5),
    slack=st.sampled_from([0, 0, 0, -1, 1]),
    name=st.sampled_from(["x.npy", "x.gz", "y.npy"]),
    seed=st.integers(0, 9),
)
def test_fuzzed_idx_loads_or_is_refused(tmp_path_factory, kind, shape, slack, name, seed):
    folder = tmp_path_factory.mktemp("fuzz")
    size = min(np.prod(shape, dtype=object), 4000) * {11: 2, 12: 4, 13: 4, 14: 8}.get(kind, 1)
    body = np.random.default_rng(seed).bytes(max(size + slack, 0))
    write(folder / name, struct.pack(f">HBB{len(shape)}I", 0, kind, len(shape), *shape) + body)
    if name == "y.npy":
        np.save(folder / "x.npy", IMAGES[:4])
    with suppress(InputError):
        data = load_dataset(folder / name)
        assert slack == 0
        assert data.images.ndim == 3
        assert np.isfinite(data.images).all()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("form", ["stack", "stack last", "channel", "rows", "columns", "labelled"])
def test_npy_streams_in_any_order(tmp_path, monkeypatch, order, form):
    monkeypatch.setattr(binary, "BLOCK_BYTES", 7 * 64 * 8)
    array = {
        "stack": IMAGES,
        "stack last": np.moveaxis(IMAGES, 0, -1),
        "channel": IMAGES[:, None],
        "rows": rows_of(IMAGES),
        "columns": rows_of(IMAGES).T,
        "labelled": rows_of(IMAGES, LABELS),
    }[form]
    np.save(tmp_path / "X_train.npy", np.array(array, ">f8", order=order))
    if form != "labelled":
        np.save(tmp_path / "y_train.npy", LABELS)
    assert_holds(tmp_path / "X_train.npy", IMAGES, LABELS)
    stream = pickle.loads(pickle.dumps(stream_dataset(tmp_path / "X_train.npy")))
    for rows, sizes in ((4, [4] * 7 + [2]), (16, [16, 14]), (99, [30])):
        images, labels = zip(*stream.batches(rows), strict=True)
        assert list(map(len, images)) == sizes
        np.testing.assert_array_equal(np.concatenate(images), IMAGES)
        np.testing.assert_array_equal(np.concatenate(labels), LABELS)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["big.npy", "big.csv"])
def test_streaming_keeps_resident_memory_flat(tmp_path, name):
    if name == "big.npy":  # 470 MB, as a hole in the file system
        np.lib.format.open_memmap(tmp_path / name, "w+", np.uint8, (600_000, 28, 28))
    else:  # 250 MB once parsed
        write(tmp_path / name, ("7" + ",-1" * 784 + "\n") * 40_000)
    script = (
        "import sys, eigendigit as ed\n"
        "print(sum(len(x) for x, _ in ed.stream_dataset(sys.argv[1]).batches(1000)))\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / name])
    count, kilobytes = map(int, output.split())
    assert count == (600_000 if name == "big.npy" else 40_000)
    assert kilobytes < 200_000


def test_npz_names(tmp_path):
    path = tmp_path / "a.npz"
    np.savez_compressed(path, x_test=TEST[0], x_train=IMAGES, y_train=LABELS, y_test=TEST[1])
    assert_holds(path, *TRAIN)
    assert_holds(path, *TEST, "test")
    np.savez(path, IMAGES, LABELS)
    assert_holds(path, *TRAIN, "test")
    np.savez(path, images=IMAGES, labels=LABELS.astype(str), notes=np.array([{}]), label_names=[1])
    assert_holds(path, IMAGES, LABELS.astype(str))
    np.savez(path, X=IMAGES, Y=np.eye(10)[LABELS])
    assert_holds(path, *TRAIN)


def test_a_damaged_name_in_an_archive(tmp_path):
    np.savez(tmp_path / "a.npz", images=IMAGES)
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[7], content[30] = 8, 0x93  # says that the name is UTF-8, and it is not
    with pytest.raises(InputError, match="damaged"):
        load_dataset(write(tmp_path / "a.npz", bytes(content)))


def test_a_nameless_member_of_an_archive(tmp_path):
    np.savez(tmp_path / "a.npz", images=IMAGES, q=[1])
    content = (tmp_path / "a.npz").read_bytes().replace(b"q.npy", b"\0.npy")
    assert_holds(write(tmp_path / "a.npz", content), IMAGES, None)


def test_pickles_are_not_run(tmp_path):
    np.save(tmp_path / "a.npy", IMAGES.astype(object))
    with pytest.raises(InputError, match="pickled"):
        load_dataset(tmp_path / "a.npy")
