"""Turning dark panels with light writing, such as a table's row of totals, into plain paper.

Pixels are those of a sample of the picture, unless said.
"""

import cv2
import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.page.paper.sheet import closed, depth_in, labelled, quantile, sampled, square

# Where a panel may be.
SIDE = 420  # pixels of the sample, at most
LEAST_STEP = 2  # picture pixels to one of its own
PAPER_STEP = 8  # pixels between the points at which the paper is measured
PAPER_REACH = 0.7  # of the shorter side: how far off the paper around it is looked for
DIMMEST_PAPER = 110  # shades: a picture with nothing broad and lighter is a blackboard
SHADOW = 0.7  # of the lightest paper: a darker area of any size may be a panel
PANEL_SHADE = 0.75  # of the paper around it, at most
WINDOW = 5  # pixels: anything narrower is a rule or a stroke, dark or light
LEAST_CORE = 10  # pixels with nothing but darkness in that window
LEAST_AREA = 150  # pixels
ROOM = 3  # pixels around it, which show the paper
MOST_PANELS = 200  # that are examined, which bounds the work

# Its shape.
SQUARENESS = 0.88  # share of its smallest rectangle that it fills
CONVEXITY = 0.92  # or of its hull, if it is round
BENT_CORNERS = 6  # or it is a row and a column that meet
BENT_AREA = 16  # squared depths, at least, which no bold L has
BROADEST_HOLE = 0.02  # of the side: the depth of a light area that is a sheet on a desk

# What it holds.
FLATNESS = 0.2  # of its contrast with the paper: how near most of it is to one shade
EDGE_FLATNESS = 0.07  # the same at the picture's edge, where it may be a desk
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


def without_panels(grey: Bytes) -> Bytes:
    """The picture with each panel drawn as a box with dark writing; itself, if it has none.

    1. In a sample, find the broad areas that are darker than the paper around them.
    2. Keep those that have a plain shape and one shade, and hold light strokes.
    3. In each, make that shade the paper's, and whatever differs from it dark.
    4. Draw the walls that it hid.
    """
    small = sampled(grey, max(LEAST_STEP, np.sqrt(grey.size) / SIDE))
    coarse = sampled(cv2.erode(small, square(WINDOW)), PAPER_STEP)
    if (white := float(coarse.max())) < DIMMEST_PAPER:
        return grey
    coarse = np.maximum(closed(coarse, PAPER_REACH * min(coarse.shape)), int(SHADOW * white))
    paper = cv2.resize(coarse, small.shape[::-1])
    dark = cv2.compare(small, cv2.convertScaleAbs(paper, alpha=PANEL_SHADE), cv2.CMP_LT)
    if cv2.countNonZero(cv2.erode(dark, square(WINDOW))) < LEAST_CORE:
        return grey
    broad = _without_strokes(dark)
    outlines = cv2.findContours(broad, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    restored, scale = grey, np.divide(grey.shape, small.shape)
    for outline in [one for one in outlines if cv2.contourArea(one) > LEAST_AREA][:MOST_PANELS]:
        x, y, width, height = cv2.boundingRect(outline)
        start = np.maximum((y - ROOM, x - ROOM), 0)
        near = np.s_[start[0] : y + height + ROOM, start[1] : x + width + ROOM]
        area = cv2.fillPoly(np.zeros_like(small[near]), [outline - start[::-1]], 1)
        at_edge = area.shape != (height + 2 * ROOM, width + 2 * ROOM)
        if not _has_plain_shape(outline, area):
            continue
        shade = max(cv2.mean(paper[near], area)[0], cv2.mean(small[near], 1 - area)[0])
        fill = _fill_of(small[near], area, shade, at_edge)
        hole = BROADEST_HOLE * np.sqrt(small.size)
        if fill is None or depth_in(area & ~broad[near]).max() > hole:
            continue
        (top, left), (bottom, right) = np.rint([start, start + area.shape] * scale).astype(int)
        part = np.s_[top:bottom, left:right]
        bends = at_edge or not _is_square(outline)
        if (plain := _as_paper(grey[part], area, fill, shade, bends)) is not None:
            restored = grey.copy() if restored is grey else restored
            np.copyto(restored[part], plain, where=plain != grey[part])
            _carry_walls(grey, restored, (outline + 0.5) * scale[::-1], shade)
    return restored


def _without_strokes(dark: Array) -> Array:
    """The mask (0 or 1) with the light strokes in it filled in, and its own strokes left out."""
    light = ~dark
    count, labels = labelled(light, corners=False)
    filled = np.ones(count, np.uint8)
    filled[labels[::2, ::2][cv2.erode(light, square(WINDOW))[::2, ::2] > 0]] = 0
    return cv2.morphologyEx(filled.take(labels), cv2.MORPH_OPEN, square(WINDOW))


def _is_square(outline: Array) -> bool:
    return bool(cv2.contourArea(outline) > SQUARENESS * np.prod(cv2.minAreaRect(outline)[1]))


def _has_plain_shape(outline: Array, area: Array) -> bool:
    size = cv2.contourArea(outline)
    if _is_square(outline) or size > CONVEXITY * cv2.contourArea(cv2.convexHull(outline)):
        return True
    corners = cv2.approxPolyDP(outline, WINDOW, True)
    return len(corners) == BENT_CORNERS and bool(size > BENT_AREA * depth_in(area).max() ** 2)


def _fill_of(small: Bytes, area: Array, paper: float, at_edge: bool) -> float | None:
    """The area's shade; None if it is uneven, or has nothing light in it."""
    shades = small[cv2.erode(area, square(3)) > 0]
    fill = quantile(shades, 0.5)
    contrast = paper - fill
    if contrast < (1 - PANEL_SHADE) * paper or shades.max() < fill + LIGHT * contrast:
        return None
    flat = np.abs(shades - np.float32(fill)) < (EDGE_FLATNESS if at_edge else FLATNESS) * contrast
    return fill if flat.mean() > FLAT_SHARE else None


def _as_paper(grey: Bytes, area: Array, fill: float, paper: float, bends: bool) -> Array | None:
    """A part of the picture with its panel made plain, or None if nothing is written on that."""
    unnotched = closed(np.pad(area, WINDOW), 2 * WINDOW - 1)  # where a light stroke meets its edge
    area = unnotched[WINDOW:-WINDOW, WINDOW:-WINDOW]
    inner, outer = (
        cv2.resize(255 * changed, grey.shape[::-1]) > 127
        for changed in (cv2.erode(area, square(WINDOW)), cv2.dilate(area, square(3)))
    )
    contrast = paper - fill
    light = grey > fill + LIGHT * contrast
    if not _has_writing(light, inner, bends):
        return None
    count, labels = labelled(light.view(np.uint8))
    around = np.bincount(labels[light & ~outer], minlength=count) > 0
    panel: Array = (inner | (outer & ~around[labels])).view(np.uint8)
    panel = cv2.morphologyEx(panel, cv2.MORPH_OPEN, square(2 * len(grey) / len(area)))
    ink = cv2.convertScaleAbs(grey, alpha=paper / contrast, beta=-fill * paper / contrast)
    plain = np.where(panel, cv2.subtract(np.full_like(ink, paper), ink), grey)
    plain[panel > cv2.erode(panel, square(2 * OUTLINE))] = fill
    return plain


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
            cv2.polylines(restored, [ends.astype(np.int32)], False, shade, OUTLINE)


def _has_writing(light: Array, inner: Array, bends: bool) -> bool:
    """Whether a light stroke lies in the panel.

    `bends` asks for a bent one, since a scan's black margin has streaks, and a bold 0 a slit.
    """
    for piece in cv2.findContours(light.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(piece)
        within = 0 < x < light.shape[1] - width and 0 < y < len(light) - height
        if height >= STROKE_HEIGHT and within and inner[y + height // 2, x + width // 2]:
            outline, area = cv2.arcLength(piece, True), -cv2.contourArea(piece, oriented=True)
            bent = outline > BENT_OUTLINE * max(width, height) and height < SLENDEREST * width
            if 0 < STROKE_OUTLINE * area < outline**2 and (bent or not bends):  # a hole has < 0
                return True
    return False
