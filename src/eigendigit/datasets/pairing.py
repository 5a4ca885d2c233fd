"""Sorting a source's arrays into splits, each with its images and its labels."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigendigit.base.errors import InputError
from eigendigit.datasets.formats.stored import ImageStack, InMemory, Stored
from eigendigit.datasets.names import parse_name, stem
from eigendigit.datasets.options import Options
from eigendigit.datasets.split import DataStream


class Pair(NamedTuple):
    images: Stored
    labels: Stored | None


def find_named(arrays: Sequence[Stored], name: str) -> Stored | None:
    return next((array for array in arrays if name in (array.name, stem(array.name))), None)


def pair_up(
    arrays: Sequence[Stored], where: str, options: Options, labels: Stored | None
) -> dict[str, Pair]:
    """{"train": ..., "test": ...}, or {"all": ...}. `labels` are those that the user has named."""
    arrays = [array for array in arrays if array is not labels]
    if not arrays:
        raise InputError(f"{where} holds no images.")
    if options.images:
        if not (images := find_named(arrays, options.images)):
            raise InputError(f"{where} holds no {options.images!r}, only {_listed(arrays)}.")
        others = [array for array in arrays if array is not images]
        return {"all": Pair(images, labels or _labels_for(images, others, where))}
    if len(arrays) == 1:
        return {"all": Pair(arrays[0], labels)}
    if by_class := _by_class(arrays, options):
        return by_class
    pairs = _by_name(arrays, where)
    if options.label_column in ("first", "last") and not labels:
        return {split: Pair(pair.images, None) for split, pair in pairs.items()}
    if labels and len(pairs) > 1:
        raise InputError(f"{where} holds two splits. With --labels, also give --images NAME.")
    return {"all": Pair(pairs["all"].images, labels)} if labels else pairs


def _by_name(arrays: Sequence[Stored], where: str) -> dict[str, Pair]:
    groups: dict[str | None, list[Stored]] = {}
    for array in arrays:
        groups.setdefault(_split_of(array), []).append(array)
    numbered = all(re.fullmatch(r"[^\W\d]+ ?[1-4]", array.name) for array in arrays)
    if numbered and [_is_vector(array) for array in arrays] == [False, True] * 2:
        # Sheet1 to Sheet4, in Eldén's order
        return {"train": Pair(*arrays[:2]), "test": Pair(*arrays[2:])}
    pairs = {}
    for split, choices in (("train", ("train", None)), ("test", ("test", "validation"))):
        for choice in choices:
            if images := _images_in(groups.get(choice, []), where):
                others = [array for array in arrays if array is not images]
                pairs[split] = Pair(images, _labels_for(images, others, where))
                break
    if not pairs:
        raise InputError(f"{where} holds no images, only {_listed(arrays)}.")
    return pairs if len(pairs) == 2 else {"all": next(iter(pairs.values()))}


def _images_in(group: Sequence[Stored], where: str) -> Stored | None:
    named = [array for array in group if parse_name(array.name).role == "images"]
    tables = [array for array in group if not named and not _is_vector(array)]
    found = named or [array for array in tables if parse_name(array.name).role is None] or tables
    if len(found) > 1:
        raise InputError(
            f"{where} holds several sets of images: {_listed(found)}. "
            "Choose one with --images NAME."
        )
    return found[0] if found else None


def _labels_for(images: Stored, others: Sequence[Stored], where: str) -> Stored | None:
    group = [array for array in others if _split_of(array) == _split_of(images)]
    found = [array for array in group if parse_name(array.name).role == "labels"]
    rest = parse_name(images.name).rest
    found = [array for array in found if parse_name(array.name).rest == rest] or found
    if len(found) != 1:
        vectors = found or [array for array in group if _is_vector(array)]
        lengths = (images.shape[0], images.shape[-1]) if images.shape else ()
        found = [array for array in vectors if max(array.shape, default=1) in lengths] or found
    if len(found) > 1:
        raise InputError(
            f"{where} holds several sets of labels: {_listed(found)}. "
            "Choose one with --labels NAME."
        )
    return found[0] if found else None


def _by_class(arrays: Sequence[Stored], options: Options) -> dict[str, Pair] | None:
    """Variables named train0 ... train9 and test0 ... test9 hold one class each."""
    matches = [(re.fullmatch(r"(train|test)_?(\d+)(?:\.npy)?", a.name, re.I), a) for a in arrays]
    classes = [(match[1].lower(), int(match[2]), array) for match, array in matches if match]
    if len({label for _, label, _ in classes}) < 2:
        return None
    plain = Options("none", options.image_axis, options.shape, transpose=False)
    pairs = {}
    for split in sorted({split for split, _, _ in classes}, reverse=True):
        chosen = sorted(((label, a) for s, label, a in classes if s == split), key=lambda c: c[0])
        stacks = [DataStream(array, None, plain).load().images for _, array in chosen]
        name, where = f"{chosen[0][1].name} to {chosen[-1][1].name}", chosen[0][1].where
        if len({stack.shape[1:] for stack in stacks}) > 1:
            raise InputError(f"{where}: the images of {name} differ in size. Give --shape.")
        images = ImageStack(name, where, np.concatenate(stacks))
        labels = np.repeat([label for label, _ in chosen], [len(stack) for stack in stacks])
        pairs[split] = Pair(images, InMemory("the variables' names", where, labels))
    return pairs if len(pairs) == 2 else {"all": next(iter(pairs.values()))}


def _split_of(array: Stored) -> str | None:
    return parse_name(array.name).split or array.split_hint


def _is_vector(array: Stored) -> bool:
    return sum(length != 1 for length in array.shape) <= 1 or not math.prod(array.shape)


def _listed(arrays: Sequence[Stored]) -> str:
    return ", ".join(array.name for array in arrays[:12]) + (", ..." if len(arrays) > 12 else "")
