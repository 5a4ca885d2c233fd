from datetime import time

import pandas as pd
import pytest

import eigendigit as ed
from tests.export.samples import cell, copy, form, grid, unread

TABLE = grid([["~", "02138", "7", "1½"], ["~", "10115", "9?", "2"], ["~", "94305", "", "?"]])


def test_a_table_is_typed_and_says_what_to_review():
    frame = ed.to_dataframe(iter(TABLE + unread("b.png")))
    assert list(frame) == ["file", "page", "table", "row", "status", 1, 2, 3, 4, "review", "reason"]
    assert list(frame[2][:3]) == ["02138", "10115", "94305"]
    assert [str(frame[column].dtype) for column in (3, 4)] == ["Int64", "Float64"]
    assert (frame[3].sum(), frame[4].sum()) == (16, 3.5)
    assert list(frame.status) == ["ok", "review", "review", "error"]
    assert list(frame.review) == ["", "3", "4", ""]
    assert frame.reason[3] == "the file is damaged"


def test_the_same_shape_of_statuses():
    assert list(ed.to_dataframe(TABLE, "status")[3]) == ["ok", "review", "blank"]
    with pytest.raises(ed.InputError, match="value, text"):
        ed.to_dataframe(TABLE, "picture")


def test_a_page_without_a_table_gives_its_lines():
    frame = ed.to_dataframe(grid([["1", "2"], ["3"]], table=None))
    assert frame[[1, 2]].sum().tolist() == [4, 2]
    assert ed.to_dataframe([]).empty


def test_numbers_beside_a_table_give_a_warning():
    with pytest.warns(match="not in the DataFrame: 2023"):
        assert len(ed.to_dataframe([*TABLE, cell("2023", table=None)])) == 3


def test_copies_of_a_form():
    card = form("card", roll={"kind": "id", "unique": True}, day="date", at="time", n="integer")
    twice = copy(card, "1.jpg", "007", "19/10/2023", "8:05", "030") * 2
    with pytest.warns(match="Duplicate roll"):
        frame = ed.to_dataframe(twice + copy(card, "2.jpg", "8", "", "", "4"), form=card)
    assert list(frame.iloc[0][3:7]) == ["007", pd.Timestamp(2023, 10, 19), time(8, 5), 30]
    assert list(frame.review) == ["roll", "roll", ""]
    assert frame.day.dt.year.max() == 2023
