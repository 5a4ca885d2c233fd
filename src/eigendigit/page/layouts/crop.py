"""The place of the number, in a picture that holds one."""

from eigendigit.fields.doubts import Doubt
from eigendigit.page.layouts.candidates import candidates
from eigendigit.page.layouts.doubts import place_of
from eigendigit.page.layouts.place import Place
from eigendigit.page.ruling.removal import Writing

LOOSE_CROP = 3  # digit heights, shorter side: a tighter crop cannot be tilted much
LEAST_TILT = 0.15  # radians: less is left to the recogniser
MOST_PLACES = 4
RIVAL_PROMINENCE = 0.2  # of the likeliest number's


def level_writing(writing: Writing) -> Writing:
    """The writing, levelled if it has room to be tilted, and clearly is."""
    loose = min(writing.marks.labels.shape) > LOOSE_CROP * writing.digit
    return writing.levelled(least=LEAST_TILT) if loose else writing


def number_places(writing: Writing) -> list[Place]:
    """The likeliest number of a picture, then any other writing that is nearly as prominent."""
    writing = level_writing(writing)
    found = candidates(writing.marks, (0, 0, *writing.marks.labels.shape[::-1]))
    return [
        place_of(line, writing, 1, 1, Doubt.GAP if line.has_hole() else None)
        for prominence, line in found[:MOST_PLACES]
        if prominence >= RIVAL_PROMINENCE * found[0][0]
    ]
