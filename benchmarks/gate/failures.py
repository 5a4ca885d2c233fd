"""Contact sheets of the fields that were not read rightly."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.gate.scoring import ILLEGIBLE, Outcome

_ACROSS, _DOWN = 8, 10  # fields on a sheet
_WIDTH, _CROP_HEIGHT, _LINE, _GAP = 190, 80, 16, 8  # pixels
_MARGIN = 0.15  # of a box's height: how much of its surroundings is shown


def write_sheets(outcomes: Iterable[Outcome], folder: Path, name: str) -> None:
    """Write NAME-1.png and so on. Wrong `ok` fields come first, in red, and lost ones last."""
    failed = [o for o in outcomes if not o.right and o.truth != ILLEGIBLE]
    failed.sort(key=lambda o: (not o.ok, o.status is None))
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob(f"{name}-[0-9]*.png"):
        stale.unlink()
    for number, start in enumerate(range(0, len(failed), _ACROSS * _DOWN), 1):
        _sheet(failed[start : start + _ACROSS * _DOWN]).save(folder / f"{name}-{number}.png")


def _sheet(failed: list[Outcome]) -> Image.Image:
    font = ImageFont.truetype(findfont("DejaVu Sans"), _LINE - 3)
    width, height = _WIDTH + _GAP, _CROP_HEIGHT + 2 * _LINE + _GAP
    sheet = Image.new("RGB", (_ACROSS * width, -(-len(failed) // _ACROSS) * height), "white")
    for place, outcome in enumerate(failed):
        tile = Image.new("RGB", (_WIDTH, height - _GAP), "lavender")
        tile.paste(ImageOps.contain(_crop(outcome), (_WIDTH, _CROP_HEIGHT)))
        caption = (
            f"{outcome.truth or 'nothing'} → {outcome.text or 'nothing'}\n"
            f"{outcome.status or 'no field'}, {outcome.picture.name}"
        )
        colour = "red" if outcome.ok else "black"
        ImageDraw.Draw(tile).text((2, _CROP_HEIGHT), caption, colour, font, spacing=2)
        sheet.paste(tile, (place % _ACROSS * width, place // _ACROSS * height))
    return sheet


def _crop(outcome: Outcome) -> Image.Image:
    if outcome.box is None:
        return _open(outcome.picture)
    left, top, right, bottom = outcome.box
    margin = 1 + round(_MARGIN * (bottom - top))
    box = left - margin, top - margin, right + margin, bottom + margin
    return _open(outcome.picture).crop(box)


@lru_cache(1)
def _open(path: Path) -> Image.Image:
    with Image.open(path) as picture:
        return ImageOps.exif_transpose(picture).convert("RGB")
