"""The characters that a field's text may hold. This is the one place that spells them out.

A reader's file stores its own alphabet, in the order of its outputs, and that may be a part of
this one.
"""

import re

DIGITS = "0123456789"
MINUS, PLUS, POINT, COMMA, SLASH, COLON, HALF = "-+.,/:½"
MARKS = MINUS + POINT + COMMA + PLUS + SLASH + COLON
ALPHABET = DIGITS + MARKS + HALF

CLOSING = MINUS + POINT + COMMA  # 12. and 100.- close a number, and are no part of it

_USUAL = re.compile(r"[-+]?(\d+([.,]\d+)*|\.\d+|\d*½)|\d+(/\d+){1,2}|\d+(:\d\d){1,2}([.,]\d+)?")
_NO_MARKS = str.maketrans("", "", MARKS)


def figures_of(text: str) -> str:
    """The digits and halves of a text, without its marks."""
    return text.translate(_NO_MARKS)


def is_usual(text: str) -> bool:
    """Whether a text has the form of a number, a fraction or date with slashes, or a time."""
    return bool(_USUAL.fullmatch(text))


def is_readable(text: str) -> bool:
    """Whether a reader could give this text: it is in the alphabet, and ends in a figure."""
    return set(text) <= set(ALPHABET) and bool(figures_of(text[-1:]))
