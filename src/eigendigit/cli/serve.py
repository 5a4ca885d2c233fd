"""eigendigit serve"""

import os
import sys
import threading
from contextlib import closing
from html import escape
from pathlib import Path
from typing import Annotated

import typer

from eigendigit.cli.console import notice


def serve(
    folder: Annotated[
        Path, typer.Argument(help="Where pages, corrections and taught models are kept.")
    ] = Path("eigendigit-work"),
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="0 is any free port.  [default: 8765, if it is free]"),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(help="A model to start from.  [default: the one last used here]"),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run in a terminal.")] = True,
) -> None:
    """Open a local page to read, review, export, teach and draw."""
    import webbrowser

    from eigendigit.cli.compiling import announce_compiling
    from eigendigit.reading.warm_up import warm_up
    from eigendigit.review.private import private_file
    from eigendigit.review.workspace import Workspace
    from eigendigit.web.server import create_server

    announce_compiling()
    with closing(Workspace(folder, model)) as workspace:
        server = create_server(workspace, port)
        address = f"http://127.0.0.1:{server.effective_port}/?key={workspace.key}"
        print(address, flush=True)
        notice(f"Your work is kept in {workspace.folder}. Stop with Ctrl-C.")
        reader = workspace.readers.in_use.reader
        threading.Thread(target=warm_up, args=[reader], daemon=True).start()
        if browser and sys.stdout.isatty():
            # Every account can see a browser's arguments, so the key must not be among them.
            door = private_file(workspace.folder / "review.html")
            door.write_text(f'<meta http-equiv="refresh" content="0; url={escape(address)}">')
            threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
        server.run()
    # All is on disk. Python's own exit aborts if a thread is still in C++, warming up or teaching.
    os._exit(0)
