import json

import pytest

from qa_models.attention.edits import KINDS
from qa_models.explain import Block, Cut, verdict

from .kinds import piece_tokenizer, random_transformer
from .support import PASSAGE, QUESTION

C2Q = "context_to_question"
ASK = "ask", "--model", "bidaf", "--passage", PASSAGE, "--question", QUESTION


def test_edits_are_typed_or_replayed_from_a_readings_json(spanscope, load, tmp_path):
    edits = "--edit", "Block:context-to-question, word=1", "--edit", "cut:question_to_context"
    typed = spanscope(*ASK, *edits, "--json", "--export", tmp_path / "edited.json").json
    expected = load("bidaf").ask(
        PASSAGE, QUESTION, edits=[Block(C2Q, 1), Cut("question_to_context")]
    )
    assert typed == expected.to_dict()
    assert spanscope(*ASK, "--edit", tmp_path / "edited.json", "--json").json == typed


@pytest.mark.parametrize("typed", ["cut", "melt:x", f"block:{C2Q}", f"block:{C2Q},word=who"])
def test_a_mistyped_edit_is_told_the_kinds(spanscope, typed):
    assert ", ".join(KINDS) in spanscope(*ASK, "--edit", typed).mistake


def test_the_decoding_options_reach_the_reader(spanscope):
    options = "--max-answer-tokens", 1, "--distinct", "--no-answer-threshold", 0.7
    result = spanscope(*ASK, *options, "--json").json
    assert " " not in result["answer"]["text"]
    assert len(result["notices"]) == 2
    assert "--max-answer-tokens must" in spanscope(*ASK, "--max-answer-tokens", 0).mistake
    assert "from 0 to 1" in spanscope(*ASK, "--no-answer-threshold", "nan").mistake


def test_a_verdict_is_the_librarys(spanscope, load):
    result = spanscope(*ASK, "--verdict", "--json").json
    json.dumps(result, allow_nan=False)
    assert result["saliency"]["occlusion"]["passage"][8] is None
    expected = verdict(load("bidaf"), PASSAGE, QUESTION)
    assert result["verdicts"][0]["sentences"] == list(expected.sentences)


def test_heads_are_listed_for_a_transformer_alone(spanscope, tmp_path):
    assert "no layers and heads" in spanscope(*ASK, "--heads").mistake
    random_transformer(intermediate_size=8).save_pretrained(tmp_path)
    piece_tokenizer().save_pretrained(tmp_path)
    printed = spanscope(*ASK, "--model", tmp_path, "--heads", "--edit", f"cut:{C2Q},layer=2")
    assert printed.out.count("_to_") == 10
    assert "Cut context-to-question, layer 2" in printed.err


def test_an_export_never_replaces_an_input(spanscope, tmp_path):
    file, link = tmp_path / "passage.json", tmp_path / "link.json"
    file.write_text(PASSAGE)
    link.symlink_to(file)
    for output in (file, link):
        asked = spanscope("ask", "--passage-file", file, "--question", QUESTION, "--export", output)
        assert "is read by this command" in asked.mistake
    assert file.read_text() == PASSAGE
