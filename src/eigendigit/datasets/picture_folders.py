"""Data sets made of picture files: a subfolder for each class, a labels.csv, or no labels."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array, Bytes
from eigendigit.base.errors import InputError
from eigendigit.base.memory import require_memory
from eigendigit.base.progress import report
from eigendigit.base.text import printable
from eigendigit.base.threads import map_ordered
from eigendigit.data.pictures import load_picture
from eigendigit.datasets.formats.stored import ImageStack, InMemory
from eigendigit.datasets.labels_file import read_labels_file
from eigendigit.datasets.names import is_picture_name
from eigendigit.datasets.pairing import Pair

MOST_KEPT_SIDE = 256
MIXED_SHAPE = (64, 64)


class Pictures(NamedTuple):
    root: Path
    paths: list[Path]
    labels: list[str] | None = None
    origin: str = ""  # of the labels

    def load(self, shape: tuple[int, int] | None) -> Pair:
        """Decode in grey. Most pictures' own size is kept, if they share a small one."""
        if shape:
            require_memory(
                2 * len(self.paths) * shape[0] * shape[1], f"The pictures of {self.root}"
            )
        greys = []
        for grey in map_ordered(lambda path: _grey(path, shape), self.paths):
            greys.append(grey)
            report("Reading pictures", len(greys), len(self.paths))
        common, count = Counter(grey.shape for grey in greys).most_common(1)[0]
        shape = shape or (common if count > len(greys) / 2 else MIXED_SHAPE)
        changed = sum(grey.shape != shape for grey in greys)
        name = printable(self.root.resolve().name)
        name += f" ({changed:,} scaled to fit)" if changed else ""
        images = ImageStack(name, str(self.root), np.stack([_fit(grey, shape) for grey in greys]))
        if self.labels is None:
            return Pair(images, None)
        return Pair(images, InMemory(self.origin, str(self.root), _labels(self.labels)))

    def names(self) -> tuple[str, ...]:
        inside = (
            p.relative_to(self.root) if p.is_relative_to(self.root) else p for p in self.paths
        )
        return tuple(printable(path.as_posix()) for path in inside)


def is_picture(path: Path) -> bool:
    return is_picture_name(path.name) and not path.name.startswith(".")


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in natural order (2 before 10), without hidden and system entries."""

    def natural(path: Path) -> list[str]:
        return [part.zfill(20) for part in re.split(r"(\d+)", path.name)]

    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "__", "@")))
    return sorted(entries, key=natural)


def find_pictures(path: Path) -> Pictures | None:
    """The pictures that a file or folder stands for, if it stands for any."""
    if not path.is_dir():
        return Pictures(path.parent, [path]) if is_picture(path) else _listed(path)
    entries = visible(path)
    for entry in entries:
        if entry.name.lower() == "labels.csv" and (listed := _listed(entry)):
            return listed
    classes = {entry.name: found for entry in entries if entry.is_dir() and (found := _all(entry))}
    if len(classes) > 1 or any(map(str.isdecimal, classes)):
        paths = [picture for found in classes.values() for picture in found]
        labels = [printable(name) for name, found in classes.items() for _ in found]
        _check_depth(path, paths)
        return Pictures(path, paths, labels, "the subfolders' names")
    loose = [entry for entry in entries if is_picture(entry)]
    return Pictures(path, loose) if loose else None


def _check_depth(root: Path, paths: Sequence[Path]) -> None:
    """Refuse writer/digit/picture, where the outer folders would pass for classes."""
    places = {path.parent.relative_to(root).parts for path in paths}
    inner = sorted(parts for parts in places if len(parts) > 1 and parts[-1].isdecimal())
    if inner and not all(parts[0].isdecimal() and len(parts[0]) == 1 for parts in inner):
        raise InputError(
            f"{root} has folders within folders, such as {'/'.join(inner[0])}, so either could be "
            "the class. Name the folder that holds the classes, or add a labels.csv."
        )


def _all(folder: Path) -> list[Path]:
    found = []
    for entry in visible(folder):
        if is_picture(entry):
            found.append(entry)
        elif entry.is_dir() and not entry.is_symlink():
            found += _all(entry)
    return found


def _listed(path: Path) -> Pictures | None:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return None
    with path.open("rb") as stream:
        lines = stream.read(1 << 16).replace(b"\0", b"").decode("latin-1").splitlines()
    rows_of_cells = [re.split(r"[,;\t|]", line) for line in lines[:10]]
    narrow = [cell for cells in rows_of_cells if len(cells) < 50 for cell in cells]
    if not any(is_picture_name(cell.strip('" ')) for cell in narrow):
        return None
    rows = read_labels_file(path)
    if blank := next((row for row in rows if not row.text), None):
        raise InputError(f"{path}, row {blank.row}: {blank.path.name} has no label.")
    return Pictures(path.parent, [row.path for row in rows], [row.text for row in rows], path.name)


def _labels(texts: list[str]) -> Array:
    """Whole numbers if every label is written as one; else text, so that 007 stays 007."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in set(texts))
    return np.array([int(text) for text in texts] if whole else texts)


def _grey(path: Path, shape: tuple[int, int] | None) -> Bytes:
    import cv2

    picture = load_picture(path)
    grey: Array = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
    if shape or max(grey.shape) > MOST_KEPT_SIDE:  # shrink at once: photos would fill the memory
        return _fit(grey, shape or MIXED_SHAPE)
    return grey


def _fit(grey: Bytes, shape: tuple[int, ...]) -> Bytes:
    """Scale to fit, keep the proportions, and fill the margins with the colour of the border."""
    import cv2

    if grey.shape == shape:
        return grey
    scale = min(shape[0] / grey.shape[0], shape[1] / grey.shape[1])
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    small = cv2.resize(grey, (width, height), interpolation=method)
    paper = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]))
    fitted = np.full(shape, paper, np.uint8)
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    fitted[top : top + height, left : left + width] = small
    return fitted
