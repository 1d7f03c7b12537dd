import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.server import free_port
from qa_models.data import download

from .support import EXAMPLES_FILE


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The file that a loopback server offers as dev."""
    served = tmp_path / "dev-v1.1.json"
    served.write_bytes(EXAMPLES_FILE.read_bytes())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SPANSCOPE_SQUAD_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SPANSCOPE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setitem(
            download.CHECKSUMS, "dev-v1.1", hashlib.sha256(served.read_bytes()).hexdigest()
        )
        yield served
        server.shutdown()


def test_a_file_is_fetched_once(spanscope, mirror):
    cached = mirror.parent / "cache" / mirror.name
    fetched = spanscope("download", "dev-v1.1")
    assert fetched.out.strip() == str(cached)
    assert "100%" in fetched.err
    assert cached.read_bytes() == mirror.read_bytes()
    mirror.unlink()
    assert spanscope("download", "dev-v1.1").status == 0


def test_a_tampered_file_is_not_kept(spanscope, mirror):
    mirror.write_text("{}")
    assert "checksum differs" in spanscope("download", "dev-v1.1").mistake
    assert not list((mirror.parent / "cache").iterdir())


def test_offline_the_message_says_what_to_do(spanscope, mirror, monkeypatch):
    address = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("SPANSCOPE_SQUAD_URL", address)
    mistake = spanscope("download", "dev-v1.1").mistake
    assert f"{address}/dev-v1.1.json" in mistake
    assert str(mirror.parent / "cache" / mirror.name) in mistake
