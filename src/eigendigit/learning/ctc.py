"""Spreading a text over a strip's frames, with no boxes given: CTC's forward-backward sums."""

from dataclasses import dataclass

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import CLOSING, COMMA, POINT

_TINY = 1e-30  # added to chances, so that even an absurd text has a path


@dataclass(frozen=True, eq=False)
class Label:
    """A text as CTC's states: a gap, a character, a gap, and so on.

    A state may stand for several outputs. That is how marks that a label leaves out stay marks.
    """

    text: str
    states: Array  # (2 × characters + 1, blank and symbols): 1 for each output that fits the state
    skips: Array  # (states,): 1 where a path may jump the gap before the state

    @classmethod
    def exact(cls, text: str, symbols: str) -> "Label":
        states = np.zeros((2 * len(text) + 1, 1 + len(symbols)))
        states[::2, 0] = 1
        skips = np.zeros(len(states))
        for place, character in enumerate(text):
            states[2 * place + 1, 1 + symbols.index(character)] = 1
            skips[2 * place + 1] = place > 0 and character != text[place - 1]
        return cls(text, states, skips)

    @classmethod
    def typed(cls, text: str, symbols: str, unsaid: str = "") -> "Label":
        """A text as people type it: no closing marks, a point for a comma, and none of `unsaid`."""
        label = cls.exact(text, symbols)

        def outputs(characters: str) -> list[int]:
            return [1 + symbols.index(character) for character in characters]

        label.states[::2, outputs(unsaid)] = 1
        label.states[-1, outputs(CLOSING)] = 1
        for state in label.states[1::2]:
            state[outputs(POINT + COMMA)] = state[outputs(POINT + COMMA)].max()
        return label


def align(chances: Array, labels: list[Label]) -> tuple[Array, Array]:
    """Each label's loss, −log P(label), and the chances (strips, frames, outputs) given the label.

    The gradient of the loss in the network's outputs is `chances` less the second result. A label
    with more characters than fit its frames has an infinite loss, and no gradient.
    """
    count, frames, outputs = chances.shape
    sizes = np.array([len(label.states) for label in labels])
    states, skips = np.zeros((count, sizes.max(), outputs)), np.zeros((count, sizes.max()))
    for i, label in enumerate(labels):
        states[i, : sizes[i]], skips[i, : sizes[i]] = label.states, label.skips
    fits = (chances + _TINY) @ states.swapaxes(1, 2)

    before, totals = np.zeros_like(fits), np.ones((count, frames))
    reach = np.zeros_like(skips)
    reach[:, :2] = 1
    for frame in range(frames):
        before[:, frame] = reach
        here = reach * fits[:, frame]
        totals[:, frame] = here.sum(axis=1)
        here /= totals[:, frame, None]
        reach = here.copy()
        reach[:, 1:] += here[:, :-1]
        reach[:, 2:] += here[:, :-2] * skips[:, 2:]
    after = (np.arange(sizes.max()) >= sizes[:, None] - 2) * 1.0
    ended = (here * after).sum(axis=1)
    for frame in reversed(range(frames)):
        before[:, frame] *= after
        here = after * fits[:, frame]
        here /= here.max(axis=1, keepdims=True)
        after = here.copy()
        after[:, :-1] += here[:, 1:]
        after[:, :-2] += here[:, 2:] * skips[:, 2:]

    given = (before @ states) * (chances + _TINY)
    sums = given.sum(axis=2, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        losses = -np.log(totals).sum(axis=1) - np.log(ended)
        return losses, np.where(sums > 0, given / sums, chances)
