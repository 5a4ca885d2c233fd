"""eigendigit train"""

import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from eigendigit.base.errors import InputError
from eigendigit.base.outputs import check_output
from eigendigit.cli.console import notice, showing_progress
from eigendigit.cli.outputs import CLASSIFIER, ForceOption
from eigendigit.cli.source import Scale, SourceArgument, SourceOptions, with_source_options

_SETTINGS = {
    "digit": {"effort", "random_state"},
    "subspace": {"rank", "class_ranks", "early_exit", "scale"},
    "least-squares": {"alpha", "scale"},
    "random-features": {"alpha", "n_components", "random_state", "scale"},
    "kernel": {"alpha", "gamma", "n_centres", "n_components", "random_state", "scale"},
}


class Method(StrEnum):
    digit = "digit"
    subspace = "subspace"
    least_squares = "least-squares"
    random_features = "random-features"
    kernel = "kernel"


class Effort(StrEnum):
    fast = "fast"
    best = "best"


def _option(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, show_default=False, **more)


@with_source_options
def train(
    source: SourceArgument,
    options: SourceOptions,
    output: Annotated[Path, _option("The model file to write.", "--output", "-o")],
    method: Annotated[Method, typer.Option(help="What to fit.")] = Method.digit,
    effort: Annotated[Effort | None, _option("digit: best is slower.  [default: fast]")] = None,
    rank: Annotated[int | None, _option("subspace: vectors a class.  [default: 15]")] = None,
    class_ranks: Annotated[
        list[str] | None,
        _option("subspace: other ranks for some classes, as in 1=4,7=10.", metavar="LABEL=RANK"),
    ] = None,
    early_exit: Annotated[
        float | None, _option("subspace: answer from one vector if it leads by this margin.")
    ] = None,
    alpha: Annotated[
        str | None,
        _option("The ridge. For least squares, 0 or more, or auto (the default).", metavar="RIDGE"),
    ] = None,
    n_components: Annotated[
        int | None, _option("random-features: how many (1000). kernel: principal axes (160).")
    ] = None,
    n_centres: Annotated[int | None, _option("kernel: centres.  [default: 2000]")] = None,
    gamma: Annotated[float | None, _option("kernel: the width, as in exp(-gamma d²).")] = None,
    random_state: Annotated[
        int | None, _option("The seed.  [default: 0]", "--random-state", "--seed", min=0)
    ] = None,
    scale: Annotated[
        Scale | None, _option("Scale each pixel to [-1, 1] first. The model keeps the scaling.")
    ] = None,
    positive: Annotated[
        str | None, _option("Train this class against all the rest.", metavar="DIGIT")
    ] = None,
    scheduler: Annotated[
        str | None, _option("Do the sums on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Fit a classifier to labelled images of single digits."""
    given = {
        **{"effort": effort and effort.value, "rank": rank, "class_ranks": class_ranks or None},
        **{"early_exit": early_exit, "alpha": alpha and _ridge(alpha), "gamma": gamma},
        **{"n_components": n_components, "n_centres": n_centres, "random_state": random_state},
        "scale": scale if scale == Scale.minmax else None,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in sorted(settings.keys() - _SETTINGS[method]):
        users = " or ".join(other for other, names in _SETTINGS.items() if name in names)
        raise InputError(f"--{name.replace('_', '-')} is for --method {users}, not {method}.")
    settings.pop("scale", None)
    check_output(output, CLASSIFIER, [source], force)

    from eigendigit.datasets.batches import Batches
    from eigendigit.datasets.load import stream_dataset
    from eigendigit.models import training
    from eigendigit.models.store import save_model

    start = time.perf_counter()
    with showing_progress(), ExitStack() as stack:
        stream = stream_dataset(source, "train", **options)
        check_output(output, CLASSIFIER, stream.files, force)
        specimens = training.Specimens()
        local = training.local_batches(stream, positive, specimens)
        first, labels = next(stream.batches(training.FINGERPRINT_ROWS))
        if class_ranks:
            numbered = positive is None and labels is not None and labels.dtype.kind == "i"
            settings["class_ranks"] = _ranks(class_ranks, int if numbered else str)
        batches: Batches = local
        if scheduler:
            from eigendigit.base.cluster import connect

            threads = sum(stack.enter_context(connect(scheduler)).nthreads().values())
            from eigendigit.datasets.partitions import Shipped

            batches = Shipped(local, threads)
        model = training.train(method, settings, batches, stream, scale == Scale.minmax)
    notes = {"shape": "x".join(map(str, stream.shape)), "index_base": stream.index_base}
    levels = specimens.levels(model)
    save_model(model, output, levels, trained_on=training.fingerprint(first), **notes)
    notice(f"Read {stream.layout}.")
    seconds = time.perf_counter() - start
    notice(f"Wrote {output}: {method}, {len(model.classes)} classes, in {seconds:.1f} s.")


def _ridge(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise InputError(f"--alpha must be a number or auto, not {text!r}.") from None


def _ranks(texts: list[str], kind: type) -> dict[Any, int]:
    try:
        pairs = (item.rsplit("=", 1) for text in texts for item in text.split(","))
        return {kind(label.strip()): int(rank) for label, rank in pairs}
    except ValueError:
        raise InputError("--class-ranks takes a label and its rank, as in 1=4,7=10.") from None
