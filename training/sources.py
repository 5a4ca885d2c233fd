"""The scans and fonts that the bundled reader may learn from."""

import csv
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.gate.sets import DEVELOPMENT_WRITERS, TEST_WRITERS
from eigendigit.base.arrays import Array

FONT_FOLDER = Path("/usr/share/fonts")
HAND_FONTS = [
    *(f"BecauseWe{name}-Regular.otf" for name in ("Build", "Connect", "Create", "Learn")),
    *("BecauseWeMentor-Regular.otf", "BecauseWeOrganize-Regular.otf", "Breip.ttf", "dkg.ttf"),
    *("ComicNeue-Light.otf", "DancingScript-Regular.otf", "Ecolier-court.ttf", "Kristi.ttf"),
    *("Humor-Sans.ttf", "kiloji.ttf", "KleeOne-Regular.ttf", "KaushanScript-Regular.otf"),
    *("Rufscript010.ttf", "setofont.ttf", "Delphine.ttf", "SteveHand.ttf", "TomsonTalks.ttf"),
    "YuseiMagic-Regular.ttf",
]
PRINT_FONTS = [
    *(
        f"Liberation{family}-{style}.ttf"
        for family in ("Sans", "Serif", "Mono")
        for style in ("Regular", "Bold", "Italic")
    ),
    *("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif.ttf", "DejaVuSansMono.ttf"),
    *("Lato-Regular.ttf", "Lato-Light.ttf", "OpenSans-Regular.ttf", "OpenSans-Semibold.ttf"),
]


def font_path(name: str) -> Path:
    path = next(FONT_FOLDER.rglob(name), None)
    if path is None:
        raise SystemExit(f"The font {name} is not installed: see docs/bundled-model.md.")
    return path


def european_inks(
    data: Path, trained_only: bool = False
) -> dict[str, tuple[list[Array], list[str]]]:
    """Each writer's cleaned inks and their texts, without those who are kept for measuring."""
    kept_out = TEST_WRITERS + DEVELOPMENT_WRITERS * trained_only
    writers: dict[str, tuple[list[Array], list[str]]] = {}
    with (data / "european-digits/labels.csv").open() as file:
        for row in csv.DictReader(file):
            if row["writer"] not in kept_out:
                inks, texts = writers.setdefault(row["writer"], ([], []))
                inks.append(_scanned_ink(data / "european-digits" / row["file"]))
                texts.append(row["text"])
    return writers


def _scanned_ink(path: Path) -> Array:
    """The ink of a clean scan, without specks far from the digit."""
    grey = np.asarray(Image.open(path).convert("L"), np.float32)
    dark = np.maximum(np.median(grey) - grey, 0)
    ink = (255 * np.clip(dark / max(0.75 * dark.max(), 1), 0, 1)).astype(np.uint8)
    _, labels = cv2.connectedComponents(cv2.dilate((ink > 70).view(np.uint8), np.ones((7, 7))))
    masses = np.bincount(labels.ravel(), ink.ravel())
    masses[0] = 0
    return np.asarray(ink * (masses > 0.12 * masses.max())[labels], np.uint8)
