"""Reading beside RapidOCR: a crop, a page, and the whole command. Decoding is included.

    python -m benchmarks.reading_speed

Both sides get the same files, on all cores. RapidOCR takes one call a file; eigendigit is
timed that way, and with all the crops in one call. RapidOCR runs its recogniser alone on
crops, and its default pipeline on pages. The last table has eigendigit alone, on large inputs.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from PIL import Image
from rapidocr import RapidOCR

import eigendigit as ed
from benchmarks.gate import sets
from benchmarks.harness import seconds, system, table, timed
from eigendigit.base.threads import thread_count

PAGE = Path(__file__).resolve().parents[1] / "examples/page.jpg"
OPTIONS = {
    "Global.log_level": "critical",
    "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(),
}
SCRIPT = f"import sys, rapidocr; print(rapidocr.RapidOCR(params={OPTIONS})(sys.argv[1]).txts)"


def each(read: Callable[[Path], object], files: Sequence[Path], repeats: int) -> float:
    """Mean seconds a file, in the median of some passes, after one file to warm up."""
    read(files[0])
    passes = sorted(timed(lambda: [read(file) for file in files])[1] for _ in range(repeats))
    return passes[repeats // 2] / len(files)


def run(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def compared(work: str, ours: float, theirs: float) -> list[str]:
    return [work, f"{ours * 1e3:,.2f} ms", f"{theirs * 1e3:,.1f} ms", f"{theirs / ours:.1f}x"]


def race() -> Iterator[list[str]]:
    recogniser = RapidOCR(params=OPTIONS | {"Global.use_det": False, "Global.use_cls": False})
    pipeline = RapidOCR(params=OPTIONS)
    for name in sets.CROPS:
        files = [path for path, _ in sets.crops(name, "test")]
        few, many = sets.sample(files, 60), sets.sample(files, 1000)
        theirs = each(recogniser, few, 3)
        ours = each(lambda file: list(ed.read(file, "number")), few, 3)
        yield compared(f"One crop a call: {name}", ours, theirs)
        ours = each(lambda files: list(ed.read(files, "number")), [many], 1) / len(many)
        yield compared(f"A crop in a batch of {len(many):,}: {name}", ours, theirs)
    for name, layout, count in [("pages", "page", 8), ("grid-photos", "table", 5)]:
        files = sets.sample([sheet.picture for sheet in sets.sheets(name, "all")], count)
        ours = each(lambda file, layout=layout: list(ed.read(file, layout)), files, 3)
        yield compared(f"A page: {name} ({len(files)})", ours, each(pipeline, files, 1))
    ours = seconds(lambda: run("-m", "eigendigit", "read", PAGE))
    yield compared(
        "The whole command on examples/page.jpg", ours, seconds(lambda: run("-c", SCRIPT, PAGE))
    )


def large_inputs(folder: Path) -> Iterator[list[str]]:
    page = Image.open(PAGE)
    page.resize((8000, 6000)).save(folder / "photo.jpg", quality=92)
    for count in (20, 200):
        page.save(folder / f"{count}.pdf", save_all=True, append_images=[page] * (count - 1))
    for work, name in [
        ("A 48-megapixel photo", "photo.jpg"),
        ("A PDF of 20 pages", "20.pdf"),
        ("A PDF of 200 pages", "200.pdf"),
    ]:
        taken = timed(lambda name=name: run("-c", PEAK, folder / name, folder / "peak"))[1]
        yield [work, f"{taken:.1f} s", f"{int((folder / 'peak').read_text()) / 1024:.0f} MB"]


# A child's ru_maxrss starts at its parent's size, so a small process stands between.
PEAK = """
import pathlib, resource, subprocess, sys
line = [sys.executable, "-m", "eigendigit", "read", sys.argv[1], "-o", sys.argv[2] + ".xlsx"]
subprocess.run(line, check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
pathlib.Path(sys.argv[2]).write_text(str(peak // 1024 if sys.platform == "darwin" else peak))
"""


def main() -> None:
    print(f"{system()} RapidOCR {version('rapidocr')}.")
    table(["Work", "eigendigit", "RapidOCR", "Faster by"], race())
    with tempfile.TemporaryDirectory() as folder:
        table(["The whole command, to .xlsx", "Time", "Peak memory"], large_inputs(Path(folder)))


if __name__ == "__main__":
    main()
