"""A hub that is slow, absent or changed. It is a mock on loopback."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from huggingface_hub import close_session, constants, hf_hub_download

from benchmarks.server import free_port
from qa_models import Reader, SpanScopeError
from qa_models.model_folders.files import BUNDLED_MODELS
from qa_models.support import hub
from qa_models.text import encoder as encoders
from qa_models.text.encoder import Encoder, encoder_is_ready, fetch_encoder

from .kinds import piece_tokenizer, random_transformer, save_encoder
from .mock_hub import running_hub
from .support import CPU, PASSAGE, QUESTION

NAME, FIRST, SECOND = "someone/model", "a" * 40, "b" * 40
FILES = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": bytes(range(250)) * 40}


def point_at(address, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(cache, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with running_hub() as server:
        point_at(server.address, monkeypatch)
        unwanted = "model.py", "pytorch_model.bin", "onnx/config.json", "nbest_predictions.json"
        server.commits[NAME] = {FIRST: FILES | dict.fromkeys(unwanted, b"")}
        yield server


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(hub, "_SECONDS_TO_ANSWER", 0.5)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.5)


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.name: path.read_bytes() for path in found}


def on_weights(fault):
    return lambda handler: handler.path.endswith(".safetensors") and fault(handler)


def test_a_download_takes_only_safe_files_tells_its_progress_and_is_shared(server):
    shares = []
    folder = hub.fetch(NAME, progress=lambda stage, share: shares.append(share))
    assert files_in(folder) == FILES
    assert shares == sorted(shares)
    assert shares[-1] == 1
    found = hf_hub_download(NAME, "config.json", local_files_only=True)
    assert found == str(folder / "config.json")


def test_a_cached_model_loads_without_a_word_to_the_hub(server, tmp_path):
    for part in (random_transformer(intermediate_size=8), piece_tokenizer()):
        part.save_pretrained(tmp_path / "reader")
    server.publish(NAME, SECOND, tmp_path / "reader")
    first = Reader.load(NAME).ask(PASSAGE, QUESTION)
    server.requests.clear()
    server.fault = lambda handler: handler.hang()
    assert Reader.load(NAME).ask(PASSAGE, QUESTION).candidates == first.candidates
    assert server.requests == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda h: h.hang(), "did not answer in time"),
        (on_weights(lambda h: h.hang()), "did not answer in time"),
        (on_weights(lambda h: h.serve(most=0) and h.hang()), "did not answer in time"),
        (on_weights(lambda h: h.reply(200, bytes(90), most=40)), "connection .* was lost"),
        (lambda h: h.reply(503), "answered 503 Service Unavailable"),
        (lambda h: h.reply(404, error="RepoNotFound"), "no such model"),
        (lambda h: h.reply(403, error="GatedRepo"), "gated"),
        (lambda h: h.reply(200, b"<html>Sign in to the Wi-Fi</html>"), "login page"),
    ],
)
def test_a_failure_gives_its_reason_and_leaves_no_part(server, cache, impatient, fault, reason):
    server.fault = fault
    with pytest.raises(hub.HubError, match=f"^Cannot download {NAME}: .*{reason}.*\\.$"):
        hub.fetch(NAME)
    assert files_in(cache).items() < FILES.items()
    assert hub.cached(NAME) is None
    server.fault = lambda handler: False
    assert files_in(hub.fetch(NAME)) == FILES


def test_what_is_wrong_at_home_is_not_blamed_on_the_hub(server, cache, monkeypatch):
    cache.write_text("a file where the cache should be")
    with pytest.raises(hub.HubError, match="cannot be written"):
        hub.fetch(NAME)
    point_at(f"http://127.0.0.1:{free_port()}", monkeypatch)
    with pytest.raises(hub.HubError, match="no connection"):
        hub.fetch(NAME)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(hub.HubError, match="HF_HUB_OFFLINE"):
        hub.fetch(NAME)


def test_a_proxy_that_is_down_is_named(server, monkeypatch, request):
    request.addfinalizer(close_session)
    close_session()
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "example.org")
    with pytest.raises(hub.HubError, match="by the proxy"):
        hub.fetch(NAME)


def test_pickled_weights_are_refused_before_any_download(server, cache):
    del server.commits[NAME][FIRST]["model.safetensors"]
    with pytest.raises(hub.HubError, match="pickled"):
        hub.fetch(NAME)
    assert files_in(cache) == {}


def test_a_connection_that_keeps_dropping_is_resumed(server):
    server.fault = on_weights(lambda handler: handler.serve(most=3000))
    assert files_in(hub.fetch(NAME)) == FILES
    assert sum(path.endswith(".safetensors") for path in server.requests) == 4


@pytest.mark.parametrize("stem", ["model", "model.safetensors"])
def test_a_copy_that_lacks_a_shard_is_completed(server, stem):
    shards = {f"{stem}-0000{number}-of-00002.safetensors": b"part" for number in (1, 2)}
    index = json.dumps({"weight_map": dict(enumerate(shards))}).encode()
    files = {"config.json": b"{}", "vocab.txt": b"a", "model.safetensors.index.json": index}
    server.commits[NAME][FIRST] = files = files | shards
    (hub.fetch(NAME) / max(shards)).unlink()
    assert hub.cached(NAME) is None
    assert files_in(hub.fetch(NAME)) == files == files_in(hub.cached(NAME))


def test_a_rejected_token_gets_a_remedy(server, monkeypatch):
    server.fault = lambda handler: handler.reply(401, error="RepoNotFound")
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    with pytest.raises(hub.HubError, match=r"rejected your token.*hf auth login"):
        hub.fetch(NAME)


def test_progress_can_stop_a_download(server, cache):
    def stop(stage, share):
        if share:
            raise CancelledError

    with pytest.raises(CancelledError):
        hub.fetch(NAME, progress=stop)
    assert files_in(cache).items() < FILES.items()


def test_two_downloads_at_once_fetch_each_file_once(server):
    with ThreadPoolExecutor(2) as pool:
        assert [*map(files_in, pool.map(hub.download, [NAME] * 2))] == [FILES] * 2
    assert sum("/resolve/" in path for path in server.requests) == len(FILES)


def test_a_killed_download_leaves_no_partial_file(server, cache):
    server.fault = on_weights(lambda handler: handler.serve(most=5000) and handler.hang())
    program = (
        "from qa_models.support import hub\n"
        f"hub.fetch({NAME!r}, progress=lambda stage, share: share and print(share, flush=True))"
    )
    settings = {"HF_ENDPOINT": server.address, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "0"}
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE) as process:
        share = float(process.stdout.readline())
        process.kill()
    assert 0 < share < 1
    assert files_in(cache).items() < FILES.items()


def test_what_an_earlier_interruption_left_is_cleared_unless_still_growing(server, cache):
    blobs = cache / "models--someone--model" / "blobs"
    blobs.mkdir(parents=True)
    for name in ("old.incomplete", "growing.incomplete"):
        (blobs / name).touch()
    os.utime(blobs / "old.incomplete", (0, 0))
    hub.fetch(NAME)
    assert list(files_in(blobs)) == ["growing.incomplete"]


@pytest.fixture
def pinned(server, tmp_path, monkeypatch):
    """The folder of an encoder, whose commit on the hub has been followed by other weights."""
    ours, theirs = (save_encoder(tmp_path / str(seed), seed) for seed in range(2))
    server.publish(NAME, FIRST, ours)
    server.publish(NAME, SECOND, theirs)
    sha256 = Encoder(str(ours), 1, CPU.device).sha256
    monkeypatch.setitem(encoders._PINNED, NAME, (FIRST, sha256))
    return ours


def test_a_later_commit_does_not_take_the_encoder_away(pinned):
    assert hub.fetch(NAME).name == SECOND
    assert not encoder_is_ready(NAME)
    assert files_in(fetch_encoder(NAME)) == files_in(pinned)
    assert encoder_is_ready(NAME)


def test_any_copy_with_the_right_hash_will_do(server, cache, pinned):
    copy = shutil.copytree(pinned, cache / "models--someone--model" / "snapshots" / ("c" * 40))
    assert fetch_encoder(NAME) == copy
    assert server.requests == []


def test_a_mirror_without_the_pinned_commit_serves_only_the_right_weights(server, pinned):
    del server.commits[NAME][FIRST]
    with pytest.raises(SpanScopeError, match="not the encoder that this model learned on"):
        fetch_encoder(NAME)
    server.publish(NAME, "c" * 40, pinned)
    assert files_in(fetch_encoder(NAME)) == files_in(pinned)


def test_the_pinned_hash_is_the_bundled_readers():
    network = json.loads((BUNDLED_MODELS / "bidaf-context/config.json").read_text())["network"]
    assert encoders._PINNED[network["encoder"]][1] == network["encoder_sha256"]


def test_without_its_encoder_ask_gives_the_reason_and_offers_another_model(server, spanscope):
    server.fault = lambda handler: handler.reply(429)
    asked = "--passage", PASSAGE, "--question", QUESTION
    mistake = spanscope("ask", "--model", "bidaf-context", *asked).mistake
    for part in ("unavailable without its encoder", "429 Too Many Requests", "bidaf-plus"):
        assert part in mistake


def test_an_adapter_is_fetched_once_like_any_model(server):
    files = {"adapter_config.json": b"{}", "adapter_model.safetensors": b"weights"}
    server.commits["someone/adapter"] = {FIRST: files}
    assert files_in(hub.fetch("someone/adapter")) == files
    assert hub.cached("someone/adapter").name == FIRST
