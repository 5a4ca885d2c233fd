"""Writing a study as one page that works offline, with its figures and tables as files."""

import base64
import os
from collections.abc import Iterable
from pathlib import Path

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike, atomic_write, check_output
from eigendigit.base.progress import report
from eigendigit.datasets.names import is_picture_name
from eigendigit.study import figures, tables
from eigendigit.study.analyses import Study
from eigendigit.study.page import templates
from eigendigit.study.sweeps import FOLDS

_MARK = b'<meta name="generator" content="eigendigit study">'


def check_folder(folder: PathLike, names: Iterable[str] = ("index.html",)) -> None:
    """Refuse a folder where a report would replace anything but an earlier report."""
    folder = Path(folder)
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    for path in (nearest, folder / "figures", folder / "tables"):
        if path.exists() and not path.is_dir():
            raise InputError(f"Cannot write a report in {folder}: {path} is not a folder.")
    index = folder / "index.html"
    if not (index.is_file() and _MARK in index.read_bytes()[:500]):
        for path in (folder / name for name in names):
            if path.exists():
                raise InputError(f"{path} is not from an earlier study. Choose another folder.")


def write_report(study: Study, folder: PathLike) -> Path:
    """Write index.html, figures/*.png and tables/*.csv, and return the page's path."""
    folder = Path(folder)
    check_folder(folder)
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
    # The page goes first, since it marks the folder as a report that may be written again.
    contents = {"index.html": text.encode(errors="replace"), **pictures}
    check_folder(folder, [*contents, *sheets])
    for name in (*contents, *sheets):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        check_output(folder / name, study.material.files)
    for name, content in contents.items():
        with atomic_write(folder / name) as scratch:
            scratch.write_bytes(content)
    for name, table in sheets.items():
        table.save(folder / name)
    return folder / "index.html"
