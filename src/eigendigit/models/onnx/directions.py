"""Direction features in ONNX. Each function mirrors its namesake in `features`.

Images are (n, h, w), and a number for each image is (n, 1, 1).
"""

import numpy as np

from eigendigit.features import bends, patches
from eigendigit.features.directions import View, pooling
from eigendigit.features.normalise import MAX_SLANT, PAPER_BAND
from eigendigit.models.onnx.graph import Value

_SOBEL = np.outer([1.0, 2, 1], [-1, 0, 1])


def find_ink(images: Value) -> Value:
    low, high = (images.to(end, axes=[1, 2]) for end in ("ReduceMin", "ReduceMax"))
    rows, columns = (images.to("Gather", [0, -1], axis=axis) for axis in (1, 2))
    border = rows.to("Flatten").to("Concat", columns.to("Flatten"), axis=1).to("Unsqueeze", [1])
    corners = rows.to("Gather", [0, -1], axis=2)
    light = border.to("ReduceMean", axes=[2]) + corners.to("ReduceMean", axes=[1, 2]) > low + high
    paper, gain = light.to("Where", high, low), light.to("Where", -1.0, 1.0)
    gain = gain / (high - low).to("Max", 1e-30)
    edge = (border - paper) * gain
    plain = (edge < PAPER_BAND).as_float()
    floor = (edge * plain).sum(2) * 2.0 / plain.sum(2).to("Max", 1.0)
    return (((images - paper) * gain - floor) / (-floor + 1.0)).to("Relu")


def direction_features(ink: Value, view: View) -> Value:
    canvas = _draw(ink, view).to("Unsqueeze", [1])
    east, south = (canvas.to("Conv", k[None, None], pads=[1] * 4) for k in (_SOBEL, _SOBEL.T))
    starts, weights = pooling(view.grid, view.side)
    pool = np.zeros((view.grid, view.side))
    taps = np.arange(view.side // 2)
    np.put_along_axis(pool, starts[:, None] + taps, weights[:, taps], axis=1)
    compass, planes = [east, south, -east, -south], []
    for this, following in zip(compass, compass[1:] + compass[:1], strict=True):
        planes += [this - following.to("Abs"), this.to("Min", following) * np.sqrt(2)]
    first, *others = (ink.graph.constant(pool) @ (plane.to("Relu") @ pool.T) for plane in planes)
    features = _roots(first.to("Concat", *others, axis=1).to("Transpose", perm=[0, 2, 3, 1]))
    return bend_features(features, view.grid) if view.bends else features


def bend_features(directions: Value, cells: int) -> Value:
    maps, index = directions.to("Reshape", [0, -1, 8]), np.arange(cells**2).reshape(cells, cells)
    corners = index[1:, 1:], index[:-1, :-1], index[1:, :-1], index[:-1, 1:]
    a, b, p, q = (maps.to("Gather", corner.ravel(), axis=1) for corner in corners)
    steps = a - b, p - q, (a - b + p - q) * bends.STRAIGHT, (a - b - p + q) * bends.STRAIGHT
    first, *others = [step.to("Abs") for step in steps] + [
        this * opposite.to("Gather", np.roll(range(8), 1), axis=2) * bends.TURN
        for this, opposite in ((a, b), (b, a), (p, q), (q, p))
    ]
    return _roots(maps.graph.constant(bends.pooling(cells)) @ first.to("Concat", *others, axis=2))


def patch_features(directions: Value, layer: patches.Patches) -> Value:
    cells = directions.to("Reshape", [0, -1, 8]).to("Gather", patches.cells_of_patches(), axis=1)
    white = cells.to("Reshape", [0, 0, -1]) @ layer.whitening
    likeness = white @ layer.filters - (white * white).sum(2).to("Sqrt") * patches.THRESHOLD
    return _roots(white.graph.constant(patches.pooling()) @ likeness.to("Relu"))


def _roots(sums: Value) -> Value:
    sums = sums.to("Flatten")
    return (sums / (sums.sum(1) + 1e-30)).to("Sqrt")


def _draw(ink: Value, view: View) -> Value:
    """Find the frame, sum blocks of pixels where the image is large, and sample bilinearly."""
    height, width = (ink.to("Shape").to("Gather", axis).as_float() for axis in (1, 2))
    y, x = (ink.graph.apply("Range", 0.0, length, 1.0) for length in (height, width))
    mass = ink / (ink.sum(1, 2) + 1e-30)
    y0, x0 = (mass.sum(2) * y.to("Unsqueeze", [1])).sum(1), (mass.sum(1) * x).sum(2)
    dy, dx = y.to("Unsqueeze", [1]) - y0, x - x0
    yy = (mass.sum(2) * dy * dy).sum(1) + 1 / 12
    xx = (mass.sum(1) * dx * dx).sum(2) + 1 / 12
    xy = ((mass * dx).sum(2) * dy).sum(1)
    slant = (xy / yy).to("Clip", -MAX_SLANT, MAX_SLANT) * float(view.upright)
    wide, tall = (xx - slant * xy * 2.0 + slant * slant * yy).to("Abs").to("Sqrt"), yy.to("Sqrt")
    step_x, step_y = (
        own * (other / own).to("Max", 1.0).to("Pow", float(view.aspect)) * (view.span / view.side)
        for own, other in ((wide, tall), (tall, wide))
    )
    across, down = (
        (step * view.coarseness + 0.5).to("Floor").to("Max", 1.0) for step in (step_x, step_y)
    )

    offsets = np.arange(view.side) - (view.side - 1) / 2
    rise = step_y * offsets[:, None]
    block_y, block_x = ((y + 0.5) / down).to("Floor"), ((x + 0.5) / across).to("Floor")
    blend = (-((y0 + rise + 0.5) / down - 0.5 - block_y).to("Abs") + 1.0).to("Relu")
    merge = block_x.to("Transpose", perm=[0, 2, 1]).to("Equal", x).as_float()
    lines = (blend @ ink @ merge).to("Pad", [0, 0, 1, 0, 0, 2])
    place = (x0 + slant * rise + step_x * offsets + 0.5) / across + 0.5
    place = place.to("Clip", 0.0, width + 1.0)
    pixel = place.to("Floor")
    left, right = (lines.to("GatherElements", p.as_index(), axis=2) for p in (pixel, pixel + 1.0))
    return left + (right - left) * (place - pixel)
