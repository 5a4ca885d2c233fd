from hypothesis import given, settings
from hypothesis import strategies as st

from eigendigit.datasets.formats.byte_rows import parse_byte_rows

BYTE = st.integers(0, 255).map(str)
ODD = st.sampled_from(["", "256", "999", "1000", "0012", "-1", "1.5", " 1", "1;2", "1,2", "é", ":"])


@settings(max_examples=300)
@given(st.lists(st.lists(BYTE, min_size=3, max_size=3), min_size=1, max_size=4), ODD, st.data())
def test_it_is_exact_or_declines(rows, odd, data):
    def parse():
        return parse_byte_rows([",".join(row) for row in rows], ",", 3)

    assert parse().tolist() == [list(map(int, row)) for row in rows]
    data.draw(st.sampled_from(rows))[data.draw(st.integers(0, 2))] = odd
    assert parse() is None


def test_a_long_row_does_not_make_up_for_a_short_one():
    assert parse_byte_rows(["1,2", "3,4,5,6"], ",", 3) is None
