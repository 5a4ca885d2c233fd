"""MATLAB files, workbooks and LIBSVM text."""

import tracemalloc
import warnings

import h5py
import hdf5plugin
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from eigendigit import InputError, load_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

TRAIN, TEST = ((images / 120 - 1, labels) for images, labels in (digits(49), digits(21, 100)))
ELDEN = {
    "azip": rows_of(TRAIN[0]).T,
    "dzip": TRAIN[1][None].astype(float),
    "testzip": rows_of(TEST[0]).T,
    "dtest": TEST[1][None].astype(float),
}


def save_workbook(path, sheets, top=()):
    book = openpyxl.Workbook()
    book.active.append(["Made for exercise 3"])
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in (*top, *np.asarray(table, object).tolist()):
            sheet.append(row)
    book.save(path)
    return path


def save_mat_73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            file[name] = array.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("form", ["four", "one", "v4", "v7.3", "xlsx", "unnamed xlsx", "csv"])
def test_eldens_layout(tmp_path, form):
    source = tmp_path if form in ("four", "csv") else tmp_path / "a.mat"
    for name, array in ELDEN.items():
        if form == "four":
            savemat(tmp_path / f"{name}.mat", {name: array})
        elif form == "csv":
            write(tmp_path / f"{name}.csv", as_text(array))
    if form in ("one", "v4"):
        savemat(source, ELDEN, format="4" if form == "v4" else "5")
    elif form == "v7.3":
        save_mat_73(source, ELDEN)
    elif "xlsx" in form:
        names = ELDEN if form == "xlsx" else [f"Sheet{number}" for number in range(1, 5)]
        source = save_workbook(tmp_path / "a.xlsx", dict(zip(names, ELDEN.values(), strict=True)))
    for split, (images, labels) in (("train", TRAIN), ("test", TEST)):
        data = load_dataset(source, split)
        np.testing.assert_allclose(data.images, images, atol=1e-15)
        np.testing.assert_array_equal(data.labels, labels)


def test_a_variable_for_each_class(tmp_path):
    parts = {"train": digits(200), "test": digits(90, 300)}
    variables = {
        f"{split}{digit}": rows_of(images[labels == digit])
        for split, (images, labels) in parts.items()
        for digit in range(10)
    }
    savemat(tmp_path / "mnist_all.mat", variables)
    for split, (images, labels) in parts.items():
        order = np.argsort(labels, kind="stable")
        assert_holds(tmp_path / "mnist_all.mat", images[order], labels[order], split)


def test_nested_emnist_mat(tmp_path):
    def part(images, labels):
        return {
            "images": rows_of(images.transpose(0, 2, 1)),
            "labels": labels,
            "writers": labels + 9,
        }

    dataset = {"train": part(*TRAIN), "test": part(*TEST), "mapping": np.ones((10, 2))}
    savemat(tmp_path / "emnist-digits.mat", {"dataset": dataset})
    assert_holds(tmp_path / "emnist-digits.mat", *TEST, "test")


def test_choosing_variables(tmp_path):
    stack = np.moveaxis(TRAIN[0], 0, -1)
    savemat(tmp_path / "a.mat", {"A": stack, "B": -stack, "d": TRAIN[1], "w": TRAIN[1] + 20})
    with pytest.raises(InputError, match=r"A, B\. Choose one with --images"):
        load_dataset(tmp_path / "a.mat")
    with pytest.raises(InputError, match=r"d, w\. Choose one with --labels"):
        load_dataset(tmp_path / "a.mat", images="B")
    assert_holds(tmp_path / "a.mat", -TRAIN[0], TRAIN[1], images="B", labels="d")


@pytest.mark.parametrize("name", ["a.mat", "b.mat", "a.xlsx"])
def test_cut_short(tmp_path, name):
    path = tmp_path / name
    {"a.mat": savemat, "b.mat": save_mat_73, "a.xlsx": save_workbook}[name](path, ELDEN)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        load_dataset(path)


@pytest.mark.parametrize(
    "filters",
    [
        {"compression": "lzf", "shuffle": True},
        {"scaleoffset": 0},
        hdf5plugin.Blosc(),
        hdf5plugin.Zstd(),
        hdf5plugin.LZ4(),
        hdf5plugin.BZip2(),
    ],
)
def test_hdf5_of_any_filter(tmp_path, filters):
    images, labels = digits(100, side=28)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("images", data=images.astype("i4"), **filters)
        file["labels"] = labels
    assert_holds(tmp_path / "a.h5", images, labels)


def test_hdf5_filters_are_loaded_when_needed(tmp_path, command):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("images", data=TRAIN[0], **hdf5plugin.Zstd())
        file["labels"] = TRAIN[1]
    done = command("train", tmp_path / "a.h5", "-o", tmp_path / "m", "--method", "subspace")
    assert "10 classes" in done.stderr


def test_an_unknown_hdf5_filter_is_named(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=TRAIN[0], compression=40000, allow_unknown_filter=True)
    with pytest.raises(InputError, match="HDF5 filter 40000"):
        load_dataset(tmp_path / "a.h5")


def test_sheet_with_title_header_and_fault(tmp_path):
    images, labels = digits(12)
    table = rows_of(images, labels, last=True).astype(object)
    top = [["Digits"], [], [*(f"p{number}" for number in range(64)), "Label"]]
    assert_holds(save_workbook(tmp_path / "a.xlsx", {"Data": table}, top), images, labels)
    table[4, 27] = "oops"
    with pytest.raises(InputError, match="sheet 'Data', cell AB8: 'oops'"):
        load_dataset(save_workbook(tmp_path / "a.xlsx", {"Data": table}, top))


def test_a_stray_cell_far_away_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="17,179,869,184 cells"):
        load_dataset(tmp_path / "a.xlsx")


@pytest.mark.filterwarnings("ignore:The indices of")
def test_libsvm_restores_trailing_zeros(tmp_path):
    train, test = digits(30, side=28), digits(5, 50, side=28)  # the last six rows are blank
    for name, (images, labels) in (("mnist", train), ("mnist.t", test)):
        dump_svmlight_file(rows_of(images) / 1, labels, str(tmp_path / name), zero_based=False)
    assert_holds(tmp_path / "mnist", *train)
    assert_holds(tmp_path, *train)
    assert_holds(tmp_path, *test, "test")
    dump_svmlight_file(rows_of(test[0]) / 1, test[1], str(tmp_path / "a"), comment="from 0")
    assert_holds(tmp_path / "a", *test)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_libsvm_780_is_28_by_28(tmp_path, end):
    text = end.join(["5 1:3 780:9 # note", "", "0", "+1 29:0.5"])
    with pytest.warns(UserWarning, match="taken to count from 1"):
        data = load_dataset(write(tmp_path / "a.txt", text))
    assert data.labels.tolist() == [5, 0, 1]
    assert data.images.shape == (3, 28, 28)
    assert np.argwhere(data.images).tolist() == [[0, 0, 0], [0, 27, 23], [2, 1, 0]]


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("name", ["digits", "mnist"])
def test_libsvm_with_a_blank_corner_and_no_comment(tmp_path, shared_data, name, zero_based):
    data = load_dataset(name if name == "digits" else shared_data / name, "test")
    path = str(tmp_path / "a.svm")
    dump_svmlight_file(rows_of(data.images) / 1, data.labels, path, zero_based=zero_based)
    np.testing.assert_array_equal(load_dataset(path).images, data.images)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("centred", ["mass", "box"])
def test_libsvm_with_blank_sides_goes_by_the_centring(tmp_path, public, centred, zero_based):
    images, labels = (each[:60] for each in public("mnist", "test"))
    if centred == "box":
        crops = [image[image.any(axis=1)][:, image.any(axis=0)] for image in images]
        spare = [32 - np.array(crop.shape) for crop in crops]
        pads = [np.column_stack([room // 2, room - room // 2]) for room in spare]
        images = np.stack(list(map(np.pad, crops, pads)))
    path = str(tmp_path / "a.svm")
    dump_svmlight_file(rows_of(images) / 1, labels, path, zero_based=zero_based)
    with warnings.catch_warnings(action="error"):
        assert_holds(path, images, labels)


def test_libsvm_that_may_count_from_zero_is_refused(tmp_path):
    images, labels = digits(30, side=28)
    path = str(tmp_path / "a.svm")
    dump_svmlight_file(rows_of(images) / 1, labels, path, zero_based=True)
    with pytest.raises(InputError, match="--index-base 0 or --index-base 1"):
        load_dataset(path)
    assert_holds(path, images, labels, index_base=0)
    with pytest.raises(InputError, match="past a 8×8 image"):
        load_dataset(path, shape=(8, 8))


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("names", [("set-train.svm", "set-test.svm"), ("usps.t", "usps")])
def test_a_small_libsvm_file_counts_like_its_other_split(tmp_path, zero_based, names):
    many, few = digits(200), digits(3, 300)
    for name, (images, labels) in zip(names, (many, few), strict=True):
        dump_svmlight_file(rows_of(images) / 1, labels, str(tmp_path / name), zero_based=zero_based)
    with pytest.warns(UserWarning, match=f"from {int(not zero_based)}, like those of {names[0]}"):
        assert_holds(tmp_path / names[1], *few)


@pytest.mark.parametrize("count", [1, 3, 5, 8])
def test_a_small_libsvm_file_from_zero_is_never_shifted_in_silence(tmp_path, count):
    path = str(tmp_path / "a.svm")
    for start in range(0, 200, 5):
        images, labels = digits(count, start)
        dump_svmlight_file(rows_of(images) / 1, labels, path, zero_based=True)
        with warnings.catch_warnings(action="error"), pytest.raises((UserWarning, InputError)) as e:
            load_dataset(path)
        assert "--index-base" in str(e.value)


def test_a_long_libsvm_line_is_not_read_whole(tmp_path):
    path = write(tmp_path / "a.gz", "1 1:1 2:1 3:1\n1" + " 1:1" * 10_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="line of more than 4 million"):
        load_dataset(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_libsvm_from_zero_and_labels_from_one(tmp_path):
    dump_svmlight_file(rows_of(TRAIN[0]), TRAIN[1] + 1, str(tmp_path / "usps"), comment="USPS")
    with pytest.warns(UserWarning, match="1 to 10 and are kept as stored"):
        data = load_dataset(tmp_path / "usps")
    np.testing.assert_allclose(data.images, TRAIN[0], atol=1e-15)
    np.testing.assert_array_equal(data.labels, TRAIN[1] + 1)
    assert "kept as stored" in data.layout


@pytest.mark.parametrize(
    ("line", "message"),
    [("3 2:x", "'2:x'"), ("3 2:1 7", "'7'"), ("3 4:1 2:1", "rise"), ("3 9999999999:1", "limit")],
)
def test_libsvm_faults(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        load_dataset(write(tmp_path / "a", f"1 1:1 64:2\n{line}\n"))
