"""What the commands write."""

from typing import Annotated

import typer

ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace the output even if it is not an earlier result.")
]
