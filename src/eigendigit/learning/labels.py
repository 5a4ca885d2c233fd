"""Labels as people type them, and as programs export them."""

import re
from collections.abc import Sequence
from numbers import Number

from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import CLOSING, COMMA, POINT, figures_of, is_readable

_ONCE_A_FLOAT = re.compile(r"(.*\d)\.0")


def clean_text(text: str) -> str | None:
    """A label as the reader would spell it, or None if it is no number."""
    text = re.sub(r"(?<=\d) +1/2$", "½", text.strip())
    text = re.sub(r"[\s'’]", "", text).replace("−", "-").replace("–", "-").rstrip(CLOSING)
    return text if is_readable(text) else None


def spellings_of(label: object) -> list[str]:
    """What a label may stand for. 2250.0 may have been 2250, until it joined a table of floats."""
    if not isinstance(label, str | Number | None):
        raise InputError(f"its text is {label!r}. Give it as a string")
    text = clean_text(str(label))
    whole = text and _ONCE_A_FLOAT.fullmatch(text)
    return [text, whole[1]] if text and whole else [text] if text else []


def unsaid_marks(texts: Sequence[str]) -> str:
    """The marks that these labels leave out. If none has any, they give the digits alone."""
    return "" if any(figures_of(text) != text for text in texts) else CLOSING


def agrees(text: str, label: str, unsaid: str) -> bool:
    """Whether a reading is what a label says."""
    fold = str.maketrans(COMMA, POINT, unsaid)
    return text.translate(fold) == label.translate(fold)
