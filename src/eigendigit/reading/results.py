"""What a reading gives to users: a page's fields, in its own pixels and in words."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from eigendigit.base.arrays import Bytes
from eigendigit.data.inputs import Pending
from eigendigit.data.pixels import Scan
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Field, Rival, Status, scale_box
from eigendigit.reading.checking import Found

_DOUBTED = 0.7  # the most confidence that is shown for a field with a doubt that is not in its ink
_IN_THE_CHANCE = frozenset({Doubt.DIGIT, Doubt.MARK, Doubt.STEERED, Doubt.OVERRULED})
_RIVALS, _LEAST_RIVAL = 3, 0.001  # how many are kept, and from what chance
_PLACES = 4  # decimals
_WORD_SIZE = 480, 64  # pixels, at most: legible in a spreadsheet's row, in some 3 kB


@dataclass(frozen=True)
class Page:
    """A page that has been read. It has at least one field; if it failed, just that error."""

    fields: list[Field]
    count_in_file: int
    size: tuple[int, int] = (0, 0)
    turns: int = 0  # quarter turns, anticlockwise, that made its writing upright
    rendered: Mapping[str, bytes] | None = None  # what the job's `render` made

    @property
    def file(self) -> str:
        return self.fields[0].file

    @property
    def number(self) -> int:
        return self.fields[0].page

    @property
    def error(self) -> str:
        return self.fields[0].reason if self.fields[0].status == "error" else ""


def failed(file: str, number: int, count_in_file: int, reason: str) -> Page:
    return Page([Field(file, number, None, 1, 1, "", 0.0, "error", reason, None)], count_in_file)


def field_of(found: Found, page: Pending, scan: Scan) -> Field:
    reading = found.reading
    empty: Status = "word" if reading.is_word else "blank"
    status: Status = "review" if reading.doubts else "ok" if reading.text else empty
    sentences = (reading.objections.get(doubt, doubt.sentence) for doubt in reading.doubts)
    most = 1 if _IN_THE_CHANCE.issuperset(reading.doubts) else _DOUBTED
    rivals = (rival for rival in reading.rivals[:_RIVALS] if rival.confidence >= _LEAST_RIVAL)
    return Field(
        page.file,
        page.number,
        found.table,
        found.row,
        found.column,
        reading.text,
        round(min(reading.chance, most), _PLACES),
        status,
        "; ".join(sentences),
        scale_box(found.box, scan.picture.shape[1::-1], scan.size),
        reading.doubts,
        tuple(Rival(text, round(chance, _PLACES)) for text, chance in rivals),
        picture=word_picture(_cut(scan.picture, found)) if status == "word" else None,
    )


def _cut(picture: Bytes, found: Found) -> Bytes:
    left, top, right, bottom = (max(edge, 0) for edge in found.box)
    return np.rot90(picture[top:bottom, left:right], found.turns)


def word_picture(upright: Bytes) -> bytes | None:
    """What `Field.picture` holds, from a word's part of the page."""
    if not upright.size:
        return None
    image, content = Image.fromarray(upright).convert("L"), io.BytesIO()
    image.thumbnail(_WORD_SIZE)
    ImageOps.autocontrast(image).save(content, "JPEG")
    return content.getvalue()
