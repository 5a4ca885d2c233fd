"""A page's sure digits as evidence on its other ones, since one writer's 4s are much alike.

1. Describe each digit by the network's features around its frame, before context is mixed in.
2. Fit a ridge regression from those to the ten digits, on the digits of the sure fields.
3. Score every digit with itself left out, which least squares gives in closed form.
4. Share each field's chance out again among the texts with as many digits, by those scores. They
   count for as much as they proved able to tell the sure digits apart.

The numbers below were set on class lists, exam marks and blurred digits of single writers.
"""

import math
from collections.abc import Sequence

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.alphabet import DIGITS
from eigendigit.fields.rules import Rule
from eigendigit.recognition.blending import Evidence
from eigendigit.recognition.judging import OK, Reading

_SURE = 0.9  # the chance of a field whose digits are examples
_FEWEST, _FEWEST_EACH = 20, 2  # examples on a page; and of each of two digits, to tell them apart
_FRAMES = -1, 3  # the range around a digit's first frame that describes it
_RIDGE = 0.3  # for features of length 1
_WEIGHT = 6.0  # log odds for a whole lead in the scores, which run from about 0 to 1
_TEMPER = 0.3  # the share of the reader's log odds that those replace: they have one source
_OVERLOOKED = 0.1  # of the chance that a text is wrong, for the page's choice if it is no rival
_LEAST_CHANCE = 1e-4  # of the same
# Few examples, or several writers, show in the margins by which the sure digits' scores lead.
_WORSE = 0.25  # the quantile of those that is taken
_MARGINS = 0.2, 0.5  # at which the scores count for nothing, and in full
_AGREED = 0.3  # the lead in the scores with which an `ok` digit needs no weighing


def in_one_hand(
    readings: Sequence[Reading], evidence: Sequence[Evidence], rules: Sequence[Rule | None]
) -> list[Reading]:
    """The readings of one page, each in the light of the digits of the others."""
    readings = list(readings)
    digits = [_digits(reading.text) for reading in readings]
    if sum(len(digits[i]) for i, at in enumerate(readings) if at.chance > _SURE) < _FEWEST:
        return readings
    described = {
        i: features
        for i, some in enumerate(digits)
        if (features := _describe(evidence[i], len(some))) is not None
    }
    if not described:
        return readings
    read = np.array([digit for i in described for digit in digits[i]])
    sure = np.array([readings[i].chance > _SURE for i in described for _ in digits[i]])
    leads = _leads(np.concatenate(list(described.values())), read, sure)
    unknown = np.isnan(leads) | (np.arange(len(DIGITS)) == read[:, None])
    margins = -np.where(unknown, -np.inf, leads).max(axis=1)
    tested = margins[sure & np.isfinite(margins)]
    trust = float(np.interp(np.quantile(tested, _WORSE), _MARGINS, (0, 1))) if len(tested) else 0
    if not trust:
        return readings
    agreed, stop = (margins > _AGREED).tolist(), 0
    for i in described:
        start, stop = stop, stop + len(digits[i])
        if readings[i].chance < OK or not all(agreed[start:stop]):
            readings[i] = _weighed(readings[i], leads[start:stop].tolist(), trust, rules[i])
    return readings


def _digits(text: str) -> list[int]:
    return [int(symbol) for symbol in text if symbol in DIGITS]


def _describe(evidence: Evidence, count: int) -> Array | None:
    """(digits, features), from the first look that found `count` digits, if one did."""
    for look in evidence.looks:
        frames = [frame for symbol, frame in look.spelt if symbol in DIGITS]
        if len(frames) == count > 0:
            around = np.add.outer(frames, np.arange(*_FRAMES)).clip(0, len(look.features) - 1)
            return np.asarray(look.features[around].sum(axis=1, dtype=np.float32))
    return None


def _leads(features: Array, read: Array, sure: Array) -> Array:
    """(digits, 10): how far each score leads that of the digit read. NaN without examples."""
    x = features - features.mean(axis=0)
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1)
    y = np.eye(len(DIGITS), dtype=np.float32)[read] * sure[:, None]
    gram = x[sure].T @ x[sure] + _RIDGE * np.eye(x.shape[1], dtype=np.float32)
    solved = np.linalg.solve(gram, x.T).T
    leverage = ((x * solved).sum(axis=1) * sure)[:, None]
    scores = (solved @ (x.T @ y) - leverage * y) / (1 - leverage)
    scores[y.sum(axis=0) - y < _FEWEST_EACH] = np.nan
    return np.asarray(scores - np.take_along_axis(scores, read[:, None], axis=1))


def _weighed(
    reading: Reading, leads: list[list[float]], trust: float, rule: Rule | None
) -> Reading:
    chances, own = reading.chances, _digits(reading.text)
    alike = {text: p for text, p in chances.items() if len(_digits(text)) == len(own)}
    share = sum(alike.values())
    places = [place for place, symbol in enumerate(reading.text) if symbol in DIGITS]
    overlooked = _OVERLOOKED * (1 - reading.chance) + _LEAST_CHANCE
    for place, digit, lead in zip(places, own, leads, strict=True):
        known = [
            other for other in range(len(lead)) if other != digit and not math.isnan(lead[other])
        ]
        if known:
            best = DIGITS[max(known, key=lead.__getitem__)]
            text = reading.text[:place] + best + reading.text[place + 1 :]
            if not (rule and rule.objection(text)):
                alike[text] = max(alike.get(text, 0), trust * overlooked)
    odds = {}
    for text, chance in alike.items():
        changed = [
            lead[new]
            for lead, old, new in zip(leads, own, _digits(text), strict=True)
            if new != old
        ]
        odds[text] = chance / max(reading.chance, _LEAST_CHANCE)
        if changed and not math.isnan(gain := sum(changed)):
            odds[text] = odds[text] ** (1 - trust * _TEMPER) * math.exp(trust * _WEIGHT * gain)
    total = sum(odds.values())
    return reading.revised(chances | {text: share * one / total for text, one in odds.items()})
