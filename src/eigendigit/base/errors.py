"""The one error that users are meant to see."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and, if any, the cure."""

    def __init__(self, *message: object, code: str | None = None) -> None:
        """`code` is for a program that can mend this error itself, such as the web page."""
        super().__init__(*message)
        self.code = code


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In a clone of eigendigit, run: '
            f'pip install ".[{extra}]"'
        ) from error
