"""What the name of a file, variable or sheet says about the array in it."""

import re
from typing import NamedTuple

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
_SUFFIXES = r"(\.(gz|bz2|xz|zip|csv|tsv|txt|dat|np[yz]|mat|xlsx)|[-._](idx\d?|ubyte))+$"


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


def partner_name(name: str) -> str | None:
    """The usual name of the labels that go with these images, where a folder cannot be listed."""
    partner = name.replace("azip", "dzip").replace("testzip", "dtest")
    partner = re.sub(r"images([-.])idx3", r"labels\1idx1", partner)
    return partner if partner != name else None
