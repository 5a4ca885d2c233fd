"""From a line reader's frames to the texts that they may spell: CTC's prefix beam search.

A path takes one symbol or the blank at each frame. Repeats merge and blanks drop out, and a text's
chance is the sum over its paths (Graves et al. 2006; the search is that of Hannun et al. 2014).
"""

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import CLOSING
from eigendigit.fields.automaton import Automaton

UNLIKELY = 3e-5  # a symbol with less chance at a frame, or a text this far behind, is not followed
_WIDTH = 8  # texts followed at a time
_CLOSED = -1  # stands for the automaton's state once only closing marks can follow

Frame = tuple[float, list[tuple[str, float]]]  # the blank's chance, and the likely symbols' own
Chances = dict[str, float]


def frames_of(chances: Array, symbols: str) -> list[Frame]:
    """The likely part of (frames, blank and symbols) chances."""
    frames: list[Frame] = [(blank, []) for blank in chances[:, 0].tolist()]
    at, which = np.nonzero(chances[:, 1:] > UNLIKELY)
    likely = zip(at.tolist(), which.tolist(), chances[at, which + 1].tolist(), strict=True)
    for frame, symbol, chance in likely:
        frames[frame][1].append((symbols[symbol], chance))
    return frames


def search(frames: list[Frame], automaton: Automaton | None = None) -> Chances:
    """The likeliest texts, without closing marks. With an automaton, only those that it accepts."""
    beam = {"": (1.0, 0.0)}  # the chance of a prefix whose last frame was blank, and was not
    states = {"": automaton.start} if automaton else {}
    for blank, symbols in frames:
        grown = {text: [(rested + busy) * blank, 0.0] for text, (rested, busy) in beam.items()}
        least = UNLIKELY * sum(next(iter(beam.values()), ()))
        for symbol, chance in symbols:
            for text, (rested, busy) in beam.items():
                if text[-1:] == symbol:
                    grown[text][1] += busy * chance
                    busy = 0.0
                if (more := (rested + busy) * chance) > least:
                    if (longer := text + symbol) in grown:
                        grown[longer][1] += more
                    elif not automaton or _advance(automaton, states, longer):
                        grown[longer] = [0.0, more]
        ranked = sorted(grown.items(), key=lambda item: -item[1][0] - item[1][1])[:_WIDTH]
        least = UNLIKELY * sum(ranked[0][1])
        beam = {text: (rested, busy) for text, (rested, busy) in ranked if rested + busy >= least}
    texts: Chances = {}
    for written, parts in beam.items():
        text = written.rstrip(CLOSING) or written[:1]
        if not automaton or automaton.matches(text):
            texts[text] = texts.get(text, 0) + sum(parts)
    return texts


def _advance(automaton: Automaton, states: dict[str, int], text: str) -> bool:
    """Note the state that a text reaches, and say whether an accepted text may begin so."""
    before = states[text[:-1]]
    state = None if before == _CLOSED else automaton.step(before, text[-1])
    if state is None and text[-1] in CLOSING and automaton.matches(text.rstrip(CLOSING)):
        state = _CLOSED
    if state is not None:
        states[text] = state
    return state is not None
