"""The web application, and the server that runs it on loopback."""

import errno
import json
import logging
import mimetypes
import socket
import sqlite3
from typing import Any

import waitress
from flask import Flask, Response, jsonify, request
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from eigendigit.base.errors import InputError
from eigendigit.review.database import MissingError
from eigendigit.review.settings import BoxError
from eigendigit.review.workspace import ConflictError, Workspace
from eigendigit.web.api import api
from eigendigit.web.editing import editing
from eigendigit.web.guards import add_safety_headers, demand_the_key, refuse_foreign_requests
from eigendigit.web.incoming import FILE, OPTION, PARTS, why_too_large
from eigendigit.web.intake import intake

DEFAULT_PORT = 8765
_TAKEN = errno.EADDRINUSE, getattr(errno, "WSAEACCES", None)  # the second: held for itself alone


def create_app(workspace: Workspace) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows often has it down as plain text
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=FILE.size, MAX_FORM_MEMORY_SIZE=OPTION.size, MAX_FORM_PARTS=PARTS.size
    )
    app.extensions["workspace"] = workspace
    app.before_request(refuse_foreign_requests)
    app.before_request(demand_the_key)
    app.after_request(add_safety_headers)
    app.add_url_rule("/", "index", lambda: app.send_static_file("index.html"))
    for routes in (api, intake, editing):
        app.register_blueprint(routes)
    failures = InputError, MissingError, ConflictError, HTTPException, sqlite3.OperationalError
    for kind in (*failures, OSError):
        app.register_error_handler(kind, _answer)
    return app


def create_server(workspace: Workspace, port: int | None) -> Any:
    """A Waitress server that is bound but not yet running. Port 0 is any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a burst of crops is normal
    try:
        bound = _bound(DEFAULT_PORT if port is None else port)
    except OSError as error:
        if error.errno not in _TAKEN:
            raise
        if port is not None:
            raise InputError(f"Port {port} is in use. Name another with --port.") from error
        bound = _bound(0)
    server = waitress.create_server(
        create_app(workspace),
        sockets=[bound],
        threads=8,
        max_request_body_size=FILE.size + 1,
        ident="eigendigit",
    )
    server.channel_class = _Channel
    return server


def _bound(port: int) -> socket.socket:
    """Waitress would bind with SO_REUSEADDR, which on Windows shares a port that is in use."""
    bound = socket.socket()
    try:
        option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
        bound.setsockopt(socket.SOL_SOCKET, option, 1)
        bound.bind(("127.0.0.1", port))
    except OSError:
        bound.close()
        raise
    return bound


class _Refusal(ErrorTask):  # type: ignore[misc]
    """Waitress's own answers, which come before the application sees a request, as JSON."""

    def execute(self) -> None:
        error = self.request.error
        body = json.dumps({"error": FILE.message if error.code == 413 else error.body}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class _Channel(HTTPChannel):  # type: ignore[misc]
    error_task_class = _Refusal


def _answer(error: Exception) -> tuple[Response, int]:
    if isinstance(error, RequestEntityTooLarge):
        return jsonify(error=why_too_large()), 413
    if isinstance(error, HTTPException):
        if request.path == "/":  # a person reads this one
            return Response(error.description, mimetype="text/plain"), error.code or 500
        return jsonify(error=error.description), error.code or 500
    if isinstance(error, BoxError):
        return jsonify(error=str(error), code="box", where=error.where), 400
    if isinstance(error, InputError):
        return jsonify(error=str(error), code=error.code), 400
    if isinstance(error, MissingError):
        return jsonify(error=str(error)), 404
    if isinstance(error, ConflictError):
        return jsonify(error=str(error), field=error.field), 409
    return jsonify(error=f"The work folder cannot be used: {error}."), 507
