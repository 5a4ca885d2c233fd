"""The commonest table by far: whole numbers from 0 to 255, with one character between them.

Arithmetic on the characters reads it twice as fast as a general parser.
"""

from collections.abc import Sequence

import numpy as np

from eigendigit.base.arrays import Bytes

_PIECE_CELLS = 16_000  # every temporary stays in the cache, and below malloc's mmap threshold


def parse_byte_rows(lines: Sequence[str], separator: str, width: int) -> Bytes | None:
    """(len(lines), width), or None unless every line is exactly that many such numbers."""
    table = np.empty((len(lines), width), np.uint8)
    step = max(1, _PIECE_CELLS // width)
    for start in range(0, len(lines), step):
        rows = table[start : start + step]
        text = "\n".join(["\n\n", *lines[start : start + step], ""])
        characters = np.frombuffer(text.encode(errors="replace"), np.uint8)
        digits = characters - np.uint8(ord("0"))
        is_digit = digits < 10
        digits *= is_digit
        # For each place after the three leading newlines: it, and the three places before it.
        here, ones, tens, hundreds = (slice(3 - back, len(digits) - back) for back in range(4))
        ends = np.flatnonzero(~is_digit[here])
        if (
            len(ends) != rows.size
            or np.count_nonzero(characters == ord(separator)) != rows.size - len(rows)
            or (characters[here][ends[width - 1 :: width]] != ord("\n")).any()
            or not (is_digit[here] | is_digit[ones]).all()  # an empty cell
            or (is_digit[here] & is_digit[ones] & is_digit[tens] & is_digit[hundreds]).any()
        ):
            return None
        leading = digits[tens] + np.uint8(10) * (digits[hundreds] * is_digit[tens])
        values = (digits[ones] + np.uint16(10) * leading).take(ends)
        if values.max() > 255:
            return None
        rows[:] = values.reshape(rows.shape)
    return table
