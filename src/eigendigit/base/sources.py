"""A fingerprint of all the source that can reach a module's compiled code."""

import hashlib
import re
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Parsing the files properly would add a tenth of a second to every start.
_IMPORT = re.compile(r"^ *(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)


@cache
def fingerprint(module: str) -> str | None:
    """A hash of a module's text, and of all that it imports from this package, directly or not.

    Machine code holds copies of the kernels and constants that it uses, wherever they are
    defined. Paths and dates play no part. None if the module is not a source file of the package.
    """
    texts: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in texts and (source := _source(name)):
            texts[name], imports = source
            waiting += imports
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest() if texts else None


@cache
def _source(module: str) -> tuple[str, list[str]] | None:
    """The hash of a module's text, and the names in its imports that may be modules."""
    top, *parts = module.split(".")
    if top != _PACKAGE.name:
        return None
    folder = _PACKAGE.joinpath(*parts)
    for path, package in (
        (folder / "__init__.py", module),
        (folder.with_suffix(".py"), module.rpartition(".")[0]),
    ):
        if path.is_file():
            text = path.read_text(encoding="utf-8")
            return hashlib.sha256(text.encode()).hexdigest(), _imports(text, package)
    return None


def _imports(text: str, package: str) -> list[str]:
    found = []
    for origin, listed in _IMPORT.findall(text):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            origin = resolve_name(origin, package)
            names = [origin, *(f"{origin}.{name}" for name in names)]
        found += names
    return found
