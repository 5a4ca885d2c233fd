"""The web application, and the server that runs it on loopback."""

import errno
import logging
import mimetypes
import sqlite3
from typing import Any

import waitress
from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from eigendigit.base.errors import InputError
from eigendigit.review.store import MissingError
from eigendigit.review.workspace import Workspace
from eigendigit.web.api import api
from eigendigit.web.guards import add_safety_headers, refuse_foreign_requests

DEFAULT_PORT = 8765
MAX_UPLOAD = 10**9


def create_app(workspace: Workspace) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows often has it down as plain text
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD, MAX_FORM_PARTS=200)
    app.extensions["workspace"] = workspace
    app.before_request(refuse_foreign_requests)
    app.after_request(add_safety_headers)
    app.add_url_rule("/", "index", lambda: app.send_static_file("index.html"))
    app.register_blueprint(api)
    for kind in (InputError, MissingError, HTTPException, sqlite3.OperationalError, OSError):
        app.register_error_handler(kind, _as_json)
    return app


def create_server(workspace: Workspace, port: int | None) -> Any:
    """A Waitress server that is bound but not yet running. Port 0 is any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a burst of crops is normal
    try:
        return waitress.create_server(
            create_app(workspace),
            host="127.0.0.1",
            port=DEFAULT_PORT if port is None else port,
            threads=8,
            max_request_body_size=MAX_UPLOAD,
            ident="eigendigit",
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        if port is None:
            return create_server(workspace, 0)
        raise InputError(f"Port {port} is in use. Name another with --port.") from error


def _as_json(error: Exception) -> tuple[Response, int]:
    if isinstance(error, RequestEntityTooLarge):
        return jsonify(error="The request is too large. A file may have up to 1 GB."), 413
    if isinstance(error, HTTPException):
        return jsonify(error=error.description), error.code or 500
    if isinstance(error, InputError):
        return jsonify(error=str(error), code=error.code), 400
    if isinstance(error, MissingError):
        return jsonify(error=str(error)), 404
    return jsonify(error=f"The work folder cannot be used: {error}."), 507
