"""Reading what was written in the fields of a form: recognising, and then judging by each kind."""

import re
from collections.abc import Sequence
from dataclasses import replace

from eigendigit.fields.alphabet import DIGITS, HALF, MARKS, MINUS, PLUS
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.form import FormField
from eigendigit.fields.kinds import is_signed, steering_of, value_of
from eigendigit.page.forms.entries import Written
from eigendigit.recognition.blending import Evidence, weigh
from eigendigit.recognition.hand import in_one_hand
from eigendigit.recognition.judging import OK, Reading, judge, no_number
from eigendigit.recognition.looks import Look
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.symbols import FILLER, OTHER

_FILLERS = FILLER + MINUS + PLUS  # an asterisk reads as a plus
_NO_STROKES = str.maketrans("", "", MARKS + "1")  # what a wall, a tooth or a speck may read as


def read_entries(
    entries: Sequence[Written], fields: Sequence[FormField], reader: Reader
) -> list[Reading]:
    """The readings of a page's writing, before the form's checks.

    The line reader looks at it twice: amid its ruling, and with that taken off. Each view can
    mislead, but seldom in the same way. The kernel reader is asked if they leave doubt.
    """
    looks = reader.line.look([view for entry in entries for view in (entry.ruled, entry.alone)])
    pairs = list(zip(looks[::2], looks[1::2], strict=True))
    fillers = [_fillers(*one) for one in zip(entries, fields, pairs, strict=True)]
    evidence = [
        Evidence(tuple(_without(some, look) for look in pair))
        for some, pair in zip(fillers, pairs, strict=True)
    ]
    verdicts = [weigh(one, reader.calibration) for one in evidence]
    unsure = {
        i: entry.ink
        for i, (entry, verdict) in enumerate(zip(entries, verdicts, strict=True))
        if verdict.odds <= reader.calibration.sure.closer
        if not any(_ends_with(fillers[i], look) for look in pairs[i])  # it knows no fillers
    }
    for i, opinion in zip(unsure, reader.second.read(list(unsure.values())), strict=True):
        evidence[i] = replace(evidence[i], second=opinion)
        verdicts[i] = weigh(evidence[i], reader.calibration)
    readings = [
        _doubted(judge(one, verdict, reader.calibration, steering_of(field)), entry, field, pair)
        for one, verdict, entry, field, pair in zip(
            evidence, verdicts, entries, fields, pairs, strict=True
        )
    ]
    readings = in_one_hand(readings, evidence, list(map(steering_of, fields)))
    return list(map(_of_its_kind, readings, fields))


def _of_its_kind(reading: Reading, field: FormField) -> Reading:
    """An unclear text that has no value gives way to a rival that differs only in thin strokes."""
    if reading.chance >= OK or value_of(field, reading.text) is not None:
        return reading
    for rival in reading.rivals:
        alike = rival.text.translate(_NO_STROKES) == reading.text.translate(_NO_STROKES)
        if alike and value_of(field, rival.text) is not None:
            rivals = Rival(reading.text, reading.chance), *(r for r in reading.rivals if r != rival)
            chosen = replace(reading, text=rival.text, chance=rival.confidence, rivals=rivals)
            return chosen.doubted(Doubt.STEERED)
    return reading


def _written(look: Look) -> str:
    return "".join(symbol for symbol, _ in look.spelt)


def _fillers(entry: Written, field: FormField, looks: Sequence[Look]) -> str:
    """The symbols that only fill unused places here."""
    signed = is_signed(field)
    if signed is None:
        signed = field.kind == "decimal" and not entry.cells
    several = all(re.match(f"[{MINUS}{FILLER}]{{2}}", _written(look)) for look in looks)
    return FILLER if signed and not several else _FILLERS


def _ends_with(fillers: str, look: Look) -> bool:
    return _written(look).strip(fillers) != _written(look)


def _without(fillers: str, look: Look) -> Look:
    """The look, with the fillers before its first figure and after its last as empty paper."""
    figures = [frame for symbol, frame in look.spelt if symbol in DIGITS + HALF]
    if not figures:
        return look
    columns = [1 + at for at, symbol in enumerate(look.symbols) if symbol in fillers]
    chances = look.chances.copy()
    for outside in (chances[: figures[0]], chances[figures[-1] + 1 :]):
        outside[:, 0] += outside[:, columns].sum(axis=1)
        outside[:, columns] = 0
    return replace(look, chances=chances)


def _doubted(reading: Reading, entry: Written, field: FormField, looks: Sequence[Look]) -> Reading:
    """With what the form knows: that a dash may be a sign, and which cells of a comb are used."""
    written = _written(looks[1])
    doubts = list(reading.doubts)
    if Doubt.STRANGE in doubts and OTHER in written:
        doubts[doubts.index(Doubt.STRANGE)] = Doubt.CORRECTED
    if is_signed(field) is None and field.kind == "integer" and not entry.cells:
        doubts += [Doubt.FILLER] * all(bool(re.match(r"-\d", _written(look))) for look in looks)
    if entry.cells and reading.text:
        used = "".join("#" if cell else " " for cell in entry.cells).strip()
        doubts = [doubt for doubt in doubts if doubt is not Doubt.GAP]
        doubts += [Doubt.GAP] * (" " in used and field.kind not in ("date", "time"))
        is_filled_up = _ends_with(_FILLERS, looks[1])  # a run of crosses reads as fewer
        doubts += [Doubt.CELL] * (len(reading.text) < used.count("#") and not is_filled_up)
    if not reading.text and written and not written.strip(_FILLERS):
        return no_number(Doubt.FILLED)
    return replace(reading, doubts=tuple(doubts))
