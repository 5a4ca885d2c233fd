"""Read handwritten digits with closed-form linear algebra.

>>> import eigendigit as ed
>>> data = ed.load_dataset("digits")
>>> ed.DigitClassifier().fit(data.images, data.labels).predict(data.images[:3])
array([0, 1, 2])

Names are imported on first use, since scikit-learn alone takes longer to import than a page takes
to read.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # else ONNX Runtime reports to its maker

if TYPE_CHECKING:
    from eigendigit.base.errors import InputError as InputError
    from eigendigit.base.threads import set_threads as set_threads
    from eigendigit.datasets.load import load_dataset as load_dataset
    from eigendigit.datasets.load import stream_dataset as stream_dataset
    from eigendigit.datasets.split import Dataset as Dataset
    from eigendigit.estimators.kernel import DigitClassifier as DigitClassifier
    from eigendigit.estimators.kernel import KernelClassifier as KernelClassifier
    from eigendigit.estimators.storage import load as load
    from eigendigit.estimators.storage import save as save
    from eigendigit.estimators.textbook import LeastSquaresClassifier as LeastSquaresClassifier
    from eigendigit.estimators.textbook import SubspaceClassifier as SubspaceClassifier
    from eigendigit.estimators.transformers import DirectionFeatures as DirectionFeatures
    from eigendigit.estimators.transformers import RandomReLUFeatures as RandomReLUFeatures
    from eigendigit.export.frames import to_dataframe as to_dataframe
    from eigendigit.fields.field import Field as Field
    from eigendigit.fields.rules import Rule as Rule
    from eigendigit.reading.read import read as read
    from eigendigit.reading.teaching import teach as teach

_HOMES = {
    "DigitClassifier": "estimators.kernel",
    "DirectionFeatures": "estimators.transformers",
    "KernelClassifier": "estimators.kernel",
    "Field": "fields.field",
    "read": "reading.read",
    "Rule": "fields.rules",
    "to_dataframe": "export.frames",
    "teach": "reading.teaching",
    "LeastSquaresClassifier": "estimators.textbook",
    "RandomReLUFeatures": "estimators.transformers",
    "SubspaceClassifier": "estimators.textbook",
    "InputError": "base.errors",
    "Dataset": "datasets.split",
    "load_dataset": "datasets.load",
    "stream_dataset": "datasets.load",
    "load": "estimators.storage",
    "save": "estimators.storage",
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
