import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from dynact4d import InputError
from dynact4d.base.assets import Asset
from dynact4d.base.spec import validate

CONTENT = b"a clip"
SHA = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DYNACT4D_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("DYNACT4D_ASSETS", raising=False)


@pytest.fixture
def url(tmp_path):
    (tmp_path / "served").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/served"
        server.shutdown()


@pytest.fixture
def dead_url():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}/served"


def test_a_download_is_kept_for_next_time(tmp_path, url, dead_url):
    path = Asset(file="cmu/x.amc", url=url, sha256=SHA).path()
    assert path == tmp_path / "cache/assets/cmu/x.amc" and path.read_bytes() == CONTENT
    assert Asset(file="cmu/x.amc", url=dead_url, sha256=SHA).path() == path


def test_a_download_with_the_wrong_checksum_is_not_kept(tmp_path, url):
    with pytest.raises(InputError, match="lacks SHA-256 0000"):
        Asset(file="x.amc", url=url, sha256="0" * 64).path()
    assert not list((tmp_path / "cache/assets").iterdir())


def test_with_no_network_the_error_says_which_file_from_where_and_where_to_put_it(tmp_path, dead_url):
    with pytest.raises(InputError) as error:
        Asset(file="cmu/x.amc", url=dead_url, sha256=SHA).path()
    assert dead_url in str(error.value) and str(tmp_path / "cache/assets/cmu/x.amc") in str(error.value)


def test_the_assets_folder_comes_first_and_is_checked(tmp_path, monkeypatch, dead_url):
    monkeypatch.setenv("DYNACT4D_ASSETS", str(tmp_path))
    asset = Asset(file="x.amc", url=dead_url, sha256=SHA)
    (tmp_path / "x.amc").write_bytes(CONTENT)
    assert asset.path() == tmp_path / "x.amc"
    (tmp_path / "x.amc").write_bytes(b"another")
    with pytest.raises(InputError, match="expected SHA-256"):
        asset.path()


@pytest.mark.parametrize("name", ["../x", "/x", "C:\\x", "a\\..\\..\\x", "~/x"])
def test_a_download_cannot_be_saved_outside_the_cache(dead_url, name):
    with pytest.raises(InputError, match="relative path"):
        validate(Asset, {"file": name, "url": dead_url, "sha256": SHA}, "manifest")
