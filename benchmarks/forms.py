"""Reading copies of forms: 12-megapixel photos beside RapidOCR, and the memory of a long batch.

    python -m benchmarks.forms [COPIES]

The photos are the real forms' development copies, enlarged. Both sides get the same files, on all
cores, one call a file, with decoding included; eigendigit's call also loads the form's file and
aligns the page. The batch is the synthetic quiz's copies over and over, to a workbook: a tenth of
COPIES, and then all of them (1,000 by default).
"""

import math
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PIL import Image
from rapidocr import RapidOCR

import eigendigit as ed
from benchmarks.gate import sets
from benchmarks.harness import peak_memory, system, table
from benchmarks.reading_speed import OPTIONS, compared, each

PIXELS = 12_000_000
QUIZ = Path(__file__).resolve().parents[1] / "examples/quiz"


def enlarged(copy: Path, folder: Path) -> Path:
    with Image.open(copy) as image:
        scale = math.sqrt(PIXELS / image.width / image.height)
        size = round(scale * image.width), round(scale * image.height)
        image.resize(size).save(folder / copy.name, quality=92)
    return folder / copy.name


def read(form: Path, photo: Path) -> None:
    if not all(field.name for field in ed.read(photo, form=form)):
        raise RuntimeError(f"{photo.name} does not match {form}")


def race(folder: Path) -> Iterator[list[str]]:
    pipeline = RapidOCR(params=OPTIONS)
    for name in sets.FORMS:
        photos = [enlarged(copy, folder) for copy, _ in sets.copies(name, "development")]
        ours = each(partial(read, sets.form_file(name)), photos, 3)
        yield compared(f"A 12-megapixel photo: {name}", ours, each(pipeline, photos, 1))


def batches(folder: Path, most: int) -> Iterator[list[str]]:
    copies = sorted((QUIZ / "copies").iterdir())
    for count in (most // 10, most):
        files = [copies[at % len(copies)] for at in range(count)]
        options = "--form", QUIZ / "form.toml", "-o", folder / f"{count}.xlsx"
        taken, peak = peak_memory([sys.executable, "-m", "eigendigit", "read", *files, *options])
        yield [f"{count:,} copies", f"{taken:.1f} s", f"{peak / 1e6:.0f} MB"]


def main() -> None:
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{system()} RapidOCR {version('rapidocr')}.")
    with tempfile.TemporaryDirectory() as folder:
        table(["Work", "eigendigit", "RapidOCR", "Faster by"], race(Path(folder)))
        table(["The whole command, to .xlsx", "Time", "Peak memory"], batches(Path(folder), most))


if __name__ == "__main__":
    main()
