"""The form file, which docs/forms.md specifies. A *description* is its content as a plain dict."""

import io
import math
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from PIL import Image

from eigendigit.base.errors import InputError
from eigendigit.base.files import PathLike
from eigendigit.base.text import printable
from eigendigit.data.pictures import Source, explained, open_document
from eigendigit.fields.field import Box
from eigendigit.fields.form import End, Form, FormField, Kind, Order
from eigendigit.fields.kinds import NUMBERS, listed_as
from eigendigit.fields.pattern import parse
from eigendigit.fields.roster import read_roster
from eigendigit.fields.rule_options import roster_named
from eigendigit.fields.sums import Sum

Description = Mapping[str, Any]
ReadList = Callable[[str], list[str]]
Forms = PathLike | Form | Iterable[PathLike | Form] | None  # how a program names forms

MAX_BYTES, MAX_FIELDS, MAX_NAME = 10_000_000, 1000, 200
_LEAST_SIDE = 6  # pixels: a smaller box holds no writing
_THUMBNAIL = 10_000  # pixels: enough to learn that a picture can be decoded, and its size

_RULES = ("pattern", "range", "allowed")
_KEYS_OF_KIND = {"id": ("luhn", "unique", *_RULES), "date": ("order", *_RULES), "picture": ()}
_KEYS = ("box", "kind", "required")


def load_forms(forms: Forms) -> tuple[Form, ...]:
    """One form or several, each once, and each with a name of its own."""
    lone = isinstance(forms, str | bytes) or not isinstance(forms, Iterable)
    listed: Any = [] if forms is None else [forms] if lone else forms
    named: dict[str, Form] = {}
    for form in dict.fromkeys(one if isinstance(one, Form) else load_form(one) for one in listed):
        names = (form.name, *(f"{form.name} {count + 2}" for count in range(len(named))))
        name = next(name for name in names if name not in named)
        named[name] = form if name == form.name else replace(form, name=name)
    return tuple(named.values())


def load_form(path: PathLike) -> Form:
    """The form that a TOML file describes. The files that it names are relative to it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A form is the path of a TOML file, not a {type(path).__name__}.")
    file = Path(path).absolute()
    files = [file]

    def read_list(text: str) -> list[str]:
        roster, column = roster_named(str(file.parent / text)) or (text, None)
        files.append(Path(roster))
        return read_roster(roster, column)

    with _within(printable(str(path))):
        description = _parsed(file)
        files.append(file.parent / _picture_name(description))
        name = file.parent.name if file.stem.lower() == "form" and file.parent.name else file.stem
        form = form_of(description, files[1], printable(name), read_list)
    return replace(form, files=tuple(files))


def form_of(
    description: Description, picture: Source, name: str = "form", read_list: ReadList | None = None
) -> Form:
    """The form of a description, whose picture is given here. It opens no file that it names.

    `read_list` gives the values of an `allowed` that names a file. `name` is for a description
    that has none.
    """
    _check_keys(description, ("picture", "page", "name", "fields", "checks"))
    file, page = _picture_name(description), description.get("page", 1)
    if type(page) is not int or page < 1:
        raise InputError(f"`page` is a whole number from 1, not {page!r}.")
    image, size = _page_of(picture, page, file)
    tables = description.get("fields")
    if not (tables and isinstance(tables, Mapping)):
        raise InputError("It has no fields. Add one as [fields.NAME], with a box and a kind.")
    if len(tables) > MAX_FIELDS:
        raise InputError(f"It has {len(tables)} fields, and the limit is {MAX_FIELDS}.")
    fields = tuple(_field(key, table, size, read_list) for key, table in tables.items())
    checks = description.get("checks", [])
    if not isinstance(checks, list):
        raise InputError("Each check is a table of its own, under [[checks]] with two brackets.")
    sums = tuple(_check(number, check, fields) for number, check in enumerate(checks, 1))
    return Form(_name(description.get("name", name)), file, page, image, size, fields, sums)


def describe(form: Form) -> dict[str, Any]:
    """The description of a form, in JSON's types."""
    fields = {}
    for field in form.fields:
        listed = field.allowed and list(field.allowed)
        table = {
            "box": list(field.box),
            "kind": field.kind,
            "pattern": field.pattern,
            "range": field.range and ["" if end is None else end for end in field.range],
            "allowed": field.allowed_file or listed,
            "required": field.required,
            "order": field.order,
            "luhn": field.luhn,
        }
        shared = {"unique": False} if field.kind == "id" and not field.unique else {}
        fields[field.name] = {key: value for key, value in table.items() if value} | shared
    checks = [
        {"sum": [form.fields[at].name for at in one.parts], "equals": form.fields[one.total].name}
        | ({"within": one.within} if one.within else {})
        for one in form.checks
    ]
    page = {"page": form.page} if form.page > 1 else {}
    head = {"name": form.name, "picture": form.picture} | page
    return head | {"fields": fields} | ({"checks": checks} if checks else {})


def as_toml(form: Form) -> str:
    """The text of a form file. Its picture, and any lists that it names, belong beside it."""
    import tomlkit

    return tomlkit.dumps(describe(form))


@contextmanager
def _within(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}", code=error.code) from error


def _parsed(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"It is over the limit of {MAX_BYTES // 10**6} MB for a form file.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read this form file: {str(error.strerror).lower()}.") from error
    except UnicodeDecodeError as error:
        raise InputError("A form file is TOML text, saved as UTF-8, and this is not.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from error


def _check_keys(table: object, known: Sequence[str]) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"It should be a table with the keys {', '.join(known)}.")
    for key in table:
        if key not in known:
            hint = _nearest(key, known) or f" The keys are {', '.join(known)}."
            raise InputError(f"There is no key {key!r} here.{hint}")


def _nearest(word: object, known: Iterable[str]) -> str:
    close = get_close_matches(str(word).lower(), list(known), 1)
    return f" Did you mean {close[0]!r}?" if close else ""


def _picture_name(description: Description) -> str:
    name = description.get("picture")
    if not (name and isinstance(name, str) and name.isprintable()):
        raise InputError('It needs a picture of the form, as in: picture = "reference.jpg"')
    return name


def _page_of(source: Source, page: int, name: str) -> tuple[bytes, tuple[int, int]]:
    """A page as an image file, and its size."""
    try:
        with open_document(source) as document, explained():
            if page > document.count:
                raise InputError(f"it has no page {page}")
            is_file = isinstance(source, str | os.PathLike | bytes)
            if is_file and document.count == 1 and document.pixels:
                content = Path(source).read_bytes() if isinstance(source, str | Path) else source
                return bytes(content), document.scan(0, _THUMBNAIL).size  # type: ignore[arg-type]
            scan, stream = document.scan(page - 1), io.BytesIO()
    except InputError as error:
        raise InputError(f"Cannot read the picture {name}: {error}.") from error
    Image.fromarray(scan.picture).save(stream, "PNG", compress_level=1)
    return stream.getvalue(), scan.size


def _name(name: object) -> str:
    if not (isinstance(name, str) and name.strip() and len(name) <= MAX_NAME):
        raise InputError(f"A name is text of 1 to {MAX_NAME} characters.")
    if printable(name) != name:
        raise InputError("A name may hold no line break or other control character.")
    return name


def _field(name: str, table: Any, size: tuple[int, int], read_list: ReadList | None) -> FormField:
    with _within(f"Field {name!r}"):
        _check_keys(table, (*_KEYS, *_RULES, "order", "luhn", "unique"))
        kind = _choice(table, "kind", get_args(Kind))
        if strays := [key for key in table if key not in _KEYS + _KEYS_OF_KIND.get(kind, _RULES)]:
            raise InputError(f"`{strays[0]}` does not apply to the kind {kind}.")
        field = FormField(
            _name(name),
            _box(table.get("box"), size),
            kind,
            pattern=_pattern(table["pattern"]) if "pattern" in table else None,
            required=_switch(table, "required", False),
            order=_choice(table, "order", get_args(Order)) if "order" in table else None,
            luhn=_switch(table, "luhn", False),
            unique=_switch(table, "unique", kind == "id"),
        )
        if "range" in table:
            field = replace(field, range=_range(table["range"], field))
        return _with_list(field, table["allowed"], read_list) if "allowed" in table else field


def _choice(table: Description, key: str, choices: Sequence[str]) -> Any:
    word = table.get(key)
    if not isinstance(word, str) or word.strip().lower() not in choices:
        given = f", not {word!r}" if key in table else ", and it is missing"
        raise InputError(f"`{key}` is one of {', '.join(choices)}{given}.")
    return word.strip().lower()


def _switch(table: Description, key: str, default: bool) -> bool:
    if not isinstance(on := table.get(key, default), bool):
        raise InputError(f"`{key}` is true or false, without quotes, not {on!r}.")
    return on


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def _box(edges: Any, size: tuple[int, int]) -> Box:
    four = isinstance(edges, list | tuple) and len(edges) == 4
    if not (four and all(_is_number(edge) and abs(edge) < math.inf for edge in edges)):
        given = "and it is missing" if edges is None else f"not {edges!r}"
        raise InputError(f"`box` is four numbers, [left, top, right, bottom], {given}.")
    left, top, right, bottom = map(round, edges)
    if min(right - left, bottom - top) < _LEAST_SIDE:
        raise InputError(
            f"The box {edges} is [left, top, right, bottom] in pixels, so its right must be at "
            f"least {_LEAST_SIDE} more than its left, and its bottom than its top."
        )
    if min(left, top) < 0 or right > size[0] or bottom > size[1]:
        raise InputError(f"The box {edges} is outside the picture of {size[0]} × {size[1]} pixels.")
    return left, top, right, bottom


def _pattern(pattern: object) -> str:
    if not isinstance(pattern, str):
        raise InputError(f'`pattern` is text, such as "#####", not {pattern!r}.')
    parse(pattern)
    return pattern


def _range(ends: Any, field: FormField) -> tuple[End, End] | None:
    example = {"date": '["2027-01-01", "2027-12-31"]', "time": '["08:00", "18:00"]'}
    wrong = InputError(
        f"`range` is the lowest and highest value, such as "
        f"{example.get(field.kind, '[0, 100]')}, not {ends!r}."
    )

    def checked(end: Any) -> Any:
        if end in ("", None, math.inf, -math.inf):
            return None
        if field.kind not in example and _is_number(end):
            return end
        if field.kind in example and len(values := listed_as(field, _text(end))) == 1:
            return values[0]
        raise wrong

    if not (isinstance(ends, list | tuple) and len(ends) == 2):
        raise wrong
    low, high = map(checked, ends)
    if low is not None and high is not None and low > high:
        raise InputError(f"The range {low} to {high} holds no value. Give the lower end first.")
    return None if low is None and high is None else (low, high)


def _text(value: object) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value).strip()


def _with_list(field: FormField, allowed: Any, read_list: ReadList | None) -> FormField:
    file = allowed if isinstance(allowed, str) else None
    values = read_list(file) if file and read_list else allowed
    if not (values and isinstance(values, list | tuple)):
        or_file = ", or the name of a file that lists them" if read_list else ""
        raise InputError(f'`allowed` is a list of values, such as ["007", "012"]{or_file}.')
    texts = tuple(dict.fromkeys(map(_text, values)))
    for text in texts:
        if not listed_as(field, text):
            raise InputError(f"The allowed value {text!r} is not of the kind {field.kind}.")
    return replace(field, allowed=texts, allowed_file=file)


def _check(number: int, check: Any, fields: Sequence[FormField]) -> Sum:
    places = {field.name: at for at, field in enumerate(fields)}
    with _within(f"Check {number}"):
        _check_keys(check, ("sum", "equals", "within"))
        parts, total, within = check.get("sum"), check.get("equals"), check.get("within", 0)
        if not (parts and isinstance(parts, list) and isinstance(total, str)):
            raise InputError('It names fields, as in sum = ["a", "b"] and equals = "total".')
        for name in (names := [*parts, total]):
            if not isinstance(name, str) or name not in places:
                raise InputError(f"There is no field {name!r}.{_nearest(name, places)}")
            if (kind := fields[places[name]].kind) not in NUMBERS:
                raise InputError(f"The field {name!r} is of the kind {kind}, which has no sum.")
            if names.count(name) > 1:
                raise InputError(f"It names the field {name!r} twice.")
        if not (_is_number(within) and 0 <= within < math.inf):
            raise InputError(f"`within` is a number of 0 or more, not {within!r}.")
    return Sum(tuple(places[name] for name in parts), places[total], within)
