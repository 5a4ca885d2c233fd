"""RapidOCR on the sets of crops, scored by the same rule as our reader."""

import logging
from functools import cache
from typing import Any

import cv2

from benchmarks.gate import sets
from benchmarks.gate.scoring import is_right


def share_right(name: str, half: str, sample: int | None) -> float:
    """Its recogniser runs alone, except on register cells, where the number is a small part."""
    alphabet = {character for _, truth in sets.crops(name, "all") for character in truth}
    crops = sets.sample(sets.crops(name, half), sample)
    right = 0
    for path, truth in crops:
        detect = name == "register-cells"
        texts = _engine()(cv2.imread(str(path)), use_det=detect, use_cls=False, use_rec=True).txts
        numbers = (tidied(text, alphabet) for text in texts or ())
        right += is_right(name, next(filter(None, numbers), ""), truth)
    return right / len(crops)


def tidied(text: str, alphabet: set[str]) -> str:
    """Its answer with only the characters of the set's labels, and with no closing mark."""
    return "".join(filter(alphabet.__contains__, text.replace("1/2", "½"))).rstrip(".,-")


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "critical"})
    logging.disable(logging.WARNING)
    return engine
