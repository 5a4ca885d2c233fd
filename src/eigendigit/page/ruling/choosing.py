"""Telling rules, underlines and walls from the straight strokes of digits, by how lines meet.

Lengths are in digit heights, unless said. Slenderness is a line's length over its width.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.ruling.combs import split_boxes, ticks
from eigendigit.page.ruling.network import Network, Straightness

# Suspects, which are chosen before the digits' height is known.
THIN = 14  # slenderness, of a solid line
THIN_EXPOSURE = 0.45
VERY_THIN = 60  # slenderness, of any line
SLENDER = 25  # slenderness that few strokes have
SUSPECT_CROSSINGS = 3  # thin lines that an upright meets
SUSPECT_STRAIGHT = Straightness(0.3, 0.006)
SUSPECT_BASE = 2  # times its length: or it meets one like it that is so much longer
FRAME_SLENDERNESS = 6  # of the short side of a box
FRAME_EXPOSURE = 0.3

# Long lines, which are ruling whatever their ends do.
LONG_LEVEL, LONG_UPRIGHT = 2.5, 3.3
# But one that meets nothing may be a 1 of a larger hand.
FREE_LENGTH = 1.5  # heights of the largest writing
LARGEST_HAND = 5  # the most that such a height is taken as. Very slender twins are ruling, though
# Less will do for a line that runs off the picture, unless it looks written.
OFF_ONE_EDGE = 2
OFF_BOTH_EDGES = 1.3
WRITTEN_OFF_BOTH_EDGES = 2.5
PEN_WEIGHT = 0.45  # a line whose weight is this near the digits' may be in their ink
TRUE_STRAIGHT = Straightness(0.25, 0.004)  # straighter than a hand draws
TRUE_SLOPE = 0.1
# A line traced through a row of digits has gaps, and ink beside it.
GAPPY_LENGTH = 6  # beyond it gaps do not matter
COVERED_LENGTH = 8  # beyond it ink beside it does not
EXPOSURE, INKED_EXPOSURE = 0.4, 0.6  # at least; the second for a line in the digits' ink
EXPOSURE_FOR_EDGE = 0.15  # less, for each end that runs off the picture
SPARSE, SPARSE_EXPOSURE = 0.68, 0.88  # solidity and exposure: with less of both, no length will do
FINE_WIDTH = 0.72  # of the pen's: unless it is finer, like a dotted line that was written on
# Less will also do for a line that meets long ones.
BETWEEN_LONG = 2.6  # if it meets two
ON_LONG = 2.3  # if it meets one like it
STRAIGHT = Straightness(0.3, 0.012)  # loose enough for a wall drawn by hand

# The stems of a column of digits, nearly end to end, are no wall.
STEMS_LENGTH = 10  # at most
STEMS_SHARE = 0.6  # of the longest upright, at most
STEMS_SHADE = 40  # shades: a fainter line has gaps anyway
CLEAN_SOLIDITY, CLEAN_EXPOSURE = 0.96, 0.7  # a line this clean is a wall after all
CLEAN_STRAIGHT = Straightness(0.35, 0.004)

# Short lines with both ends held may be walls.
WALL_LENGTH = 1.02  # of an upright
SIDE_LENGTH = 0.65  # of a level line, or an upright with two corners: digits may overflow a box
# One that makes a corner is.
CORNER_LEEWAY = 1.6  # times the usual, in being like the other line
CORNER_ROOM = 0.6  # from the next wall
DOUBLE_LINE = 3  # line widths: unless it is so near that the two are one double line
# So is a divider: it is like the lines that it ends on, and leaves room for a digit on each side.
DIVIDER_STRAIGHT = Straightness(0.3, 0.005)
DIVIDER_ROOM = 0.75
ONE_LENGTH = 1.9  # a shorter divider may be a 1
COMB_DIVIDERS = 2  # on one rule, which make it a comb's
# Those that stay in doubt.
DOUBTFUL_LENGTH = 1.35  # a lone divider that is shorter
DOUBTFUL_WOBBLE = 0.3  # pixels: a stroke that spans its box, and is straighter

# With nothing else on the sheet, a few straight strokes that form no frame are digits.
MOST_STROKES = 3  # slender ones
LONE_SLENDERNESS = 40  # an upright that meets nothing is a 1, up to this
DIGIT_OF_BOX = 0.7  # the height of the digits that a box is meant for, over its own

# A level line that may strike a number out has few like it.
RULE_LENGTH = 0.4  # of the longest line, for those that are compared
RULE_WEIGHT = 0.35  # apart
RULES_IF_HELD, RULES_IF_FREE = 3, 8  # as many like it make it a rule, by whether an end is held
STRIKE_SOLIDITY = 0.85  # a pen leaves no gaps
TABLE_WALLS = 3  # lines that a rule of a table meets


def suspects(net: Network) -> Array:
    """The lines to leave out while measuring the digits, whose size is not yet known."""
    thin = (net.slenderness > THIN) & net.solid & (net.exposure > THIN_EXPOSURE)
    thin |= net.slenderness > VERY_THIN
    straight = net.straight(SUSPECT_STRAIGHT)
    on_longer = net.alike() & (net.length[net.other] > SUSPECT_BASE * net.length[net.line])
    crossing = (net.meets(thin) >= SUSPECT_CROSSINGS) | straight & (net.count(on_longer) > 0)
    to_edge = (net.edges > 0) & straight & (net.slenderness > SLENDER) | (net.edges == 2)
    sure = thin & (net.is_level | crossing | net.ruled | to_edge)
    held = (net.meets(thin) > 0) | (net.edges == 0)
    possible = (net.slenderness > np.where(held, FRAME_SLENDERNESS, THIN)) & net.solid
    return net.frames(sure, possible & (net.exposure > FRAME_EXPOSURE))


def ruling(
    net: Network, digit: float, pen: float = np.inf, tall: float = 0, nib: float = np.inf
) -> tuple[Array, Array]:
    """The lines that are no part of digits of this height; and those that may be walls or 1s.

    `pen` is the weight of the digits' strokes, and `nib` their width. A line like them needs more
    proof.
    `tall` is the height of the largest writing, which on a form is far above the print's.

    1. Take the lines that are too long for strokes.
    2. Of the shorter, straight ones, find those with both ends held by such lines or each other.
    3. Take the ticks of open combs.
    4. Take the held lines that make a corner, or divide a box.
    """
    size = net.length / digit
    straight = net.solid & net.straight(STRAIGHT)
    long = _long_lines(net, size, straight, pen, min(tall, LARGEST_HAND * digit), FINE_WIDTH * nib)
    long &= ~_stacked_stems(net, long, size)
    straight &= ~net.jumps
    closing = net.count(long[net.other] & net.at_corner) > 1
    long_enough = size > np.where(net.is_level | closing, SIDE_LENGTH, WALL_LENGTH)
    held = net.frames(long, straight & long_enough)
    comb = ticks(net, long, straight, digit)
    if (held == long).all():
        return long | comb, np.zeros_like(long)
    return _with_short_walls(net, long, comb, held, digit)


def _long_lines(
    net: Network, size: Array, straight: Array, pen: float, tall: float, fine: float
) -> Array:
    """The lines that are too long for strokes.

    `tall` is the largest writing's height, and `fine` a width that its strokes exceed, in pixels.
    """
    alike, edges = net.alike(), net.edges
    long_upright = (size > LONG_UPRIGHT) & (net.slenderness > SLENDER)
    long = np.where(net.is_level, size > LONG_LEVEL, long_upright)
    free = (net.held_ends(long) == 0) & (net.count(long[net.other] & alike) < 2)
    long &= (
        ~free
        | (net.length > FREE_LENGTH * tall)
        | net.twins(straight & (net.slenderness > LONE_SLENDERNESS))
    )

    inked = np.abs(net.weight - pen) < PEN_WEIGHT
    written = inked & ~(net.straight(TRUE_STRAIGHT) & (np.abs(net.slope) < TRUE_SLOPE))
    long |= (edges == 1) & (size > OFF_ONE_EDGE) & ~written
    long |= (edges == 2) & (size > np.where(written, WRITTEN_OFF_BOTH_EDGES, OFF_BOTH_EDGES))

    long &= net.solid | (size > GAPPY_LENGTH) | (edges == 2)
    exposed = net.exposure > np.where(inked, INKED_EXPOSURE, EXPOSURE) - EXPOSURE_FOR_EDGE * edges
    long &= exposed | (size > COVERED_LENGTH)
    long &= (net.solidity > SPARSE) | (net.exposure > SPARSE_EXPOSURE) | (net.width < fine)
    long |= net.ruled

    long |= (net.meets(long) >= 2) & (size > BETWEEN_LONG) & net.solid
    on_long = long[net.other] & alike
    crosses = net.count(on_long & ~net.at_end.any(axis=1)) > 0
    ends_on = (net.count(on_long) > 0) & (net.length > tall)
    return np.asarray(long | (crosses | ends_on) & (size > ON_LONG) & straight)


def _stacked_stems(net: Network, long: Array, size: Array) -> Array:
    """The uprights that are only the stems of digits in a column, nearly end to end."""
    uprights = long & ~net.is_level
    short = (size < STEMS_LENGTH) & (net.length < STEMS_SHARE * net.length[uprights].max(initial=0))
    clean = (net.solidity > CLEAN_SOLIDITY) & (net.exposure > CLEAN_EXPOSURE)
    clean &= net.straight(CLEAN_STRAIGHT)
    stems = short & ~clean & (net.held_ends(long) < 2) | net.jumps
    stems &= uprights & ~net.dotted & (net.shade > STEMS_SHADE)
    return np.asarray(stems & ~net.in_line_with(uprights & ~stems & ~short, stems))


def _with_short_walls(
    net: Network, long: Array, comb: Array, held: Array, digit: float
) -> tuple[Array, Array]:
    """`long`, `comb` and the lines of `held` that are walls; and the uprights in doubt."""
    size, upright = net.length / digit, ~net.is_level
    holds = held[net.other] & held[net.line]
    corner = net.count(holds & net.at_corner & net.alike(CORNER_LEEWAY)) > 0
    corner &= ~net.crowded(long, CORNER_ROOM * digit, DOUBLE_LINE)

    in_box = net.count(holds & net.at_corner) > 0
    in_box |= (net.held_ends(long) == 2) & (net.edges < 2)
    neat_ends = net.count(holds & net.alike() & net.flush & in_box[net.other])
    divider = (neat_ends + net.edges >= 2) & net.straight(DIVIDER_STRAIGHT) & ~corner & ~long
    divider &= ~net.crowded(long | corner, DIVIDER_ROOM * digit, 0)
    in_comb = net.count(holds & (net.meets(divider) >= COMB_DIVIDERS)[net.other]) > 0
    divider &= (size > ONE_LENGTH) | upright
    ones = divider & upright & (size < ONE_LENGTH)
    divider &= ~split_boxes(net, held & (long | corner | divider), ones)

    walls = net.frames(long, held & (corner | divider)) | comb
    erased_ones = walls & ones & ~in_comb & (size < DOUBTFUL_LENGTH)
    spared_walls = ~walls & upright & (neat_ends == 2) & (net.wobble < DOUBTFUL_WOBBLE)
    return walls, erased_ones | spared_walls


def ruling_of_empty_sheet(net: Network, suspected: Array) -> Array:
    """The ruling of a sheet on which nothing is left without the suspected lines."""
    slender = suspected & (net.slenderness > SLENDER)
    many = slender.sum() > MOST_STROKES
    rule = net.is_level & (many | (net.meets(~suspected) == 0))
    sure = slender & (rule | many & (net.held_ends(slender) > 0)) | net.ruled
    lone_one = ~net.is_level & (net.meets(suspected) == 0) & (net.slenderness < LONE_SLENDERNESS)
    chosen = net.frames(sure, suspected & ~lone_one)
    inner = chosen & ~net.is_level & (net.count(net.at_corner) == 0) & (net.meets(chosen) == 2)
    if inner.any():  # 1s that reach from the top of their box to its bottom
        chosen &= ~inner | ruling(net, DIGIT_OF_BOX * float(np.median(net.length[inner])))[0]
    return chosen


def strikes(net: Network, chosen: Array) -> Array:
    """The chosen level lines that are neither walls of a table nor among many like them."""
    level = chosen & net.is_level
    rules = np.sort(net.weight[level & (net.length > RULE_LENGTH * net.length.max(initial=0))])
    lighter, heavier = np.searchsorted(rules, [net.weight - RULE_WEIGHT, net.weight + RULE_WEIGHT])
    held = net.held_ends(chosen)
    few_alike = heavier - lighter < np.where(held, RULES_IF_HELD, RULES_IF_FREE)
    walled = (held == 2) & (net.meets(chosen) >= TABLE_WALLS)
    return np.asarray(level & ~walled & few_alike & (net.solidity > STRIKE_SOLIDITY))
