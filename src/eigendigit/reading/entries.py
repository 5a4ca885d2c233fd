"""Reading what was written in the fields of a form: recognising, and then judging by each kind."""

from collections.abc import Sequence
from dataclasses import replace

from eigendigit.base.arrays import Bytes
from eigendigit.fields.alphabet import MARKS, MINUS
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Rival
from eigendigit.fields.form import FormField
from eigendigit.fields.kinds import is_signed, listed_as, steering_of
from eigendigit.page.forms.written import Written
from eigendigit.reading.fillers import FILLERS, as_paper, cut_off, fillers_of, spelling
from eigendigit.reading.parts import parts_of
from eigendigit.recognition.blending import Evidence, weigh
from eigendigit.recognition.hand import in_one_hand
from eigendigit.recognition.judging import OK, Reading, judge, no_number
from eigendigit.recognition.reader import Reader
from eigendigit.recognition.symbols import OTHER

_MAY_BE = 0.2  # a chance: a label that is kept costs a look, but a digit that is not is lost
_NO_STROKES = str.maketrans("", "", MARKS + "1")  # what a wall, a tooth or a speck may read as


def read_entries(
    entries: Sequence[Written], fields: Sequence[FormField], reader: Reader
) -> list[Reading]:
    """The readings of a page's writing, before the form's checks."""
    read = [_read(*one, reader) for one in zip(entries, fields, strict=True)]
    readings, evidence = [reading for reading, _ in read], [one for _, one in read]
    readings = in_one_hand(readings, evidence, list(map(steering_of, fields)))
    return list(map(_of_its_kind, readings, fields))


def is_number(grey: Bytes, reader: Reader) -> bool:
    """Whether a crop may well hold digits and nothing else."""
    texts = reader.line.look([grey])[0].texts
    return sum(chance for text, chance in texts.items() if text.isdecimal()) > _MAY_BE


def _read(whole: Written, field: FormField, reader: Reader) -> tuple[Reading, Evidence]:
    """The line reader looks twice: at the writing amid its ruling, and with that taken off.

    Each view can mislead, but seldom in the same way. The kernel reader is asked if doubt is left.
    """
    parts = parts_of(whole, field)
    first = parts.looks(reader.line) if parts else reader.line.look(whole.greys())
    written = whole if parts else cut_off(whole, field, first, reader.line)
    looks = first if written is whole else reader.line.look(written.greys())
    fillers = fillers_of(field, whole)
    spelt = spelling(looks[1])
    has_fillers = spelt != spelt.strip(fillers)  # which the kernel reader does not know
    evidence = Evidence(tuple(as_paper(fillers, look) for look in looks))
    verdict = weigh(evidence, reader.calibration)
    if verdict.odds <= reader.calibration.sure.closer and not (has_fillers or parts):
        evidence = replace(evidence, second=reader.second.read([written.ink()])[0])
        verdict = weigh(evidence, reader.calibration)
    reading = judge(evidence, verdict, reader.calibration, steering_of(field))
    if not reading.text:
        return no_number(Doubt.FILLED) if spelt and not spelt.strip(FILLERS) else reading, evidence

    used = "".join("#" if cell else " " for cell in written.used_cells).strip()
    may_be_sign = is_signed(field) is None and field.kind == "integer" and not written.cells
    doubts = dict.fromkeys(reading.doubts, True) | {
        Doubt.STRANGE: Doubt.STRANGE in reading.doubts and OTHER not in spelt,
        Doubt.CORRECTED: Doubt.STRANGE in reading.doubts and OTHER in spelt,
        Doubt.FILLER: may_be_sign and _has_lone_dash(whole, spelling(first[1])),
        Doubt.CELL: len(reading.text) < used.count("#") and not has_fillers,
        Doubt.SLASH: bool(whole.slashes) and not parts,
        Doubt.HIDDEN_POINT: field.kind == "decimal"
        and reading.text.lstrip(MINUS).isdecimal()
        and written.may_hide_a_point,
    }
    if parts or (field.kind in ("date", "time") and not reading.text.isdecimal()):
        doubts[Doubt.GAP] = False  # its marks say what the gaps mean
    elif written.cells or (written.is_spread and field.kind != "decimal"):
        doubts[Doubt.GAP] = " " in used and field.kind not in ("date", "time")
    return replace(reading, doubts=tuple(doubt for doubt in doubts if doubts[doubt])), evidence


def _has_lone_dash(written: Written, spelt: str) -> bool:
    """Whether one short dash stands close before the figures, just as a minus sign would."""
    if len(written.glyphs) < 2 or not written.is_dash(written.glyphs[0]):
        return spelt.startswith(MINUS)
    if written.is_dash(written.glyphs[-1]):  # one at each end fills the field up
        return False
    (left, right), second = written.glyphs[:2]
    return max(right - left, second[0] - right) < written.height and not written.is_dash(second)


def _of_its_kind(reading: Reading, field: FormField) -> Reading:
    """An unclear text of the wrong kind gives way to a rival that differs only in thin strokes."""
    if reading.chance >= OK or listed_as(field, reading.text):
        return reading
    for rival in reading.rivals:
        alike = rival.text.translate(_NO_STROKES) == reading.text.translate(_NO_STROKES)
        if alike and listed_as(field, rival.text):
            rivals = Rival(reading.text, reading.chance), *(r for r in reading.rivals if r != rival)
            chosen = replace(reading, text=rival.text, chance=rival.confidence, rivals=rivals)
            return chosen.doubted(Doubt.STEERED)
    return reading
