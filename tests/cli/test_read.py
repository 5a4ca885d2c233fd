import json
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from PIL import Image
from typer.testing import CliRunner

import eigendigit as ed
from eigendigit.cli.app import app
from tests.reading.samples import MARKS, PAGE, ROSTER, save_pages, zip_code


def run(*arguments):
    return CliRunner().invoke(app, ["read", *map(str, arguments)], catch_exceptions=False)


def test_the_default_is_a_table_to_read():
    name, header, first, *_ = run(PAGE).stdout.splitlines()
    assert (name, header.split()[:3]) == (str(PAGE), ["row", "column", "text"])
    assert first.split()[:3] == ["1", "1", "02138"]


def test_a_bad_file_fails_the_run_but_not_the_others(command, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9\x1b.png")
    odd.write_text("no picture")
    done = command("read", odd, PAGE, "--format", "jsonl", fails=True)
    bad, *good = map(json.loads, done.stdout.splitlines())
    assert (bad["status"], bad["file"][-17:]) == ("error", r"caf\udce9\x1b.png")
    assert good == [json.loads(json.dumps(field.as_dict())) for field in ed.read(PAGE)]
    assert "not a PNG" in done.stderr


def test_a_stack_of_mark_sheets_with_rules(tmp_path):
    rules = ["--allowed", f"1={ROSTER}:student id", "--range", "2-3=0..10", "--range", "4=0..12"]
    output = tmp_path / "marks.XLSX"
    assert run(MARKS, MARKS, "--layout", "table", *rules, "--stack", "-o", output).exit_code == 0
    sheet = openpyxl.load_workbook(output)["Stack"]
    assert [cell.value for cell in sheet["E"][1:]] == [1041, 1042, 1057, 1063, 1078] * 2
    assert (sheet["H2"].value, sheet["H2"].fill.fill_type) == (16, "solid")  # over its range


def test_overlays_never_replace_each_other_or_an_input(tmp_path):
    files = [tmp_path / name for name in ("a.png", "a.jpg", "a.overlay.jpg")]
    for file in files:
        zip_code().save(file)
    before = files[2].read_bytes()
    run(*files, save_pages(tmp_path / "b.tif", [zip_code()] * 2), "--overlay", tmp_path)
    made = {path.name.removesuffix(".overlay.jpg") for path in tmp_path.glob("*.overlay.jpg")}
    assert made == {"a", "a-2", "a-3", "a.overlay", "b.page1", "b.page2"}
    assert files[2].read_bytes() == before
    red, green, blue = np.asarray(Image.open(tmp_path / "a-2.overlay.jpg"), int).T
    assert (np.maximum(red, green) - blue > 40).sum() > 500  # a green or orange box


def test_debug_draws_each_stage_of_each_page_beside_its_inputs(tmp_path):
    files = [tmp_path / "a.png", tmp_path / "a.1-paper.overlay.jpg"]
    for file in files:
        zip_code().save(file)
    before = files[1].read_bytes()
    files += [save_pages(tmp_path / "b.tif", [zip_code()] * 2), tmp_path / "missing.png"]
    assert run(*files, "--debug", tmp_path, "--overlay", tmp_path).stdout == run(*files).stdout
    made = {path.name.removesuffix(".overlay.jpg") for path in tmp_path.glob("*.overlay.jpg")}
    assert {"a", "a-2.1-paper", "a-2.8-crops", "b.page2", "b.page2.4-ruling"} <= made
    assert files[1].read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "a.png", "--format", "csv"], "also an input"),
        (["-o", "list.csv", "--allowed", "list.csv"], "also an input"),
        (["-o", "out.json5"], "--format"),
        (["-o", "out.csv", "--format", "xlsx"], "does not match"),
        (["-o", "nowhere/out.csv"], "does not exist"),
        (["--stack"], "--stack needs"),
        (["--allowed", "none.csv"], "no list"),
    ],
)
def test_bad_options_are_refused_before_any_work(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    zip_code().save("a.png")
    (tmp_path / "list.csv").write_text("1\n2\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ed.InputError, match=cause):
        run("a.png", *arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_mistyped_name_costs_no_earlier_results(tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    with pytest.raises(ed.InputError, match="left as it was"):
        run("typo.jpg", "-o", output, "--force")
    assert output.read_text() == "earlier"


def test_a_cluster_reads_as_one_machine_does(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers cannot find these relative names
    save_pages("long.pdf", [zip_code().resize((320 + page, 130)) for page in range(11)])
    zip_code().save("a.png")
    arguments = ["long.pdf", "missing.png", "a.png", "--format", "jsonl", "--pattern", "####"]
    local, remote = run(*arguments), run(*arguments, "--scheduler", cluster, "--overlay", "drawn")
    assert len(local.stdout.splitlines()) == 13
    assert (remote.stdout, remote.exit_code) == (local.stdout, 1)
    assert len(list((tmp_path / "drawn").iterdir())) == 12


def test_the_command_leaves_its_process_as_it_was():
    script = f"""
import gc, sys
from eigendigit.cli.app import main
gc.disable = gc.freeze = None
sys.argv[1:] = ["read", {str(PAGE)!r}]
try:
    main()
except SystemExit as end:
    assert not end.code
import psutil, scipy.linalg.cython_blas
assert not psutil.Process().children()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
