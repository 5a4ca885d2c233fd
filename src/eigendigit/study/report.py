"""Writing a study as one page that works offline, with its figures and tables as files."""

import base64
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike, atomic_write, set_aside
from eigendigit.base.outputs import Kind, check_folder, check_output, head
from eigendigit.base.progress import report
from eigendigit.base.scratch import scratch_folder
from eigendigit.datasets.names import is_picture_name
from eigendigit.study import figures, tables
from eigendigit.study.analyses import Study
from eigendigit.study.page import templates
from eigendigit.study.sweeps import FOLDS

_PAGE = "index.html"
_MARK = '<meta name="generator" content="eigendigit study">'
_LINK = re.compile(r'href="((?:figures|tables)/[\w-]+\.(?:png|csv))"')
_UNFINISHED = f"""<!doctype html>{_MARK}<title>Unfinished study</title>
<p>The study was stopped while it was being saved. Run it again."""


def check_report(
    folder: PathLike,
    names: Iterable[str] = (),
    inputs: Collection[PathLike] = (),
    force: bool = False,
) -> None:
    """Refuse a folder where the page, or a file in `names`, would replace other work."""
    folder = Path(folder)
    for place in (folder, folder / "figures", folder / "tables"):
        check_folder(place)
    earlier = {folder / name for name in _earlier_files(folder)}
    kind = Kind("study", "a report", (".html", ".png", ".csv"), earlier.__contains__)
    for path in (folder / name for name in (_PAGE, *names)):
        if path.exists():
            check_output(path, kind, inputs, force)


def write_report(study: Study, folder: PathLike, *, force: bool = False) -> Path:
    """Write index.html, figures/*.png and tables/*.csv, and return the page's path.

    They replace an earlier report, and with `force` any other files of their names.
    """
    folder = Path(folder)
    check_report(folder, force=force)
    homes = {file.resolve().parent for file in study.material.files if is_picture_name(file.name)}
    if homes and folder.resolve().is_relative_to(os.path.commonpath(homes)):
        raise InputError(
            f"{folder} is among the source's pictures, where its figures would pass for data. "
            "Choose a folder outside."
        )
    pictures: dict[str, bytes] = {}
    sheets: dict[str, tables.Table] = {}

    def keep_figure(name: str, plot: figures.Plot) -> dict[str, object]:
        report("Drawing")
        png = pictures[f"figures/{name}.png"] = plot.png()
        return {"data": base64.b64encode(png).decode(), "width": round(96 * plot.get_figwidth())}

    def keep_table(name: str, table: tables.Table) -> tables.Table:
        sheets[f"tables/{name}.csv"] = table
        return table

    page = templates().get_template("report.html")
    helpers = {"keep_figure": keep_figure, "keep_table": keep_table, "folds": FOLDS}
    text = page.render(study=study, figures=figures, tables=tables, **helpers)
    parts = [*pictures, *sheets]
    check_report(folder, parts, study.material.files, force)
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder) as scratch:
        finished = scratch / "report"
        for name in parts:
            (finished / name).parent.mkdir(parents=True, exist_ok=True)
        (finished / _PAGE).write_bytes(text.encode(errors="replace"))
        for name, content in pictures.items():
            (finished / name).write_bytes(content)
        for name, table in sheets.items():
            table.save(finished / name)
        try:
            _move_in(finished, folder, parts)
        except OSError as error:
            kept = set_aside(finished, folder / "report")
            raise InputError(
                f"Cannot replace {error.filename} ({error.strerror}). Is it "
                f"open in another program? The report is in {kept}."
            ) from error
    return folder / _PAGE


def _earlier_files(folder: Path) -> set[str]:
    """The page of an earlier report in the folder, and the files that it links to."""
    page = folder / _PAGE
    if not (page.is_file() and _MARK.encode() in head(page)):
        return set()
    return {_PAGE, *_LINK.findall(page.read_text("utf-8", "replace"))}


def _move_in(finished: Path, folder: Path, parts: list[str]) -> None:
    """At no moment does a study's page stand beside another study's figures or tables.

    While those change places, the page is a note that says so and lists them for the next run.
    """
    stale = _earlier_files(folder) - {_PAGE, *parts}
    links = "".join(f'<link rel="related" href="{name}">' for name in (*stale, *parts))
    _put(f"{_UNFINISHED}{links}".encode(), folder / _PAGE)
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    for name in (*parts, _PAGE):
        _put((finished / name).read_bytes(), folder / name)


def _put(content: bytes, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with atomic_write(path, disposable=True) as scratch:
        scratch.write_bytes(content)
