import numpy as np
import pytest
import torch

from qa_models import Reader, SpanScopeError
from qa_models.attention.maps import DIRECTIONS
from qa_models.data.examples import bundled_examples
from qa_models.engines.requests import without
from qa_models.explain import saliency, verdict
from qa_models.explain.answer_scorer import AnswerScorer
from qa_models.explain.audit import audit
from qa_models.explain.faithfulness import rank_correlation
from qa_models.inquiry import Inquiry

from .kinds import SelfAttending, network
from .support import ANSWER, FILLER, HOSTILE, PASSAGE, QUESTION


def log_probability(reader, passage, question):
    reading = reader.ask(passage, question)
    words = [token.text for token in reading.passage_tokens]
    start, end = reading.start_probabilities, reading.end_probabilities
    return np.log(start[words.index("Clara")] * end[words.index("Voss")])


def test_integrated_gradients_are_complete_and_repeatable(reader):
    measured, again = (saliency(reader, PASSAGE, QUESTION) for _ in range(2))
    total = sum(scores.sum() for scores in measured.integrated_gradients)
    change = measured.log_probability - measured.baseline_log_probability
    assert measured.span.text == ANSWER
    assert change > 1
    assert total == pytest.approx(change, rel=0.05)
    np.testing.assert_array_equal(measured.integrated_gradients[0], again.integrated_gradients[0])


def test_occlusion_equals_deleting_the_word_from_the_text(reader):
    occlusion = saliency(reader, PASSAGE, QUESTION).occlusion
    whole = log_probability(reader, PASSAGE, QUESTION)
    for score, passage, question in (
        (occlusion.passage[6], PASSAGE.replace("designed ", ""), QUESTION),
        (occlusion.passage[11], PASSAGE.replace("1887", ""), QUESTION),
        (occlusion.question[0], PASSAGE, QUESTION.replace("Who ", "")),
    ):
        assert score == pytest.approx(whole - log_probability(reader, passage, question), abs=1e-3)
    assert np.flatnonzero(np.isnan(occlusion.passage)).tolist() == [8, 9]


def test_a_long_passage_is_occluded_in_part_and_says_so(load):
    stages = []
    measured = saliency(
        load("bidaf"), FILLER * 8 + PASSAGE, QUESTION, progress=lambda *step: stages.append(step)
    )
    assert np.isfinite(measured.occlusion.passage).sum() == 200
    assert "200 passage words" in measured.notices[0]
    assert len({share for _, share in stages}) > 3


def test_a_verdict_deletes_the_most_attended_words_but_never_the_answer(load):
    reader = load("bidaf")
    judged = verdict(reader, PASSAGE, QUESTION, DIRECTIONS[1])
    reading = reader.ask(PASSAGE, QUESTION)
    order = np.argsort(-reading.map(DIRECTIONS[1]).weights.mean(axis=0)).tolist()
    assert list(judged.deleted) == [i for i in order if i not in (8, 9)][:7]
    kept = " ".join(t.text for i, t in enumerate(reading.passage_tokens) if i not in judged.deleted)
    harm = log_probability(reader, PASSAGE, QUESTION) - log_probability(reader, kept, QUESTION)
    assert judged.attended_harm == pytest.approx(harm, abs=1e-3)
    assert f"{judged.occlusion_correlation:.2f} with occlusion" in judged.details[-1]


def test_rank_correlation_handles_ties_and_gaps():
    first = np.array([1, 2, 2, 4, 9.0])
    assert rank_correlation(first, np.array([1, 3, 2, 8, np.nan])) == pytest.approx(0.9486833)
    assert rank_correlation(first, -(first**3)) == pytest.approx(-1)
    assert rank_correlation(first, np.ones(5)) is None


def test_a_verdict_refuses_another_texts_saliency(load):
    other = saliency(load("bidaf"), "Ann left.", "Who left?")
    with pytest.raises(SpanScopeError, match="another text"):
        verdict(load("bidaf"), PASSAGE, QUESTION, saliency=other)


def test_deletion_leaves_no_double_space_and_joins_no_words(load):
    request = load("bidaf").request("The well-known  mill (now shut) closed in 1931.", "Why?")
    texts = [without(request, "passage", gone).passage.text for gone in ([0, 2], [4, 10, 11])]
    assert texts == [
        "well known  mill (now shut) closed in 1931.",
        "The well-known (now shut) closed.",
    ]


def test_a_scorer_embeds_once_and_takes_inputs_cached_in_inference_mode():
    class Caching(SelfAttending):
        calls, cached = 0, None

        def embed(self, batch):
            self.calls += 1
            self.cached = self.cached or super().embed(batch)
            return self.cached

    reader = network(Caching)
    # To find its heads, the engine has read a text of its own.
    assert not reader.can.heads
    reader.engine.network.calls, reader.engine.network.cached = 0, None
    scorer = AnswerScorer(reader, "Ann left at noon", "Who left")
    for count in (1, 2, 3):
        weights = torch.ones(count, 4, 2, requires_grad=True)
        scorer.read({"match": weights}).start[:, 0].sum().backward()
        assert weights.grad.any()
    assert reader.engine.network.calls == 2


def test_results_show_in_a_notebook_and_text_stays_text(load):
    measured = saliency(load("bidaf"), HOSTILE, "What did <b> cost?")
    shown = measured._repr_html_()
    assert ">&lt;</span>" in shown and "<b>" not in shown and "<img" not in shown
    assert "array" not in repr(measured)
    assert "array" not in repr(load("bidaf").ask(PASSAGE, QUESTION).attention)
    named = Reader("<i>", load("bidaf").engine)
    assert audit(named, bundled_examples().to_frame()[:2], 0)["questions"] == 2
    assert "&lt;i&gt;: F1" in audit(named, bundled_examples().questions[:1], 0)._repr_html_()


@pytest.mark.parametrize("longest", [1, 3, 7, None])
def test_log_odds_are_those_of_the_probability_on_show(load, longest):
    model = load("bidaf-plus")
    inquiry = Inquiry.of(PASSAGE, "What is the building?", max_answer_tokens=longest)
    target, output = model.engine.read_for(model.request(PASSAGE, inquiry.question), inquiry)
    shown = model.read(inquiry).explained.probability
    assert float(target.log_odds(output)) == pytest.approx(np.log(shown / (1 - shown)), abs=1e-3)
