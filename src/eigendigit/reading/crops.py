"""The short way through the `number` layout, for a picture that its number nearly fills.

The line reader sees such a crop whole. Nothing is located or cleaned unless it is unsure.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.alphabet import figures_of
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box, scale_box
from eigendigit.page.marks.marks import NO_INK
from eigendigit.page.paper.sheet import shrink
from eigendigit.reading.checking import Found
from eigendigit.reading.ghosts import may_be_ghost
from eigendigit.reading.job import Job
from eigendigit.reading.locating import View
from eigendigit.recognition.judging import no_number
from eigendigit.recognition.looks import Look
from eigendigit.recognition.reader import Seen
from eigendigit.recognition.symbols import NO_FIGURES, OTHER

_FILLS = 0.27  # of the picture's height: the line reader has not learnt writing that is smaller
_ROWS = 128  # pixels: enough of a crop's height for a closer look at such writing
_CLEANS_WELL = 30  # pixels: of lower writing, a second opinion is worth its time only in a toss-up
_EMPTY = 0.25  # the glance's least chance of empty paper, for a picture to be blank
_SAME = 0.3  # of a located box: with so much inside the glance's box, they show the same writing
_SAME_HEIGHT = 0.5  # of the glance's box: a lower located box shows something else
_LOOSE, _AT_SIDE = 0.5, 1.0  # the writing's height over the crop's; and heights from its side
_CROSSING_INSET = 0.2  # of the writing's height: a line nearer its top or foot is a rule
_INK_SHADE = 90  # of 255 in a strip: anything fainter is no stroke
_SLACK = np.ones((3, 1), np.uint8)  # rows that such a line may wander over


def look_whole(pictures: Sequence[Bytes], job: Job) -> list[Seen]:
    """A glance at each picture, and a closer look at those that a number seems to fill.

    Light ink looks like no number, so a picture that does is glanced at in the negative too.
    """
    seen = job.reader.glance([_grey(picture) for picture in pictures])
    strange = [i for i, one in enumerate(seen) if one.verdict.text == OTHER]
    for i, other in zip(
        strange, job.reader.glance([~seen[i].verdict.look.grey for i in strange]), strict=True
    ):
        if _is_likely(other, job):
            seen[i] = other
    filled = [is_filled(one) for one in seen]
    closer = iter(job.reader.look_closer([s for s, ok in zip(seen, filled, strict=True) if ok]))
    return [next(closer) if ok else one for one, ok in zip(seen, filled, strict=True)]


def is_filled(seen: Seen) -> bool:
    """Whether the glance saw figures, large enough for it to be trusted."""
    look = seen.verdict.look
    return look.height >= _FILLS * len(look.grey) and bool(_figures(seen))


def is_settled(seen: Seen, job: Job) -> bool:
    """Whether the looks at a whole picture leave so little doubt that locating would not pay."""
    look = seen.verdict.look
    sure = _is_likely(seen, job) and (seen.sure or look.height < _CLEANS_WELL)
    return sure and not (_may_be_cut(look) or _is_crossed(look))


def ink_for(seen: Seen, view: View) -> Bytes | None:
    """The cleaned ink of what the glance saw; None if locating found a number elsewhere."""
    if not is_filled(seen):
        return None
    if not view.places:
        return NO_INK
    (left, top, right, bottom), box = _box(seen, view.picture), view.places[0].box
    wide, tall = min(right, box[2]) - max(left, box[0]), min(bottom, box[3]) - max(top, box[1])
    shared = max(wide, 0) * max(tall, 0) / ((box[2] - box[0]) * (box[3] - box[1]))
    same = shared > _SAME and box[3] - box[1] >= _SAME_HEIGHT * (bottom - top)
    return view.places[0].ink if same or _fills(box, view.picture) else None


def whole_field(seen: Seen, picture: Bytes, view: View | None, job: Job) -> Found:
    """The field of a picture that was read whole, with any doubt from locating it."""
    reading = job.reader.judge(seen, job.rule_of(1))
    doubt = view.places[0].doubt if view and view.places else None
    if not doubt and may_be_ghost(seen.evidence.looks[0].grey, reading, job.reader):
        doubt = Doubt.PALE
    return Found(None, 1, 1, _box(seen, picture), reading.doubted(doubt), seen)


def against_glance(found: Found, seen: Seen, view: View) -> Found:
    """A located field, with what the glance at its whole picture has to say.

    Cleaning may have dropped faint writing, or kept just one piece of a word.
    """
    reading = found.reading
    if not reading.text and not reading.doubts and seen.verdict.shares.get("", 0) < _EMPTY:
        return Found(None, 1, 1, found.box, no_number(), seen)
    as_given = not found.turns and not view.survey.inverted
    if as_given and _fills(found.box, view.picture) and not _figures(seen):
        return found.doubted(Doubt.STRANGE)
    return found


def _is_likely(seen: Seen, job: Job) -> bool:
    """Whether the looks found a number that fills the picture, and no toss-up."""
    odds = job.reader.calibration.sure.whole
    return seen.verdict.is_plain and seen.verdict.odds > odds and is_filled(seen)


def _may_be_cut(look: Look) -> bool:
    """A crop hugs its number. But with room above and below, ink at a side has lost a part."""
    if look.height >= _LOOSE * len(look.grey):
        return False
    left, top, right, bottom = _in_strip(look)
    near = _AT_SIDE * (bottom - top)
    sides = [x for x, room in ((0, left), (-1, look.strip.shape[1] - right)) if room < near]
    inked = look.strip[:, sides] > _INK_SHADE
    return bool((inked[top:bottom].any(axis=0) & (inked.mean(axis=0) < _LOOSE)).any())  # no wall


def _is_crossed(look: Look) -> bool:
    """Whether one dark line runs through the writing from end to end."""
    left, top, right, bottom = _in_strip(look)
    inset = round(_CROSSING_INSET * (bottom - top))
    middle = look.strip[top + inset : bottom - inset, left:right]
    return bool(middle.size) and bool(cv2.dilate(middle, _SLACK).min(axis=1).max() > _INK_SHADE)


def _in_strip(look: Look) -> Box:
    return scale_box(look.box, look.grey.shape[::-1], look.strip.shape[::-1])


def _figures(seen: Seen) -> str:
    return figures_of(seen.verdict.text).strip(NO_FIGURES)


def _fills(box: Box, picture: Bytes) -> bool:
    return box[3] - box[1] >= _FILLS * len(picture)


def _box(seen: Seen, picture: Bytes) -> Box:
    look = seen.verdict.look
    return scale_box(look.box, look.grey.shape[::-1], picture.shape[1::-1])


def _grey(picture: Bytes) -> Bytes:
    """The picture in grey, at no more than twice _ROWS.

    Pale ink of any colour shows in the darkest channel. Under a highlighter, that is all dark, and
    ink shows only in the brightness. So this is the mean of the two.
    """
    small: Array = shrink(picture, 2 ** max((len(picture) // _ROWS).bit_length() - 1, 0))
    if small.ndim == 3:
        red, green, blue = cv2.split(small)
        darkest = cv2.min(cv2.min(red, green), blue)
        small = cv2.addWeighted(darkest, 0.5, cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0.5, 0)
    return small
