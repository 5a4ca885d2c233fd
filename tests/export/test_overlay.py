from dataclasses import replace

import cv2
import numpy as np

from eigendigit.data.pixels import Scan
from eigendigit.export.overlay import draw_overlay
from tests.export.samples import cell


def drawn(picture, fields):
    content = draw_overlay(Scan(picture, picture.shape[::-1]), fields)["overlay"]
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)


def test_labels_leave_the_digits_of_a_dense_table_clear():
    """A synthetic table, whose digits stand at the top left of some cells and lower in others."""
    picture, fields = np.full((240, 640), 255, np.uint8), []
    for row, column in np.ndindex(10, 10):
        x, y = 64 * column, 24 * row
        at = (x + 3, y + 14) if (row + column) % 2 else (x + 14, y + 21)
        cv2.putText(picture, "31.7", at, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 0, 1)
        fields.append(replace(cell("31.7", row + 1, column + 1), box=(x, y, x + 64, y + 24)))
    overlay = drawn(picture, fields)
    is_green = overlay[..., 1] - overlay[..., 0] > 60
    ink = cv2.resize(picture, overlay.shape[1::-1]) < 128
    assert is_green[cv2.dilate(ink.view(np.uint8), np.ones((3, 3))) > 0].mean() < 0.01
    labels = cv2.morphologyEx(is_green.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7)))
    cores = cv2.erode(labels, np.ones((11, 11)))
    assert cv2.resize(cores.astype(float), (10, 10), interpolation=cv2.INTER_AREA).min() > 0


def test_a_word_is_blue_and_a_form_field_shows_its_name():
    paper, box = np.full((480, 480), 255, np.uint8), (100, 200, 300, 260)
    red, _, blue = drawn(paper, [replace(cell("~"), box=box)]).T
    assert (blue - red > 60).sum() > 300
    field = replace(cell("7", table=None), box=box)
    bare, named = (drawn(paper, [replace(field, name=name)])[:195] for name in (None, "total"))
    assert (named[..., 0] < 100).sum() > 2 * (bare[..., 0] < 100).sum() > 0
