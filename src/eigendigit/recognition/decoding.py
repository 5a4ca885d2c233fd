"""From a line reader's frames to the texts that they may spell: CTC's prefix beam search.

A path takes one symbol or the blank at each frame. Repeats merge and blanks drop out, and a text's
chance is the sum over its paths.
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.base.jit import kernel
from eigendigit.fields.alphabet import CLOSING
from eigendigit.fields.automaton import Automaton

UNLIKELY = 3e-5  # a text that falls this far behind the best is not followed
_WIDTH = 8  # texts followed at a time

# In a table of steps: no accepted text goes on so; and the step has not been looked up yet.
_DEAD, _UNKNOWN = -1, -2
_CLOSED = 0  # stands for an automaton's state once only closing marks can follow

Chances = dict[str, float]


def search(chances: Array, symbols: str, automaton: Automaton | None = None) -> Chances:
    """The likeliest texts, without closing marks. With an automaton, only those that it accepts.

    `chances` are (frames, blank and symbols). The search follows a table of the automaton's steps.
    That grows to the states that the frames lead to, so a roster's size does not matter.
    """
    chances = np.ascontiguousarray(chances, np.float32)
    steps = np.full((1, chances.shape[1]), _UNKNOWN if automaton else 0, np.int64)
    rows = {automaton.start: 0} if automaton else {}
    while True:
        spellings, totals, wanted = _beam_search(chances, steps)
        if not automaton or not wanted.any():
            break
        states = list(rows)
        for row in np.flatnonzero(wanted).tolist():
            after = (_step(automaton, states[row], symbol) for symbol in symbols)
            steps[row, 1:] = [
                _DEAD if to is None else rows.setdefault(to, len(rows)) for to in after
            ]
        steps = np.vstack([steps, np.full((len(rows) - len(steps), steps.shape[1]), _UNKNOWN)])
    texts: Chances = {}
    letters = "\0" + symbols
    for spelling, total in zip(spellings, totals.tolist(), strict=True):
        written = spelling.tobytes().lstrip(b"\0").decode().translate(letters)
        text = written.rstrip(CLOSING) or written[:1]
        if not automaton or automaton.matches(text):
            texts[text] = texts.get(text, 0) + total
    return texts


def _step(automaton: Automaton, state: int, symbol: str) -> int | None:
    after = None if state == _CLOSED else automaton.step(state, symbol)
    closes = symbol in CLOSING and (state == _CLOSED or automaton.accepts(state))
    return _CLOSED if after is None and closes else after


@kernel
def _beam_search(chances: Array, steps: Array) -> tuple[Array, Array, Array]:
    """Spellings padded in front with 0, their chances, and the rows of `steps` that were unknown.

    A prefix is a node of a tree. It has the chance of ending in a blank, and of not doing so.
    """
    frames, outputs = chances.shape
    nodes, room = 1 + frames * _WIDTH, _WIDTH * outputs
    parent, last, state = (
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.int64),
    )
    beam, rested, busy = np.zeros(_WIDTH, np.int64), np.zeros(_WIDTH), np.zeros(_WIDTH)
    # What the beam may become: each prefix as it is, and then with a symbol added.
    origin, added = np.zeros(room, np.int64), np.zeros(room, np.int64)
    now_rested, now_busy = np.zeros(room), np.zeros(room)
    wanted = np.zeros(len(steps), np.bool_)
    size, made, rested[0] = 1, 1, 1.0
    for frame in range(frames):
        chance, count, least = chances[frame], size, UNLIKELY * (rested[0] + busy[0])
        for i in range(size):
            origin[i], added[i] = beam[i], 0
            now_rested[i], now_busy[i] = (rested[i] + busy[i]) * chance[0], 0
            if beam[i]:
                now_busy[i] = busy[i] * chance[last[beam[i]]]
        for i in range(size):
            for symbol in range(1, outputs):
                more = (rested[i] + busy[i] * (symbol != last[beam[i]])) * chance[symbol]
                after = steps[state[beam[i]], symbol] if more > least else _DEAD
                wanted[state[beam[i]]] |= after == _UNKNOWN
                if after < 0:
                    continue
                slot = count
                for j in range(size):
                    if beam[j] and parent[beam[j]] == beam[i] and last[beam[j]] == symbol:
                        slot = j
                if slot == count:
                    origin[slot], added[slot], now_rested[slot], now_busy[slot] = (
                        beam[i],
                        symbol,
                        0,
                        0,
                    )
                    count += 1
                now_busy[slot] += more
        size = 0
        while size < min(_WIDTH, count):
            best = 0
            for j in range(count):
                if now_rested[j] + now_busy[j] > now_rested[best] + now_busy[best]:
                    best = j
            if size and now_rested[best] + now_busy[best] < UNLIKELY * (rested[0] + busy[0]):
                break
            beam[size], rested[size], busy[size] = origin[best], now_rested[best], now_busy[best]
            if added[best]:
                parent[made], last[made] = origin[best], added[best]
                state[made], beam[size] = steps[state[origin[best]], added[best]], made
                made += 1
            now_rested[best], size = -2.0, size + 1
    spellings, totals = np.zeros((size, frames), np.uint8), np.zeros(size)
    for i in range(size):
        node, place, totals[i] = beam[i], frames - 1, rested[i] + busy[i]
        while node:
            spellings[i, place], node, place = last[node], parent[node], place - 1
    return spellings, totals, wanted
