"""Tables whose lines do not meet: ruled in rows, in columns, shaded, or only aligned.

Lengths are in digit heights, unless said.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.page.layouts.table.aligning import (
    ENTRY_BREAK,
    ROOM,
    lie_across,
    phrases_in,
    with_unruled_walls,
)
from eigendigit.page.layouts.table.phrases import Phrases, find_phrases, legible, number_height
from eigendigit.page.marks.marks import Marks, are_bent
from eigendigit.page.ruling import vetting
from eigendigit.page.ruling.broken import DEFAULT_DIGIT
from eigendigit.page.ruling.removal import Writing
from eigendigit.page.ruling.tilt import fit_fan
from eigendigit.page.ruling.tracing import STEP, Lines
from eigendigit.page.ruling.walls import SAME_WALL, Grid, Walls, are_firm, join

# The lines that may be a table's.
LEAST_RULE = 3.5
PAPER_LINES = 4  # steps between them, at least, to measure their pitch
LEAST_PITCH = 1.2  # closer lines leave no room for a row, so are the paper's
PAPER_SHARE = 0.4  # so are all, if this many run off it
RULE_SHARE = 0.7  # of the block's width or height, that one must span

# Columns lean, and under perspective they fan out. These are tried.
LEANS = np.linspace(-0.12, 0.12, 13)  # slopes
FANS = np.linspace(-0.12, 0.12, 7)  # changes of slope from one side to the other
REFINED = 0.15  # of those, around the best
LEAN_COST = 0.25  # share of the sharpness, for each unit of either
LEAN_BINS = 5  # to a digit height
MOST_PHRASES = 400  # that are asked, which bounds the work

# A block of lines that may be one table.
BLOCK_BREAK = 2.6  # pitches between two lines or rules, that end it
BLOCK_RULE = 0.4  # of the writing's width: a shorter line is an underline, and no such rule
TITLE_BREAK = 1.5  # the same before a last line with one phrase, or a line beyond the rules
TITLE_LENGTH = 3  # of a phrase that lies across a wall
LONE_PITCH = 2.0  # taken as the pitch, where there is one line

# Which blocks are tables.
LIST_ROWS = 3  # of a single column
STRAY_SHARE = 0.25  # of the phrases, that lie across a wall or share a cell with another
FILLED_SHARE = 0.3  # of the cells of a table with no lines
MINOR_SHARE = 0.25  # of the largest table's cells: a smaller block of two rows is a heading


def rules_of(writing: Writing) -> tuple[Lines, Lines]:
    """The long level lines and uprights, but for the paper's own and for streaks."""
    digit, sheet, found = writing.digit or DEFAULT_DIGIT, writing.marks.sheet, []
    for upright, lines in enumerate([writing.level, writing.upright]):
        lines = lines[are_firm(lines, digit) & (lines.length > LEAST_RULE * digit)]
        middles = lines.ends().mean(axis=1)
        off = vetting.run_off(vetting.whole_lines(lines, digit), bool(upright), sheet, digit)
        steps = np.diff(np.sort(lines.at(np.full(len(lines), sheet.dark.shape[not upright] / 2))))
        steps = steps[steps > SAME_WALL * digit] / digit
        pitch = np.median(steps) if len(steps) >= PAPER_LINES else np.inf
        if pitch < LEAST_PITCH or (
            (pitch < vetting.SQUARES or not upright) and off.sum() > PAPER_SHARE * len(off)
        ):
            off[:] = True
        elif upright and off.sum() > 1 and len(steps):
            off[:] = False  # a table that fills its picture
        on_desk = sheet.on_desk(middles[:, ::-1] if upright else middles)
        found.append(lines[~off & ~on_desk])
    return found[0], found[1]


def loose_grids(writing: Writing) -> list[Grid]:
    """The tables of writing that is nearly level.

    1. Measure how the rows and the columns lean.
    2. Part the lines of writing into blocks, without titles and notes.
    3. Frame each block with the rules that span it, and add the walls that the writing shows.
    4. Keep the blocks whose writing keeps to its cells.
    """
    digit = number_height(writing)
    marks = legible(writing.marks, digit, writing.shade)
    marks = marks[~(marks.cut & marks.near_desk)]
    if not digit or not (phrases := find_phrases(marks, marks.boxes, 0 * marks.area, digit)):
        return []
    none = writing.level[:0], writing.upright[:0]
    page, rules = _frame(marks, phrases, *none, digit), rules_of(writing)
    levels, grids = page.straight(marks.centre)[:, 1], []
    phrases = phrases_in(page, marks[page.holds(marks.centre)], digit)
    spanning = rules[0].length > BLOCK_RULE * np.ptp(phrases.boxes[:, ::2])
    rule_levels = page.straight(rules[0].ends().mean(axis=1))[:, 1]
    for top, bottom in _blocks(phrases, rule_levels[spanning], rules[1], digit):
        own = marks[(levels > top) & (levels < bottom)]
        level = rules[0][(rule_levels > top) & (rule_levels < bottom)]
        if grid := _table(replace(writing, marks=own), level, rules[1], digit):
            grids.append(grid)
    most = max((np.prod(grid.shape) for grid in grids), default=0)
    return [
        grid
        for grid in grids
        if np.prod(grid.shape) > MINOR_SHARE * most or min(grid.shape) >= LIST_ROWS
    ]


def _blocks(
    phrases: Phrases, rules: Array, upright: Lines, digit: float
) -> list[tuple[float, float]]:
    """The top and bottom of each run of lines and rules, without a title above or notes below."""
    phrases = phrases[np.argsort(phrases.level)]
    line = np.cumsum(np.diff(phrases.level, prepend=-np.inf) > ENTRY_BREAK * digit) - 1
    counts, widths = np.bincount(line), np.zeros(line[-1] + 1)
    levels = np.bincount(line, phrases.level) / counts
    np.maximum.at(widths, line, phrases.boxes[:, 2] - phrases.boxes[:, 0])
    pitch = np.median(np.diff(levels)) if len(levels) > 1 else LONE_PITCH * digit
    firsts = phrases.level[np.cumsum(counts) - counts]
    lasts = phrases.level[np.cumsum(counts) - 1]
    starts = np.sort(np.concatenate([firsts, rules]))
    stops = np.sort(np.concatenate([lasts, rules]))
    spanned = (upright.start < stops[:-1, None]) & (upright.stop > starts[1:, None])
    ends = np.flatnonzero((starts[1:] - stops[:-1] > BLOCK_BREAK * pitch) & ~spanned.any(axis=1))
    blocks = []
    for top, bottom in zip(starts[np.append(0, ends + 1)], stops[np.append(ends, -1)], strict=True):
        own = np.flatnonzero((firsts >= top) & (lasts <= bottom))
        ruled = rules[(rules >= top) & (rules <= bottom)]
        if len(own):
            own = own[_rows(levels[own], counts[own], widths[own], ruled, pitch)]
            low, high = firsts[own[0]] - pitch / 2, lasts[own[-1]] + pitch / 2
            blocks.append((min([low, *ruled - 1]), max([high, *ruled + 1])))
    return blocks


def _rows(levels: Array, counts: Array, widths: Array, rules: Array, pitch: float) -> slice:
    """Which of a block's lines are rows, by their count of phrases and their widest one.

    Rows lie between the rules, or have several phrases. So may the last few, if they follow close.
    """
    sure = counts > 1
    if len(rules) > 1:
        beyond = np.maximum(rules.min() - levels, levels - rules.max())
        sure = (beyond < 0) | (sure & (beyond < pitch)) if len(rules) > 2 else (beyond < 0) | sure
    if sure.sum() < max(len(sure) * FILLED_SHARE, 1):
        return slice(None)
    first, last = np.flatnonzero(sure)[[0, -1]]
    widest = np.median(widths[sure]) + pitch
    while last + 1 < len(levels) and levels[last + 1] - levels[last] < TITLE_BREAK * pitch:
        if widths[last + 1] > widest:
            break
        last += 1
    return slice(first, last + 1)


def _table(block: Writing, level: Lines, upright: Lines, digit: float) -> Grid | None:
    marks = block.marks
    if not (phrases := find_phrases(marks, marks.boxes, 0 * marks.area, digit)):
        return None
    grid = _frame(marks, phrases, level, upright, digit)
    plain = marks[marks.could_be_digit]
    cutting = [vetting.cut_writing(along) for along in vetting.writing_along(grid, plain, digit)]
    for cuts in cutting:
        cuts[[0, -1]] = False
    ruled = Grid(grid.level[~cutting[0]], grid.upright[~cutting[1]])
    grid = with_unruled_walls(ruled, block)
    marks = marks[grid.holds(marks.centre)]
    if (stray := _in_title(grid, ruled, marks, digit) | _in_margin(grid, marks)).any():
        return _table(replace(block, marks=marks[~stray]), level, upright, digit)
    return grid if _is_table(grid, ruled, marks, digit) else None


def _in_title(grid: Grid, ruled: Grid, marks: Marks, digit: float) -> Array:
    """Which marks are in a first or last row that has no outer rule, and lies across columns."""
    height, rows = grid.shape[0], grid.cell_of(marks.centre)[0]
    title = np.zeros(len(marks), bool)
    for row, wall in ((0, 0), (height - 1, height)) if height > LIST_ROWS else ():
        if not grid.level.drawn[wall].any() and (own := rows == row).any():
            line = find_phrases(
                marks[own], ruled.straight_boxes(marks.boxes[own]), rows[own], digit
            )
            long = line.boxes[:, 2] - line.boxes[:, 0] > TITLE_LENGTH * digit
            across = lie_across(grid, line, digit) & long
            title |= own & across.any() & (len(line) <= max(grid.shape[1] / 2, 1))
    return title


def _in_margin(grid: Grid, marks: Marks) -> Array:
    """Which marks are specks or scratches that have made a first or last column of their own."""
    (height, width), (rows, columns) = grid.shape, grid.cell_of(marks.centre)
    stray, ruled = np.zeros(len(marks), bool), grid.upright.ruled
    for column in (0, width - 1) if width > 2 else ():
        own = columns == column
        sparse = len(np.unique(rows[own & marks.could_be_digit])) < FILLED_SHARE * height
        stray |= own & (
            sparse and not (are_bent(marks[own]).any() or ruled[column : column + 2].any())
        )
    return stray


def _is_table(grid: Grid, ruled: Grid, marks: Marks, digit: float) -> bool:
    """Whether the writing keeps to the cells of `grid`, whose drawn walls are those of `ruled`."""
    (height, width), lines = grid.shape, ruled.shape != (1, 1)
    if (width == 1 and height < LIST_ROWS) or (height == 1 and ruled.shape[1] == 1):
        return False
    phrases, whole = phrases_in(grid, marks, digit), phrases_in(ruled, marks, digit)
    filled = len(np.unique(phrases.group))
    stray = np.count_nonzero(lie_across(grid, whole, digit)) + len(phrases) - filled
    if min(grid.shape) > 1 and max(ruled.shape) >= LIST_ROWS:
        return bool(stray < filled)
    return bool(stray < STRAY_SHARE * filled and (lines or filled > FILLED_SHARE * height * width))


def _frame(marks: Marks, phrases: Phrases, level: Lines, upright: Lines, digit: float) -> Grid:
    """The lines that span the phrases as walls, and outer walls wherever writing lies beyond."""
    (height, width), boxes = marks.labels.shape, phrases.boxes
    return Grid(
        _walls(level, boxes, lambda: _row_slopes(phrases, digit), width, digit),
        _walls(upright, boxes[:, [1, 0, 3, 2]], lambda: _lean(phrases, digit), height, digit),
    )


def _walls(
    lines: Lines, boxes: Array, slopes: Callable[[], Array], length: int, digit: float
) -> Walls:
    """The level walls around phrases with these boxes, on a sheet of this length.

    With no lines, there is one above and one below, with these `slopes`.
    """
    walls, (xs, ys) = join(lines, digit)[0], (boxes[:, :2] + boxes[:, 2:]).T / 2
    first, last = walls.strips(np.array([boxes[:, 0].min(), boxes[:, 2].max()]))
    walls = walls[walls.drawn[:, first : last + 1].mean(axis=1) > RULE_SHARE]
    ruled = len(walls) > 0
    if not ruled:
        along = (np.arange(max(1, length // STEP)) + 0.5) * STEP - xs.mean()
        walls = Walls.unruled(np.array([[ys.min()], [ys.max()]]) + slopes()[:, None] * along)
    upper, lower = walls.path[[0, -1]][:, walls.strips(xs)]
    beyond = np.array([(upper - boxes[:, 1]).max(), (boxes[:, 3] - lower).max()])
    outer = walls.path[[0, -1]] + np.array([[-1], [1]]) * (beyond[:, None] + ROOM * digit)
    if not ruled:
        return Walls.unruled(outer)
    is_open = np.array([(upper - ys).max(), (ys - lower).max()]) > ROOM * digit
    return walls.with_more(outer[is_open], np.array([0, len(walls)])[is_open])


def _row_slopes(phrases: Phrases, digit: float) -> Array:
    """The slopes of the first row and the last, from each phrase to the next in its line."""
    middles = phrases.middles - phrases.middles.mean(axis=0)
    ends = middles[np.column_stack(phrases.gaps(digit))]
    slope, change = fit_fan(ends, np.ones(len(ends)), digit)
    return np.asarray(slope + change * np.array([middles[:, 1].min(), middles[:, 1].max()]))


def _lean(phrases: Phrases, digit: float) -> Array:
    """The slopes of the first column and the last: those along which phrases overlap most."""
    some = np.random.default_rng(0).permutation(len(phrases))[:MOST_PHRASES]
    spans, ys = phrases.boxes[some, ::2], phrases.level[some] - phrases.level.mean()
    across = (spans.mean(axis=1) - spans.min()) / np.ptp(spans) - 0.5
    lean = fan = 0.0
    for scale in (1, REFINED):
        tried = np.meshgrid(lean + scale * LEANS, fan + scale * FANS)
        leans, fans = (values.reshape(-1, 1) for values in tried)
        moved = (spans.T[:, None] - (leans + fans * across) * ys) * LEAN_BINS / digit
        moved -= moved.min()
        length = int(moved.max()) + 2
        apart = (moved + length * np.arange(len(leans))[:, None]).reshape(2, -1)
        cover = vetting.coverage(apart, length * len(leans)).reshape(-1, length)
        sharpness = (cover**2).sum(axis=1) / cover.sum(axis=1)
        best = np.argmax(sharpness * (1 - LEAN_COST * (np.abs(leans) + np.abs(fans)).ravel()))
        lean, fan = leans[best, 0], fans[best, 0]
    return np.asarray(lean + fan * np.array([-0.5, 0.5]))
