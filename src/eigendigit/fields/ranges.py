"""The machine for a numeric range.

A text is in range if it is in any of three notations: plain, or with points or with commas between
the thousands. In each, a pattern checks the spelling while the digits are compared with the ends.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from eigendigit.fields.alphabet import COMMA, DIGITS, HALF, MINUS, PLUS, POINT
from eigendigit.fields.automaton import AnyOf, Automaton
from eigendigit.fields.derivatives import pattern_automaton

Bounds = tuple[float | None, float | None]

_SIGN = f"[{MINUS}{PLUS}]?"
_PLAIN = f"{_SIGN}(#+|#*[{POINT}{COMMA}]#+|#*{HALF})"
_EXACT_INTEGERS = 2**53  # a float this large stands for several whole numbers
_UNKNOWN, _DECIMALS = -2, -1


def range_automaton(bounds: Bounds) -> Automaton:
    notations = [Automaton(pattern_automaton(_PLAIN), _Comparison(bounds, POINT + COMMA))]
    for thousands, point in ((POINT, COMMA), (COMMA, POINT)):
        spelling = f"{_SIGN}[1-9]#{{0,2}}({thousands}###)+({point}#+|{HALF})?"
        notations.append(Automaton(pattern_automaton(spelling), _Comparison(bounds, point)))
    return Automaton(AnyOf(notations))


class _Guess(NamedTuple):
    """If `places` more digits come before the point, then all the digits to come, read as 0.ddd,
    must lie from `low` to `high`.

    `places` is _DECIMALS after the point. It is _UNKNOWN while there has been only a sign or
    zeros, and the ends are then those of the whole number.
    """

    places: int
    low: Fraction | float  # a float only if infinite
    high: Fraction | float


class _Comparison:
    """Compares a well-spelt number with the ends. A state is the guesses that may still hold."""

    def __init__(self, bounds: Bounds, points: str) -> None:
        low, high = _exact(bounds[0], -1), _exact(bounds[1], +1)
        self.start = frozenset([_Guess(_UNKNOWN, low, high)])
        self._points = points
        finite = [abs(end) for end in (low, high) if isinstance(end, Fraction)]
        self._most_places = len(str(int(max(finite, default=0)))) + 1  # past either end

    def accepts(self, state: frozenset[_Guess]) -> bool:
        return any(places <= 0 and low <= 0 <= high for places, low, high in state)

    def step(self, state: frozenset[_Guess], character: str) -> frozenset[_Guess] | None:
        return frozenset(after for old in state for after in self._after(old, character)) or None

    def _after(self, guess: _Guess, character: str) -> Iterator[_Guess]:
        places, low, high = guess
        if places == _UNKNOWN and character in (MINUS, PLUS, DIGITS[0]):
            low, high = (-high, -low) if character == MINUS else (low, high)
            if high >= 0:
                yield _Guess(places, low, high)
        elif places == _UNKNOWN:
            for places in range(self._most_places + 1):
                ends = (end / 10**places if isinstance(end, Fraction) else end for end in guess[1:])
                for possible in _possible(places, *ends):
                    yield from self._after(possible, character)
        elif character in DIGITS and places:
            left, digit = max(places - 1, _DECIMALS), int(character)
            yield from _possible(left, 10 * low - digit, 10 * high - digit)
        elif character in DIGITS:
            if high == math.inf:  # more places than guessed only make it larger
                yield _Guess(0, Fraction(0), high)
        elif character == HALF:
            if places == 0 and low <= Fraction(1, 2) <= high:
                yield _Guess(_DECIMALS, Fraction(0), Fraction(0))
        elif character in self._points:
            if places == 0:
                yield _Guess(_DECIMALS, low, high)
        else:  # a mark between thousands
            yield guess


def _possible(places: int, low: Fraction | float, high: Fraction | float) -> Iterator[_Guess]:
    """The guess, if some 0.ddd meets it. Cutting its ends to 0 and 1 keeps the states few."""
    if low < 1 and high >= 0:
        yield _Guess(places, max(low, Fraction(0)), Fraction(1) if 1 < high < math.inf else high)


def _exact(end: float | None, outwards: int) -> Fraction | float:
    """An end as it was typed: 0.1 is a tenth, and not the float nearest to it."""
    if end is None or math.isinf(end):
        return outwards * math.inf if end is None else end
    if abs(end) >= _EXACT_INTEGERS:
        return Fraction(end) + outwards * Fraction(math.ulp(end)) / 2
    return Fraction(repr(end))
