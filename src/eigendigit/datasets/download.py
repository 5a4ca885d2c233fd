"""Fetching the named data sets, and files at an address."""

import hashlib
import os
import re
import secrets
import shutil
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit, urlunsplit

from eigendigit.base.errors import InputError
from eigendigit.base.progress import report
from eigendigit.datasets.names import partner_name

_TIMEOUT_SECONDS = 30


class Published(NamedTuple):
    mirrors: Sequence[str]
    sha256: Mapping[str, str]  # by file name


PUBLISHED = {
    "mnist": Published(
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ),
        {
            "train-images-idx3-ubyte.gz": (
                "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
            ),
            "train-labels-idx1-ubyte.gz": (
                "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
            ),
            "t10k-images-idx3-ubyte.gz": (
                "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"
            ),
            "t10k-labels-idx1-ubyte.gz": (
                "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
            ),
        },
    ),
    "usps": Published(
        ("https://hastie.su.domains/ElemStatLearn/datasets/",),
        {
            "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
            "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
        },
    ),
}


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("EIGENDIGIT_CACHE") or pooch.os_cache("eigendigit")).expanduser()


def fetch_published(name: str) -> Path:
    """The folder of a named data set. A download must match its checksum before it is kept.

    Files that are already there are taken as they are, so that a user's own copies work offline.
    """
    mirrors, sums = PUBLISHED[name]
    folder = cache_folder() / name
    for file, sha256 in sums.items():
        if not (folder / file).exists() and not (folder / file).with_suffix("").exists():
            try:
                _fetch([mirror + file for mirror in mirrors], folder / file, sha256)
            except InputError as error:
                raise InputError(
                    f"{error} To work offline, put {', '.join(sums)} into {folder}"
                ) from error
    return folder


def fetch_address(address: str) -> Path:
    """The local copy of a file. Labels that lie beside it under their usual name come along."""
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise InputError(f"{address} is not a valid address: {error}.") from error
    directory, _, last = parts.path.rpartition("/")
    name = re.sub(r"[^\w.-]", "_", unquote(last)).lstrip(".")[-100:] or "download"
    path = cache_folder() / "addresses" / hashlib.sha256(address.encode()).hexdigest()[:16] / name
    _refresh(address, path)
    if partner := partner_name(name):
        with suppress(InputError):
            beside = urlunsplit(parts._replace(path=f"{directory}/{partner}"))
            _refresh(beside, path.with_name(partner))
    return path


def _refresh(address: str, path: Path) -> None:
    """Download, unless the server says that the file is the one that we have."""
    import requests

    stamp, record = None, path.with_name(f".{path.name}.stamp")
    try:
        answer = requests.head(address, allow_redirects=True, timeout=_TIMEOUT_SECONDS)
        marks = [answer.headers.get(key) for key in ("ETag", "Last-Modified", "Content-Length")]
        stamp = repr(marks) if answer.ok and any(marks[:2]) else None
    except (requests.RequestException, ValueError):
        if path.exists():
            warnings.warn(f"Cannot reach {_public(address)}; using an earlier copy.", stacklevel=1)
            return
    if not (path.exists() and record.exists() and record.read_text() == stamp):
        fresh = path.with_name(f".{secrets.token_hex(6)}") / path.name
        try:
            _fetch([address], fresh, None)
            fresh.replace(path)
        finally:
            shutil.rmtree(fresh.parent, ignore_errors=True)
        record.write_text(stamp or "")


def _fetch(addresses: Sequence[str], path: Path, sha256: str | None) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    failures = []
    for address in addresses:
        downloader = pooch.HTTPDownloader(
            progressbar=_Progress(path.name), timeout=_TIMEOUT_SECONDS
        )
        try:
            pooch.retrieve(address, sha256, path.name, path.parent, downloader=downloader)
        except requests.HTTPError as error:
            why = f"the server answered {str(error).partition(' for url')[0]}"
        except (requests.ConnectionError, requests.Timeout):
            why = "the server cannot be reached"
        except requests.RequestException as error:
            why = f"the transfer failed ({type(error).__name__})"
        except ValueError:
            why = "it does not match its checksum" if sha256 else "the address is not valid"
        else:
            return
        failures.append(f"{_public(address)}: {why}")
    raise InputError(f"Cannot download {'; nor '.join(failures)}.")


def _public(address: str) -> str:
    """An address without the password or token that it may carry."""
    return re.sub(r"(?<=//)[^/]*@", "", address.partition("?")[0])


class _Progress:
    """The part of a tqdm bar that pooch uses."""

    def __init__(self, name: str) -> None:
        self.step, self.total, self.done = f"Downloading {name}", 0, 0

    def update(self, size: int) -> None:
        self.done += size
        report(self.step, min(self.done, self.total), self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
