"""Automata over a field's characters, which a decoder can follow as it spells a text."""

from collections.abc import Iterable
from threading import Lock
from typing import Any, Protocol


class Machine(Protocol):
    """A deterministic automaton whose steps may be slow. Its states are hashable."""

    @property
    def start(self) -> Any: ...

    def step(self, state: Any, character: str, /) -> Any:
        """The state after one more character, or None if no accepted text begins so."""

    def accepts(self, state: Any, /) -> bool: ...


class Automaton:
    """Accepts the texts that all of some machines accept. Threads may share it.

    States are positive integers that mean something to this object only. They are made when first
    reached, and a step that has been taken before costs one look-up.

    None from `step` is certain: no accepted text begins so. A state is no promise of one, since
    each machine may be hoping for another ending.
    """

    start = 1

    def __init__(self, *machines: Machine) -> None:
        self._machines = machines
        self._lock = Lock()
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._parts: dict[int, tuple[Any, ...]] = {}
        self._steps: dict[int, dict[str, int | None]] = {}
        self._accepting: set[int] = set()
        self._number(tuple(machine.start for machine in machines))

    def step(self, state: int, character: str) -> int | None:
        try:
            return self._steps[state][character]
        except KeyError:
            with self._lock:
                pairs = zip(self._machines, self._parts[state], strict=True)
                parts = tuple(machine.step(part, character) for machine, part in pairs)
                after = None if None in parts else self._number(parts)
                self._steps[state][character] = after
                return after

    def accepts(self, state: int) -> bool:
        return state in self._accepting

    def matches(self, text: str) -> bool:
        """Whether the whole of `text` is accepted."""
        state = self.start
        for character in text:
            if (after := self.step(state, character)) is None:
                return False
            state = after
        return self.accepts(state)

    def _number(self, parts: tuple[Any, ...]) -> int:
        if parts not in self._numbers:
            state = len(self._numbers) + 1
            self._parts[state], self._steps[state] = parts, {}
            if all(m.accepts(part) for m, part in zip(self._machines, parts, strict=True)):
                self._accepting.add(state)
            self._numbers[parts] = state
        return self._numbers[parts]


class AnyOf:
    """Accepts the texts that at least one of some machines accepts."""

    def __init__(self, machines: Iterable[Machine]) -> None:
        self.start = tuple((machine, machine.start) for machine in machines)

    def step(self, state: tuple[tuple[Machine, Any], ...], character: str) -> Any:
        stepped = ((machine, machine.step(part, character)) for machine, part in state)
        return tuple(pair for pair in stepped if pair[1] is not None) or None

    def accepts(self, state: tuple[tuple[Machine, Any], ...]) -> bool:
        return any(machine.accepts(part) for machine, part in state)
