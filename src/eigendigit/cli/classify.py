"""eigendigit evaluate, predict and export: the commands that use a model from train."""

import json
import sys
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from eigendigit.base.outputs import check_output
from eigendigit.base.text import printable
from eigendigit.cli.console import notice, showing_progress
from eigendigit.cli.outputs import ONNX, PREDICTIONS, ForceOption
from eigendigit.cli.source import SourceArgument, SourceOptions, with_source_options

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file from eigendigit train or ed.save.")
]
AnyRangeOption = Annotated[
    bool,
    typer.Option("--any-range", help="Allow another range or polarity than the model learned."),
]


@with_source_options
def evaluate(
    model: ModelArgument,
    source: SourceArgument,
    options: SourceOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    any_range: AnyRangeOption = False,
) -> None:
    """Measure a classifier on labelled images: the test split, if there is one."""
    from eigendigit.models.evaluation import evaluate_on, open_test_split
    from eigendigit.models.store import load_classifier

    classifier, notes = load_classifier(model)
    with showing_progress():
        stream = open_test_split(classifier, notes, source, options)
        levels = [] if any_range else notes["levels"]
        report = evaluate_on(classifier, stream, levels, notes.get("trained_on"))
    print(json.dumps(report, indent=2) if as_json else _as_text(report))


@with_source_options
def predict(
    model: ModelArgument,
    source: SourceArgument,
    options: SourceOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV file.  [default: print it]")
    ] = None,
    any_range: AnyRangeOption = False,
    force: ForceOption = False,
) -> None:
    """Label images, with a confidence for each: the test split, if there is one."""
    from eigendigit.base.spreadsheet import write_csv, write_rows
    from eigendigit.models.evaluation import open_test_split, predictions
    from eigendigit.models.store import load_classifier

    output = None if output == Path("-") else output
    if output:
        check_output(output, PREDICTIONS, [model, source], force)
    classifier, notes = load_classifier(model)
    with showing_progress():
        stream = open_test_split(classifier, notes, source, options)
        names = iter(stream.names or count(1))
        header = "file" if stream.names else "image", "label", "confidence"
        levels = [] if any_range else notes["levels"]
        rows = (
            (next(names), label, f"{confidence:.4f}")
            for _, _, labels, confidences in predictions(classifier, stream, levels)
            for label, confidence in zip(labels.tolist(), confidences.tolist(), strict=True)
        )
        if output:
            check_output(output, PREDICTIONS, stream.files, force)
            write_csv(output, header, rows)
        else:  # an error in the first batch then leaves no stray header
            shown = ((name, printable(str(label)), sure) for name, label, sure in rows)
            write_rows(sys.stdout, header, chain(list(islice(shown, 1)), shown))
    if output:
        notice(f"Wrote {output}.")


def export(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    force: ForceOption = False,
) -> None:
    """Write a classifier as ONNX, features included, to run in other languages."""
    from eigendigit.base.files import atomic_write
    from eigendigit.models.store import load_classifier

    check_output(output, ONNX, [model], force)
    from eigendigit.models.onnx.classifiers import to_onnx

    content = to_onnx(load_classifier(model)[0])
    with atomic_write(output) as scratch:
        scratch.write_bytes(content)
    notice(f"Wrote {output}.")


def _as_text(report: dict[str, Any]) -> str:
    def cells(name: str, row: dict[str, Any]) -> list[str]:
        shares = (f"{row[key]:.4f}" for key in ("precision", "recall", "f1"))
        return [name, *shares, f"{row.get('images', report['images']):,}"]

    names = [printable(str(row["label"])) for row in report["classes"]]
    scores = [["class", "precision", "recall", "F1", "images"]]
    scores += map(cells, names, report["classes"])
    scores += [cells("mean", report["macro"]), cells("weighted", report["weighted"])]
    matrix = [["true \\ predicted", *names]]
    matrix += ([n, *map(str, row)] for n, row in zip(names, report["confusion"], strict=True))
    rejection = [["least sure rejected", "error in the rest"]]
    rejection += ([f"{r['rejected']:.1%}", f"{r['error']:.2%}"] for r in report["rejection"])
    headline = (
        f"Accuracy {report['accuracy']:.2%}: {report['errors']:,} errors in {report['images']:,} "
        f"images ({1 - report['accuracy']:.2%})"
    )
    calibration = f"Expected calibration error {report['calibration_error']:.2%}"
    return "\n\n".join([headline, *map(_aligned, (scores, matrix, rejection)), calibration])


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)
