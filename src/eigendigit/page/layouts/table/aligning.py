"""Adding the walls that nobody drew, between the columns and the rows that the writing stands in.

Places are a grid's straight ones. Lengths are in digit heights, unless said.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.layouts.table.phrases import Phrases, find_phrases, legible, number_height
from eigendigit.page.marks.marks import Marks
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tracing import STEP
from eigendigit.page.ruling.vetting import BINS, coverage
from eigendigit.page.ruling.walls import Grid, Walls

ROOM = 0.4  # between the writing and an outer wall that nobody drew
OVERHANG = 0.5  # on both sides of a wall, for a phrase to lie across it
OPEN_REACH = 1.4  # from an outer rule to the middle of a row beyond it
OPEN_SHARE = 0.5  # of the columns, that such a row is written in

# A gutter passes through the gaps between phrases, and through few phrases.
CUT_COST = 1.5  # gaps that it must pass through, for each phrase
CLEAR_WIDTH = 1.2  # a gutter so wide that meets no phrase needs no gaps: its sides may alternate
# Where some columns are ruled, most lines must agree before one is parted.
AGREEING_LINES, AGREEING_SHARE = 3, 0.5

# An entry is the phrases of one line of a column. Rows link the entries of neighbouring columns.
ENTRY_BREAK = 0.65  # from one phrase down to the next, if it starts another entry
ROW_REACH = 0.9  # how far above or below its row an entry may lie
ROW_MEMORY = 0.5  # the weight of the row's level so far, beside that of its latest entry
FULL_ROW = 0.5  # of the most entries in any: such rows give the pitch
LEAST_PITCH, LEAST_OF_PITCH = 0.95, 0.6  # the lesser of two closer rows is a note or a correction
# An empty row, among even ones.
SKIP_LEEWAY = 0.17  # pitches
EVEN_SHARE, EVEN_STEPS = 0.6, 2  # of the steps between rows, and their count, that are one pitch

# Which bands, between two rules, hold several rows.
STACKED_COLUMNS = 0.5  # share of a band's written cells that hold several entries
STACKED_TABLE = 0.7  # the same for a table that has a rule after every few rows
TALL_BAND = 1.6  # times the height of the table's low bands
LOW_QUANTILE = 0.25
HEADING_LINES = 3  # a first band with no more is one row of headings,
HEADING_BANDS, HEADING_FILL = 2, 0.7  # so are the first of many, if less of their cells are filled
HEADING_HEIGHT = 0.75  # unless it has this share of the height of the usual stacked band


def with_unruled_walls(grid: Grid, writing: Writing) -> Grid:
    """The grid, with a wall in each gutter and between each two rows that share a band."""
    digit = number_height(writing)
    marks = legible(writing.marks, digit, writing.shade)
    grid = _with_open_rows(grid, marks, digit)
    marks = marks[grid.holds(marks.centre)]
    phrases = phrases_in(grid, marks, digit) if len(marks) else None
    if not phrases:
        return grid
    upright = _with_gutters(grid, phrases, digit)
    if len(upright) > len(grid.upright):
        grid = Grid(grid.level, upright)
        phrases = phrases_in(grid, marks, digit)
    level = _with_rows(grid, phrases, digit)
    return Grid(level, upright) if len(level) > len(grid.level) else grid


def phrases_in(grid: Grid, marks: Marks, digit: float) -> Phrases:
    """The phrases of marks that are in the grid, grouped by their cell's number."""
    rows, columns = grid.cell_of(marks.centre)
    return find_phrases(
        marks, grid.straight_boxes(marks.boxes), rows * grid.shape[1] + columns, digit
    )


def lie_across(grid: Grid, phrases: Phrases, digit: float) -> Array:
    """Which phrases reach well into two columns."""
    ends = phrases.boxes[:, ::2] + np.array([1, -1]) * OVERHANG * digit
    first, last = np.searchsorted(grid.xs[1:-1], ends.T)
    return np.asarray(first < last)


def _with_open_rows(grid: Grid, marks: Marks, digit: float) -> Grid:
    """With the lines just above and below a table with no sides, if they keep to its columns.

    They are its headings and its totals, or rows that the walls fall short of.
    """
    height, width = grid.shape
    if width < 2 or grid.upright.drawn[[0, -1]].any():
        return grid
    boxes, level = grid.straight_boxes(marks.boxes), grid.level
    across = (boxes[:, 2] > grid.xs[0]) & (boxes[:, 0] < grid.xs[-1])
    for wall, way in ((0, -1), (-1, 1)):
        beyond = way * (boxes[:, 1::2] - grid.ys[wall])
        own = across & (beyond.mean(axis=1) > 0) & (beyond.mean(axis=1) < OPEN_REACH * digit)
        if not level.drawn[wall].any() or not own.any():
            continue
        phrases = find_phrases(marks[own], boxes[own], np.zeros(own.sum()), digit)
        written = len(np.unique(np.searchsorted(grid.xs[1:-1], phrases.middles[:, 0])))
        if written > max(OPEN_SHARE * width, 1) and not lie_across(grid, phrases, digit).any():
            path = level.path[wall] + way * (beyond[own].max() + ROOM * digit)
            level = level.with_more(path[None], np.array([len(level) * (way > 0)]))
    return Grid(level, grid.upright) if len(level) > height + 1 else grid


def _with_gutters(grid: Grid, phrases: Phrases, digit: float) -> Walls:
    width = grid.shape[1]
    columns, (before, after) = phrases.group % width, phrases.gaps(digit)
    gaps = np.column_stack([phrases.boxes[before, 2], phrases.boxes[after, 0]])
    counts = np.bincount(columns[before], minlength=width)
    lines = np.bincount(columns, minlength=width) - counts
    needed = np.maximum(min(AGREEING_LINES, width), AGREEING_SHARE * lines) * (width > 1)
    places = [
        x
        for column in np.flatnonzero((counts >= needed) & (lines > 0))
        for x in _gutters(
            phrases.boxes[columns == column][:, ::2],
            gaps[columns[before] == column],
            needed[column],
            digit,
        )
    ]
    return _with_walls_at(grid.upright, grid.xs, np.array(places)[:, None])


def _gutters(spans: Array, gaps: Array, needed: float, digit: float) -> list[float]:
    """The x of each gutter among phrases with these (left, right) spans, and these gaps.

    Take the place that passes through most gaps, less the phrases there; set those gaps aside;
    and go on while any place gains. The first must gain what is `needed`.
    """
    origin, scale = spans.min(), BINS / digit
    spans, gaps = (spans - origin) * scale, (gaps - origin) * scale
    length = int(spans.max()) + 1
    cuts = coverage(spans.T, length)
    found: list[float] = []
    clear = _runs(cuts[:-1] == 0)
    while len(gaps):
        gains = coverage(gaps.T, length) - CUT_COST * cuts
        if gains.max() <= 0 or (not found and gains.max() < needed):
            break
        runs = _runs(gains == gains.max())
        found.append(runs[np.diff(runs).argmax()].mean())
        gaps = gaps[(gaps[:, 0] > found[-1] + 1) | (gaps[:, 1] < found[-1] - 1)]
    for start, stop in clear if found or not needed else ():
        if stop - start > CLEAR_WIDTH * BINS:
            found.append((start + stop) / 2)
    # Gutters with no phrase between them are one.
    places = np.array(found)
    sides = np.searchsorted(np.sort(spans.mean(axis=1)), places)
    sides, first = np.unique(sides, return_index=True)
    return list(origin + places[first[(sides > 0) & (sides < len(spans))]] / scale)


def _runs(mask: Array) -> Array:
    """The (start, stop) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _with_walls_at(walls: Walls, places: Array, new: Array) -> Walls:
    """With undrawn walls at the `new` straight places: one each, or one for each strip."""
    if not len(new):
        return walls
    new = new[np.argsort(new.mean(axis=1))]
    after = np.clip(np.searchsorted(places, new.mean(axis=1)), 1, len(walls) - 1)
    share = (new - places[after - 1, None]) / np.diff(places)[after - 1, None]
    paths = (1 - share) * walls.path[after - 1] + share * walls.path[after]
    return walls.with_more(paths, after)


def _with_rows(grid: Grid, phrases: Phrases, digit: float) -> Walls:
    height, width = grid.shape
    phrases = phrases[np.lexsort([phrases.level, phrases.group])]
    starts = np.diff(phrases.group, prepend=-1) > 0
    starts |= np.diff(phrases.level, prepend=0) > ENTRY_BREAK * digit
    entry, weights = np.cumsum(starts) - 1, phrases.boxes[:, 2] - phrases.boxes[:, 0]
    levels = np.bincount(entry, weights * phrases.level) / np.bincount(entry, weights)
    cells = phrases.group[starts]
    counts = np.bincount(cells, minlength=height * width).reshape(height, width)
    strips = np.arange(grid.level.path.shape[1])
    places = []
    for band, least in _stacked_bands(counts, np.diff(grid.ys)):
        own = cells // width == band
        rows = _linked([levels[own & (cells % width == c)] for c in range(width)], digit)
        ragged = counts[band].sum() < HEADING_FILL * len(rows) * np.count_nonzero(counts[band])
        if len(rows) >= least and not (ragged and band < HEADING_BANDS < height - HEADING_BANDS):
            xs = (grid.nodes[band : band + 2, :-1, 0] + grid.nodes[band : band + 2, 1:, 0]) / 2
            places += [np.interp(strips * STEP, xs.mean(axis=0), ys) for ys in _between(rows)]
    return _with_walls_at(grid.level, grid.ys, np.array(places))


def _stacked_bands(counts: Array, heights: Array) -> list[tuple[int, int]]:
    """The bands that may hold several rows, each with how many it takes to be sure.

    `counts` are those of each cell's entries. A note of two lines in one cell makes no rows.
    """
    written, several = (counts > 0).sum(axis=1), (counts > 1).sum(axis=1)
    stacked = several >= np.maximum(STACKED_COLUMNS * written, min(2, *counts.shape))
    if not stacked.any():
        return []
    throughout = several.sum() >= STACKED_TABLE * written.sum() or len(counts) == 1
    tall = heights > TALL_BAND * np.quantile(heights, LOW_QUANTILE, method="lower")
    like_rest = throughout and heights[0] > HEADING_HEIGHT * np.median(heights[stacked])
    like_rest |= counts.shape[1] == 1  # in a list, lines that are parted lose no neighbours
    return [
        (band, 2 if band or like_rest else HEADING_LINES + 1)
        for band in np.flatnonzero(stacked & (tall | throughout)).tolist()
    ]


def _linked(columns: list[Array], digit: float) -> Array:
    """The level of each row in each column, from the levels of each column's entries.

    The fullest column starts the rows. Going outwards from it, each entry joins the nearest row or
    starts another, so that rows may climb and bend.
    """
    first = int(np.argmax([len(column) for column in columns]))
    rows = np.repeat(columns[first][:, None], len(columns), axis=1)
    counts = np.ones(len(rows))
    for way in (1, -1):
        for at in range(first + way, len(columns) if way > 0 else -1, way):
            entries, expected = columns[at], rows[:, at - way]
            offsets = entries[:, None] - expected
            nearest = np.abs(offsets).argmin(axis=1)
            offset = offsets[np.arange(len(entries)), nearest]
            joins = np.abs(offset) < ROW_REACH * digit
            drift = np.median(offset[joins]) if joins.sum() > 2 else 0
            rows[:, at] = expected + drift
            rows[nearest[joins], at] += (1 - ROW_MEMORY) * (offset[joins] - drift)
            counts[nearest[joins]] += 1
            started = entries[~joins, None] + (rows - rows[:, [at]])[nearest[~joins]]
            rows, counts = np.vstack([rows, started]), np.append(counts, np.ones(len(started)))
    order = np.argsort(rows.mean(axis=1))
    return _apart(rows[order], counts[order], digit)


def _apart(rows: Array, counts: Array, digit: float) -> Array:
    """Without the lesser of any two rows that lie too close. `counts` are of their entries."""
    levels = rows.mean(axis=1)
    steps = np.diff(levels[counts >= FULL_ROW * counts.max()])
    least = max(LEAST_PITCH * digit, LEAST_OF_PITCH * np.median(steps) if len(steps) > 2 else 0)
    kept = np.zeros(len(rows), bool)
    for row in np.argsort(-counts, kind="stable"):
        kept[row] = not (np.abs(levels[kept] - levels[row]) < least).any()
    return np.asarray(rows[kept])


def _between(rows: Array) -> list[Array]:
    """The walls half-way between the rows, and around each empty row that an even run skips."""
    steps = np.diff(rows.mean(axis=1))
    steps = steps / np.quantile(steps, 0.5, method="lower")
    whole = np.abs(steps - steps.round()) < SKIP_LEEWAY
    even = np.sum(whole & (steps.round() == 1)) >= max(EVEN_STEPS, EVEN_SHARE * len(steps))
    counts = np.where(whole & even, np.maximum(steps.round(), 1), 1).astype(int)
    return [
        upper + (lower - upper) * (step + 0.5) / count
        for upper, lower, count in zip(rows, rows[1:], counts, strict=False)
        for step in range(count)
    ]
