"""What holds for every kind of model. Each test asks what a model can do, never what it is."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import torch

from qa_models import SpanScopeError
from qa_models.attention.edits import edit_from_dict
from qa_models.engines.requests import without
from qa_models.explain import (
    Assign,
    Block,
    Boost,
    Cut,
    Flatten,
    Shuffle,
    heads,
    saliency,
    verdict,
    work_out,
)
from qa_models.explain.answer_scorer import AnswerScorer

from .kinds import KINDS, WRITERS
from .support import ARCHITECTURES, HOSTILE, assert_same, assert_well_formed, marked
from .transcriptions import softmax

PASSAGE = "The old mill at Fenwick was designed by Clara Voss in 1887 and is now a library."
QUESTION = "Who designed the old mill at Fenwick?"
OTHERS = [
    (f"Zürich 🙂\r\n\u200b{HOSTILE} {PASSAGE}", "What did it cost to the end?"),
    ("a b", "b a"),
]


MARKERS = [*ARCHITECTURES, *KINDS]
MODELS = [*MARKERS, *WRITERS]
EDITABLE = [name for name in MODELS if name != "function without attention"]
STEERABLE = [name for name in EDITABLE if name != "numpy function"]


def over(names):
    return pytest.mark.parametrize("model", marked(names), indirect=True)


@pytest.fixture(scope="module", params=marked(MODELS))
def model(request, load):
    name = request.param
    reader = (KINDS | WRITERS)[name]() if name in KINDS | WRITERS else load(name)
    # The lists above choose each test's models, so none may leave out one that has the ability.
    abilities = (
        not reader.can.writes,
        bool(reader.can.edit),
        bool(reader.can.edit and reader.can.steer),
    )
    assert abilities == (name in MARKERS, name in EDITABLE, name in STEERABLE)
    return reader


def held_answer(model):
    """A writer's maps have a row for each word of its answer, which an edit would change."""
    return {"answer": "Clara Voss"} if model.can.writes else {}


@pytest.fixture(scope="module")
def plain(model):
    return model.ask(PASSAGE, QUESTION, **held_answer(model))


@pytest.fixture
def ask(model):
    return lambda *edits, **options: model.ask(
        PASSAGE, QUESTION, edits=edits, **held_answer(model) | options
    )


def scores_of(reading):
    """What an edit must move."""
    is_written = reading.outcome.is_written
    return np.log([reading.explained.probability]) if is_written else reading.start_probabilities


def editable(reading):
    return [found for found in reading.attention if found.editable]


def spans_windows(model, found):
    """Each window renormalises its own columns, so such a map is exact only window by window."""
    texts = getattr(model.engine.embed([model.request(PASSAGE, QUESTION)]), "texts", None)
    return bool(texts) and len(texts[0].windows) > 1 and found.looked_at == "passage"


def random_weights(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(1)).softmax(dim=-1)


def test_every_map_has_the_shape_of_who_looks_at_whom(model, plain):
    assert_well_formed(plain)
    lengths = plain.lengths
    for found in plain.attention:
        rows = 1 if found.pooled else lengths[found.looker]
        assert found.weights.shape == (rows, lengths[found.looked_at])
        assert found.share.shape == (rows,)
        assert (found.share < 0.999).all() if found.partial else (found.share == 1).all()
        assert found.used_by_model or "Derived" in found.description
    placed = [name for layer in plain.layers for name in layer.maps]
    assert sorted(placed) == sorted(found.name for found in plain.attention)
    assert set(model.can.edit) == {found.direction for found in editable(plain)}
    assert (plain.no_answer_probability is not None) == model.can.abstain


def test_padding_batch_mates_and_threads_change_nothing(model):
    edits = [Shuffle(direction) for direction in model.can.edit]
    pairs = [*OTHERS, (PASSAGE, QUESTION)]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda pair: model.ask(*pair, edits=edits), pairs))
    for batched, single in zip(model.ask_many(pairs, edits=edits), alone, strict=True):
        assert_well_formed(batched)
        assert_same(batched, single, 1e-3)


@over(EDITABLE)
def test_a_boost_by_one_changes_nothing_and_a_larger_one_does(plain, ask):
    idle, real = (ask(*(Boost(m.name, 0, factor=by) for m in editable(plain))) for by in (1, 50))
    assert_same(idle, plain)
    np.testing.assert_allclose(scores_of(idle), scores_of(plain), atol=1e-4)
    assert not np.array_equal(scores_of(real), scores_of(idle))


@over(EDITABLE)
def test_an_edit_shows_in_its_map_and_moves_the_scores(model, plain, ask):
    for found in editable(plain):
        name, given = found.name, random_weights(*found.weights.shape).numpy()
        edits = Flatten(name), Assign(name, 3 * given), Block(name, 1), Cut(name)
        flat, assigned, blocked, cut = readings = [ask(edit) for edit in edits]
        if not spans_windows(model, found):
            np.testing.assert_allclose(flat.map(name).weights, 1 / given.shape[1], atol=1e-5)
            np.testing.assert_allclose(assigned.map(name).weights, given, atol=1e-5)
        assert blocked.map(name).weights[:, 1].max() < 1e-9
        assert not cut.map(name).weights.any() and not cut.map(name).share.any()
        for reading in readings:
            assert not np.array_equal(scores_of(reading), scores_of(plain))
            assert model.can.writes or scores_of(reading).sum() == pytest.approx(1, abs=1e-3)
            assert len(reading.describe_edits()) == 1
    # No edit stays behind in the model.
    assert_same(ask(), plain, 0)


def one_head(model):
    return {"layer": 2, "head": 2} if model.can.heads else {}


@pytest.mark.parametrize("kind", [None, Shuffle, Flatten, Cut, lambda name: Block(name, 1)])
def test_a_worked_row_adds_up_to_the_maps_own_weights(model, kind):
    asking = one_head(model) | {"edits": [*map(kind, model.can.edit)] if kind else []}
    reading = model.ask(PASSAGE, QUESTION, **asking)
    for found in reading.attention:
        row, is_edited = len(found.weights) // 2, bool(kind) and found.editable
        if found.scores is None and not spans_windows(model, found):
            assert not found.editable
            with pytest.raises(SpanScopeError, match="No one softmax"):
                work_out(model, PASSAGE, QUESTION, found.name, row, **asking)
            continue
        worked = work_out(model, PASSAGE, QUESTION, found.name, row, **asking)
        assert_same(worked.reading, reading, 1e-5)
        assert ("edit" in worked.terms) == is_edited
        np.testing.assert_allclose(sum(worked.terms.values()), worked.scores, atol=1e-2)
        assert json.loads(json.dumps(worked.to_dict(), allow_nan=False))["row"] == row
        if not found.partial:
            np.testing.assert_allclose(worked.scores, found.scores[row], atol=1e-5)
            np.testing.assert_allclose(worked.weights, found.weights[row], atol=1e-6)
        if found.scores is None:
            continue
        if kind is Cut and is_edited:
            assert np.isneginf(found.scores).all()
            continue
        np.testing.assert_allclose(worked.weights, softmax(worked.scores), atol=1e-5)
        np.testing.assert_allclose([*map(softmax, found.scores)], found.weights, atol=1e-5)


def test_batch_mates_change_no_score(model):
    pairs = [*OTHERS, (PASSAGE, QUESTION)]
    for pair, batched in zip(pairs, model.ask_many(pairs, **one_head(model)), strict=True):
        for found in model.ask(*pair, **one_head(model)).attention:
            scores = batched.map(found.name).scores
            assert (scores is None) == (found.scores is None)
            if scores is not None:
                np.testing.assert_allclose(scores, found.scores, atol=0.02)


def test_a_readings_json_replays_it(model, plain, ask):
    edits = [Assign(m.name, random_weights(*m.weights.shape)) for m in editable(plain)[:1]]
    edits += [Cut(direction) for direction in model.can.edit[1:]]
    reading = ask(*edits)
    sent = json.loads(json.dumps(reading.to_dict(), allow_nan=False))
    assert [*map(edit_from_dict, sent["edits"])] == edits
    edits = map(edit_from_dict, sent["edits"])
    again = model.ask(sent["passage"], sent["question"], edits=edits, **held_answer(model))
    assert_same(again, reading, 0)


def test_what_a_model_cannot_do_is_refused_in_a_line(model, ask):
    for direction in set(model.can.directions) - set(model.can.edit):
        with pytest.raises(SpanScopeError, match="derived"):
            ask(Cut(direction))
    for direction in set(model.can.directions) - set(model.can.verdict):
        with pytest.raises(SpanScopeError, match="deletion cannot test it"):
            verdict(model, PASSAGE, QUESTION, direction)
    for direction in model.can.edit:
        with pytest.raises(SpanScopeError, match="from 1 to" if model.can.heads else "no layers"):
            ask(Cut(direction, layer=99))
        with pytest.raises(SpanScopeError, match="weights are 2 × 99"):
            ask(Assign(direction, np.ones((2, 99))))
    if not model.can.heads:
        with pytest.raises(SpanScopeError, match="no layers and heads"):
            heads(model, PASSAGE, QUESTION)


@over(EDITABLE)
def test_a_batch_of_weights_reads_as_assign_does(model, plain, ask):
    scorer = AnswerScorer(model, PASSAGE, QUESTION, **held_answer(model))

    def check(output, reading):
        """Of the batch's last example."""
        if model.can.writes:
            read = scorer.target.log_probabilities(output)[-1]
            assert float(read) == pytest.approx(scores_of(reading)[0], abs=1e-3)
        else:
            np.testing.assert_allclose(output.end[-1].exp(), reading.end_probabilities, atol=1e-4)

    with torch.no_grad():
        check(scorer.read(), plain)
        for found in editable(plain):
            weights = random_weights(2, *found.weights.shape)
            check(scorer.read({found.name: weights}), ask(Assign(found.name, weights[1])))


@over(STEERABLE)
def test_gradients_through_an_edit_agree_with_finite_differences(model, plain):
    scorer = AnswerScorer(model, PASSAGE, QUESTION, **held_answer(model))
    for found in editable(plain):

        def score(logits, name=found.name):
            output = scorer.read({name: logits.softmax(dim=-1)})
            return (
                scorer.target.log_probabilities(output) if model.can.writes else output.start[:, 0]
            )

        logits = random_weights(1, *found.weights.shape).log().requires_grad_()
        [slope] = torch.autograd.grad(score(logits).sum(), logits)
        step = 0.03 * slope / slope.norm()
        above, below = score(torch.cat([logits + step, logits - step]).detach())
        assert slope.norm() > 0
        assert float(above - below) / 0.06 == pytest.approx(float(slope.norm()), rel=0.05, abs=2e-4)


def test_saliency_equals_deletion_adds_up_and_feeds_a_verdict(model, plain):
    asked, asking = (model, PASSAGE, QUESTION), held_answer(model)
    measured = saliency(*asked, **asking)
    shorter = model.ask(PASSAGE, QUESTION.replace("old ", ""))
    if model.can.writes:
        after = model.probability_of(shorter, plain.explained)
    else:
        words = model.target(plain).words
        after = shorter.start_probabilities[words[0]] * shorter.end_probabilities[words[-1]]
    harm = measured.log_probability - np.log(after)
    assert measured.occlusion.question[3] == pytest.approx(harm, abs=1e-3)
    total = sum(side.sum() for side in measured.integrated_gradients)
    if model.can.gradients:
        change = measured.log_probability - measured.baseline_log_probability
        assert total == pytest.approx(change, rel=0.05, abs=0.05)
    else:
        assert np.isnan(total) and "no gradients" in measured.notices[0]
    assert len(measured.to_frame()) == len(plain.passage_tokens) + len(plain.question_tokens)
    for direction in model.can.verdict:
        judged = verdict(*asked, direction, saliency=measured, **asking)
        assert judged.side == plain.map(direction).looked_at
        assert (judged.gradient_correlation is not None) == model.can.gradients
        assert bool(judged.necessity.trials) == plain.map(direction).editable
        for trial in judged.necessity.trials:
            edited = model.ask(PASSAGE, QUESTION, edits=trial.edits)
            shown = trial.probability * (1 - (trial.no_answer_probability or 0))
            assert shown == pytest.approx(model.probability_of(edited, plain.explained), rel=1e-3)


def test_deleting_tokens_gives_a_text_of_the_others(model):
    request = model.request(*OTHERS[0])
    shorter = without(request, "passage", [0, 4, 5, request.lengths[0] - 1])
    assert shorter.words[0] == request.words[0][1:4] + request.words[0][6:-1]
    assert all(shorter.passage.text[t.start : t.end] == t.text for t in shorter.tokens.passage)


@over(MARKERS)
def test_the_cap_holds_and_says_when_it_changed_the_answer(ask):
    free, capped = (ask(max_answer_tokens=cap, no_answer_threshold=1) for cap in (10**9, 1))
    words = {token.text for token in capped.passage_tokens}
    assert all(span.text in words for span in capped.candidates)
    assert not any("cap of" in notice for notice in free.notices)
    changed = free.answer.text != capped.answer.text
    assert any("cap of 1 " in notice for notice in capped.notices) == changed


@over(MARKERS)
def test_distinct_candidates_do_not_overlap(plain, ask):
    spans = ask(distinct=True).candidates
    assert spans[0] == plain.candidates[0]
    ordered = sorted(spans, key=lambda span: span.start)
    assert all(left.end <= right.start for left, right in pairwise(ordered))


@over(MARKERS)
def test_the_threshold_decides_abstention(ask):
    never, always = ask(no_answer_threshold=1), ask(no_answer_threshold=0)
    assert never.answer is not None
    if always.no_answer_probability is None:
        assert "cannot abstain" in " ".join(always.notices)
    else:
        assert always.answer is None
