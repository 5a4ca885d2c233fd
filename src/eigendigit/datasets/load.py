"""Opening a source, whatever it is: a name, an address, a file or a folder."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.datasets.decoding import Encoded
from eigendigit.datasets.download import PUBLISHED, fetch_address, fetch_published
from eigendigit.datasets.formats.detect import is_stray, open_arrays
from eigendigit.datasets.formats.file import File
from eigendigit.datasets.formats.parquet import open_parquet, with_shards_together
from eigendigit.datasets.formats.stored import ImageStack, InMemory, Stored
from eigendigit.datasets.names import parse_name, stem
from eigendigit.datasets.options import Options, one_of
from eigendigit.datasets.pairing import Pair, find_named, pair_up
from eigendigit.datasets.picture_folders import Pictures, find_pictures, is_picture, visible
from eigendigit.datasets.split import Dataset, DataStream

_DATA_SUFFIX = re.compile(
    r"\.(csv|tsv|np[yz]|mat|xls[xmb]?|ods|h5|hdf5|arff|parquet|gz|bz2|xz)$|ubyte$", re.I
)


def load_dataset(source: PathLike, split: str = "train", **options: Any) -> Dataset:
    """Read a data set's images, with their values as stored, and its labels.

    >>> load_dataset("digits").images.shape
    (1797, 8, 8)

    `source` is a file, a folder, an http(s) address, or "mnist", "usps" or "digits". `split` is
    "train" or "test"; a source with one split loads whole. Where the content leaves a question
    open, an `InputError` names the option that settles it:

    label_column: "first", "last" or "none".
    image_axis: "first" if images are rows or the first index, "last" if columns or the last.
    shape: (height, width) of one image. Pictures are scaled to fit it, and sheets are cut.
    transpose: whether images are stored column by column. By default only EMNIST's are, and
        digits that then lie on their sides are refused.
    index_base: 0 or 1, the index of the first pixel in a LIBSVM file.
    images, labels: the variable, sheet or file that holds them.
    """
    return stream_dataset(source, split, **options).load()


def stream_dataset(source: PathLike, split: str = "train", **options: Any) -> DataStream:
    """Like `load_dataset`, but to be read in batches: `for images, labels in s.batches(4096)`."""
    one_of("split", split, "train", "test")
    return Source(source, Options.checked(**options)).stream(split)


class Source:
    """A source whose splits have been found, but not yet read."""

    def __init__(self, source: PathLike, options: Options) -> None:
        self.options = options
        self.files: list[Path] = []
        path = _locate(source)
        self.parts: dict[str, Pair | Pictures] = {**(self._find(path) if path else _digits())}

    def stream(
        self, split: str, like: tuple[int, int] | None = None, index_base: int | None = None
    ) -> DataStream:
        """Picture files are fitted to the size `like`, unless the options name another.

        `index_base` is that of the training data, for a LIBSVM file that cannot tell its own.
        """
        part = self.parts.get(split) or self.parts["all"]
        if isinstance(part, Pictures):
            options = replace(self.options, transpose=bool(self.options.transpose))
            pair, names = part.load(options.shape or like)
            stream = DataStream(*pair, options)
            stream.names = names
        else:
            images, labels = part
            images.training_base = index_base
            if isinstance(images, Encoded):
                images = images.decoded(self.options.shape or like)
            stream = DataStream(images, labels, self.options)
        stream.splits, stream.files = tuple(self.parts), tuple(self.files)
        return stream

    def _find(self, path: Path) -> dict[str, Pair] | dict[str, Pictures]:
        if not path.is_dir():
            return self._pictures({"all": path}) or self._arrays([path, *_partner(path)], path)
        entries = visible(path)
        files = _data_files(entries, self.options)
        folders = [entry for entry in entries if entry.is_dir()]
        splits = {split: f for f in folders if (split := parse_name(f.name).split)}
        test = splits.get("test") or splits.get("validation")
        if "train" in splits and test and not any(parse_name(f.name).split for f in files):
            both = {"train": splits["train"], "test": test}
            inside = [f for each in both.values() for f in _data_files(visible(each), self.options)]
            return self._pictures(both) or self._arrays(inside, path)
        named = any(parse_name(f.name).split or parse_name(f.name).role == "images" for f in files)
        listed = any(file.name.lower() == "labels.csv" for file in files)
        numbered = sum(folder.name.isdecimal() for folder in folders) > 1
        if (listed or numbered or not named) and (pictures := self._pictures({"all": path})):
            return pictures
        if not files and len(folders) == 1 and not folders[0].is_symlink():  # such as MNIST/raw
            return self._find(folders[0])
        return self._arrays(files, path)

    def _pictures(self, paths: dict[str, Path]) -> dict[str, Pictures]:
        found = {split: each for split, path in paths.items() if (each := find_pictures(path))}
        if len(found) < len(paths):
            return {}
        if self.options.labels and (only := found.get("all")) and len(only.paths) == 1:
            found["all"] = only._replace(listed=self._labels_in(self.options.labels, only.root))
        elif self.options.labels or self.options.images:
            raise InputError("Pictures take their labels from a labels.csv: name it as the source.")
        for pictures in found.values():
            self.files += [*pictures.paths, pictures.root / pictures.origin]
        return found

    def _arrays(self, paths: Sequence[Path], source: Path) -> dict[str, Pair]:
        arrays: list[Stored] = []
        for path, *sequels in with_shards_together(paths, whole=source.is_dir()):
            inside = self._open(path, *sequels)
            for array in inside:
                if len(inside) == 1 and any(parse_name(path.name)[:2]):
                    array.name = path.name  # a file's name says more than its only variable's
                if source.is_dir():
                    around = path.name if path.parent == source else path.parent.name
                    array.split_hint = array.split_hint or parse_name(around).split
            arrays += inside
        labels = None
        if (name := self.options.labels) and not (labels := find_named(arrays, name)):
            labels = self._labels_in(name, source)
        return pair_up(arrays, str(source), self.options, labels)

    def _labels_in(self, name: str, source: Path) -> Stored:
        if not re.match("https?://", name) and not Path(name).is_file():
            raise InputError(f"{name!r} is neither a file nor an array in {source}.")
        if len(inside := self._open(_locate(name) or Path(name))) != 1:
            raise InputError(f"{name} must hold exactly one array, the labels.")
        return inside[0]

    def _open(self, *shards: Path) -> list[Stored]:
        self.files += shards
        files = [File(path) for path in shards]
        if len(files) > 1:
            return open_parquet(files, self.options)
        return open_arrays(files[0], self.options)


def _locate(source: PathLike) -> Path | None:
    """Where a source is on disk, after any download. None is the bundled `digits`."""
    text = os.fspath(source)
    if re.match("https?://", text, re.IGNORECASE):
        return fetch_address(text)
    path = Path(text).expanduser()
    if text and (path.is_file() or path.is_dir()):
        return path.absolute()
    if path.exists() and text:
        raise InputError(f"{text} is a pipe or a device. Save the data to a file first.")
    if text.lower() in PUBLISHED:
        return fetch_published(text.lower())
    if text.lower() == "digits":
        return None
    raise InputError(
        f"There is no file or folder {text!r}, and it is not one of the names mnist, usps, digits."
    )


def _digits() -> dict[str, Pair]:
    from sklearn.datasets import load_digits

    name, digits = "scikit-learn's digits", load_digits()
    images = ImageStack(name, name, digits.images)
    return {"all": Pair(images, InMemory("its target", name, digits.target))}


def _data_files(entries: Sequence[Path], options: Options) -> list[Path]:
    """A folder's data files. Of a file and its compressed twin, only the plain one counts."""
    files = [e for e in entries if e.is_file() and not is_stray(e.name) and not is_picture(e)]
    files.sort(key=lambda file: len(file.name))
    twins: dict[str, Path] = {}
    for file in files:
        twins.setdefault(re.sub(r"\.(gz|bz2|xz|zip)$|[-.]", "", file.name), file)
    files = sorted(twins.values())
    named = [f for f in files if any(parse_name(f.name)[:2]) or options.images in (f.name, f.stem)]
    stems = {stem(file.name).removesuffix(".t") for file in named}  # LIBSVM's usps and usps.t
    named += [file for file in files if file not in named and stem(file.name) in stems]
    if any(parse_name(file.name).role != "labels" for file in named):
        return named
    return [file for file in files if file in named or _DATA_SUFFIX.search(file.name)]


def _partner(path: Path) -> list[Path]:
    """The labels that lie beside a file of images, or the images beside a file of labels."""
    name = parse_name(path.name)
    if not name.role and not name.split:
        return []
    wanted = name._replace(role="images" if name.role == "labels" else "labels")
    files = (file for file in visible(path.parent) if file.is_file() and not is_stray(file.name))
    beside = [f for f in files if parse_name(f.name) == wanted and not is_picture(f)]
    return sorted(beside, key=lambda file: file.suffix != path.suffix)[:1]
