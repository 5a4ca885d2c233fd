"""What the name of a file, variable or sheet says about the array in it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.data.pictures import IMAGE_SUFFIXES

_ELDEN = {
    "azip": "train images",
    "dzip": "train labels",
    "testzip": "test images",
    "dtest": "test labels",
}
_SPLITS = {
    "train": "train training tr trn tra",
    "test": "test testing te tst tes t",
    "validation": "validation valid val",
}
_ROLES = {
    "labels": "label labels y target targets class classes gnd lbl lbls",
    "images": "image images x img imgs data features fea pixels",
}
_SUFFIXES = (
    r"(\.(gz|bz2|xz|zip|csv|tsv|txt|dat|np[yz]|mat|xlsx|arff|parquet)|[-._](idx\d?|ubyte))+$"
)
_LABEL_COLUMN = re.compile(r"(class|digit|true)?(labels?|class|digits?|target|y|category|number)")
_INDEX_COLUMN = re.compile(r"|unnamed0|(image|row)?(id|index)|row|no")
_PIXEL_COLUMN = re.compile(r"([a-z][a-z_ .]*|)([0-9]{1,9})(?:x([0-9]{1,9}))?")


class Name(NamedTuple):
    split: str | None
    role: str | None  # "images" or "labels"
    rest: tuple[str, ...]  # the other words, which a file shares with its partner


def stem(name: str) -> str:
    return re.sub(_SUFFIXES, "", name, flags=re.IGNORECASE)


def parse_name(name: str) -> Name:
    """`t10k-images.idx3-ubyte`, `X_test`, `testImages` and `testzip` all mean the test images."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem(name)).lower().replace("t10k", "test")
    text = " ".join(_ELDEN.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", text))
    words = re.sub(
        r"\b(x|y|zip|data|labels?|images?)?(train|test)(?:ing)?", r"\1 \2 ", text
    ).split()
    split, role = _meaning(words, _SPLITS), _meaning(words, _ROLES)
    known = " ".join([*_SPLITS.values(), *_ROLES.values()]).split()
    rest = tuple(word for word in words if word not in known)
    return Name(split, None if "names" in rest else role, rest)


def _meaning(words: list[str], meanings: dict[str, str]) -> str | None:
    return next((key for key, said in meanings.items() if set(said.split()) & set(words)), None)


def is_picture_name(file: str) -> bool:
    return f".{file.rpartition('.')[2].lower()}" in IMAGE_SUFFIXES and "." in file


def is_label_name(column: str) -> bool:
    return bool(_LABEL_COLUMN.fullmatch(_letters(column)))


def is_index_name(column: str) -> bool:
    return bool(_INDEX_COLUMN.fullmatch(_letters(column)))


def as_labels(texts: Sequence[str]) -> Array:
    """Whole numbers if every label is written as one; else text, so that 007 stays 007."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in set(texts))
    return np.array([int(text) for text in texts] if whole else texts)


def _letters(column: str) -> str:
    return re.sub(r"[\W_]", "", column.lower())


def pixel_columns(header: Sequence[str]) -> list[int]:
    """The places of pixel0, pixel1, ... or 1x1, 1x2, ..., in the order of their numbers.

    Empty unless most columns are named so. Tools that sort names put pixel10 before pixel2.
    """
    matches = [_PIXEL_COLUMN.fullmatch(name.strip().lower()) for name in header]
    prefix = Counter(match[1] for match in matches if match).most_common(1)
    found = [(place, m) for place, m in enumerate(matches) if m and m[1] == prefix[0][0]]
    places = {(int(match[2]), int(match[3] or 0)): place for place, match in found}
    if len(places) < len(found) or len(places) <= max(len(header) / 2, 3):
        return []
    bare = not prefix[0][0] and not found[0][1][3]  # plain numbers could be a row of data
    return [] if bare and max(places)[0] > len(places) else [places[key] for key in sorted(places)]


def partner_name(name: str) -> str | None:
    """The usual name of the labels that go with these images, where a folder cannot be listed."""
    partner = name.replace("azip", "dzip").replace("testzip", "dtest")
    partner = re.sub(r"images([-.])idx3", r"labels\1idx1", partner)
    return partner if partner != name else None
