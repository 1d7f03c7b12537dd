"""A model is loaded only if it fits, and a GPU that runs out does no lasting harm."""

import weakref
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from safetensors.torch import save_file

from benchmarks.tiny_writers import random_language_model, tokenizer_of, writer
from qa_models import Reader, SpanScopeError
from qa_models.engines.huggingface import precision
from qa_models.support import devices

from .stand_in import DEVICE, stand_in
from .support import PASSAGE, QUESTION

CPU, GPU = torch.device("cpu"), torch.device("mps")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("half")
    random_language_model("llama").bfloat16().save_pretrained(folder, max_shard_size="30KB")
    tokenizer_of("llama").save_pretrained(folder)
    return folder


def test_the_stored_precision_is_taken_only_if_float32_does_not_fit(folder, monkeypatch):
    def with_bytes_per_weight(free, **options):
        count = random_language_model("llama").num_parameters()
        monkeypatch.setattr(precision, "free_memory", lambda device: free * count)
        reader = Reader.load(folder, **options)
        notices = reader.ask(PASSAGE, QUESTION, max_answer_tokens=1).notices
        return reader.engine.model.dtype, any("runs in bfloat16" in each for each in notices)

    assert with_bytes_per_weight(5) == (torch.float32, False)
    assert with_bytes_per_weight(3) == (torch.bfloat16, True)
    assert with_bytes_per_weight(5, dtype=torch.float16) == (torch.float16, False)
    for free, dtype in ((2, "auto"), (3, "float32")):
        with pytest.raises(SpanScopeError, match=r"needs about .* GB, and the CPU has .* GB free"):
            with_bytes_per_weight(free, dtype=dtype)


def test_a_command_takes_a_dtype(folder, spanscope, monkeypatch):
    monkeypatch.setattr(precision, "free_memory", lambda device: 1)
    asking = "ask", "--passage", PASSAGE, "--question", QUESTION, "--model", folder, "--dtype"
    assert "in float16 it needs" in spanscope(*asking, "float16").mistake
    assert "no dtype 'int4'" in spanscope(*asking, "int4").mistake


def test_only_a_large_model_on_a_gpu_keeps_its_stored_precision(tmp_path, monkeypatch):
    monkeypatch.setattr(precision, "_LARGE", 10)
    for count, device, expected in ((11, GPU, 2), (11, CPU, 4), (9, GPU, 4)):
        save_file({"weights": torch.zeros(count).half()}, tmp_path / "file")
        dtype, notices = precision.choose_precision([tmp_path / "file"], device, None)
        assert (dtype.itemsize, notices) == (expected, [])


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**12))
    monkeypatch.setattr(devices, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    devices._CONTAINER_LIMIT.write_text("max\n")
    assert devices.free_memory(CPU) == 10**12
    devices._CONTAINER_LIMIT.write_text(f"{10**11}\n")
    assert devices.free_memory(CPU) < 10**11


@pytest.mark.parametrize(
    "kind", [torch.OutOfMemoryError, lambda: RuntimeError("MPS backend out of memory")]
)
def test_running_out_of_gpu_memory_frees_the_pass_and_leaves_the_model_working(kind):
    model, held = writer(), []
    before = model.ask(PASSAGE, QUESTION).answer

    def run_out(states):
        held.append(weakref.ref(states))
        raise kind()

    with (
        mock.patch.object(model.engine.model.lm_head, "forward", run_out),
        pytest.raises(SpanScopeError, match=r"^The GPU ran out of memory\. Try") as raised,
    ):
        model.ask(PASSAGE, QUESTION)
    assert raised.value and held[0]() is None
    assert model.ask(PASSAGE, QUESTION).answer == before


def test_a_gpu_is_never_given_grouped_keys_for_a_whole_prompt(monkeypatch):
    """CUDA would hold the whole square of weights for them."""
    fused, calls = torch.nn.functional.scaled_dot_product_attention, set()

    def watch(query, key, *rest, **options):
        if query.shape[2] > 1 and query.device == DEVICE:
            calls.add((query.shape[1], key.shape[1], options.get("enable_gqa", False)))
        return fused(query, key, *rest, **options)

    expected = writer().ask(PASSAGE, QUESTION).answer
    monkeypatch.setattr("torch.nn.functional.scaled_dot_product_attention", watch)
    with stand_in():
        assert writer("llama", DEVICE).ask(PASSAGE, QUESTION).answer.text == expected.text
    assert calls == {(4, 4, False)}
