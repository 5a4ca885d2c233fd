"""What a field is expected to hold: a pattern, a numeric range, a list of allowed values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from eigendigit.base.errors import InputError
from eigendigit.fields.alphabet import is_readable
from eigendigit.fields.automaton import Automaton
from eigendigit.fields.derivatives import pattern_automaton
from eigendigit.fields.listed import Listed
from eigendigit.fields.pattern import parse
from eigendigit.fields.ranges import Bounds as Bounds
from eigendigit.fields.ranges import range_automaton


class _Compiled(NamedTuple):
    whole: Automaton
    objections: list[tuple[Automaton, str]]  # each part, and what is said of a text that breaks it


@dataclass(frozen=True, init=False)
class Rule:
    """A rule steers a doubtful reading and flags one that breaks it. It never forces one.

    >>> Rule(pattern="#{1,3}", range=(0, 100)).objection("120")
    'outside the range 0 to 100'

    The range includes its ends, and None leaves an end open. Allowed values are compared as text,
    so 007 is not 7.
    """

    pattern: str | None
    range: Bounds | None
    allowed: frozenset[str] | None

    def __init__(
        self,
        pattern: str | None = None,
        range: Bounds | None = None,
        allowed: Iterable[str | int] | None = None,
    ) -> None:
        if pattern is not None:
            if not isinstance(pattern, str):
                raise InputError(f"A pattern is text, such as '#####', not {pattern!r}.")
            parse(pattern)
        object.__setattr__(self, "pattern", pattern)
        object.__setattr__(self, "range", None if range is None else _checked_range(range))
        object.__setattr__(self, "allowed", None if allowed is None else _checked_list(allowed))

    @property
    def automaton(self) -> Automaton:
        """Accepts just the texts that keep the rule. It is built on first use."""
        return self._compiled().whole

    @property
    def gives_form(self) -> bool:
        """Whether it says where the marks go, as a range alone does not."""
        return self.pattern is not None or self.allowed is not None

    def objection(self, text: str) -> str:
        """Why `text` breaks the rule, or "" if it keeps it."""
        return next(
            (why for part, why in self._compiled().objections if not part.matches(text)), ""
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def _compiled(self) -> _Compiled:
        if "_cache" not in vars(self):
            vars(self).setdefault("_cache", _compile(self))  # racing threads must get the same one
        compiled: _Compiled = vars(self)["_cache"]
        return compiled


def _compile(rule: Rule) -> _Compiled:
    parts = []
    if rule.allowed is not None:
        parts.append((Automaton(Listed(rule.allowed)), "not on the list of allowed values"))
    if rule.pattern is not None:
        parts.append((pattern_automaton(rule.pattern), f"does not fit the pattern {rule.pattern}"))
    if rule.range is not None:
        parts.append((range_automaton(rule.range), _outside(*rule.range)))
    automata = [automaton for automaton, _ in parts]
    return _Compiled(automata[0] if len(automata) == 1 else Automaton(*automata), parts)


def _outside(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"not at most {high:.15g}" if low is None else f"not at least {low:.15g}"
    return f"outside the range {low:.15g} to {high:.15g}"


def _checked_range(bounds: Bounds) -> Bounds | None:
    try:
        if isinstance(bounds, str):
            raise TypeError
        low, high = (None if end is None else float(end) for end in bounds)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"A range is two numbers, such as (0, 100), not {bounds!r}.") from error
    if not (-math.inf if low is None else low) <= (math.inf if high is None else high):
        raise InputError(f"The range {low} to {high} holds no number. Give the lower end first.")
    return None if low is None and high is None else (low, high)


def _checked_list(values: Iterable[str | int]) -> frozenset[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"Allowed values come as a list, such as ['12', '15'], not {values!r}.")
    texts = frozenset(str(value).strip() for value in values) - {""}
    if not texts:
        raise InputError("The list of allowed values is empty.")
    if odd := [text for text in texts if not is_readable(text)]:
        raise InputError(f"The allowed value {min(odd)!r} is not a number, so it cannot be read.")
    return texts
