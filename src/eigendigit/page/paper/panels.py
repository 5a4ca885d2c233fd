"""Turning dark panels with light writing, such as a table's row of totals, into plain paper.

Pixels are the thumbnail's, unless said.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import closed, depth_in, quantile, rim, square

# Where a panel may be.
BROADEST = 0.7  # of the thumbnail's shorter side
PAPER_STEP = 4  # pixels: the paper around it is light all over squares twice as large
PANEL_SHADE = 0.75  # of the paper around it, at most
WRITING_WINDOW = 3  # pixels: light writing is filled in
RULE_WINDOW = 5  # pixels: anything narrower is a rule or a stroke
LEAST_AREA = 100  # pixels
MOST_PANELS = 200  # that are examined, which bounds the work
SQUARENESS = 0.88  # share of its smallest rectangle that it fills
BENT_CORNERS = 6  # or it is a row and a column that meet
BENT_AREA = 16  # squared depths, at least, which no bold L has

# What it holds.
FLATNESS = 0.2  # of its contrast with the paper: how near most of it is to one shade
FLAT_SHARE = 0.6
LIGHT = 0.45  # of that contrast: how much lighter its writing is
STROKE_OUTLINE = 28  # a stroke's outline squared over its area; the hole of a bold 0 has less
STROKE_HEIGHT = 8  # picture pixels, at least
BENT_OUTLINE = 3  # over its longer side, for a stroke that is not straight
SLENDEREST = 3  # height over width, of such a stroke
OUTLINE = 2  # picture pixels: the rule that is drawn in place of its edge

# A wall that it hides runs up to one of its long sides. Lengths are in its own breadth.
WALL_STRETCH = 0.15, 0.95  # from that side: all along here, the wall is dark
WALL_SAMPLES = 24
WALL_SLACK = 5  # picture pixels that it may lean by
WALL_WIDTH = 0.2  # at most, on top of that


def without_panels(grey: Bytes, small: Bytes) -> Bytes:
    """The picture with each panel drawn as a box with dark writing; itself, if it has none.

    1. In the thumbnail `small`, find the broad areas that are darker than the paper around them.
    2. Keep those that are of one shade, and hold light strokes.
    3. In each, make that shade the paper's, and whatever differs from it dark.
    4. Draw the walls that it hid.
    """
    coarse = cv2.erode(small, square(2 * PAPER_STEP))[::PAPER_STEP, ::PAPER_STEP]
    paper = cv2.resize(closed(coarse, BROADEST * min(coarse.shape)), small.shape[::-1])
    dark = (small < cv2.convertScaleAbs(paper, alpha=PANEL_SHADE)).view(np.uint8)
    broad = cv2.morphologyEx(closed(dark, WRITING_WINDOW), cv2.MORPH_OPEN, square(RULE_WINDOW))
    outlines = cv2.findContours(broad, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    restored, scale = grey, np.divide(grey.shape, small.shape)
    for outline in [one for one in outlines if cv2.contourArea(one) > LEAST_AREA][:MOST_PANELS]:
        x, y, width, height = cv2.boundingRect(outline)
        start, stop = np.maximum((y - 1, x - 1), 0), (y + height + 1, x + width + 1)
        around = paper[start[0] : stop[0], start[1] : stop[1]]
        area = cv2.fillPoly(np.zeros_like(around), [outline - start[::-1]], 1)
        if not _is_shaped_like_a_panel(outline, area):
            continue
        (top, left), (bottom, right) = np.rint([start, start + area.shape] * scale).astype(int)
        part = np.s_[top:bottom, left:right]
        shade = quantile(around[area > 0], 0.5)
        plain = _as_paper(grey[part], area, shade)
        if plain is not None:
            restored = grey.copy() if restored is grey else restored
            np.copyto(restored[part], plain, where=plain != grey[part])
            _carry_walls(grey, restored, (outline + 0.5) * scale[::-1], shade)
    return restored


def _is_shaped_like_a_panel(outline: Array, area: Array) -> bool:
    size = cv2.contourArea(outline)
    if size > SQUARENESS * np.prod(cv2.minAreaRect(outline)[1]):
        return True
    corners = cv2.approxPolyDP(outline, WRITING_WINDOW, True)
    return len(corners) == BENT_CORNERS and bool(size > BENT_AREA * depth_in(area).max() ** 2)


def _as_paper(grey: Bytes, area: Array, paper: float) -> Array | None:
    """A part of the picture with its panel made plain, or None if `area` is no panel."""
    inner, outer = (
        cv2.resize(255 * change(area, square(3)), grey.shape[::-1]) > 127
        for change in (cv2.erode, cv2.dilate)
    )
    shades = grey[inner]
    fill = quantile(shades, 0.5)
    contrast = paper - fill
    if contrast < (1 - PANEL_SHADE) * paper:
        return None
    if np.mean(np.abs(shades - np.float32(fill)) < FLATNESS * contrast) < FLAT_SHARE:
        return None
    light = grey > fill + LIGHT * contrast
    if not _has_writing(light, inner, at_edge=any(map(np.any, rim(area)))):
        return None
    step = len(grey) / len(area)
    panel = closed((inner | (outer & ~light)).view(np.uint8), 2 * step)
    panel = cv2.morphologyEx(panel, cv2.MORPH_OPEN, square(2 * step))
    ink = cv2.convertScaleAbs(grey, alpha=paper / contrast, beta=-fill * paper / contrast)
    plain = np.where(panel, cv2.subtract(np.full_like(ink, paper), ink), grey)
    edges = cv2.findContours(panel, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(plain, edges, -1, fill, OUTLINE)


def _carry_walls(grey: Bytes, restored: Bytes, outline: Array, paper: float) -> None:
    """Draw each rule that meets a long side of the panel on across it."""
    a, b, c, _ = cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32)))
    along, across = sorted((a - b, c - b), key=lambda side: -np.hypot(*side))
    length, breadth = int(np.hypot(*along)), np.hypot(*across)
    side = b + np.linspace(0, 1, length)[:, None] * along
    out = np.linspace(*WALL_STRETCH, WALL_SAMPLES)
    points = (side + np.concatenate([-out, 1 + out])[:, None, None] * across).astype(np.float32)
    beside = cv2.remap(grey, points[..., 0], points[..., 1], cv2.INTER_NEAREST, borderValue=255)
    beside = cv2.erode(beside, np.ones((1, WALL_SLACK), np.uint8)).reshape(2, WALL_SAMPLES, -1)
    walled = (beside < PANEL_SHADE * paper).all(axis=1).any(axis=0)
    for start, stop in np.flatnonzero(np.diff(np.pad(walled, 1))).reshape(-1, 2).tolist():
        if stop - start < WALL_SLACK + WALL_WIDTH * breadth and breadth < start < length - breadth:
            end = side[(start + stop - 1) // 2]
            ends = np.rint(
                [end - across / breadth * OUTLINE, end + across * (1 + OUTLINE / breadth)]
            )
            shade = int(np.median(beside[:, :, (start + stop) // 2], axis=1).min())
            cv2.line(restored, *ends.astype(int).tolist(), shade, OUTLINE)


def _has_writing(light: Array, inner: Array, at_edge: bool) -> bool:
    """Whether a light stroke lies in the panel. A scan's black margin has straight streaks."""
    for piece in cv2.findContours(light.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(piece)
        within = 0 < x < light.shape[1] - width and 0 < y < len(light) - height
        if height >= STROKE_HEIGHT and within and inner[y + height // 2, x + width // 2]:
            outline, area = cv2.arcLength(piece, True), -cv2.contourArea(piece, oriented=True)
            bent = outline > BENT_OUTLINE * max(width, height) and height < SLENDEREST * width
            if 0 < STROKE_OUTLINE * area < outline**2 and (bent or not at_edge):  # a hole has < 0
                return True
    return False
