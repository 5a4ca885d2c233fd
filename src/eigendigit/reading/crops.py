"""The short way through the `number` layout, for a picture that its number nearly fills.

The line reader sees such a crop whole. Nothing is located or cleaned unless it is unsure.
"""

from collections.abc import Sequence

import cv2

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.alphabet import figures_of
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box, scale_box
from eigendigit.page.marks.marks import NO_INK
from eigendigit.page.paper.sheet import shrink
from eigendigit.reading.checking import Found
from eigendigit.reading.job import Job
from eigendigit.reading.locating import View
from eigendigit.recognition.judging import no_number
from eigendigit.recognition.reader import Seen
from eigendigit.recognition.symbols import NO_FIGURES

_FILLS = 0.27  # of the picture's height: the line reader has not learnt writing that is smaller
_ROWS = 128  # pixels: enough of a crop's height for a closer look at such writing
_SEES_INK = 1.0  # log odds of the glance, at which a picture with no cleaned ink is not blank
_SAME = 0.3  # of a located box: with so much inside the glance's box, they show the same writing


def look_whole(pictures: Sequence[Bytes], job: Job) -> list[Seen]:
    """A glance at each picture, and a closer look at those that a number seems to fill."""
    seen = job.reader.glance([_grey(picture) for picture in pictures])
    filled = [is_filled(one) for one in seen]
    closer = iter(job.reader.look_closer([s for s, ok in zip(seen, filled, strict=True) if ok]))
    return [next(closer) if ok else one for one, ok in zip(seen, filled, strict=True)]


def is_filled(seen: Seen) -> bool:
    """Whether the glance saw figures, large enough for it to be trusted."""
    look = seen.verdict.look
    return look.height >= _FILLS * len(look.grey) and bool(_figures(seen))


def is_settled(seen: Seen, job: Job) -> bool:
    """Whether the looks at a whole picture are sure enough that cleaning it would not pay."""
    verdict = seen.verdict
    return is_filled(seen) and verdict.is_plain and verdict.odds > job.reader.calibration.sure[2]


def ink_for(seen: Seen, view: View) -> Bytes | None:
    """The cleaned ink of what the glance saw; None if locating found a number elsewhere."""
    if not is_filled(seen):
        return None
    if not view.places:
        return NO_INK
    (left, top, right, bottom), place = _box(seen, view.picture), view.places[0]
    wide = min(right, place.box[2]) - max(left, place.box[0])
    tall = min(bottom, place.box[3]) - max(top, place.box[1])
    area = (place.box[2] - place.box[0]) * (place.box[3] - place.box[1])
    if _fills(place.box, view.picture):
        return place.ink
    small = place.box[3] - place.box[1] < (bottom - top) / 2
    return place.ink if min(wide, tall) > 0 and wide * tall > _SAME * area and not small else None


def whole_field(seen: Seen, picture: Bytes, job: Job) -> list[Found]:
    return [Found(None, 1, 1, _box(seen, picture), job.reader.judge(seen, job.rule_of(1)), seen)]


def against_glance(found: Found, seen: Seen, view: View) -> Found:
    """A located field, with what the glance at its whole picture has to say.

    Cleaning may have dropped faint writing, or kept just one piece of a word.
    """
    reading, saw_ink = found.reading, bool(seen.verdict.text)
    if not reading.text and not reading.doubts and saw_ink and seen.verdict.odds > _SEES_INK:
        return Found(None, 1, 1, found.box, no_number(), seen)
    as_given = not found.turns and not view.survey.inverted
    if as_given and _fills(found.box, view.picture) and not _figures(seen):
        return found.doubted(Doubt.STRANGE)
    return found


def _figures(seen: Seen) -> str:
    return figures_of(seen.verdict.text).strip(NO_FIGURES)


def _fills(box: Box, picture: Bytes) -> bool:
    return box[3] - box[1] >= _FILLS * len(picture)


def _box(seen: Seen, picture: Bytes) -> Box:
    look = seen.verdict.look
    return scale_box(look.box, look.grey.shape[::-1], picture.shape[1::-1])


def _grey(picture: Bytes) -> Bytes:
    """The darkest of the colours, in which ink of any colour shows, at no more than twice _ROWS."""
    small: Array = shrink(picture, 2 ** max((len(picture) // _ROWS).bit_length() - 1, 0))
    if small.ndim == 3:
        red, green, blue = cv2.split(small)
        small = cv2.min(cv2.min(red, green), blue)
    return small
