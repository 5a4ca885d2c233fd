"""The list of commands, and the one place where errors become messages."""

import io
import signal
import sys
import warnings
from typing import Annotated

import typer

from eigendigit import __version__
from eigendigit.base.errors import InputError
from eigendigit.base.signals import heeded_stops
from eigendigit.base.threads import limit_libraries
from eigendigit.cli.classify import evaluate, export, predict
from eigendigit.cli.console import notice
from eigendigit.cli.read import read
from eigendigit.cli.serve import serve
from eigendigit.cli.study import study
from eigendigit.cli.teach import teach
from eigendigit.cli.train import train

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(read)
app.command()(teach)
app.command()(serve)
app.command()(train)
app.command()(evaluate)
app.command()(predict)
app.command()(study)
app.command()(export)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"eigendigit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    threads: Annotated[
        int | None, typer.Option(min=1, help="Threads to use.  [default: every core]")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Read handwritten digits with closed-form linear algebra."""
    limit_libraries(threads)


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: notice(f"Note: {message}")
    warnings.filterwarnings("ignore", ".*decompression bomb")  # Pillow's limit is below ours
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a label
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in heeded_stops():
        if number != signal.SIGINT:  # which raises already
            signal.signal(number, _leave)
    try:
        app(prog_name="eigendigit")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}")
    except MemoryError:
        _fail("there is not enough memory for this job.")


def _leave(number: int, _: object) -> None:
    """End by an exception, so that no scratch file stays. A repeat must not cut that short."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _fail(message: str) -> None:
    notice(f"Error: {message}")
    sys.exit(1)
