"""What each format's reader gives."""

import re

Cells = dict[int, object]  # by column, counted from 0
Sheet = list[tuple[int, Cells]]  # the filled rows, with their numbers counted from 1


def padding_of(number_format: str) -> int:
    """The digits that a format such as 00000 pads a whole number to, and 0 for other formats."""
    zeros = re.fullmatch(r"(0{2,30})(;.*)?", number_format)
    return len(zeros[1]) if zeros else 0
