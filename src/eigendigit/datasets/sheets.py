"""A sheet of tiles: many images side by side in one picture, as in OpenCV's digits.png."""

import numpy as np

from eigendigit.base.arrays import Array

_WIDEST_GUTTER = 4  # pixels between tiles; torchvision's make_grid leaves 2
_LEAST_INK, _FILLED = 0.005, 0.8  # of a tile's pixels; and the share of the tiles that have so much
_MANY = 12  # tiles: no one digit has ink in so many, and none across the seams one way
_LIKE_SIZE = 0.1  # of the largest mark's area; smaller ones are specks
_SEAM = 0.5  # ink runs on across a sheet's seams less than this share as often as inside its tiles


def tiles_of(picture: Array, shape: tuple[int, int]) -> Array | None:
    """The tiles row by row, without blank ones at the end; or None if this is one large image.

    A large image may be a multiple of `shape` too, but its strokes run on from tile to tile.
    """
    for gutter in range(_WIDEST_GUTTER + 1):
        for border in {0, gutter}:
            sizes = zip(picture.shape, shape, strict=True)
            lines = [_tile_lines(length, side, gutter, border) for length, side in sizes]
            if lines[0] is None or lines[1] is None or len(lines[0]) * len(lines[1]) < 2:
                continue
            rows, columns = lines[0].ravel(), lines[1].ravel()
            gutters = np.r_[np.delete(picture, rows, 0).flat, np.delete(picture, columns, 1).flat]
            if gutter and np.ptp(gutters):
                continue
            sheet = picture[np.ix_(rows, columns)]
            if (tiles := _cut(sheet, shape)) is not None:
                return tiles
    return None


def holds_many(picture: Array, shape: tuple[int, int]) -> bool:
    """Whether it has room for many tiles, and as many separate marks: it is no single digit."""
    if picture.size < _MANY * shape[0] * shape[1]:
        return False
    import cv2

    areas = cv2.connectedComponentsWithStats(_ink(picture).astype(np.uint8))[2][1:, -1]
    return bool(np.count_nonzero(areas > _LIKE_SIZE * areas.max(initial=0)) >= _MANY)


def _ink(picture: Array) -> Array:
    ink = picture > (float(picture.min()) + float(picture.max())) / 2
    return ~ink if ink.mean() > 0.5 else ink


def _tile_lines(length: int, side: int, gutter: int, border: int) -> Array | None:
    """(tiles, side): the rows or columns of each tile, if tiles fill this length exactly."""
    count, rest = divmod(length - 2 * border + gutter, side + gutter)
    if rest or count < 1:
        return None
    return border + (side + gutter) * np.arange(count)[:, None] + np.arange(side)


def _cut(sheet: Array, shape: tuple[int, int]) -> Array | None:
    def tiled(values: Array) -> Array:
        grid = values.reshape(-1, shape[0], sheet.shape[1] // shape[1], shape[1])
        return grid.swapaxes(1, 2).reshape(-1, *shape)

    ink, tiles = _ink(sheet), tiled(sheet)
    tiles = tiles[: np.flatnonzero(np.ptp(tiles, axis=(1, 2))).max(initial=0) + 1]
    inked = tiled(ink)[: len(tiles)].mean(axis=(1, 2))
    if len(tiles) < 2 or np.mean((inked > _LEAST_INK) & (inked < 1)) < _FILLED:
        return None
    axes = (ink, shape[0]), (ink.T, shape[1])
    parted = [not _runs_on(lines, side) for lines, side in axes if len(lines) > side]
    # Digits that fill their tiles' height touch those above and below.
    return tiles if all(parted) or (any(parted) and len(tiles) >= _MANY) else None


def _runs_on(ink: Array, side: int) -> bool:
    """Whether ink joins the rows at the seams, every `side` rows, much as it joins any others."""
    joined = np.count_nonzero(ink[:-1] & ink[1:], axis=1)
    return bool(joined[side - 1 :: side].mean() >= _SEAM * joined.mean())
