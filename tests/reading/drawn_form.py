"""A small drawn form with one field of each design, and photos of it."""

import cv2
import numpy as np

from eigendigit.fields.form_file import form_of
from tests.page.drawing import box, line, paper, write

BOXES = {
    "comb": (300, 130, 480, 190),
    "dotted": (300, 215, 520, 275),
    "labelled": (300, 300, 560, 360),
    "apples": (300, 400, 460, 460),
    "pears": (300, 460, 460, 520),
    "total": (300, 520, 460, 580),
}
LABELS = ["Register", "Weight", "Price", "Apples picked", "Quinces bought", "Grand total"]
TEXTS = {
    "comb": "427",
    "dotted": "35",
    "labelled": "72",
    "apples": "23",
    "pears": "4",
    "total": "27",
}


def typed(page, text, x, y, size=0.9):
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, 20, 2, cv2.LINE_AA)


def sheet(texts=TEXTS, labels=LABELS, lower=0, title="Orchard harvest record, 1st week"):
    """`lower` moves the table down. A space in the comb's text skips a box."""
    page = paper(760, 700)
    typed(page, title, 50, 70, 1.1)
    typed(page, "Return this sheet to the office by Friday", 50, 720, 0.8)
    for (name, (left, top, right, bottom)), label in zip(BOXES.items(), labels, strict=True):
        down = lower * (top >= BOXES["apples"][1])
        top, bottom, text = top + down, bottom + down, texts.get(name, "")
        typed(page, label, 50, bottom - 18)
        if name == "comb":
            for x, character in zip(range(left, right, 60), text.rjust(3), strict=True):
                box(page, x, top, x + 60, bottom)
                write(page, character.strip(), x + 18, top + 12, 36)
            continue
        if name == "dotted":
            for x in range(left, right, 9):
                line(page, x, bottom - 10, x + 1, bottom - 10)
        else:
            box(page, left, top, right, bottom)
        if name == "labelled":
            typed(page, "kg", right - 45, bottom - 18, 0.8)
        write(page, text, left + 22, top + 12, 36)
    return page


def form(reference=None, name="orchard", checks=(), **changes):
    """`changes` add to or replace the keys of the fields that they name."""
    fields = {
        name: {"box": list(edges), "kind": "integer"} | changes.get(name, {})
        for name, edges in BOXES.items()
    }
    description = {"picture": "drawn", "fields": fields, "checks": list(checks)}
    return form_of(description, sheet({}) if reference is None else reference, name)


def photo(page, degrees=0, scale=1.0, slant=0.0, bend=0.0, blur=0.6):
    """On a desk, half in shadow. `bend` is how many pixels the middle of the sheet sags."""
    height, width = page.shape
    y, x = np.mgrid[:height, :width].astype(np.float32)
    sag = np.float32(bend) * np.sin(x * np.float32(np.pi / width))
    page = cv2.remap(page, x, y - sag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    side = round(1100 * scale)
    view = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
    view = view @ [[1, 0, 0], [0, 1, 0], [0, slant / height, 1]]
    view = view @ [[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]]
    view = np.array([[1, 0, side / 2], [0, 1, side / 2], [0, 0, 1]]) @ view
    seen = cv2.warpPerspective(page, view, (side, side), borderValue=70)
    seen[:, : side // 2] = seen[:, : side // 2] * 0.65
    return cv2.GaussianBlur(seen, (0, 0), blur)
