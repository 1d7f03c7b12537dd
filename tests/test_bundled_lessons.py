"""Each figure and finding that the bundled lessons state, against a real pass."""

import html
import re

import numpy as np
import pytest

from qa_models.explain import (
    Assign,
    Block,
    Cut,
    Shuffle,
    check,
    self_attention,
    sources,
    verdict,
    work_out,
)
from qa_models.support.storage import ASSETS
from qa_models.viewer.lessons.lesson import BUNDLED, bundled_lessons, read_lesson

C2Q, Q2C, A2C = "context_to_question", "question_to_context", "answer_to_context"
_FIGURE = re.compile(r"(<?)(?<![\w.])(\d+)(?:\.(\d+))?(%?)")


class Taught:
    """A step's words, and the reading that it shows."""

    def __init__(self, step, load):
        self.state, self.reader = step.state, load(step.state.model)
        self.words = " ".join(html.unescape(re.sub("<.+?>", "", step.html)).split())
        self.asked = step.state.arguments(self.reader)
        self.reading = self.ask()
        self.answer = self.reading.answer
        self.is_checked = False

    def ask(self, **changes):
        return self.reader.ask(**self.asked | changes)

    def states(self, *values, quoting=()):
        """`values` are all of its figures, in order. Years in quotation marks are words."""
        assert all(f"“{text}”" in self.words for text in quoting)
        figures = _FIGURE.findall(re.sub("“.+?”", "", self.words))
        for (is_bound, whole, decimals, percent), value in zip(figures, values, strict=True):
            stated, true = float(f"{whole}.{decimals}"), value * (100 if percent else 1)
            # A little over half a digit, so that no machine's rounding decides.
            assert true < stated if is_bound else abs(true - stated) < 0.55 / 10 ** len(decimals)
        self.is_checked = True

    def look(self, map, word):
        """A word's weights, by the word that it looks at."""
        found = self.reading.map(map)
        rows, columns = (
            [token.text for token in self.reading.tokens(side)]
            for side in (found.looker, found.looked_at)
        )
        weights = found.weights[0 if found.pooled else rows.index(word)]
        return dict(sorted(zip(columns, weights, strict=True), key=lambda pair: pair[1]))

    def favourite(self, map, word):
        return [*self.look(map, word)][-1]

    def worked(self, map):
        return work_out(self.reader, map=map, row=self.state.worked_row, **self.asked)

    def left_to(self, earlier):
        return self.reader.probability_of(self.reading, earlier.answer)


@pytest.fixture
def steps_of(load):
    steps = []

    def steps_of(name):
        steps.extend(Taught(step, load) for step in read_lesson(name).steps)
        return steps

    yield steps_of
    assert all(step.is_checked for step in steps)


def test_each_is_offered_and_ends_in_exercises():
    assert sorted(BUNDLED) == sorted(path.stem for path in (ASSETS / "lessons").iterdir())
    assert [lesson.steps[-1].title for lesson in bundled_lessons()] == ["Exercises"] * len(BUNDLED)


def test_how_attention_finds_an_answer(steps_of):
    first, looks, scores, sums, span, blocked, exercises = steps_of("finding-an-answer")
    assert first.answer.text == "1952"
    first.states(first.answer.probability, quoting=["1952"])
    looks.states(looks.look(C2Q, "ferry")["ferry"], looks.look(C2Q, "1952")["When"])

    row = scores.worked(C2Q)
    best, second = np.argsort(-row.scores)[:2]
    scores.states(*row.scores[[best, second]], quoting=[row.word, row.columns[second]])
    assert (row.columns[best], round(row.scores[best] - row.scores[second])) == ("When", 4)
    assert max(scores.look(C2Q, "Ines").values()) < 0.3

    row = sums.worked(C2Q)
    sums.states(row.weights[row.columns.index(row.word)], quoting=[row.word])
    year = [token.text for token in span.reading.passage_tokens].index("1952")
    span.states(span.reading.start_probabilities[year], span.reading.end_probabilities[year])
    blocked.states(first.answer.probability, blocked.left_to(first))
    assert exercises.answer.text == "sheep"
    exercises.states(exercises.answer.probability, quoting=["sheep"])
    assert exercises.favourite(C2Q, "summer") == "summer"


def test_is_attention_an_explanation(steps_of):
    first, lower, upper, word, judged, rival, exercises = steps_of("is-attention-explanation")
    assert first.answer.text == lower.answer.text == first.favourite(Q2C, "") == "1968"
    assert {first.favourite(C2Q, year) for year in ("1874", "1902", "1968")} == {"When"}
    first.states(first.answer.probability, quoting=["1968"])
    lower.states(lower.answer.probability)
    assert all(lower.ask(edits=[kind(Q2C)]).answer.probability > 0.9 for kind in (Shuffle, Cut))
    upper.states(upper.left_to(first))
    word.states(word.left_to(first))

    verdicts = [verdict(judged.reader, map=map, **judged.asked) for map in (C2Q, Q2C)]
    assert [(each.needed, each.points) for each in verdicts] == [(True, True), (False, None)]
    judged.states(judged.reading.map(C2Q).weights[:, 0].mean())
    assert "too many for a yes, and too few for a no" in verdicts[1].pointing.reason
    assert verdicts[0].pointing.reason.partition(" (")[0] in judged.words

    after = rival.ask(edits=[Assign(Q2C, rival.state.challenge.edit["weights"])])
    rival.states(abs(after.map(Q2C).weights - rival.reading.map(Q2C).weights).sum() / 2)
    assert after.answer.text == "1968"
    assert re.search(r"\d+%", rival.words)[0] in rival.state.challenge.summary
    exercises.states()


@pytest.mark.hub
def test_from_bidaf_to_a_language_model(steps_of):
    points, writes, pieces, head, cut, traced, misled, exercises = steps_of("language-models")
    for step in (points, writes):
        step.states(step.answer.probability, quoting=[step.answer.text])
    assert [(step.answer.text, step.answer.start) for step in (writes, exercises)] == [
        ("yes", None),
        ("blue", None),
    ]

    written = [token.text for token in pieces.reading.answer_tokens]
    pieces.states(quoting=[pieces.answer.text, *written])
    assert [pieces.favourite(A2C, each) for each in written[1:]] == ["Ines", "Moreau", "Moreau"]
    head.states(*head.reader.can.heads)
    cut.states(pieces.answer.probability, cut.left_to(pieces))
    assert cut.answer.text == "john mccartney"

    found = sources(traced.reader, **traced.asked)
    third = found.sentences[2]
    within = [token.start >= third.start for token in traced.reading.passage_tokens]
    of_all_heads = traced.reading.map(A2C).weights[0, within].sum()
    chosen = int(found.map.removesuffix(" chosen heads"))
    traced.states(third.attention, chosen, of_all_heads, quoting=[traced.answer.text])
    assert 0.999 < third.deletion < 0.9999 and (found.finding, found.cited) == ("one", (2,))
    words = traced.reading.sentences[2]
    assert traced.ask(edits=[Block(A2C, words[0], last=words[-1])]).answer.text == "1952"

    found = sources(misled.reader, **misled.asked)
    misled.states(
        misled.answer.probability, found.sentences[0].attention, quoting=[misled.answer.text]
    )
    assert (found.finding, found.cited) == ("one", (0,))
    found = sources(exercises.reader, **exercises.asked)
    figures = exercises.answer.probability, found.sentences[1].attention
    exercises.states(*figures, quoting=[exercises.answer.text])
    assert found.finding == "memory"
    findings = [check(step.reader, **step.asked).finding for step in (traced, misled, exercises)]
    assert findings == ["supported", "not said", "not said"]


@pytest.mark.hub
def test_from_one_matrix_to_72(steps_of):
    matrix, squares, back, same, sink, cut, exercises = steps_of("transformer-heads")
    whole = self_attention(squares.reader, squares.state.passage, squares.state.question)
    frame, count = whole.to_frame().set_index(["layer", "head"]), len(whole.pieces)
    matrix.states(matrix.answer.probability, quoting=[matrix.answer.text])
    squares.states(count, count, len(frame), *squares.reader.can.heads)
    layer, head = place = back.state.square.layer, back.state.square.head
    back.states(head, layer, frame.previous[place], frame.even_previous[place])
    layer, head = place = same.state.square.layer, same.state.square.head
    assert [whole.pieces[at] for at in same.state.square.cell] == ["launched"] * 2
    weight = whole.weights(*place)[same.state.square.cell]
    same.states(head, layer, frame.same_word[place], frame.even_same_word[place], weight)

    markers, place = np.array(whole.parts) == "special", (4, sink.state.square.head)
    maps = (whole.weights(*place, by_value=each) for each in (False, True))
    plain, by_value = (each[:, markers].sum() / each.sum() for each in maps)
    assert frame.looks_at.mode()[0] == "separators"
    assert 0.45 < frame.looks_at.str.contains("separators").mean() < 0.6
    sink.states(plain, 1, by_value)
    cut.states(squares.answer.probability, cut.left_to(squares), quoting=[cut.answer.text])
    exercises.states(12, 5, exercises.left_to(squares), 5, 5, quoting=[exercises.answer.text])


@pytest.mark.hub
def test_fooled_and_mended(steps_of, load):
    fair, fooled, blocked, mended, both, unanswered, exercises = steps_of("fooled-and-mended")
    distractor, old = fooled.reading.sentences[-1], load("bidaf-context")
    before, after = (each.reading.map(Q2C).weights[:, distractor] for each in (fooled, mended))
    fair.states(fair.answer.probability, quoting=[fair.answer.text])
    fooled.states(before.sum(axis=1).mean(), quoting=[fooled.answer.text])
    assert blocked.reading.edits == (Block(Q2C, distractor[0], last=distractor[-1]),)
    blocked.states(blocked.answer.probability, quoting=[fair.answer.text])
    mended.states(after.sum(axis=1).mean(), quoting=[fair.answer.text])
    assert blocked.answer.text == mended.answer.text == fair.answer.text != fooled.answer.text
    aldham, choir, rehearse = after.sum(axis=1)[3:6]
    assert aldham < 0.1 < 0.35 < min(choir, rehearse)
    findings = [check(each.reader, **each.asked).finding for each in (fair, fooled, mended)]
    assert findings == ["supported", "disputed", "supported"]
    both.states()
    unanswered.states(quoting=[old.ask(**unanswered.asked).answer.text])
    exercises.states()
    assert unanswered.answer is exercises.answer is None
    assert old.ask(**exercises.asked).answer.text == "2003"
    assert check(exercises.reader, **exercises.asked).finding == "not said"
