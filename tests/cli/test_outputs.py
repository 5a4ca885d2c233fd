import errno
import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from typer.testing import CliRunner

import eigendigit as ed
from eigendigit.base.files import atomic_write
from eigendigit.base.outputs import check_output
from eigendigit.base.scratch import scratch_name
from eigendigit.cli.app import app
from eigendigit.cli.batch import choose_format
from eigendigit.cli.outputs import CLASSIFIER, READER, RESULTS
from eigendigit.export.rows import write_pages
from eigendigit.export.terminal import describe
from eigendigit.fields.field import Field
from eigendigit.fields.form_file import load_forms
from eigendigit.recognition.storage import BUNDLED
from eigendigit.study import Study, report, write_report
from tests.reading.samples import MARKS, zip_code

pytestmark = pytest.mark.filterwarnings("ignore:A spreadsheet that opens")


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zip_code().save("a.jpg")


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def refuse(number):
    def fail(path, *_, **__):
        raise OSError(number, os.strerror(number), str(path))

    return fail


@pytest.mark.parametrize("ending", ["txt", "csv", "jsonl", "xlsx"])
def test_any_earlier_result_is_replaced(ending):
    Path("form.toml").write_text(
        f'picture = "{MARKS}"\n[fields.status]\nbox = [0, 0, 99, 99]\nkind = "integer"\n'
    )
    output, forms = Path(f"out.{ending}"), load_forms("form.toml")
    format_ = choose_format(None, output)
    for layout, table, name, status in [
        ("page", None, None, "error"),
        ("number", None, None, "ok"),
        ("table", 1, None, "ok"),
        ("table", 1, None, "review"),
        ("page", None, "status", "ok"),
    ]:
        form, used = (forms[0].name, forms) if name else (None, ())
        pages = [[Field("é.jpg", 1, table, 1, 1, "7", 1, status, "", None, name=name, form=form)]]
        with output.open("wb") as stream:
            if format_ == "text":
                stream.write("".join(describe(pages, layout, False, used)).encode())
            else:
                write_pages(stream, pages, format_, forms=used)
        check_output(output, RESULTS[format_])
    assert run(f"read a.jpg -o {output}").exit_code == 0
    assert run(f"read a.jpg -o {output}").exit_code == 0


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("b.jpg", b"\xff\xd8 a photo", "--format csv"),
        ("labels.csv", b"file,text\na.jpg,02138\n", ""),
        ("truth.csv", b"file,page,text\na.jpg,1,02138\n", ""),
        ("saved.csv", b"file,page,table,row,column,text,confidence,status,reason,box\r\n", ""),
        ("notes.txt", b"table 1 is in the hall\n", ""),
        ("rows.jsonl", b'{"file": "a.jpg", "text": "02138"}\n', ""),
        ("marks.xlsx", b"PK", ""),
    ],
)
def test_other_files_are_replaced_only_by_force(name, content, options):
    Path(name).write_bytes(content)
    with pytest.raises(ed.InputError, match=f"over {name}.*--force"):
        run(f"read a.jpg -o {name} {options}")
    assert Path(name).read_bytes() == content
    assert run(f"read a.jpg -o {name} {options} --force").exit_code == 0
    assert Path(name).read_bytes() != content


def test_a_workbook_with_corrections_is_kept():
    run("read a.jpg -o out.xlsx")
    openpyxl.load_workbook("out.xlsx").save("out.xlsx")
    with pytest.raises(ed.InputError, match="changed since"):
        run("read a.jpg -o out.xlsx")


def test_not_even_force_replaces_an_input():
    with pytest.raises(ed.InputError, match="also an input"):
        run("read . -o a.jpg --format csv --force")


def test_each_classifier_command_replaces_its_own_kind_only():
    np.savez("d.npz", images=np.random.default_rng(0).random((9, 4, 4)), labels=np.arange(9) % 2)
    lines = {
        "m": "train d.npz --method least-squares -o",
        "p": "predict m d.npz -o",
        "x": "export m -o",
    }
    for _ in range(2):
        assert not any(run(f"{line} {name}").exit_code for name, line in lines.items())
    before = contents()
    for line, other in zip(lines.values(), "pxp", strict=True):
        with pytest.raises(ed.InputError, match="not from an earlier"):
            run(f"{line} {other}")
    Path("r").write_bytes(BUNDLED.read_bytes())
    check_output("r", READER)
    for name, kind in [("r", CLASSIFIER), ("m", READER)]:
        with pytest.raises(ed.InputError, match="not from an earlier"):
            check_output(name, kind)
    assert contents().items() >= before.items()


def test_overlays_replace_only_those_of_the_same_page():
    Path("b").mkdir()
    zip_code().rotate(180).save("b/a.jpg")
    Path("drawn").mkdir()
    Path("drawn/a.overlay.jpg").write_text("mine")
    for file in ("a.jpg", "b/a.jpg", "b/../a.jpg", "b"):
        run(f"read {file} --overlay drawn")
    drawn = {path.name: content for path, content in contents("drawn").items()}
    assert drawn.pop("a.overlay.jpg") == b"mine"
    assert set(drawn) == {"a-2.overlay.jpg", "a-3.overlay.jpg"}
    first, second = (np.asarray(Image.open(io.BytesIO(content))) for content in drawn.values())
    assert not np.array_equal(first, second)


def test_a_result_that_cannot_take_its_place_is_kept_beside_it(monkeypatch):
    run("read a.jpg -o out.csv")
    Path("out-2.csv").write_text("mine")
    before = contents()
    monkeypatch.setattr(os, "replace", refuse(errno.EBUSY))
    with pytest.raises(ed.InputError, match=r"replace out\.csv \(.*busy.*is in .*out-3\.csv"):
        run("read a.jpg -o out.csv")
    assert contents() == before | {Path("out-3.csv"): before[Path("out.csv")]}


@pytest.mark.parametrize(
    "line", ["read a.jpg -o out.csv", "read a.jpg --overlay out", "study none -o out"]
)
def test_a_folder_that_cannot_be_written_in_is_found_first(monkeypatch, line):
    monkeypatch.setattr(Path, "touch", refuse(errno.EROFS))
    monkeypatch.setattr("eigendigit.reading.read.read_pages", None)
    with pytest.raises(ed.InputError, match=r"^Cannot write (in )?out(\.csv)?: .*read-only"):
        run(line)


def test_only_scratch_that_is_left_behind_is_cleared(tmp_path):
    (folder := tmp_path / "out").mkdir()
    running = folder / scratch_name(tmp_path).name
    dead = folder / running.name.replace(f"-{os.getpid()}-", "-2000000000-")
    remote, old = (folder / f".eigendigit-elsewhere-1-{name}.part" for name in ("new", "old"))
    dead.mkdir()
    for path in (running, dead / "page", remote, old, folder / ".mine.part"):
        path.touch()
    os.utime(old, (0, 0))
    with atomic_write(folder / "a") as scratch:
        scratch.write_text("new")
    assert set(folder.iterdir()) == {running, remote, folder / ".mine.part", folder / "a"}


@pytest.fixture
def save_study(monkeypatch):
    """Saves a report of just the named tables, all of which hold `mark`."""
    images = np.array([np.eye(4), np.zeros((4, 4)), np.eye(4)])
    study = Study(ed.Dataset(images, np.array([1, 2, 1]), "test"), features=3)

    class Sheet(str):
        def save(self, path):
            path.write_text(self)

    def save(mark, names):
        class Page:
            def get_template(self, _):
                return self

            def render(self, keep_table, **_):
                links = (f'href="tables/{name}.csv"' for name in names)
                return report._MARK + "".join(
                    [*links, *(keep_table(n, Sheet(mark)) for n in names)]
                )

        monkeypatch.setattr(report, "templates", Page)
        write_report(study, "out")

    return save


@pytest.mark.parametrize("moves", range(4))
def test_a_stopped_study_never_mixes_with_the_last(save_study, monkeypatch, moves):
    save_study("OLD", "abc")
    Path("out/tables/mine.csv").write_text("mine")
    done, replace = iter(range(moves)), os.replace

    def move_or_stop(*paths):
        if next(done, None) is None:
            raise KeyboardInterrupt
        replace(*paths)

    monkeypatch.setattr(os, "replace", move_or_stop)
    with pytest.raises(KeyboardInterrupt):
        save_study("NEW", "ad")
    monkeypatch.setattr(os, "replace", replace)
    page, tables = Path("out/index.html").read_text(), set(contents("out/tables").values())
    assert "Run it again" in page or ("OLD" in page and tables == {b"OLD", b"mine"})
    save_study("NEW", "ad")
    kept = {path.name: content for path, content in contents("out/tables").items()}
    assert kept == {"a.csv": b"NEW", "d.csv": b"NEW", "mine.csv": b"mine"}


def test_a_study_that_cannot_take_its_place_is_kept(save_study, monkeypatch):
    save_study("OLD", "a")
    monkeypatch.setattr(os, "replace", refuse(errno.EACCES))
    with pytest.raises(ed.InputError, match=r"replace out/index\.html .* is in out/report-2"):
        save_study("NEW", "a")
    assert Path("out/report-2/tables/a.csv").read_text() == "NEW"
