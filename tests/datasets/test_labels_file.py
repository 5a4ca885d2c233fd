import datetime

import openpyxl
import pytest

from eigendigit import InputError
from eigendigit.datasets.labels_file import read_labels_file
from tests.datasets.samples import write


@pytest.fixture
def read(tmp_path):
    for name in ("a.png", "sub/b, c.png", "=d.png"):
        write(tmp_path / name, b"")
    return lambda content: read_labels_file(write(tmp_path / "labels.csv", content))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('file,text\na.png,007\n"sub/b, c.png",\n', [2, 3]),
        (
            "\ufeffMy digits;;\r\n;;\r\nText;Note;File Name\r\n007;x;a.png\r\n\r\n;;sub\\b, c.png",
            [4, 6],
        ),
        ('a.png\t="007"\nsub/b, c.png\t\n', [1, 2]),
    ],
)
def test_as_people_save_it(read, tmp_path, content, rows):
    expected = [(tmp_path / "a.png", "007", rows[0]), (tmp_path / "sub/b, c.png", "", rows[1])]
    assert read(content) == expected


def test_a_first_row_without_text_is_no_title(read):
    assert [row.text for row in read("a.png,\n=d.png,2250.0\n")] == ["", "2250.0"]


def test_a_spreadsheet(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Mine"], ["file", "text"], ["a.png", "007", "a note"], ["sub/b, c.png", 7.5]]:
        book.active.append(row)
    book.save(path := tmp_path / "labels.xlsx")
    assert [(row.text, row.row) for row in read_labels_file(path)] == [("007", 3), ("7.5", 4)]
    book.active["B4"] = datetime.date(1950, 9, 1)  # what becomes of 9/50
    book.save(path)
    with pytest.raises(InputError, match="row 4: the spreadsheet has turned the label into a date"):
        read_labels_file(path)


def test_absolute_and_protected_names(read, tmp_path):
    found = read(f"file,text\n{tmp_path / 'a.png'},1\n'=d.png,2\n")
    assert [row.path for row in found] == [tmp_path / "a.png", tmp_path / "=d.png"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,text\n", "lists no files"),
        ("one,two\nx,1\n", "needs a header"),
        ("file,\na.png,\n", "needs a header"),
        ("file,text\nz.png,1\n", "row 2: there is no file"),
        ("file,text\na.png,1,5\n", "row 2 has more cells"),
        ("file,text\na.png\n", "row 2 has fewer cells"),
        ('file,text\na.png,"1\n=d.png,2\n', "row 2 has a line break"),
        ("file,text\na.png,1\na.png,2\n", "'2' here, but '1' in row 2"),
        ("file,text\né.png,1\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_faults(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "labels.csv").write_text("file,text\na.png," + "7" * 18_000_000)
    with pytest.raises(InputError, match="line of over 16 MB"):
        read_labels_file(tmp_path / "labels.csv")
