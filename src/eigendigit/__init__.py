"""Read handwritten digits with closed-form linear algebra.

>>> import eigendigit as ed
>>> data = ed.load_dataset("digits")
>>> ed.DigitClassifier().fit(data.images, data.labels).predict(data.images[:3])
array([0, 1, 2])

Names are imported on first use, since scikit-learn alone takes longer to import than a page takes
to read.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigendigit.base.errors import InputError as InputError
    from eigendigit.base.threads import set_threads as set_threads

_HOMES = {
    "InputError": "base.errors",
    "set_threads": "base.threads",
}
__all__ = sorted(_HOMES)
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigendigit' has no attribute {name!r}")
    return getattr(import_module(f"eigendigit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
