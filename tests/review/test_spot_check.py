import io
from math import comb

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigendigit.review.output import write_work
from eigendigit.review.spot_check import upper_bound
from tests.review.paper import ink_box, lines, store, table


@given(st.integers(0, 20), st.integers(1, 300))
def test_at_the_bound_so_few_errors_have_one_chance_in_twenty(errors, right):
    count = errors + right
    share = upper_bound(errors, count)
    chance = sum(comb(count, k) * share**k * (1 - share) ** (count - k) for k in range(errors + 1))
    assert chance == pytest.approx(0.05)


def test_a_sample_is_of_unchecked_sure_fields_and_its_report_reaches_the_workbook(work):
    store(work, table("1? W 3 4 5", *["1 2 _ 4 5"] * 7))
    work.decide(3, "3")
    work.spot_check.draw(work.sheets(), 6)
    work.spot_check.draw(work.sheets(), 6)
    sample = work.spot_check.describe()["fields"]
    assert len(set(sample)) == 12
    assert not {1, 2, 3} & set(sample)
    for id_ in sample[:10]:
        work.decide(id_, "77" if id_ == sample[0] else work.store.record(id_)[1].text)
    report, content = work.spot_check.describe()["report"], io.BytesIO()
    for part in ("1 wrong in 10", "the 37 fields", "at most 39.5%", "Another 2"):
        assert part in report
    write_work(work, content, "xlsx")
    assert any(report in row for row in openpyxl.load_workbook(content)["Notes"].values)

    store(work, table("1 2"), "later.png")
    assert "nothing of the pages read since (1)" in work.spot_check.describe()["report"]
    work.spot_check.draw(work.sheets(), 5)
    assert [work.spot_check.describe()[key] for key in ("among", "checked")] == [29, 0]


def test_an_error_that_is_mended_with_a_box_counts(work):
    page = store(work, lines("42 7"))
    work.spot_check.draw(work.sheets(), 2)
    work.decide(2, "7")
    left, top, right, bottom = ink_box(1, 1)
    work.decide(work.add_field(page["id"], (left, top, right + 60, bottom))["id"], "4207")
    assert "1 wrong in 2" in work.spot_check.describe()["report"]
