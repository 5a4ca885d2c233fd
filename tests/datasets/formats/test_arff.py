import numpy as np
import pytest
from scipy.io import arff

from eigendigit import InputError, load_dataset
from tests.datasets.samples import as_text, assert_holds, digits, rows_of, write

IMAGES, LABELS = digits(64)
PIXELS = "".join(f"@attribute p{number} numeric\n" for number in range(64))
CLASS = "@attribute class {0,1,2,3,4,5,6,7,8,9}\n"
HEAD = f"% Some digits\n\n@relation digits\n{PIXELS}{CLASS}@data\n"
ROWS = as_text(rows_of(IMAGES, LABELS, last=True))


def test_the_same_as_scipy_reads(tmp_path):
    path = write(tmp_path / "a.arff", HEAD + ROWS)
    table = np.array(arff.loadarff(path)[0].tolist()).astype(float)
    assert_holds(path, table[:, :-1].reshape(-1, 8, 8), table[:, -1])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEAD.upper() + ROWS).replace("\n", "\r\n"),
        "% a long story\n" * 9000 + HEAD + ROWS + "%\n%\n",
        HEAD.replace(" p", "\t'pixel ").replace(" numeric", "'\tREAL") + ROWS,
        HEAD + ROWS.replace(",", ", ").replace("\n", " % isn't it\n\n"),
        HEAD + ROWS.replace(",", "\t"),
        HEAD + ROWS.replace("\n", ",{2}\n"),
        HEAD + "".join(f"{row[:-1]}'{row[-1]}'\n" for row in ROWS.split()),
        HEAD.replace("class {", "int0{") + ROWS,
    ],
    ids=range(8),
)
def test_the_ways_of_writing_it(tmp_path, text):
    assert_holds(write(tmp_path / "a.txt", text), IMAGES, LABELS)


def test_a_class_of_type_string(tmp_path):
    head = HEAD.replace(CLASS, "@attribute class string\n")
    assert_holds(write(tmp_path / "a.arff", head + ROWS), IMAGES, LABELS)


def test_rows_to_be_predicted_have_no_labels(tmp_path):
    unknown = as_text(rows_of(IMAGES)).replace("\n", ",?\n")
    assert_holds(write(tmp_path / "a.arff", HEAD + unknown), IMAGES, None)
    with pytest.raises(InputError, match=r"line 70.*'\?'"):
        load_dataset(write(tmp_path / "b.arff", HEAD + unknown + ROWS))


def test_sparse_rows_leave_out_the_first_class(tmp_path):
    table = rows_of(IMAGES, LABELS, last=True).tolist()
    unsaid = [0] * 64 + [9]
    pairs = ([f"{at} {v}" for at, v in enumerate(row) if v != unsaid[at]] for row in table)
    text = HEAD.replace("{0,", "{9,0,").replace(",9}", "}")
    text += "".join("{" + ", ".join(row) + "}\n" for row in pairs)
    assert_holds(write(tmp_path / "a.arff.gz", text), IMAGES, LABELS)


def test_text_classes_and_a_string_attribute(tmp_path):
    names = np.array(["007", "it's, 100%", "b"])[LABELS % 3]
    head = "@relation a\n@attribute file string\n@attribute kind {007,'it\\'s, 100%',b}\n"
    rows = as_text(rows_of(IMAGES)).split()
    body = "".join(f'"a, b.png","{name}",{row}\n' for name, row in zip(names, rows, strict=True))
    write(tmp_path / "train.arff", f"{head}{PIXELS}@data\n{body}")
    write(tmp_path / "test.arff", HEAD + ROWS)
    assert_holds(tmp_path, IMAGES, names)
    assert_holds(tmp_path, IMAGES, LABELS, "test")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + ROWS + "?" + ",0" * 64, r"line 134, column 1: '\?'"),
        (HEAD + "1,2\n", "line 70 has 2 values"),
        (HEAD + "{65 1}\n", "line 70: there is no attribute 65"),
        (HEAD + "{3 1, 4", "line 70 is no whole row"),
        (HEAD.replace("{0,", "{a,") + ROWS, "'0' is no declared class"),
        (HEAD.replace("p3 numeric", "p3 relational") + ROWS, "line 7"),
        (HEAD, "no images"),
        (HEAD[:-6], "no @data"),
    ],
    ids=range(8),
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write(tmp_path / "a.arff", text))
