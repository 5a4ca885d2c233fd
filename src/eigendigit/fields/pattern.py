r"""The notation of `--pattern`: a small subset of regular expressions, with `#` for a digit.

    #  \d            any digit                  ?  *  +  {n}  {m,n}  {m,}   repeats
    [1-5]  [.,]      one of these               (…)  |                      groups and choices

Every character of the alphabet stands for itself. So does a plus that has nothing to repeat.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NoReturn

from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import ALPHABET, DIGITS, MARKS, PLUS

MAX_LENGTH = 200
MAX_DEPTH = 10

_SHORT_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_TOKEN = re.compile(r"\[[^\]]*\]|\{[^}]*\}|\\.|\S", re.DOTALL)
_COUNTS = re.compile(r"\{ *([0-9]{1,3}) *(, *([0-9]{1,3})? *)?\}")


@dataclass(frozen=True, eq=False)
class Part:
    """One of some characters, or one of some sequences of parts, `least` to `most` times."""

    choices: "str | list[list[Part]]"
    least: int = 1
    most: int | None = 1


@lru_cache(256)
def parse(pattern: str) -> Part:
    """The pattern as a tree, or an InputError that says what is wrong with it."""
    if len(pattern) > MAX_LENGTH:
        raise InputError(f"A pattern may have at most {MAX_LENGTH} characters.")

    def refuse(cause: str) -> NoReturn:
        raise InputError(
            f"Cannot use the pattern {pattern!r}: {cause}. Write # for a digit, as in #####, "
            "#{1,3} or -?#+(.##)?"
        )

    groups: list[list[list[Part]]] = [[[]]]
    may_repeat = False
    for token in _TOKEN.findall(pattern.strip().removeprefix("^").removesuffix("$")):
        sequence = groups[-1][-1]
        if token == PLUS and not may_repeat:
            token = f"[{PLUS}]"
        if token == "(":
            if len(groups) > MAX_DEPTH:
                refuse(f"its groups are more than {MAX_DEPTH} deep")
            groups.append([[]])
        elif token == ")":
            if len(groups) == 1:
                refuse("a ) has no ( before it")
            closed = groups.pop()
            groups[-1][-1].append(Part(closed))
        elif token == "|":
            groups[-1].append([])
        elif token[0] in "?*+{":
            counts = _counts(token) or refuse(f"{token} is not a count such as {{2}} or {{1,3}}")
            if not may_repeat:
                refuse(f"{token} has nothing to repeat")
            sequence[-1] = Part(sequence[-1].choices, *counts)
        else:
            sequence.append(Part(_characters(token) or refuse(f"{token} is no digit or mark")))
        may_repeat = token[0] not in "(|?*+{"
    if len(groups) > 1:
        refuse("a ( is never closed")
    if not any(groups[0]):
        refuse("it is empty")
    return Part(groups[0])


def _counts(token: str) -> tuple[int, int | None] | None:
    if not (found := _COUNTS.fullmatch(token)):
        return _SHORT_REPEATS.get(token)
    least = int(found[1])
    most = int(found[3]) if found[3] else None if found[2] else least
    return (least, most) if most is None or most >= max(least, 1) else None


def _characters(token: str) -> str:
    """The characters that a token stands for: none, if it is not in the notation."""
    inside = token[1:-1] if token[0] == "[" else token
    inside = re.sub(r"\\d|#", DIGITS, inside)
    spans = re.findall(r"([0-9])-([0-9])", inside)
    if any(low > high for low, high in spans):
        return ""
    inside = re.sub(rf"\\(?=[{re.escape(MARKS)}])|[0-9]-[0-9]", "", inside)
    inside += "".join(DIGITS[int(low) : int(high) + 1] for low, high in spans)
    return inside if set(inside) <= set(ALPHABET) else ""
