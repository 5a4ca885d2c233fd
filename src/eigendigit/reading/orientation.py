"""The retries. A picture that reads badly is tried turned, then with the other polarity, and a
photo that was decoded small is decoded again in full. How well the digits read decides.
"""

from collections.abc import Callable

import numpy as np

from eigendigit.data.pixels import Scan
from eigendigit.fields.doubts import Doubt
from eigendigit.page.marks.marks import Marks
from eigendigit.reading.checking import Found, legibility
from eigendigit.reading.ghosts import without_ghosts
from eigendigit.reading.locating import View, locate
from eigendigit.recognition.reader import Reader

Read = Callable[[View], list[Found]]

# Resolution. A JPEG decodes much faster at a half, a quarter or an eighth of its size.
PAGE_PIXELS, CROP_PIXELS = 2_500_000, 90_000  # enough for a first reading
_PAGE_HEIGHT, _CROP_HEIGHT = 24, 40  # pixels: writing so tall in them needs no second
_LOWEST = 12  # pixels: unless any of it is lower than this

# Worth: about how many characters were read rightly.
_STEEPNESS = 4  # the power of a character's chance, so that words add next to nothing
_MISS = 1 / 3  # what an unread character costs, against 1 − _MISS for one that is read
_POOR, _POOR_CROP = 0.67, 0.13  # net worth below which the other polarity is tried
_CROP_AREA = 400**2  # pixels: a smaller picture may well hold a single doubtful digit
_OTHER_POLARITY = 0.33  # net worth that it must gain
_TURN_GAIN = 1.1  # times the worth as given, that a turned reading needs
_TURN_MARGIN, _CROP_TURN_MARGIN = 0.7, 2.0  # and this much more
_CLOSE = 0.5  # worth between two ways up that leaves a doubt

# When a picture is taken as upright without trying.
_HUGGED = 3  # digit heights: a crop no taller than this was cut upright
_FEWEST, _FEWEST_IN_CROP = 2, 3  # digits: fewer cannot tell
_CROP_LEGIBLE = 0.55  # mean legibility
_TELLING = "347"  # the digits that are no digit upside down
_CLEAR, _FAIR = 0.96, 0.85  # legibility at which one telling digit, or _TELLING_SHARE, is enough
_TELLING_SHARE, _TELLING_MORE = 0.1, 2  # of all characters, and this many more

# The sample of single marks that says which turns are worth reading.
_SAMPLE = 24  # marks
_DRAWN_PENS, _DRAWN_PIXELS, _DRAWN_SHAPE = 3, 10, 0.25  # least length, and breadth over length
_DRAWN_SHADE = 0.5  # of the writing's: what shows through faces another way
_USUAL_QUANTILE, _USUAL_SIZES = 0.6, (0.6, 3)  # of the lengths, and the range around it
_LYING = 0.45  # share of marks that are wider than tall, above which sideways is tried too
_FEW_MARKS = 6  # with fewer, that share says nothing
_TILTED = 0.8  # mean chance that no way up reaches, if the marks are too tilted to read singly
_GAIN, _GAIN_A_MARK = 0.1, 0.02  # in summed chances, over the picture as given
_BEHIND, _LEAST_CHANCE = 1, 0.5  # the same behind the best turn; and the least mean
_NEIGHBOURS, _UPRIGHT_SHARE = 200, 0.75  # marks examined, and the share that must run upright


def first_pixels(layout: str) -> int:
    return CROP_PIXELS if layout == "number" else PAGE_PIXELS


def needs_all_pixels(scan: Scan, found: list[Found], layout: str) -> bool:
    """Whether a page was decoded small, and its writing is then too low to rely on."""
    if scan.picture.shape[1::-1] == scan.size:
        return False
    if any(Doubt.TINY in at.reading.doubts for at in found):
        return True
    heights = sorted(
        (at.box[3 - at.turns % 2] - at.box[1 - at.turns % 2]) / (2 if at.table else 1)
        for at in found  # a number fills about half of its cell
        if at.reading.text
    )
    enough = _CROP_HEIGHT if layout == "number" else _PAGE_HEIGHT
    return not heights or heights[len(heights) // 2] < enough or heights[0] < _LOWEST


def best_reading(view: View, found: list[Found], read: Read, reader: Reader) -> list[Found]:
    """`found`, or what `read` makes of the same picture turned or inverted, if that is better."""
    found = _best_way_up(view, found, read, reader)
    poor = _POOR_CROP if view.survey.grey.size < _CROP_AREA else _POOR
    if view.survey.otherwise is None or _net_worth(found) >= poor:
        return found
    view = locate(view.picture, view.layout, view.survey.otherwise)
    other = _best_way_up(view, read(view), read, reader)
    return other if _net_worth(other) > max(_net_worth(found), 0) + _OTHER_POLARITY else found


def _best_way_up(view: View, found: list[Found], read: Read, reader: Reader) -> list[Found]:
    """The reading as given, unless a turned one is clearly better. A close call is in doubt."""
    if view.writing is None or not _may_be_turned(found, view.writing.marks, view.layout):
        return without_ghosts(view, found, read, reader)
    turned = {turns: view.turned(turns) for turns in _likely_turns(view.writing.marks, reader)}
    ways = {0: found} | {turns: read(other) for turns, other in turned.items()}
    margin = _CROP_TURN_MARGIN if view.layout == "number" else _TURN_MARGIN
    worth = {turns: _worth(way) for turns, way in ways.items()}
    best = max(worth, key=worth.__getitem__)
    if worth[best] < _TURN_GAIN * worth[0] + margin:
        best = 0
    rival = max((value for turns, value in worth.items() if turns != best), default=0)
    close = rival > worth[best] - _CLOSE if best else rival > worth[0] + margin / 2
    found = without_ghosts(turned.get(best, view), ways[best], read, reader)
    return [at.doubted(Doubt.TURNED if close else None) for at in found]


def _worth(found: list[Found]) -> float:
    return sum(len(at.reading.text) * legibility(at.reading) ** _STEEPNESS for at in found)


def _net_worth(found: list[Found]) -> float:
    return _worth(found) - _MISS * sum(len(at.reading.text) for at in found)


def _may_be_turned(found: list[Found], marks: Marks, layout: str) -> bool:
    """Whether the page reads badly as given, or has only digits that read well either way up."""
    readings = [at.reading for at in found if at.seen]
    is_crop = layout == "number"
    hugged = is_crop and len(marks.labels) < _HUGGED * marks.usual_height()
    few = marks.could_be_digit.sum() < (_FEWEST_IN_CROP if is_crop else _FEWEST)
    if not readings or hugged or few:
        return False
    lengths = [max(len(reading.text), 1) for reading in readings]
    score = np.average([legibility(reading) for reading in readings], weights=lengths)
    if is_crop:
        return bool(score < _CROP_LEGIBLE)
    clear = "".join(reading.text for reading in readings if legibility(reading) > _CLEAR)
    telling = sum(map(clear.count, _TELLING))
    many = telling > _TELLING_MORE + _TELLING_SHARE * sum(lengths)
    return not ((score > _CLEAR and telling) or (score > _FAIR and many))


def _likely_turns(marks: Marks, reader: Reader) -> list[int]:
    """The quarter turns, as `np.rot90` counts them, in which a sample of single marks reads better.

    A page of 0, 1, 6, 8 and 9 reads as well upside down, so it has none. Marks are cleaned ink, so
    the kernel reader reads them.
    """
    long, short = np.maximum(marks.width, marks.height), np.minimum(marks.width, marks.height)
    drawn = (long > _DRAWN_PENS * marks.pen) & (long > _DRAWN_PIXELS) & ~marks.cut
    drawn &= (short > _DRAWN_SHAPE * long) & (marks.shade > _DRAWN_SHADE * marks.usual_shade())
    if drawn.sum() < _FEWEST:
        return []
    least, most = np.quantile(long[drawn], _USUAL_QUANTILE) * np.array(_USUAL_SIZES)
    chosen = np.flatnonzero(drawn & (long > least) & (long < most))
    chosen = chosen[:: 1 + len(chosen) // _SAMPLE]
    if not (inks := [marks[i : i + 1].ink() for i in chosen]):
        return []
    lying = np.mean(marks.width[chosen] > marks.height[chosen]) > _LYING
    ways = [0, 1, 2, 3] if lying or len(inks) < _FEW_MARKS else [0, 2]
    turned = [np.ascontiguousarray(np.rot90(ink, turns)) for turns in ways for ink in inks]
    chances = [
        max((p ** (1 / len(text)) for text, p in opinion.items() if text.isdecimal()), default=0)
        for opinion in reader.second.read(turned)
    ]
    totals = np.reshape(chances, (len(ways), -1)).sum(axis=1)
    if totals.max() < _TILTED * len(inks) and _run_upright(marks[drawn][:_NEIGHBOURS]):
        return [1, 3]
    gain = totals[0] + _GAIN + _GAIN_A_MARK * len(inks)
    enough = max(gain, totals.max() - _BEHIND, _LEAST_CHANCE * len(inks))
    return [turns for turns, total in zip(ways, totals, strict=True) if total > enough]


def _run_upright(marks: Marks) -> bool:
    """Whether most marks have their nearest neighbour above or below them."""
    offsets = np.abs(marks.centre[:, None] - marks.centre)
    nearest = np.argsort(np.hypot(*offsets.T), axis=1)[:, 1]
    across, down = offsets[np.arange(len(marks)), nearest].T
    return len(marks) >= _FEW_MARKS and bool(np.mean(down > across) > _UPRIGHT_SHARE)
