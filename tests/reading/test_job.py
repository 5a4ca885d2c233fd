import pytest

import eigendigit as ed
from eigendigit.fields.rule_options import parse_rules
from eigendigit.reading.job import Job, rules_of


def test_typed_and_programmed_rules_make_the_same_job():
    typed = parse_rules(["##"], ["2=0..10"], ["12,15"])
    programmed = rules_of("##", None, [12, 15], {2: ed.Rule(range=(0, 10))})
    assert Job.of("table", typed) == Job.of("table", programmed)


def test_a_rosters_column_may_be_named(tmp_path):
    (roster := tmp_path / "class.csv").write_text("Seat,ID\n1,007\n2,012\n")
    assert rules_of(None, None, f"{roster}:ID", None)[None].allowed == {"007", "012"}


def test_one_number_has_no_second_column():
    with pytest.raises(ed.InputError, match="column 2"):
        Job.of("number", {2: ed.Rule("##")})
