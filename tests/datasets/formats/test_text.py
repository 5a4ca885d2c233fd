import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit import InputError, load_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

IMAGES, LABELS = digits()
PIXELS = [f"pixel{number}" for number in range(64)]
FRACTIONS = IMAGES / 120 - 1


@given(
    separator=st.sampled_from([",", ";", "\t", " ", "   ", ", ", "|"]),
    values=st.sampled_from(["whole", "points", "commas", "exponents"]),
    label=st.sampled_from(["first", "last", None]),
    header=st.booleans(),
    title=st.sampled_from(["", "Digits of 2024\n\n", "sep=;\n", "Übung 3; Teil 2, MNIST\n"]),
    dress=st.sets(st.sampled_from(["bom", "crlf", "gaps", "trailing", "quotes", "indent"])),
)
@pytest.mark.parametrize("count", [1, 2, 40])
def test_any_way_of_saving_gives_the_same(
    tmp_path_factory, count, separator, values, label, header, title, dress
):
    images, labels = digits(count, side=12)
    images = images if values == "whole" else images / 128 - 1
    table = rows_of(images, labels if label else None, last=label == "last").tolist()
    form = {"exponents": "{:.18e}"}.get(values, "{}")
    rows = [[form.format(value) for value in row] for row in table]
    if values == "commas":
        quote = '"' * (separator[0] == "," and "quotes" not in dress)
        rows = [[quote + cell.replace(".", ",") + quote for cell in row] for row in rows]
    if header:
        names = [f"p{number}" for number in range(144)]
        rows.insert(0, {"first": ["Label", *names], "last": [*names, "CLASS"]}.get(label, names))
    rows = [[f'"{cell}"' for cell in row] for row in rows] if "quotes" in dress else rows
    lines = [
        separator * ("indent" in dress) + separator.join(row) + separator * ("trailing" in dress)
        for row in rows
    ]
    gap = "\n" + (separator * 20 + "\n\n") * ("gaps" in dress)
    text = "\ufeff" * ("bom" in dress) + title + gap.join(lines) + gap
    path = tmp_path_factory.mktemp("text") / "data.csv"
    write(path, text.replace("\n", "\r\n") if "crlf" in dress else text)
    assert_holds(path, images, labels if label else None)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, bytes])
def test_compression_is_known_by_content(tmp_path, pack):
    (tmp_path / "data.csv.gz").write_bytes(pack(as_text(rows_of(IMAGES, LABELS)).encode()))
    assert_holds(tmp_path / "data.csv.gz", IMAGES, LABELS)


def test_kaggle_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "digit-recognizer.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train.csv", as_text([["label", *PIXELS], *rows_of(IMAGES, LABELS)]))
        archive.writestr("test.csv", as_text([PIXELS, *rows_of(IMAGES[:9])]))
        archive.writestr("sample_submission.csv", "ImageId,Label\n" + "1,0\n" * 9)
        archive.writestr("__MACOSX/._train.csv", b"\0\5\26\7")
    assert_holds(tmp_path / "digit-recognizer.zip", IMAGES, LABELS)
    assert_holds(tmp_path / "digit-recognizer.zip", IMAGES[:9], None, "test")


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("labels", [LABELS, None])
def test_pandas_numbering_is_not_data(tmp_path, index, header, labels):
    images, labels = digits(120) if labels is not None else (digits(120)[0], None)
    pd.DataFrame(rows_of(images, labels)).to_csv(tmp_path / "a.csv", index=index, header=header)
    assert_holds(tmp_path / "a.csv", images, labels)


@pytest.mark.parametrize("names", [PIXELS, list(map(str, range(64)))])
def test_columns_sorted_by_name_are_put_back(tmp_path, names):
    frame = pd.DataFrame(rows_of(IMAGES, LABELS), columns=["label", *names])
    frame.sort_index(axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert_holds(tmp_path / "a.csv", IMAGES, LABELS)


def test_other_named_columns_are_left_out(tmp_path):
    frame = pd.DataFrame(rows_of(IMAGES, LABELS), columns=["digit", *PIXELS])
    frame.insert(0, "remark", ["blurred, see 3"] + [""] * 39)
    frame.assign(writer=7).to_csv(tmp_path / "a.csv", index=False)
    assert_holds(tmp_path / "a.csv", IMAGES, LABELS)


def test_windows_title_and_typeset_minus(tmp_path):
    text = as_text(rows_of(FRACTIONS, LABELS)).replace("-", "−")
    assert_holds(
        write(tmp_path / "a.csv", "Größe\n".encode("cp1252") + text.encode()), FRACTIONS, LABELS
    )


@pytest.mark.parametrize("value", [0.5, 256, -1, 70000])
def test_a_late_value_that_is_no_byte_is_kept(tmp_path, value):
    images, labels = digits(1500)
    table = rows_of(images, labels).astype(object)
    table[1400, 10] = value
    data = load_dataset(write(tmp_path / "a.csv", as_text(table)))
    assert data.images[1400, 1, 1] == value
    np.testing.assert_array_equal(data.images[:1400], images[:1400])


@pytest.mark.parametrize("row", [0, 7, 1300])
@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (5, "five", ", column 6: 'five' is not a number"),
        (0, "#N/A", ", column 1: '#N/A' is not a number"),
        (9, "NaN", ", column 10: 'NaN' is not a number"),
        (9, "1e999", ", column 10: '1e999' is not a number"),
        (9, "", ", column 10 is empty"),
        (0, "", " has 64 values, but the other rows have 65"),
        (64, "1,2", " has 66 values, but the other rows have 65"),
    ],
)
def test_a_fault_is_placed(tmp_path, row, column, cell, message):
    table = rows_of(*digits(row + 20)).astype(object)
    table[row, column] = cell
    with pytest.raises(InputError, match=f"line {row + 3}{message}"):
        load_dataset(write(tmp_path / "a.csv", "Title\n\n" + as_text(table)))


@pytest.mark.parametrize("cell", [",NA", ",(1)"])
def test_a_spoilt_first_row_is_no_header(tmp_path, cell):
    text = "3" + cell * 64 + "\n" + as_text(rows_of(IMAGES, LABELS))
    with pytest.raises(InputError, match="line 1, column 2"):
        load_dataset(write(tmp_path / "a.csv", text))


@pytest.mark.parametrize("mark", ",.")
def test_thousands_separators_are_not_guessed(tmp_path, mark):
    table = [[f"{v:,}".replace(",", mark) for v in row] for row in rows_of(IMAGES * np.int64(200))]
    with pytest.raises(InputError, match="fraction or thousands"):
        load_dataset(write(tmp_path / "a.tsv", as_text(table, "\t")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n\n", "no table of numbers"),
        (b"label,pixel0\n", "no table of numbers"),
        (b"\n<!DOCTYPE html><html>404</html>", "is an HTML page"),
        ("1\t2\n".encode("utf-16"), "CSV UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (gzip.compress(as_text(rows_of(IMAGES)).encode())[:-20], "damaged or cut short"),
        (b"\x80\x04\x95\x00\x00", "pickle"),
    ],
)
def test_what_is_no_table_is_named(tmp_path, content, message):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "a.gz")
