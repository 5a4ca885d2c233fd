import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eigendigit.base.spreadsheet import plain_cell, safe_cell, write_csv, write_rows


@pytest.mark.parametrize(
    "text", ["=1+1", "+cmd", "-2+3", "-1/2", "-1,2\n=1", "@SUM(A1)", "\t=1", " =1"]
)
def test_formulas_become_text(text):
    assert safe_cell(text) == "'" + text


@pytest.mark.parametrize(
    "value", ["007", "-1", "-0.5", "-1,250.75", "+.5", "-1½", "a=b", "", -3, None]
)
def test_the_rest_is_untouched(value):
    assert safe_cell(value) == value


@given(st.lists(st.text("='-1,\"\r\n a"), min_size=2, max_size=2))
@example(["a\r=1", "'=1"])
def test_any_text_comes_back(row):
    stream = io.StringIO(newline="")
    write_rows(stream, ["a", "b"], [row])
    _, back = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert not any(cell.startswith("=") for cell in back)
    assert list(map(plain_cell, back)) == row


def test_a_failure_keeps_the_earlier_file(tmp_path):
    write_csv(tmp_path / "a.csv", ["é"], [[1], [None, 2]])
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "a.csv", ["b"], ([1 / n] for n in (1, 0)))
    assert (tmp_path / "a.csv").read_bytes() == "é\n1\n,2\n".encode()
