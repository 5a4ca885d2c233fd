"""Keeping compiled kernels on disk: in the package if its build made them, else for the user.

Numba's own cache has one documented hook, which only chooses its folder. That cache misses an edit
to another file's kernel or constant, fails on a damaged file, and numbers its files, so that two
processes can give one name to different code. Here a file's name says all that its code depends
on, and its content carries a checksum:

    FOLDER/MODULE-<sources, versions and processor>/KERNEL-<argument types>
"""

import hashlib
import os
import pickle
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from eigendigit.base.files import atomic_write

SHIPPED = Path(__file__).with_name("compiled")
_CHECKSUM_BYTES = 32
_KEPT_SECONDS = 30 * 86_400  # for other versions' code, which another environment may still use

_in_use: set[str] = set()


class MachineCode(NullCache):
    """One kernel's cache, as Numba's dispatcher calls it. Whatever goes wrong, Numba compiles."""

    def __init__(self, function: Callable[..., Any], sources: str, context: Any) -> None:
        versions = numba.__version__, llvmlite.__version__, np.__version__
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        processor = context.codegen().magic_tuple()
        self._module = function.__module__
        self._folder = f"{self._module}-{_short_hash(sources, versions, python, processor)}"
        self._name, self._line = function.__name__, function.__code__.co_firstlineno
        _in_use.add(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()  # which defines the symbols that the code links to
        for root in _roots():
            with suppress(Exception):
                content = self._path(root, signature).read_bytes()
                checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == hashlib.sha256(code).digest():
                    return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses, which hold only in this process
            return
        with suppress(Exception):
            code = serialize.dumps(compiled._reduce())
            root = _users_folder()
            path = self._path(root, signature)
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path, disposable=True) as scratch:
                scratch.write_bytes(hashlib.sha256(code).digest() + code)
            remove_unused(root, f"{self._module}-*", _KEPT_SECONDS)

    def _path(self, root: Path, signature: Any) -> Path:
        return root / self._folder / f"{self._name}-{_short_hash(self._line, *map(str, signature))}"


def remove_unused(root: Path, pattern: str = "*", age: float = 0) -> None:
    """Delete the code that no kernel imported so far can use, if it is `age` seconds old."""
    for folder in root.glob(pattern):
        if folder.name not in _in_use and time.time() - folder.stat().st_mtime >= age:
            shutil.rmtree(folder, ignore_errors=True)


def _roots() -> Iterator[Path]:
    yield SHIPPED
    yield _users_folder()


def _users_folder() -> Path:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("eigendigit", appauthor=False) / "kernels"


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
