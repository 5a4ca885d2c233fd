"""Fields as a table for people to read. It is printed page by page, as the pages are ready."""

from collections.abc import Iterable, Iterator, Sequence

from eigendigit.fields.field import Field, tables_of

_COLOURS = {"ok": 32, "review": 33, "blank": 2, "error": 31}


def describe(pages: Iterable[Sequence[Field]], layout: str, colour: bool) -> Iterator[str]:
    """The text for each page."""

    def painted(text: str, field: Field) -> str:
        return f"\x1b[{_COLOURS[field.status]}m{text}\x1b[0m" if colour else text

    def columns(field: Field, width: int) -> str:
        sure = f"{int(field.confidence * 1000) / 1000:.1%}" if field.text else ""
        status = f"{field.status}: {field.reason}" if field.reason else field.status
        return f"{field.text:<{width}}  {sure:>10}  {painted(status, field)}"

    for place, fields in enumerate(pages):
        name = fields[0].file + (f", page {fields[0].page}" if fields[0].page > 1 else "")
        if layout == "number":
            wide = max(len(name), 28)
            header = "" if place else f"{'file':<{wide}}  {'text':<10}  confidence  status\n"
            yield header + "".join(f"{name:<{wide}}  {columns(f, 10)}\n" for f in fields)
            continue
        lines = ["", name] if place else [name]
        if loose := [field for field in fields if field.table is None]:
            width = max(4, *(len(field.text) for field in loose))
            lines.append(f"row  column  {'text':<{width}}  confidence  status")
            lines += [f"{f.row:>3}  {f.column:>6}  {columns(f, width)}" for f in loose]
        for number, rows in tables_of(fields).items():
            cells = [cell for row in rows for cell in row]
            width = max(len(_cell(cell)) for cell in cells)
            doubtful = sum(cell.status == "review" for cell in cells)
            lines.append(f"table {number}" + (f", {doubtful} to review (?)" if doubtful else ""))
            lines += [" ".join(painted(f"{_cell(c):>{width}}", c) for c in row) for row in rows]
        yield "".join(f"{line.rstrip()}\n" for line in lines)


def _cell(field: Field) -> str:
    return f"{field.text}?" if field.status == "review" else f"{field.text or '_'} "
