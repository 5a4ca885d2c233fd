import pytest

from eigendigit import InputError, Rule
from eigendigit.fields.rule_options import parse_rules, roster_named


def test_a_columns_own_rule_replaces_the_general_one():
    rules = parse_rules(["1=####"], ["0..10", "3-4,6=0..40"], ["1=0141,1042"])
    assert rules == {
        None: Rule(range=(0, 10)),
        1: Rule("####", allowed=["0141", "1042"]),
        **dict.fromkeys([3, 4, 6], Rule(range=(0, 40))),
    }


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        *[(text, (0, 100)) for text in ("0..100", "0-100", "0:100", " 0 to 100 ")],
        ("-5..-1", (-5, -1)),
        ("-5-5", (-5, 5)),
        ("0.5..7,5", (0.5, 7.5)),
        ("-.5..+4.3", (-0.5, 4.3)),
        ("½-1½", (0.5, 1.5)),
        ("1..", (1, None)),
        ("..9", (None, 9)),
    ],
)
def test_ranges(text, bounds):
    assert parse_rules([], [text], [])[None].range == bounds


@pytest.mark.parametrize(
    "text", ["5", "..", "9..1", "0..1,000", "a..b", "0...5", "8:00..9:30", "0=1..2", "3-2=1..2"]
)
def test_bad_ranges(text):
    with pytest.raises(InputError):
        parse_rules([], [text], [])


def test_typed_values():
    for text, values in [("1,2,", "1 2"), ("1, 2", "1 2"), ("1,5 2", "1,5 2"), ("1,5;", "1,5")]:
        assert parse_rules([], [], [text])[None].allowed == set(values.split())


def test_a_colon_names_a_column_only_after_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "2027").touch()
    assert roster_named("2027") == ("2027", None)
    assert roster_named("2027:2") == ("2027", "2")
    assert roster_named("missing.csv") == ("missing.csv", None)
    for typed in ("8:00,8:30", "9/50; 10/50", "½ 1 1½", "+1", "1," * 5000):
        assert roster_named(typed) is None


def test_two_rules_for_one_column():
    with pytest.raises(InputError, match="column 2"):
        parse_rules([], ["1-2=0..5", "2=0..9"], [])
