"""Crosses, blobs and dashes in a form's unused places, which are no part of its number.

Those that stand apart are cut off before the number is read. Those that touch it are left to the
line reader, whose symbols for them then count as empty paper.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from eigendigit.fields.alphabet import DIGITS, HALF, MINUS, PLUS
from eigendigit.fields.form import FormField
from eigendigit.fields.kinds import is_signed
from eigendigit.page.forms.frames import Span
from eigendigit.page.forms.written import Written
from eigendigit.recognition.looks import LineReader, Look
from eigendigit.recognition.symbols import FILLER

FILLERS = FILLER + MINUS + PLUS

_CROSS = 0.9  # the chance that a glyph is a cross or blob, when it is read alone, to be cut off
_BLOB, _DECIMAL_BLOB = 0.25, 0.45  # heights: a smaller one may be a point, more so in a decimal
_LONGEST_SIGN = 1.3  # heights


def fillers_of(field: FormField, written: Written) -> str:
    """The symbols that only fill places here. Unless the form says, decimals may have a sign."""
    signed = is_signed(field)
    if signed is None:
        signed = field.kind == "decimal" and not written.cells
    dashes = list(takewhile(written.is_dash, written.glyphs))
    is_sign = len(dashes) < 2 and all(b - a < _LONGEST_SIGN * written.height for a, b in dashes)
    return FILLER if signed and is_sign else FILLERS


def cut_off(
    written: Written, field: FormField, looks: Sequence[Look], reader: LineReader
) -> Written:
    """The writing without the fillers at its ends. An end where a look saw a digit has none."""
    glyphs, dashes = list(written.glyphs), MINUS in fillers_of(field, written)

    def is_filler(glyph: Span) -> bool:
        if written.is_dash(glyph):
            return dashes
        if size := written.blob_size(glyph):
            return size > (_DECIMAL_BLOB if field.kind == "decimal" else _BLOB)
        if written.is_star(glyph):
            return True
        alone = reader.look([written.between(*glyph).greys()[1]])[0]
        return alone.texts.get(FILLER, 0) > _CROSS

    for end in (0, -1):
        if not any(spelling(look)[end:][:1].isdecimal() for look in looks):
            while len(glyphs) > 1 and is_filler(glyphs[end]):
                glyphs.pop(end)
    if not glyphs:
        return written
    span = glyphs[0][0], glyphs[-1][1]
    span = written.without_lines(*span) if dashes else span
    is_whole = span == written.span
    return written if is_whole else written.between(*span)


def spelling(look: Look) -> str:
    return "".join(symbol for symbol, _ in look.spelt)


def as_paper(fillers: str, look: Look) -> Look:
    """The look, with the fillers before its first figure and after its last as empty paper."""
    figures = [frame for symbol, frame in look.spelt if symbol in DIGITS + HALF]
    if not figures:
        return look
    columns = [1 + at for at, symbol in enumerate(look.symbols) if symbol in fillers]
    chances = look.chances.copy()
    for outside in (chances[: figures[0]], chances[figures[-1] + 1 :]):
        outside[:, 0] += outside[:, columns].sum(axis=1)
        outside[:, columns] = 0
    return replace(look, chances=chances)
