"""Following thin, nearly level lines across an image.

Upright lines are the level lines of the transposed image.
"""

from dataclasses import dataclass, replace

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.jit import kernel
from eigendigit.page.paper.sheet import project

STEP = 4  # pixels: columns are averaged in strips of this width; `_ridges` spells their sum out
STEEPEST = 0.27  # slope
MOST = 3000  # lines: only the longest are kept, which bounds the work on noise and dense print

# A ridge is a peak of darkness down a strip.
LEAST_PEAK = 7  # shades
PEAK_MARGIN, PEAK_OVER_GRAIN = 5, 0.6  # shades, and times the grain: added up, on rough paper
BROADEST = 30  # pixels from the peak to half its height, each way

# The next ridge of a line lies near where it is predicted. These are added up.
SLACK_PIXELS = 0.6
SLACK_OF_WIDTH = 0.15
SLACK_AT_FIRST = 1.0  # pixels, over the count of ridges so far
SLACK_IN_GAP = 0.04  # pixels for each strip since the last ridge
# It is like the line so far, and not a stroke that joins it.
NARROWEST, NARROWEST_PIXELS = 0.5, 0.5  # of the line's width, less pixels
WIDEST, WIDEST_PIXELS = 1.6, 0.7  # of the line's width, plus pixels
FAINTEST_RIDGE = 0.3  # of the line's shade
DARKEST_RIDGE = 1.5  # of the line's shade: a darker one counts as this
MEMORY = 14  # ridges that the prediction rests on
# A line goes on under digits that hide it.
HIDDEN_STRIPS = 24  # at most, plus two for each pixel of its width
HIDDEN_AT_FIRST = 5  # strips, plus two for each ridge so far, plus its width
# Over bare paper it soon ends.
BARE_SHADE = 0.35  # of the line's
SETTLED = 10  # ridges: a line with fewer may skip no bare strip
BARE_STRIPS, FAINT_BARE_STRIPS = 1, 2  # that a settled line may skip, and a faint one
FAINT_LINE = 60  # shades
DASHED_GAPS, DASHED_STRIPS = 2, 3  # a fine line that has skipped so often may skip so many

# Where tracing starts.
WIDTH_IN_LONG = 8  # lines longer than the sheet's width over this choose their ridges first
SEEDS = 4  # tried along the shortest line
RESTART_STRIPS = 10  # each way from the middle, that give the slope for the second pass
RESTART_MEMORY = 12  # ridges that this slope counts as

# Which traces are lines.
SLENDERNESS = 4  # length over width
RIDGE_SHARE = 0.35  # of its strips with a ridge
WOBBLE_PIXELS, WOBBLE_OF_LENGTH = 0.25, 0.015  # added up: more is the curve of a digit
GRAIN_MARGIN = 6  # shades above the grain: less is a streak in it

SMOOTHING = 8  # strips, each way
HEADING = 60  # strips at each end, whose direction a path keeps beyond it

# Looking at a line pixel by pixel.
SOLID_SHADE = 0.45  # of the line's: anything fainter is a gap
BESIDE_OF_WIDTH, BESIDE_PIXELS = 0.8, 1.5  # added up: how far from its centre the paper starts
BARE_MARGIN = 4  # shades by which that paper may be darker than a gap
# A dotted line's darkness swings, in quick steps, between these shares of its mean.
DOT_LOW, DOT_HIGH = 0.7, 1.2
DOT_STEP = 32  # pixels, on average, at most
DOT_COUNT = 8
DOT_SHADE = 35  # shades: a fainter line swings with the grain
DOT_EXPOSURE, DOT_WIDTH = 0.9, 4.5  # and pixels, at most: a row of small writing swings too

# The columns of a table of lines, for the kernels.
START, STOP, WIDTH, SHADE, WOBBLE, SOLIDITY, EXPOSURE, DOTTED, COLUMNS = range(9)


@dataclass(frozen=True)
class Lines:
    """Traced lines, one a row. `path[i, s]` is line i's y in strip s, continued past its ends."""

    start: Array
    stop: Array
    width: Array
    shade: Array
    wobble: Array  # the root mean square distance from a straight line
    solidity: Array  # the share of its length with no gap
    exposure: Array  # the share with bare paper on both sides
    dotted: Array  # whether it is made of dots or dashes
    path: Array

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Array | slice) -> "Lines":
        return Lines(*(values[which] for values in vars(self).values()))

    def __add__(self, other: "Lines") -> "Lines":
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Lines(*map(np.concatenate, both))

    @property
    def length(self) -> Array:
        return np.asarray(self.stop - self.start)

    @property
    def slope(self) -> Array:
        return np.asarray((self.at(self.stop) - self.at(self.start)) / self.length)

    def at(self, x: Array) -> Array:
        """Each line's y at its own x, or at its own row of them."""
        strip = np.minimum(np.maximum(x / STEP, 0), self.path.shape[1] - 1).astype(np.intp)
        return np.asarray(self.path[np.arange(len(self)).reshape(-1, *[1] * (x.ndim - 1)), strip])

    def ends(self) -> Array:
        """(lines, 2 ends, x and y)."""
        ends = np.empty((len(self), 2, 2))
        ends[:, 0, 0], ends[:, 1, 0] = self.start, self.stop
        ends[..., 1] = self.at(ends[..., 0])
        return ends

    def mapped(self, matrix: Array, width: int) -> "Lines":
        """The lines, taken as straight, on a sheet of this width after a projective map."""
        (x0, y0), (x1, y1) = project(matrix, self.ends()).transpose(1, 2, 0)
        x = (np.arange(max(1, width // STEP)) + 0.5) * STEP
        path = y0[:, None] + (x - x0[:, None]) * ((y1 - y0) / (x1 - x0))[:, None]
        return replace(self, start=x0, stop=x1, path=path.astype(np.float32))


def trace(dark: Bytes, grain: Bytes, shortest: float) -> Lines:
    """Every unbroken, nearly level and nearly straight line of at least this length.

    1. Average the columns in strips, and find the ridges of darkness in each strip.
    2. From seed ridges, follow ridges left and right, and on under whatever crosses them.
    3. Keep the traces that are long and straight enough, and smooth their paths.
    4. Find each one's ends to the pixel, and how solid and exposed it is.
    """
    facts, path = _trace(*_ridges(dark, grain), float(shortest))
    _inspect(dark, grain, facts, path)
    order = np.argsort(facts[:, START] - facts[:, STOP], kind="stable")
    order = order[facts[order, SOLIDITY] > 0]
    start, stop, width, shade, wobble, solidity, exposure, dots = facts[order].T.copy()
    return Lines(start, stop, width, shade, wobble, solidity, exposure, dots > 0, path[order])


@kernel
def _ridges(dark: Array, grain: Array) -> tuple[Array, Array, Array]:
    """The strips' mean darkness; and the centre and width at half height of each peak in them."""
    height, strips = dark.shape[0], max(1, dark.shape[1] // STEP)
    mean = np.zeros((height + 2, strips), np.uint8)
    if dark.shape[1] >= STEP:
        for y in range(height):
            row, out = dark[y], mean[y + 1]
            for s in range(strips):
                out[s] = (row[4 * s] + row[4 * s + 1] + row[4 * s + 2] + row[4 * s + 3]) >> 2
    centres = np.zeros((height, strips), np.float32)
    widths = np.zeros((height, strips), np.float32)
    is_peak, peaks = np.empty(strips, np.uint8), np.empty(strips + 1, np.int64)
    for y in range(1, height + 1):
        above, here, below, count = mean[y - 1], mean[y], mean[y + 1], 0
        for s in range(strips):  # these two loops have no branch, since peaks cannot be foreseen
            is_peak[s] = (here[s] >= LEAST_PEAK) & (here[s] > above[s]) & (here[s] >= below[s])
        for s in range(strips):
            peaks[np.uint64(count)] = s
            count += is_peak[s]
        for s in peaks[:count]:
            peak = mean[y, s]
            if peak < PEAK_MARGIN + PEAK_OVER_GRAIN * grain[y - 1, s * STEP]:
                continue
            half, up, down = peak / 2, y - 1, y + 1
            while half < mean[up, s] < peak and y - up < BROADEST:
                up -= 1
            while half < mean[down, s] <= peak and down - y < BROADEST:
                down += 1
            if mean[up, s] > half or mean[down, s] > half:
                continue
            top = up + (half - mean[up, s]) / (float(mean[up + 1, s]) - mean[up, s])
            bottom = down - (half - mean[down, s]) / (float(mean[down - 1, s]) - mean[down, s])
            centre = (top + bottom) / 2 - 0.5
            centres[int(centre), s], widths[int(centre), s] = centre, bottom - top
    return mean[1:-1], centres, widths


@kernel
def _follow(
    mean: Array, centres: Array, widths: Array, found: Array, s: int, way: int, state: Array
) -> int:
    """Walk from strip s, writing each ridge met into `found`. Returns the last strip with one.

    `state` holds y, the rise a strip, the width, the shade and how many points those rest on.
    The line is predicted by recursive least squares with a short memory, so it may bend gently.
    The gains are those of an alpha-beta filter that fits a straight line to `count` points.
    """
    y, rise, width, shade, count = state[0], state[1] * way, state[2], state[3], state[4]
    last, bare, gaps = s, 0, 0
    while 0 <= s + way < mean.shape[1] and abs(s - last) < HIDDEN_STRIPS + 2 * width:
        s += way
        y += rise
        if not -1 <= y < len(mean) + 1:
            break
        slack = SLACK_PIXELS + SLACK_OF_WIDTH * width + SLACK_AT_FIRST / count
        slack += SLACK_IN_GAP * abs(s - last)
        narrowest, widest = NARROWEST * width - NARROWEST_PIXELS, WIDEST * width + WIDEST_PIXELS
        best, miss, darkest = -1, slack, 0.0
        for row in range(max(0, int(y - slack)), min(len(mean), int(y + slack) + 1)):
            darkest = max(darkest, mean[row, s])
            fits = narrowest < widths[row, s] < widest
            if fits and centres[row, s] > 0 and abs(centres[row, s] - y) < abs(miss):
                best, miss = row, centres[row, s] - y
        found[s] = 0
        if best >= 0 and mean[best, s] > FAINTEST_RIDGE * shade:
            count = min(count + 1, MEMORY)
            y += miss * 2 * (2 * count - 1) / (count * (count + 1))
            rise += miss * 6 / (count * (count + 1))
            if abs(rise) > STEEPEST * STEP * (1 + 1 / count):
                break
            width += (widths[best, s] - width) / count
            shade += (min(mean[best, s], DARKEST_RIDGE * shade) - shade) / count
            found[s], last, bare, gaps = centres[best, s], s, 0, gaps + (bare > 0)
        elif darkest < BARE_SHADE * shade:
            bare += 1
            allowed = FAINT_BARE_STRIPS if shade < FAINT_LINE else BARE_STRIPS
            allowed = DASHED_STRIPS if gaps >= DASHED_GAPS and width < DOT_WIDTH else allowed
            if count < SETTLED or bare > allowed:
                break
        elif abs(s - last) > 2 * count + width + HIDDEN_AT_FIRST:
            break
    return last


@kernel
def _fit(found: Array, first: int, last: int, at: int) -> tuple[float, float]:
    """The y at strip `at`, and the rise, of the straight line through the ridges in a range."""
    n = sx = sy = sxx = sxy = 0.0
    for s in range(first, last + 1):
        if found[s] > 0:
            n, sx, sy = n + 1, sx + (s - at), sy + found[s]
            sxx, sxy = sxx + (s - at) ** 2, sxy + (s - at) * float(found[s])
    if n < 2:
        return -1.0, 0.0
    rise = (n * sxy - sx * sy) / (n * sxx - sx * sx)
    return (sy - rise * sx) / n, rise


@kernel
def _trace(mean: Array, centres: Array, widths: Array, shortest: float) -> tuple[Array, Array]:
    """The table of lines, and their paths. Each ridge goes to one line only."""
    height, strips = mean.shape
    facts = np.empty((MOST, COLUMNS), np.float64)
    paths = np.empty((MOST, strips), np.float32)
    found, state = np.zeros(strips, np.float32), np.zeros(5)
    tried = np.zeros((height, strips), np.bool_)
    count, forth, back = 0, int(strips > 0), -int(strips > 0)  # literals would compile twice
    for least in (max(shortest, strips * STEP / WIDTH_IN_LONG), shortest):
        tried[:] = False
        for row in range(height):
            for seed in range(0, strips, max(1, int(least / STEP / SEEDS))):
                if centres[row, seed] <= 0 or tried[row, seed] or count == MOST:
                    continue
                state[0] = found[seed] = centres[row, seed]
                state[1], state[2], state[3], state[4] = 0, widths[row, seed], mean[row, seed], 1
                last = _follow(mean, centres, widths, found, seed, forth, state)
                if last - seed < 2:
                    continue
                # Start again from the middle, in case the seed was a stroke that joins the line.
                middle = (seed + last) // 2
                while found[middle] <= 0:
                    middle += 1
                row_there = int(found[middle])
                state[0] = found[middle]
                low, high = max(seed, middle - RESTART_STRIPS), min(last, middle + RESTART_STRIPS)
                state[1] = _fit(found, low, high, middle)[1]
                state[2], state[3] = widths[row_there, middle], mean[row_there, middle]
                state[4] = min(last - seed, RESTART_MEMORY)
                last = _follow(mean, centres, widths, found, middle, forth, state)
                first = _follow(mean, centres, widths, found, middle, back, state)
                y, rise = _fit(found, first, last, first)
                met = width = shade = stray = 0.0
                for s in range(first, last + 1):
                    if found[s] > 0:
                        tried[int(found[s]), s] = True
                        met, stray = met + 1, stray + (found[s] - y - rise * (s - first)) ** 2
                        width += widths[int(found[s]), s]
                        shade += mean[int(found[s]), s]
                length = (last - first + 1) * STEP
                wobble = np.sqrt(stray / met)
                short = length < max(least, SLENDERNESS * width / met)
                sparse = met * STEP < RIDGE_SHARE * length
                curved = wobble > WOBBLE_PIXELS + WOBBLE_OF_LENGTH * length
                if short or sparse or curved or abs(rise) > STEEPEST * STEP:
                    continue
                fact = facts[count]
                fact[START], fact[STOP] = first * STEP, (last + 1) * STEP
                fact[WIDTH], fact[SHADE], fact[WOBBLE] = width / met, shade / met, wobble
                _smooth(found, first, last, paths[count])
                for s in range(first, last + 1):
                    if found[s] > 0:
                        centres[int(found[s]), s] = 0
                count += 1
    return facts[:count], paths[:count]


@kernel
def _smooth(found: Array, first: int, last: int, path: Array) -> None:
    """Fill `path` with local straight fits to the ridges, and continue it past both ends."""
    before = after = first
    for s in range(first, last + 1):
        before = s if found[s] > 0 else before
        while after < s or found[after] <= 0:
            after += 1
        path[s] = _fit(found, max(first, before - SMOOTHING), min(last, after + SMOOTHING), s)[0]
        path[s] = path[s] if path[s] >= 0 else found[s]
    span = min(last - first, HEADING)
    for s in range(first):
        path[s] = path[first] + (s - first) * (path[first + span] - path[first]) / span
    for s in range(last + 1, len(path)):
        path[s] = path[last] + (s - last) * (path[last] - path[last - span]) / span


@kernel
def y_at(path: Array, x: int) -> float:
    """A line's y in the middle of column x."""
    s = min(max(x // STEP - (x % STEP < STEP // 2), 0), len(path) - 2)
    return float(path[s] + (path[s + 1] - path[s]) * ((x + 0.5) / STEP - 0.5 - s))


@kernel
def peak_at(dark: Array, x: int, y: float) -> int:
    """The darkest pixel of column x within one of y."""
    peak = 0
    for row in range(max(0, int(y - 1)), min(len(dark), int(y + 1) + 1)):
        peak = max(peak, dark[row, x])
    return peak


@kernel
def _dots(dark: Array, path: Array, first: int, stop: int) -> int:
    """How often a line's darkness swings from low to high."""
    sums = np.zeros(stop - first)
    for x in range(first, stop):
        y = int(y_at(path, x))
        for row in range(max(0, y - 1), min(len(dark), y + 2)):
            sums[x - first] += dark[row, x]
    mean, count, low = sums.mean(), 0, False
    for value in sums:
        count += low and value > DOT_HIGH * mean
        low = value < DOT_LOW * mean or (low and value <= DOT_HIGH * mean)
    return count


@kernel
def _inspect(dark: Array, grain: Array, facts: Array, paths: Array) -> None:
    """Find each line's ends to the pixel, and its solidity: 0 if it is a streak in the grain."""
    for fact, path in zip(facts, paths):  # noqa: B905
        first, stop, least = int(fact[START]), int(fact[STOP]), SOLID_SHADE * fact[SHADE]
        solid = rough = exposed = 0.0
        clear = BESIDE_OF_WIDTH * fact[WIDTH] + BESIDE_PIXELS
        for x in range(first, stop):
            y = y_at(path, x)
            solid += peak_at(dark, x, y) > least
            up, down = int(y - clear), int(y + clear)
            beside = max(
                dark[up, x] if 0 <= up < len(dark) else 0,
                dark[down, x] if 0 <= down < len(dark) else 0,
            )
            exposed += beside < least + BARE_MARGIN
            rough += grain[min(max(int(y), 0), len(grain) - 1), x]
        above_grain = fact[SHADE] > GRAIN_MARGIN + rough / (stop - first)
        fact[SOLIDITY] = solid / (stop - first) * above_grain
        fact[EXPOSURE] = exposed / (stop - first)
        plain = fact[SHADE] > DOT_SHADE and fact[EXPOSURE] > DOT_EXPOSURE
        plain &= fact[WIDTH] < DOT_WIDTH
        least_dots = max(DOT_COUNT, (stop - first) / DOT_STEP)
        fact[DOTTED] = plain and _dots(dark, path, first, stop) > least_dots
        for end, way in ((START, -1), (STOP, 1)):
            x = int(fact[end]) - end - way * (STEP // 2)
            while 0 <= x + way < dark.shape[1] and abs(x - fact[end]) < 2 * STEP + 2 * fact[WIDTH]:
                if peak_at(dark, x + way, y_at(path, x + way)) <= least:
                    break
                x += way
            fact[end] = x + end
