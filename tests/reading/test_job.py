import json

import eigendigit as ed
from eigendigit.fields.rule_options import parse_rules
from eigendigit.reading.job import Job, rules_of
from eigendigit.recognition.storage import BUNDLED


def test_typed_and_programmed_rules_make_the_same_job():
    typed = parse_rules(["##"], ["2=0..10"], ["12,15"])
    programmed = rules_of("##", None, [12, 15], {2: ed.Rule(range=(0, 10))})
    assert Job.of("table", typed) == Job.of("table", programmed)


def test_a_job_survives_json():
    job = Job.of("table", parse_rules(["##"], ["2=1.."], ["3=007,15"]), BUNDLED)
    again = Job.from_dict(json.loads(json.dumps(job.as_dict())))
    assert (again.layout, again.rules, again.model) == ("table", job.rules, str(BUNDLED))


def test_a_rosters_column_may_be_named(tmp_path):
    (roster := tmp_path / "class.csv").write_text("Seat,ID\n1,007\n2,012\n")
    assert rules_of(None, None, f"{roster}:ID", None)[None].allowed == {"007", "012"}
