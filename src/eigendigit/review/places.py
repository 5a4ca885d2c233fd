"""Binding what the user decided to places on the paper.

The fields of a page's last reading are its *hosts*. A box that the user drew, or a field that they
decided under an earlier reading, is a *guest*. No reading deletes a guest. `live` works out, each
time it is asked, which host's place a guest takes, and so every field's row and column.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from eigendigit.base.arrays import Array
from eigendigit.fields.doubts import Doubt
from eigendigit.fields.field import Box, Field, Rival
from eigendigit.review.records import Record, is_cell, is_unread, to_review

# Shares of a box's area
_SAME = 0.8  # that each of two covers of the other, if they are one place
_MOSTLY = 0.5  # that a drawn box, or a field with the same name, must cover
_SOME = 0.15  # of a number that a box inside it covers: any less, and it is a note on a region
_IN_CELL = 1 / 3  # of a guest that lies in its cell: a drawn box may well cross the walls


def twins(stored: Sequence[Record], fields: Sequence[Field]) -> list[Record | None]:
    """For each field of a new reading, the stored record of the same place, if there is one."""
    stored = sorted((r for r in stored if not r.added), key=lambda r: r.version, reverse=True)
    boxes, free = _boxes(stored), np.ones(len(stored), bool)
    names = np.array([record.field.name for record in stored], object)
    is_typed_in = np.array([record.field.box is None for record in stored], bool)
    found: list[Record | None] = []
    for field in fields:
        shared = np.minimum(*_shares(field, boxes))
        same = free & (shared > _SAME)
        if field.name:  # outside the photo, its box has no area
            is_equal = np.equal(boxes.T, field.box).all(1) if field.box else True
            same |= free & (names == field.name) & ((shared > _MOSTLY) | is_equal | is_typed_in)
        found.append(stored[at := int(same.argmax())] if same.any() else None)
        if found[-1]:
            free[at] = False
    return found


def live(records: Sequence[Record], reading: int, turns: int) -> list[Record]:
    """The records that stand for a page now, in reading order. Removed ones are among them."""
    hosts = [record for record in records if record.reading == reading]
    if any(record.touched for record in records):
        former = [record for record in records if record.reading != reading]
        undone = [record.in_line(0, 0) for record in former if record.added and record.removed]
        former = [record for record in former if not (record.added and record.removed)]
        hosts, guests = _into_cells(hosts, former)
        hosts = _without_gaps(_into_lines(hosts, guests, turns))
        return sorted(hosts, key=_address) + undone
    return sorted(hosts, key=_address)


def would_hide(record: Record, records: Sequence[Record], reading: int, turns: int) -> bool:
    """Whether deciding a record that is not live would take the place of another decision."""
    last = max(other.version for other in records)
    decided = replace(record, correction=record.text, removed=False, version=last + 1)
    after = live([decided if other.id == record.id else other for other in records], reading, turns)
    kept = {other.id for other in after}
    return any(other.decided and other.id not in kept for other in live(records, reading, turns))


def drawn_over(record: Record, standing: Sequence[Record]) -> Record | None:
    """The box that has taken a record's place, among those that stand for its page."""
    drawn = [one for one in standing if one.added and not one.removed]
    if not drawn or any(one.id == record.id for one in standing):
        return None
    shared = np.maximum(*_shares(record.field, _boxes(drawn)))
    return drawn[int(shared.argmax())] if shared.max() >= _IN_CELL else None


def _into_cells(hosts: list[Record], former: list[Record]) -> tuple[list[Record], list[Record]]:
    """The hosts, with each cell settled, and the guests that lie in no cell."""
    cells = [at for at, host in enumerate(hosts) if is_cell(host.field)]
    boxes = _boxes([hosts[at] for at in cells])
    was_beside = _beside([record for record in former if record.touched])
    lodgers: dict[int, list[Record]] = defaultdict(list)
    outside = []
    for record in former:
        if record.touched or (was_beside(record) and _is_writing(record)):
            inside = _shares(record.field, boxes)[0]
            if inside.max(initial=0) >= _IN_CELL:
                lodgers[cells[int(inside.argmax())]].append(record)
            elif record.touched:
                outside.append(record)
    settled = [_settled(host, lodgers.get(at, [])) for at, host in enumerate(hosts)]
    return settled, outside


def _settled(cell: Record, lodgers: list[Record]) -> Record:
    """What stands for a cell, given the guests in it and the fields once read beside them."""
    guests = [record for record in lodgers if record.touched]
    if not guests:
        return cell
    was_beside = _beside(guests)
    kept = [r for r in lodgers if not r.removed and (r.touched or was_beside(r))]
    latest = max([cell, *kept], key=lambda record: (record.touched, record.version))
    if latest.touched and (latest is cell or _was_drawn_on(latest, cell)):
        return latest.at(cell.field)
    kept = [r for r in kept if not drawn_over(r, [g for g in guests if _recency(g) > _recency(r)])]
    written = [record for record in kept if _is_writing(record)]
    was_tidied = any(guest.removed for guest in guests)  # which the cell's reading knows nothing of
    has_more = kept and not was_tidied and _figures(cell) > max(map(_figures, kept))
    if len(written) > 1 or has_more:
        rivals = tuple(Rival(r.text, r.field.confidence) for r in written if r.text)
        doubted = to_review(replace(cell.field, rivals=rivals), Doubt.OVERLAP)
        return replace(cell, field=doubted, correction=None, removed=False)
    if kept:
        only = (written or kept)[0]
        agreed = only.touched or only.text == cell.text
        return (only if agreed else _doubted(only)).at(cell.field)
    removed = max(guests, key=lambda record: record.version)
    was_seen_as_the_cell = removed.version > (cell.reading or 0)
    if was_seen_as_the_cell or removed.field.text == cell.text:
        return removed.at(cell.field)
    return _doubted(cell) if cell.text else cell


def _into_lines(hosts: list[Record], guests: list[Record], turns: int) -> list[Record]:
    """Each guest takes the place of the numbers that it covers, or gets a place of its own."""
    fixed = [host for host in hosts if is_cell(host.field) or is_unread(host.field)]
    loose = [host for host in hosts if not (is_cell(host.field) or is_unread(host.field))]
    guests = [guest for guest in guests if guest.added or guest.text or guest.field.text]
    if any(not guest.removed for guest in guests):  # then the page is not blank after all
        loose = [host for host in loose if host.touched or host.field.status != "blank"]
    for guest in sorted(guests, key=lambda record: record.version):
        of_guest, of_host = _shares(guest.field, _boxes(loose))
        touching = np.maximum(of_guest, of_host) >= _MOSTLY
        under = touching & (of_host > [_share_to_cover(guest, host) for host in loose])
        covered = [host for host, is_under in zip(loose, under, strict=True) if is_under]
        if len({host.field.row for host in covered}) == 1:
            if all(host.version <= guest.version or not host.touched for host in covered):
                rest = [host for host, is_under in zip(loose, under, strict=True) if not is_under]
                loose = [*rest, guest.at(min(covered, key=_address).field)]
        elif not guest.removed:
            flagged = zip(loose, touching, strict=True)
            loose = [_doubted(host) if near else host for host, near in flagged]
            loose = _placed(guest, loose, turns)
    return fixed + loose


def _placed(record: Record, others: list[Record], turns: int) -> list[Record]:
    """Put a record into the reading order of some lines."""
    left, top, _, bottom = _upright(record.field.box, turns)
    middle = (top + bottom) / 2
    boxes = [(other.field, _upright(other.field.box, turns)) for other in others]
    beside = [(abs(box[0] - left), f.row) for f, box in boxes if box[1] <= middle <= box[3]]
    if beside:
        row = min(beside)[1]
        before = (f.column for f, box in boxes if f.row == row and box[0] < left)
        column = 1 + max(before, default=0)
    else:
        row, column = 1 + max((f.row for f, box in boxes if box[3] < middle), default=0), 1

    def make_room(other: Record) -> Record:
        field = other.field
        if beside and field.row == row and field.column >= column:
            return other.in_line(row, field.column + 1)
        if not beside and field.row >= row:
            return other.in_line(field.row + 1, field.column)
        return other

    return [*map(make_room, others), record.in_line(row, column)]


def _without_gaps(records: list[Record]) -> list[Record]:
    """Lines, and places in them, counted over the fields that are not removed."""
    counted = []
    row = column = 0
    line = None
    for record in sorted(records, key=_address):
        if is_cell(record.field):
            counted.append(record)
            continue
        place = (row, column + 1) if record.field.row == line else (row + 1, 1)
        is_there = place == (record.field.row, record.field.column)
        counted.append(record if is_there else record.in_line(*place))
        if not record.removed:
            line, (row, column) = record.field.row, place
    return counted


def _beside(guests: Sequence[Record]) -> Callable[[Record], bool]:
    """A test of whether a record was on the page beside one of some guests."""
    readings = {guest.reading for guest in guests}
    last_drawn = max((guest.id for guest in guests if guest.added), default=0)
    return lambda record: record.reading in readings or record.id < last_drawn


def _share_to_cover(guest: Record, host: Record) -> float:
    if not _was_drawn_on(guest, host):
        return _SAME
    return 0 if host.correction else _SOME  # a checked number may have the box of a former cell


def _was_drawn_on(guest: Record, host: Record) -> bool:
    """Ids rise, so this tells whether the user saw the host. If not, it may hold more writing."""
    return guest.added and guest.id > host.id


def _recency(record: Record) -> tuple[int, int]:
    return record.version, record.id


def _figures(record: Record) -> int:
    """The most digits that the reader or the user has seen in it."""
    return max(sum(map(str.isdecimal, text)) for text in (record.field.text, record.text))


def _is_writing(record: Record) -> bool:
    return bool(record.text) or (not record.decided and record.field.status == "review")


def _doubted(record: Record) -> Record:
    if record.touched:
        return record
    return replace(record, field=to_review(record.field, Doubt.OVERLAP))


def _address(record: Record) -> tuple[bool, int, int, int]:
    field = record.field
    return not is_cell(field), field.table or 0, field.row, field.column


def _upright(box: Box | None, turns: int) -> Box:
    left, top, right, bottom = box or (0, 0, 0, 0)
    for _ in range(turns % 4):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def _boxes(records: Sequence[Record]) -> Array:
    """Their lefts, tops, rights and bottoms, as four rows."""
    return np.array([r.field.box or (0, 0, 0, 0) for r in records], float).reshape(-1, 4).T.copy()


def _shares(field: Field, boxes: Array) -> tuple[Array, Array]:
    """How much of the field's box each of the boxes covers, and how much of each it covers."""
    left, top, right, bottom = field.box or (0, 0, 0, 0)
    wide = np.minimum(boxes[2], right) - np.maximum(boxes[0], left)
    high = np.minimum(boxes[3], bottom) - np.maximum(boxes[1], top)
    both = np.maximum(wide, 0) * np.maximum(high, 0)
    areas = (boxes[2] - boxes[0]) * (boxes[3] - boxes[1])
    return both / max((right - left) * (bottom - top), 1), both / np.maximum(areas, 1)
