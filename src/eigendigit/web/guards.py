"""Keeping others out: web sites, which can make a browser call 127.0.0.1, and other accounts."""

import hmac
import re

from flask import Response, abort, request

from eigendigit.web.incoming import work

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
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


def demand_the_key() -> None:
    """The page also names the work that it shows, since its cookie may be a newer tab's."""
    if request.args.get("work", work().id) != work().id:
        abort(421, "This address now serves another work folder.")
    header = request.authorization.token if request.authorization else None
    if not any(map(_is_key, (request.args.get("key"), request.cookies.get(_cookie()), header))):
        abort(
            401,
            "This needs the key. Open the whole address that `eigendigit serve` printed. "
            "A script sends the key in the header `Authorization: Bearer KEY`.",
        )


def add_safety_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if request.path == "/" and _is_key(request.args.get("key")):
        response.set_cookie(_cookie(), work().key, httponly=True, samesite="Lax")
    return response


def _cookie() -> str:
    """A name for each work, since all the ports of a host share their cookies."""
    return f"eigendigit-{work().id}"


def _is_key(given: str | None) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), work().key.encode())
