"""Telling pale writing from what shows through from the back, which reads better in a mirror."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.place import Place
from eigendigit.page.marks.marks import NO_INK, Marks
from eigendigit.page.paper.sheet import project
from eigendigit.reading.checking import Found
from eigendigit.reading.locating import View
from eigendigit.recognition.reader import Reader

_PALE = 100  # shades: no paper lets darker ink through
_PALER = 0.5  # of the darkest writing's shade: such ink is judged apart from it
_VERY_PALE = 60, 35  # shades, beside darker ink and alone: `ok` only if it clearly faces us

# Pale writing that plainly faces the reader needs no mirror.
_ONE_WAY = "34679"  # the digits that are none in a mirror
_ONE_WAY_SHARE = 0.25  # of its characters, in fields with no doubt

# Worth: about how many characters read as digits, one way round.
_STEEPNESS = 4  # the power of a character's chance
_GAIN, _MARGIN = 1.2, 0.5  # times the other way's, and this much more, for a way to be clear
_SAMPLE = 12  # places that decide for all of one shade
_MIRRORS = 1, 0  # as `cv2.flip` counts them: for a sheet turned over sideways, or upwards


def without_ghosts(view: View, found: Sequence[Found], reader: Reader) -> View:
    """The view with its show-through blank or in doubt; itself, if it has none.

    1. Sort the pale places into those far paler than the other writing, and the rest.
    2. Read a sample of each sort as it is, and in a mirror.
    3. If the mirror is clearly better, they are ghosts. Beside real writing they are dropped, and
       alone they are in doubt, since the whole picture may be mirrored.
    4. If neither is clearly better, the very pale ones are in doubt.
    """
    if view.writing is None or not (shades := _shades(view, view.writing.marks)):
        return view
    paler = min(_PALE, _PALER * max(shades.values()))
    sure = {at.box: at.reading.text if not at.reading.doubts else "" for at in found}
    lengths = {at.box: len(at.reading.text) for at in found}
    changed: dict[Place, Place | None] = {}
    for low, high, very in zip((0, paler), (paler, _PALE), _VERY_PALE, strict=True):
        pale = [at for at, shade in shades.items() if low <= shade < high]
        one_way = sum(map("".join(sure.get(at.box, "") for at in pale).count, _ONE_WAY))
        if not pale or one_way > _ONE_WAY_SHARE * sum(lengths.get(at.box, 0) for at in pale):
            continue
        ahead, *behind = _worths(pale[:: 1 + len(pale) // _SAMPLE], reader).sum(axis=1)
        if _beats(ahead, max(behind)):
            continue
        mirrored = _beats(max(behind), ahead)
        doubted = [at for at in pale if max(behind) > ahead + _MARGIN or shades[at] < very]
        changed |= {at: replace(at, doubt=_doubt(at)) for at in doubted}
        if mirrored and not low:
            worths = _worths(pale, reader)
            ghosts = ~_beats(worths[0], worths[1:].max(axis=0))
            changed |= {at: _blank(at) for at, ghost in zip(pale, ghosts, strict=True) if ghost}
    if not changed:
        return view
    places = (changed.get(at, at) for at in view.places)
    return replace(view, places=tuple(at for at in places if at))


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


def _worths(places: Sequence[Place], reader: Reader) -> Array:
    """(ways, places): the worth of each as it is, and then in each mirror."""
    greys = [at.grey for at in places]
    flipped = [np.asarray(cv2.flip(grey, way), np.uint8) for way in _MIRRORS for grey in greys]
    verdicts = [seen.verdict for seen in reader.glance(greys + flipped)]
    worths = [
        len(one.text) * one.shares[one.text] ** (_STEEPNESS / len(one.text))
        if one.text.isdecimal()
        else 0
        for one in verdicts
    ]
    return np.reshape(worths, (-1, len(places)))


def _beats(worth: Array, other: Array) -> Array:
    return np.asarray(worth > _GAIN * other + _MARGIN)


def _doubt(place: Place) -> Doubt:
    """A speck stays one, so that it is still dropped unless it reads as a number."""
    return place.doubt if place.doubt in (Doubt.SLIGHT, Doubt.ASIDE) else Doubt.PALE


def _blank(place: Place) -> Place | None:
    return replace(place, ink=NO_INK, doubt=None) if place.table else None
