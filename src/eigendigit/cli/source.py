"""The SOURCE argument, and the options that settle what a source leaves open."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

import typer

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A file, a folder, an http(s) address, or mnist, usps or digits."
    ),
]
SourceOptions = dict[str, Any]


class Scale(StrEnum):
    none = "none"
    minmax = "minmax"


class _LabelColumn(StrEnum):
    first = "first"
    last = "last"
    none = "none"


class _ImageAxis(StrEnum):
    first = "first"
    last = "last"


_OPTIONS: dict[str, Any] = {
    "label_column": Annotated[
        _LabelColumn | None, typer.Option(help="Where a table keeps its labels.")
    ],
    "image_axis": Annotated[
        _ImageAxis | None,
        typer.Option(help="The axis that counts images: first for rows, last for columns."),
    ],
    "shape": Annotated[
        str | None, typer.Option(metavar="HxW", help="The size of one image or tile: 28x28.")
    ],
    "transpose": Annotated[
        bool | None,
        typer.Option(
            "--transpose/--no-transpose",
            help="Swap each image's rows and columns.  [default: only for EMNIST]",
            show_default=False,
        ),
    ],
    "images": Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The array, sheet or file that holds the images."),
    ],
    "labels": Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The array, sheet or file that holds the labels."),
    ],
    "index_base": Annotated[
        int | None,
        typer.Option(min=0, max=1, metavar="0|1", help="The first pixel's index in LIBSVM text."),
    ],
}


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the source options in place of the command's `options` parameter.

    The command receives them there, as keywords for `load_dataset` or `stream_dataset`.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, options=options)

    signature = inspect.signature(command, eval_str=True)
    parameters = [value for name, value in signature.parameters.items() if name != "options"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
