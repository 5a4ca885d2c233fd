"""Pictures of a page as it was read: plain, or with each field's box and text drawn on it."""

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.data.pixels import Scan
from eigendigit.fields.field import Field, scale_box
from eigendigit.reading.results import Page

_COLOURS = {"ok": (21, 128, 61), "review": (217, 104, 6), "blank": (130, 140, 155)}
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SHORTEST, _LONGEST = 480, 2400  # of an overlay's longer side


def fit(picture: Array, shortest: int, longest: int) -> Array:
    """A picture resized, if need be, so that its longer side lies between these."""
    height, width = picture.shape[:2]
    scale = min(max(height, width, shortest), longest) / max(height, width)
    if scale == 1:
        return picture
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=method)


def to_jpeg(picture: Array) -> bytes:
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def draw_overlay(scan: Scan, fields: list[Field]) -> dict[str, bytes]:
    """A JPEG of the page: green is ok, orange with a question mark is to review, grey is blank."""
    picture = fit(scan.picture, _SHORTEST, _LONGEST)
    canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else np.array(picture)
    size = canvas.shape[1::-1]
    line = max(2, round(max(size) / 700))
    boxes = [(field, scale_box(field.box, scan.size, size)) for field in fields if field.box]
    # In the order blank, ok, review: the doubtful come out on top of a shared wall.
    for field, box in sorted(boxes, key=lambda pair: pair[0].status):
        width = 1 if field.status == "blank" else line
        cv2.rectangle(canvas, box[:2], box[2:], _COLOURS[field.status], width)
    for field, (left, top, right, bottom) in boxes:
        if field.status == "blank":
            continue
        label = field.text + "?" * (field.status == "review")
        tall = int(np.clip(0.22 * min(bottom - top, 2 * (right - left)), 11, 40))
        scale, weight = cv2.getFontScaleFromHeight(_FONT, tall, 1), 1 + tall // 18
        (wide, high), _ = cv2.getTextSize(label, _FONT, scale, weight)
        x = max(0, min(left, size[0] - wide - 6))
        y = top if field.table or top < high + 8 else top - high - 8
        cv2.rectangle(canvas, (x, y), (x + wide + 6, y + high + 8), _COLOURS[field.status], -1)
        cv2.putText(canvas, label, (x + 3, y + high + 3), _FONT, scale, (255,) * 3, weight, 16)
    return {"overlay": to_jpeg(canvas)}


def overlay_images(page: Page) -> dict[str, bytes]:
    return {"": page.rendered["overlay"]} if page.rendered else {}
