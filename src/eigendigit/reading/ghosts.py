"""Telling pale writing from what shows through from the back, which reads better in a mirror."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.marks import NO_INK, Marks
from eigendigit.page.paper.sheet import Box, project
from eigendigit.reading.checking import Found
from eigendigit.reading.locating import View
from eigendigit.recognition.judging import Reading
from eigendigit.recognition.reader import Reader

_PALE = 100  # shades: no paper lets darker ink through
_PALER = 0.5  # of the darkest writing's shade: such ink is judged apart from it
_VERY_PALE = 75  # shades: such ink is `ok` only if it clearly faces us
_CROP_PALE = 0.3  # of its lightest shade: the same for the darkest pixel of a crop
_LONE_PALE = 35  # the same for a picture's only digit, which seldom can show that

# Pale writing that plainly faces the reader needs no mirror.
_ONE_WAY = "34679"  # the digits that are none in a mirror
_BOTH_WAYS = frozenset("018")  # and those that are the same
_ONE_WAY_SHARE = 0.25  # of its characters, in fields with no doubt

# Worth: about how many characters read as digits, one way round.
_STEEPNESS = 4  # the power of a character's chance
_GAIN, _MARGIN = 1.2, 0.5  # times the other way's, and this much more, for a way to be clear
_PROOF = 2  # and so much more again, for ink to be dropped: one odd digit proves nothing
_SAMPLE = 12  # places that decide for all of one shade
_MIRRORS = 1, 0  # as `cv2.flip` counts them: for a sheet turned over sideways, or upwards


def without_ghosts(
    view: View, found: list[Found], read: Callable[[View], list[Found]], reader: Reader
) -> list[Found]:
    """The view's fields, with its show-through blank or in doubt.

    1. Sort the pale places into those far paler than the other writing, and the rest.
    2. Read a sample of each sort as it is, and in a mirror.
    3. If the mirror is clearly better, they are ghosts. Beside real writing they are dropped, and
       alone they are in doubt, since the whole picture may be mirrored.
    4. If neither is clearly better, the very pale ones are in doubt.
    """
    if view.writing is None or not (shades := _shades(view, view.writing.marks)):
        return found
    paler = min(_PALE, _PALER * max(shades.values()))
    readings = {at.box: at.reading for at in found}
    doubted: set[Box] = set()
    ghosts: set[Place] = set()
    very = _VERY_PALE if sum(len(one.text) for one in readings.values()) > 1 else _LONE_PALE
    for low, high in ((0, paler), (paler, _PALE)):
        pale = [at for at, shade in shades.items() if low <= shade < high]
        own = [readings[at.box] for at in pale if at.box in readings]
        if not pale or _face_us(own):
            continue
        ahead, *mirrored = _worths(
            [at.grey for at in pale[:: 1 + len(pale) // _SAMPLE]], reader
        ).sum(axis=1)
        behind = max(mirrored)
        if not _beats(ahead, behind) or all(_BOTH_WAYS.issuperset(one.text) for one in own):
            doubted |= {at.box for at in pale if behind > ahead + _MARGIN or shades[at] < very}
        if _beats(behind - _PROOF, ahead) and not low:
            worths = _worths([at.grey for at in pale], reader)
            ghosts = set(compress(pale, ~_beats(worths[0], worths[1:].max(axis=0))))
    if ghosts:
        kept = [at for at in view.places if at.table or at not in ghosts]
        places = (replace(at, ink=NO_INK, doubt=None) if at in ghosts else at for at in kept)
        found = read(replace(view, places=tuple(places)))
    return [at.doubted(Doubt.PALE) if at.box in doubted else at for at in found]


def may_be_ghost(grey: Bytes, reading: Reading, reader: Reader) -> bool:
    """Whether a crop that was read whole is very pale, and reads no worse in a mirror."""
    if len(reading.text) < 2 or reading.doubts or _face_us([reading]):
        return False
    darkest, lightest = cv2.minMaxLoc(grey)[:2]
    if lightest - darkest > _CROP_PALE * lightest:
        return False
    ahead, *mirrored = _worths([grey], reader)[:, 0]
    return not _beats(ahead, max(mirrored))


def _face_us(readings: Sequence[Reading]) -> bool:
    sure = "".join(reading.text for reading in readings if not reading.doubts)
    count = sum(len(reading.text) for reading in readings)
    return sum(map(sure.count, _ONE_WAY)) > _ONE_WAY_SHARE * count


def _shades(view: View, marks: Marks) -> dict[Place, float]:
    """The shade of the darkest digit in each place with ink. It is empty if none can be pale."""
    digits = marks[marks.could_be_digit]
    if digits.shade.min(initial=_PALE) >= _PALE:
        return {}
    centres = project(marks.sheet.to_picture, digits.centre) + view.frame[:2]
    order = np.argsort(centres[:, 1])
    (xs, ys), shade, shades = centres[order].T, digits.shade[order], {}
    for place in view.places:
        left, top, right, bottom = place.box
        rows = slice(*np.searchsorted(ys, (top, bottom)))
        within = shade[rows][(xs[rows] > left) & (xs[rows] < right)]
        if len(within) and place.ink.size > 1:
            shades[place] = float(within.max())
    return shades


def _worths(greys: list[Bytes], reader: Reader) -> Array:
    """(ways, places): the worth of each as it is, and then in each mirror."""
    flipped = [np.asarray(cv2.flip(grey, way), np.uint8) for way in _MIRRORS for grey in greys]
    verdicts = [seen.verdict for seen in reader.glance(greys + flipped)]
    worths = [
        len(one.text) * one.shares[one.text] ** (_STEEPNESS / len(one.text))
        if one.text.isdecimal()
        else 0
        for one in verdicts
    ]
    return np.reshape(worths, (-1, len(greys)))


def _beats(worth: Array, other: Array) -> Array:
    return np.asarray(worth > _GAIN * other + _MARGIN)
