import json
import shutil

import pytest
from typer.testing import CliRunner

from eigendigit.base.errors import InputError
from eigendigit.cli.app import app
from tests.reading.samples import EXAMPLES


def run(*arguments):
    return CliRunner().invoke(app, ["read", *map(str, arguments)], catch_exceptions=False)


def test_json_lines_have_names_and_values():
    quiz = EXAMPLES / "quiz"
    lines = run(quiz / "copies/2.jpg", "--form", quiz / "form.toml", "--format", "jsonl").stdout
    found = {field["name"]: field["value"] for field in map(json.loads, lines.splitlines())}
    assert [found[name] for name in ("student", "q1", "q3")] == ["1042", 8.5, None]


def test_the_forms_roster_is_never_written_over(tmp_path):
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    quiz, roster = examples / "quiz", examples / "roster.csv"
    with pytest.raises(InputError, match="input"):
        run(quiz / "copies", "--form", quiz / "form.toml", "-o", roster, "--force")
    assert roster.read_bytes() == (EXAMPLES / "roster.csv").read_bytes()
