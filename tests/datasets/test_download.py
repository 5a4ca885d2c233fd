import hashlib
import socket
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from eigendigit import InputError, load_dataset
from eigendigit.base.progress import listening
from eigendigit.datasets import download
from tests.datasets.samples import assert_holds, digits, write, write_mnist

TRAIN, TEST = digits(30), digits(11, start=100)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENDIGIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def site(tmp_path):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.extend([self.path] * (self.command == "GET"))

    folder = write_mnist(tmp_path / "site", TRAIN, TEST)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        @contextmanager
        def stopped():
            server.shutdown()
            server.server_close()
            with socket.socket() as held:  # the port stays ours
                held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                held.bind(server.server_address)
                yield

        url = f"http://127.0.0.1:{server.server_port}/"
        yield SimpleNamespace(url=url, folder=folder, asked=asked, stopped=stopped)
        server.shutdown()


@pytest.fixture
def closed():
    """An address on loopback that is ours, but where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


@pytest.fixture
def publish(site, monkeypatch):
    names = download.PUBLISHED["mnist"].sha256
    sums = {name: hashlib.sha256((site.folder / name).read_bytes()).hexdigest() for name in names}
    return lambda *urls: monkeypatch.setitem(
        download.PUBLISHED, "mnist", download.Published(urls, sums)
    )


def test_downloads_once_from_a_mirror_that_works(site, closed, publish):
    publish(closed, site.url)
    steps = []
    with listening(lambda *step: steps.append(step)):
        assert_holds("mnist", *TRAIN)
    assert_holds("MNIST", *TEST, "test")
    assert len(site.asked) == 4
    size = (site.folder / "t10k-labels-idx1-ubyte.gz").stat().st_size
    assert steps[-1] == ("Downloading t10k-labels-idx1-ubyte.gz", size, size)


def test_a_wrong_checksum_keeps_nothing(site, publish, cache):
    publish(site.url)
    write(site.folder / "train-images-idx3-ubyte.gz", b"changed")
    with pytest.raises(InputError, match="checksum"):
        load_dataset("mnist")
    assert not list((cache / "mnist").iterdir())


def test_offline_advice_works(closed, publish, cache):
    publish(closed)
    with pytest.raises(InputError, match=r"cannot be reached.*put train-images") as error:
        load_dataset("mnist")
    assert str(error.value).endswith(str(cache / "mnist"))
    write_mnist(cache / "mnist", TEST, TRAIN, suffix="")
    assert_holds("mnist", *TEST)


def test_an_address_brings_its_labels(site):
    for _ in range(2):
        assert_holds(site.url + "t10k-images-idx3-ubyte.gz?raw=1", *TEST)
    assert len(site.asked) == 2


def test_a_changed_file_is_fetched_again(site):
    (site.folder / "a.gz").write_text("<html>Sign in</html>")
    with pytest.raises(InputError, match="HTML page"):
        load_dataset(site.url + "a.gz")
    (site.folder / "train-images-idx3-ubyte.gz").replace(site.folder / "a.gz")
    assert_holds(site.url + "a.gz", TRAIN[0], None)


def test_an_earlier_copy_serves_offline(site):
    address = site.url + "t10k-images-idx3-ubyte.gz"
    assert_holds(address, *TEST)
    with site.stopped(), pytest.warns(UserWarning, match="earlier copy"):
        assert_holds(address, *TEST)


def test_a_missing_file_does_not_show_secrets(site):
    with pytest.raises(InputError, match="404") as error:
        load_dataset(site.url.replace("//", "//me:secret@") + "a.csv?token=secret")
    assert "secret" not in str(error.value)
