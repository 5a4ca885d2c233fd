"""Data sets made of picture files: a subfolder for each class, a labels.csv, or no labels."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.errors import InputError
from eigendigit.base.text import printable
from eigendigit.datasets.decoding import Encoded, grey_picture
from eigendigit.datasets.formats.stored import ImageStack, InMemory, Stored
from eigendigit.datasets.labels_file import read_labels_file
from eigendigit.datasets.names import as_labels, is_picture_name
from eigendigit.datasets.pairing import Pair
from eigendigit.datasets.sheets import holds_many, tiles_of

_NUMBERS = re.compile(r"(\d+)")


class Pictures(NamedTuple):
    root: Path
    paths: list[Path]
    labels: list[str] | None = None
    origin: str = ""  # of the labels
    listed: Stored | None = None  # labels from a file, for the tiles of a sheet

    def load(self, shape: tuple[int, int] | None) -> tuple[Pair, tuple[str, ...]]:
        """The images and labels, and each image's name. Sheets are cut into tiles of `shape`."""
        inside = os.path.join(self.root, "")  # noqa: PTH118  # ten times as fast as relative_to
        names = [printable(str(p).removeprefix(inside).replace(os.sep, "/")) for p in self.paths]
        name = names[0] if len(names) == 1 else printable(self.root.resolve().name)
        labels, where = None if self.labels is None else as_labels(self.labels), str(self.root)
        if sheets := shape and self._sheets(shape):
            counts = [len(tiles) for tiles in sheets]
            images = ImageStack(f"the tiles of {name}", where, np.concatenate(sheets))
            names = [f"{n}#{k + 1}" for n, c in zip(names, counts, strict=True) for k in range(c)]
            labels = None if labels is None else labels.repeat(counts)
        else:
            images = Encoded(name, where, len(self.paths), lambda: self.paths).decoded(shape)
        own = None if labels is None else InMemory(self.origin, where, labels)
        return Pair(images, self.listed or own), tuple(names)

    def _sheets(self, shape: tuple[int, int]) -> list[Array] | None:
        """Each picture's tiles, if every one is a sheet."""
        sheets: list[Array] = []
        for path in self.paths:
            if (tiles := tiles_of(picture := grey_picture(path), shape)) is None:
                if sheets or (len(self.paths) == 1 and holds_many(picture, shape)):
                    warnings.warn(
                        f"{path} is {picture.shape[0]}×{picture.shape[1]}, and does not divide "
                        f"into tiles of {shape[0]}×{shape[1]}, so each picture is one image. If "
                        "it is a sheet, check --shape, and crop any margin.",
                        stacklevel=1,
                    )
                return None
            sheets.append(tiles)
        return sheets


def is_picture(path: Path) -> bool:
    return is_picture_name(path.name) and not path.name.startswith(".")


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in natural order (2 before 10), without hidden and system entries."""

    def natural(name: str) -> list[str]:
        return [part.zfill(20) for part in _NUMBERS.split(name)]

    names = os.listdir(folder)  # noqa: PTH208  # sorting names is quicker than sorting paths
    return [folder / n for n in sorted(names, key=natural) if not n.startswith((".", "__", "@"))]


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
    places = {parts[len(root.parts) :] for parts in {path.parts[:-1] for path in paths}}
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
