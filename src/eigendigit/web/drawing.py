"""What the Draw view shows: the reading, and one digit rebuilt in each digit's subspace."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.data.pictures import load_picture
from eigendigit.fields.alphabet import DIGITS
from eigendigit.fields.field import Field
from eigendigit.linalg.subspaces import squared_residuals
from eigendigit.models.file import read_model_file
from eigendigit.reading.locating import locate
from eigendigit.reading.read import read
from eigendigit.recognition.reader import Reader

BASES_FILE = Path(__file__).with_name("subspaces.safetensors")
SIDE, _INNER = 28, 20  # as in MNIST


def explain_drawing(content: bytes, reader: Reader) -> dict[str, Any]:
    picture = load_picture(content)
    field = next(read(picture, "number", reader))
    places = locate(picture, "number").places if len(field.text) == 1 else ()
    return {
        "text": field.text,
        "confidence": field.confidence,
        "status": field.status,
        "reason": field.reason,
        "digits": [
            {"text": digit, "probabilities": _chances_at(place, field)}
            for place, digit in enumerate(field.text)
            if digit in DIGITS
        ],
        "subspaces": _project(places[0].ink) if places else None,
    }


def _chances_at(place: int, field: Field) -> list[float]:
    """Each digit's chance at one place, going by the rivals that are as long as the text."""
    chances = dict.fromkeys(DIGITS, 0.0)
    for text, chance in field.rivals:
        if len(text) == len(field.text) and text[place] in DIGITS:
            chances[text[place]] += chance
    chances[field.text[place]] += 1 - sum(chances.values())
    return list(chances.values())


def standardise(ink: Array) -> Array:
    """A digit as the bases expect it: 20 pixels tall or wide, centred by its mass, evenly inked."""
    left, top, width, height = cv2.boundingRect((ink > ink.max() // 4).view(np.uint8))
    digit = ink[top : top + height, left : left + width].astype(np.float32)
    if not digit.size:
        return np.zeros((SIDE, SIDE), np.float32)
    size = [max(1, round(3 * _INNER * side / max(width, height))) for side in (width, height)]
    large = np.pad(cv2.resize(digit, size, interpolation=cv2.INTER_AREA), 3 * SIDE // 2 + 4)
    for _ in range(3):  # thicken a fine pen until its strokes are about two pixels wide
        strokes = (large > large.max() / 2).view(np.uint8)
        if cv2.distanceTransform(strokes, cv2.DIST_L1, 3)[strokes > 0].mean() < 1.7:
            large = cv2.dilate(large, np.ones((3, 3), np.uint8))
    moments = cv2.moments(large)
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    window = cv2.getRectSubPix(large, (3 * SIDE, 3 * SIDE), centre)
    small: Array = cv2.resize(window, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(small / small.max())


@cache
def _bases() -> Array:
    """(10, rank, pixels), with orthonormal rows."""
    return read_model_file(BASES_FILE)[1]["bases"].astype(np.float32)


def _project(ink: Array) -> dict[str, Any]:
    z, bases = standardise(ink).ravel(), _bases()
    rebuilt = np.einsum("dk,dkp->dp", bases @ z, bases)
    return {
        "rank": bases.shape[1],
        "image": _data_url(z),
        "reconstructions": [_data_url(image) for image in rebuilt],
        "residuals": np.sqrt(squared_residuals(z[None], bases)[0, :, -1]).tolist(),
    }


def _data_url(pixels: Array) -> str:
    grey = (255 * (1 - pixels.clip(0, 1))).astype(np.uint8).reshape(SIDE, SIDE)
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", grey)[1].data).decode()
