"""Keeping other web sites out. They can make a browser call 127.0.0.1, but not with its name."""

import re

from flask import Response, abort, request

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # the next server on this port may hold other work
}


def refuse_foreign_requests() -> None:
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host):  # any port, so that an SSH tunnel works
        abort(403, "This server answers only as 127.0.0.1 or localhost.")
    foreign_origin = request.headers.get("Origin", f"http://{host}") != f"http://{host}"
    foreign_page = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign_origin or (foreign_page and request.path != "/"):  # a link to the page is harmless
        abort(403, "This server answers only its own page.")


def add_safety_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
