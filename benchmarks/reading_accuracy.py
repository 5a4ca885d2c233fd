"""Whole fields read rightly by the bundled reader and by RapidOCR, on images not trained on."""

import argparse
import csv
import logging
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

import eigendigit as ed
from benchmarks.harness import DATA, system, table
from eigendigit.data.pictures import load_picture
from eigendigit.fields.field import Field
from training.shapes import CALIBRATION_WRITERS, TEST_WRITERS

SETS = ("european-digits", "phone-digits", "cheque-amounts", "register-cells")
COLUMNS = ["Fields", "Right", "`ok`", "Wrong among `ok`", "Mean confidence"]
_PEER_MOST = 300  # images of a set that RapidOCR reads, evenly spaced, unless --all is given


def examples(name: str, development: bool = False) -> list[tuple[str, str]]:
    """(path, text) of a set's held-out part: whole writers if European, else the odd rows."""
    with (DATA / name / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    if name == "european-digits":
        writers = CALIBRATION_WRITERS if development else TEST_WRITERS
        rows = [row for row in rows if row["writer"] in writers]
    else:
        rows = rows[0 if development else 1 :: 2]
    return [(str(DATA / name / row["file"]), row["text"]) for row in rows]


def digits(text: str) -> str:
    """The labels hold digits alone, so marks are left out of the comparison."""
    return re.sub(r"[^0-9]", "", text)


def score(pairs: Sequence[tuple[str, str]], model: object = None) -> list[object]:
    fields: list[Field] = list(ed.read([path for path, _ in pairs], layout="number", model=model))
    right = np.array([digits(f.text) == text for f, (_, text) in zip(fields, pairs, strict=True)])
    ok = np.array([field.status == "ok" for field in fields])
    wrong = f"{(ok & ~right).sum()} ({(ok & ~right).sum() / max(ok.sum(), 1):.1%})"
    confidence = np.mean([field.confidence * bool(field.text) for field in fields])
    return [len(pairs), f"{right.mean():.1%}", f"{ok.mean():.1%}", wrong, f"{confidence:.1%}"]


def rapid_ocr() -> Callable[[str, bool], str]:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "critical"})
    logging.disable(logging.WARNING)

    def read(path: str, detect: bool) -> str:
        picture = load_picture(path)
        colour = np.dstack([picture] * 3) if picture.ndim == 2 else picture[:, :, ::-1].copy()
        texts = engine(colour, use_det=detect, use_cls=False, use_rec=True).txts or ()
        return next((digits(text) for text in texts if digits(text)), "")

    return read


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    peer = None if arguments.no_peer else rapid_ocr()
    for name in SETS:
        pairs = examples(name, arguments.dev)
        row = [name, *score(pairs)]
        if peer:
            detect = name == "register-cells"  # the number is a small part of the cell
            most = len(pairs) if arguments.all else _PEER_MOST // (6 if detect else 1)
            some = pairs[:: max(1, len(pairs) // most)]
            right = np.mean([peer(path, detect) == text for path, text in some])
            row.append(f"{right:.1%} of {len(some)}")
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="use the development images")
    parser.add_argument("--no-peer", action="store_true", help="leave RapidOCR out")
    parser.add_argument("--all", action="store_true", help="give RapidOCR every image (slow)")
    arguments = parser.parse_args()
    print(system())
    table(["Set", *COLUMNS, *([] if arguments.no_peer else ["RapidOCR right"])], rows(arguments))


if __name__ == "__main__":
    main()
