"""The kinds of file that the commands write, and how an earlier one of each is known."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eigendigit.base.outputs import Kind, head

ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace the output even if it is not an earlier result.")
]


def _begins(pattern: bytes, path: Path) -> bool:
    return bool(re.match(pattern, head(path)))


def _holds_model(path: Path, *, reader: bool) -> bool:
    from eigendigit.models.file import read_model_file

    return (read_model_file(path)[0]["kind"] == "reader") is reader


def _is_workbook(path: Path) -> bool:
    """One that a spreadsheet has saved again may hold corrections, so it does not count."""
    import zipfile

    with zipfile.ZipFile(path) as book:
        is_as_written = b"<AppVersion>12.0000<" in book.read("docProps/app.xml")
        sheets = (name for name in book.namelist() if name.startswith("xl/worksheets/sheet"))
        return is_as_written and any(
            re.search(rb"<t>file</t>[^/]*/is></c><c [^/]*<t>page</t>", book.open(name).read(2**16))
            for name in sheets
        )


_MODEL_FILE = "a .safetensors file", (".safetensors",)
CLASSIFIER = Kind("train", *_MODEL_FILE, partial(_holds_model, reader=False))
READER = Kind("teach", *_MODEL_FILE, partial(_holds_model, reader=True))
PREDICTIONS = Kind(
    "predict", "CSV", (".csv",), partial(_begins, rb"(file|image),label,confidence\r?\n")
)
# The format's version, and then the producer's name
ONNX = Kind("export", "an .onnx file", (".onnx",), partial(_begins, rb"(?s)\x08.\x12\neigendigit"))

_TEXT = rb"(.+\n)?((file|field|row +column) +text +confidence +status|table \d+(, .*\(\?\))?)\n"
# A list of fields, or a form's copies. A spreadsheet that saves one again ends its lines otherwise.
_CSV = rb"file_*,page_*,(table,row,column,text,confidence,|.*status.*,review_*,)[^\r\n]*\n"
RESULTS = {
    "text": Kind("read", "text", (".txt",), partial(_begins, _TEXT)),
    "jsonl": Kind(
        "read",
        "JSON Lines",
        (".jsonl", ".ndjson", ".json"),
        partial(_begins, rb'\{"file": ".*", "page": \d+, .*"confidence": .*"status": '),
    ),
    "csv": Kind("read", "CSV", (".csv",), partial(_begins, _CSV)),
    "xlsx": Kind("read", "a workbook", (".xlsx",), _is_workbook),
}
