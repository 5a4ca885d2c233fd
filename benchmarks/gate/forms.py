"""A stand-in for a form reader: fit one homography, cut out each box, and read it as a number.

It uses neither the fields' ranges nor the form's checks.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import eigendigit as ed
from benchmarks.gate.scoring import Box, Outcome

_MATCH_SIDE = 1200  # pixels of a picture's longer side, in which features are found
_RATIO = 0.75  # Lowe's test: a match's distance, as a share of the runner-up's
_FIT_ERROR = 5.0  # pixels by which a match may miss the homography


def read_copies(
    form_file: Path, copies: Sequence[tuple[Path, dict[str, str]]], model: Any
) -> Iterator[Outcome]:
    form = tomllib.loads(form_file.read_text(encoding="utf-8"))
    reference = _features(cv2.imread(str(form_file.with_name(form["picture"]))))
    for path, truth in copies:
        picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        to_copy = _homography(reference, _features(picture))
        cut = [_cut(picture, to_copy, form["fields"][name]["box"]) for name in truth]
        fields = ed.read([crop for crop, _ in cut], layout="number", model=model)
        for (name, value), (_, box), field in zip(truth.items(), cut, fields, strict=True):
            agrees = means(field.text, value, form["fields"][name])
            yield Outcome(path, box, value, field.text, field.status, agrees)


def means(text: str, value: str, field: dict[str, Any]) -> bool:
    """Whether `text`, written in a field of a form, means the true `value`."""
    match field["kind"]:
        case "id":
            return text == value
        case "time":  # a form prints the colon, so it may or may not be read
            return re.sub("[:.]", "", text).zfill(4) == value.replace(":", "")
        case "date":
            parts = dict(zip(field["order"], re.split("[-./]", text), strict=False))
            year, month, day = (parts.get(part, "").zfill(2) for part in "ymd")
            return f"{year}-{month}-{day}" in (value, value[2:])
    try:
        return float(text.replace(",", ".").replace("½", ".5")) == float(value)
    except ValueError:
        return False


def _features(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = _MATCH_SIDE / max(picture.shape)
    small = cv2.resize(picture[:, :, 1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    points, descriptors = cv2.SIFT.create().detectAndCompute(small, None)
    return cv2.KeyPoint.convert(points) / scale, descriptors


def _homography(reference: Sequence[np.ndarray], copy: Sequence[np.ndarray]) -> np.ndarray:
    nearest = cv2.BFMatcher().knnMatch(reference[1], copy[1], k=2)
    good = [best for best, second in nearest if best.distance < _RATIO * second.distance]
    source, target = reference[0][[m.queryIdx for m in good]], copy[0][[m.trainIdx for m in good]]
    return cv2.findHomography(source, target, cv2.USAC_MAGSAC, _FIT_ERROR)[0]


def _cut(picture: np.ndarray, to_copy: np.ndarray, box: Sequence[int]) -> tuple[np.ndarray, Box]:
    """A box of the reference, cut from a copy, and the upright box that holds it there."""
    left, top, right, bottom = box
    warp = to_copy @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpPerspective(picture, warp, (right - left, bottom - top), flags=flags)
    corners = np.array([[[x, y] for x in (left, right) for y in (top, bottom)]], float)
    there = cv2.perspectiveTransform(corners, to_copy)[0].round().astype(int)
    return crop, (*there.min(axis=0).tolist(), *there.max(axis=0).tolist())
