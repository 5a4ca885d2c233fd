"""The machine for a pattern, built as it is walked.

A state is a regular expression for what may still follow, and a step takes its derivative
(Brzozowski, 1964). Equal expressions are one object, and each derivative is taken once. Counts stay
numbers, and a sequence is never multiplied into a choice, so the work is polynomial in the text's
length however deeply repeats are nested.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from eigendigit.fields.automaton import Automaton
from eigendigit.fields.pattern import Part, parse


@lru_cache(256)
def pattern_automaton(pattern: str) -> Automaton:
    return Automaton(_Derivatives(parse(pattern)))


@dataclass(frozen=True, eq=False)
class _Term:
    """An expression. None stands for the one that no text fits."""

    form: tuple[Any, ...]  # its kind, and then its parts
    may_end: bool  # whether the empty text fits
    derivatives: "dict[str, _Term | None]" = field(default_factory=dict)


class _Derivatives:
    def __init__(self, pattern: Part) -> None:
        self._terms: dict[tuple[Any, ...], _Term] = {}
        self._end = self._term(("end",), True)
        self.start = self._translate(pattern)

    def accepts(self, state: _Term) -> bool:
        return state.may_end

    def step(self, state: _Term, character: str) -> _Term | None:
        if character not in state.derivatives:
            options = [term for term in self._options(state, character) if term]
            state.derivatives[character] = self._choice(options) if options else None
        return state.derivatives[character]

    def _options(self, term: _Term, character: str) -> list[_Term | None]:
        """The ways in which `term` may go on after `character`."""
        match term.form:
            case "character", characters if character in characters:
                return [self._end]
            case "choice", options:
                return [self.step(option, character) for option in options]
            case "sequence", first, rest:
                begun = self.step(first, character)
                skipped = self.step(rest, character) if first.may_end else None
                return [begun and self._sequence(begun, rest), skipped]
            case "repeat", body, least, most:
                begun = self.step(body, character)
                rest = self._repeat(body, max(least - 1, 0), None if most is None else most - 1)
                return [begun and self._sequence(begun, rest)]
        return []

    def _translate(self, part: Part) -> _Term:
        if isinstance(part.choices, str):
            body = self._term(("character", frozenset(part.choices)), False)
        else:
            body = self._choice(map(self._translate_all, part.choices))
        return self._repeat(body, part.least, part.most)

    def _translate_all(self, parts: list[Part]) -> _Term:
        term = self._end
        for part in reversed(parts):
            term = self._sequence(self._translate(part), term)
        return term

    def _sequence(self, first: _Term, rest: _Term) -> _Term:
        if self._end in (first, rest):
            return rest if first is self._end else first
        return self._term(("sequence", first, rest), first.may_end and rest.may_end)

    def _choice(self, terms: Iterable[_Term]) -> _Term:
        options: set[_Term] = set()
        for term in terms:
            options |= term.form[1] if term.form[0] == "choice" else {term}
        if len(options) == 1:
            return options.pop()
        return self._term(("choice", frozenset(options)), any(term.may_end for term in options))

    def _repeat(self, body: _Term, least: int, most: int | None) -> _Term:
        if most == 0 or least == most == 1:
            return body if most else self._end
        least = 0 if body.may_end else least  # empty rounds make up the count
        return self._term(("repeat", body, least, most), least == 0)

    def _term(self, form: tuple[Any, ...], may_end: bool) -> _Term:
        if form not in self._terms:
            self._terms[form] = _Term(form, may_end)
        return self._terms[form]
