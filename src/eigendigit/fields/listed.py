"""The machine for a list of allowed values."""

from bisect import bisect_left


class Listed:
    """Walks the sorted list like a trie that is never built. A state is the text so far."""

    start = ""

    def __init__(self, values: frozenset[str]) -> None:
        self._values, self._sorted = values, sorted(values)

    def step(self, state: str, character: str) -> str | None:
        prefix = state + character
        place = bisect_left(self._sorted, prefix)
        found = place < len(self._sorted) and self._sorted[place].startswith(prefix)
        return prefix if found else None

    def accepts(self, state: str) -> bool:
        return state in self._values
