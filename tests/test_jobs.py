"""Jobs stop, take turns and share their work. Events and counts decide, never the clock."""

import threading
from functools import partial
from queue import Queue
from unittest import mock

import pytest

from qa_models.attention.maps import CONTEXT_TO_QUESTION as C2Q
from qa_models.errors import InputError
from qa_models.figures import drawing
from qa_models.support import jobs, limits
from qa_models.support.jobs import AT_ONCE, SIZES, JobQueue, expect, raise_if_cancelled
from qa_models.support.progress import no_progress
from qa_models.viewer.models import Models
from qa_models.viewer.services import services

from .kinds import KINDS, WRITERS, transformer
from .support import FILLER, PASSAGE, QUESTION
from .watched import PATIENCE, Watched

STATE = {"passage": PASSAGE, "question": QUESTION, "model": "any"}
LARGE = SIZES[1] + 1


class Visit:
    """A job that expects `cost`, runs until it is told to finish, and then returns itself."""

    def __init__(self, queue, cost, key=None):
        self.started, self.finish, self.ended = (threading.Event() for _ in range(3))
        self.told = []

        def work(progress):
            expect(cost)
            self.started.set()
            try:
                while not self.finish.wait(0.01):
                    raise_if_cancelled()
            finally:
                self.ended.set()
            return self

        def listen(stage, share):
            self.told.append(stage)
            settled.set()

        settled = threading.Event()
        self.outcome = queue.submit(work, listen, key)
        self.outcome.add_done_callback(lambda _: settled.set())
        assert (settled if cost else self.started).wait(PATIENCE)


@pytest.fixture
def queue():
    return JobQueue()


@pytest.fixture
def visit(queue):
    visits = []
    yield lambda *how: visits.append(Visit(queue, *how)) or visits[-1]
    for each in visits:
        each.outcome.cancel()


def place(number):
    return f"Waiting: you are number {number} in the queue"


def test_those_who_wait_see_their_place_and_move_up(visit):
    running = [visit(LARGE) for _ in range(AT_ONCE[2])]
    first, second, third = (visit(LARGE) for _ in range(3))
    assert [each.told for each in (first, second, third)] == [[place(n)] for n in (1, 2, 3)]
    second.outcome.cancel()
    running[0].outcome.cancel()
    assert first.started.wait(PATIENCE)
    running[1].finish.set()
    assert third.started.wait(PATIENCE)
    assert third.told == [place(3), place(2), place(1), "Working"]
    assert not second.started.is_set()


@pytest.mark.parametrize("size", range(len(SIZES)))
def test_a_job_never_waits_behind_larger_ones(queue, visit, size):
    for cost in SIZES[size:]:
        larger = [visit(cost + 1) for _ in range(max(AT_ONCE) + 1)]
        assert not larger[-1].started.is_set()
    assert queue.submit(lambda _: expect(SIZES[size]) or 7, no_progress).result(PATIENCE) == 7


def test_work_that_gave_no_estimate_is_sized_by_its_passes(queue, visit):
    running, passes, told = [visit(SIZES[1]) for _ in range(AT_ONCE[1])], [], Queue()

    def work(progress):
        for number in range(3):
            raise_if_cancelled(SIZES[0] / 2)
            passes.append(number)

    outcome = queue.submit(work, lambda stage, share: told.put(stage))
    assert (told.get(timeout=PATIENCE), passes) == (place(1), [0, 1])
    running[0].finish.set()
    outcome.result(PATIENCE)
    assert passes == [0, 1, 0, 1, 2]


def test_work_that_runs_over_its_estimate_is_not_thrown_away(queue, visit):
    for _ in range(AT_ONCE[2]):
        visit(LARGE)

    def work(progress):
        expect(SIZES[1])
        for _ in range(5):
            raise_if_cancelled(SIZES[1])

    queue.submit(work, no_progress).result(PATIENCE)


def test_a_large_job_pauses_while_a_small_one_runs(queue, visit, monkeypatch):
    monkeypatch.setattr(jobs, "_LONGEST_PAUSE", PATIENCE)
    small, paused, order = visit(0), threading.Event(), []
    wait = queue.changed.wait
    monkeypatch.setattr(queue.changed, "wait", lambda seconds: paused.set() or wait(seconds))

    def work(progress):
        raise_if_cancelled(LARGE)
        order.append("large")

    large = queue.submit(work, no_progress)
    assert paused.wait(PATIENCE)
    order.append("small")
    small.finish.set()
    large.result(PATIENCE)
    assert order == ["small", "large"]


def test_a_small_job_that_never_ends_does_not_hold_a_large_one(queue, visit, monkeypatch):
    monkeypatch.setattr(jobs, "_LONGEST_PAUSE", 0.01)
    visit(0)
    queue.submit(lambda _: raise_if_cancelled(LARGE), no_progress).result(PATIENCE)


def test_equal_calls_share_a_run_that_stops_only_when_the_last_leaves(visit):
    first, second = visit(LARGE, "same"), visit(LARGE, "same")
    assert first.started.wait(PATIENCE)
    first.outcome.cancel()
    first.finish.set()
    assert second.outcome.result(PATIENCE) is first

    third, fourth = visit(LARGE, "same"), visit(LARGE, "same")
    assert third.started.wait(PATIENCE)
    third.outcome.cancel()
    fourth.outcome.cancel()
    assert visit(LARGE, "same").started.wait(PATIENCE)
    assert third.ended.wait(PATIENCE)
    assert not (second.started.is_set() or fourth.started.is_set())


def test_a_full_queue_turns_away_only_jobs_of_its_size(queue, visit, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_JOBS", 1)
    *_, refused = (visit(LARGE) for _ in range(AT_ONCE[2] + 2))
    with pytest.raises(InputError, match="busy"):
        refused.outcome.result(PATIENCE)
    assert queue.submit(lambda _: 7, no_progress).result(PATIENCE) == 7


def stopped_at(step, owner, method, work):
    """Runs a job that is stopped as the method is called that often. Returns the count of calls."""
    original, calls, ended, outcomes = getattr(owner, method), [], threading.Event(), Queue()

    def counted(*arguments, **more):
        calls.append(1)
        if len(calls) == step:
            outcomes.get(timeout=PATIENCE).cancel()
        return original(*arguments, **more)

    def run(progress):
        try:
            work(progress)
        finally:
            ended.set()

    with mock.patch.object(owner, method, counted):
        outcomes.put(outcome := JobQueue().submit(run, no_progress))
        assert ended.wait(PATIENCE)
    assert outcome.cancelled()
    return len(calls)


def serve(name, reader, progress=no_progress, /, **changes):
    return services()[name](STATE | changes, Models(lambda _: reader), progress)


CALLS = [
    ("view", {"tab": "compare", "compared": ["one", "two", "three"]}),
    ("export", {"kind": "json", "verified": True}),
    ("needs", {}),
    ("verify", {}),
    ("heads", {"passage": FILLER * 12}),
    ("head_effect", {"passage": FILLER * 12, "direction": C2Q, "heads": {"any": [1, 1]}}),
    ("sources", {}),
    ("source_heads", {}),
    *(("challenge", {"kind": kind, "map": C2Q}) for kind in ("reduce", "distract", "rival")),
]
ESTIMATED = "needs", "verify", "sources", "challenge"


@pytest.mark.parametrize(("name", "changes"), CALLS, ids=[c.get("kind", n) for n, c in CALLS])
def test_no_pass_begins_after_a_stop(name, changes, monkeypatch, tmp_path):
    monkeypatch.setenv("SPANSCOPE_CACHE", str(tmp_path))
    reader = transformer()
    model = reader.engine.model
    assert stopped_at(2, model, "forward", partial(serve, name, reader, **changes)) == 2


@pytest.mark.parametrize("kind", WRITERS)
def test_a_writer_stops_between_tokens(kind):
    reader = WRITERS[kind]()
    head = reader.engine.model.get_output_embeddings()
    assert len(reader.ask(PASSAGE, QUESTION).trace.tensors["pieces"]) > 2
    assert stopped_at(2, head, "forward", lambda _: reader.ask(PASSAGE, QUESTION)) == 2


@pytest.mark.parametrize("kind", ["torch function", "function without attention"])
def test_a_wrapped_function_stops_within_a_batch(kind):
    reader = KINDS[kind]()
    pairs, _ = [(PASSAGE, QUESTION)] * 9, reader.can
    assert stopped_at(2, reader.engine, "predict", lambda _: reader.ask_many(pairs)) == 2


def test_an_export_stops_while_it_is_drawn(load):
    export = partial(serve, "export", load("bidaf"), kind="png")
    assert stopped_at(1, drawing._Drawn, "draw", export) == 1


@pytest.mark.parametrize(
    ("model", "stage"),
    [
        ("transformer", "Reading the passage"),
        ("match-lstm", "Reading the passage"),
        pytest.param("bidaf-context", "Encoding the passage", marks=pytest.mark.hub),
        ("bidaf-parse", "Parsing the passage"),
        ("decoder", "Writing the answer"),
    ],
)
def test_a_long_view_goes_in_pieces_and_shows_them(queue, load, model, stage):
    made = KINDS | WRITERS
    reader, told = made[model]() if model in made else load(model), []
    passage = " ".join(f"Clouds drifted over {n} hills, and the wind moved." for n in range(120))
    passage = PASSAGE if model in WRITERS else passage
    work = partial(serve, "view", reader, passage=passage)
    queue.submit(work, lambda *line: told.append(line)).result(PATIENCE)
    shares = {share for name, share in told if name == stage}
    assert len(shares) > 1 and min(shares) >= 0 and max(shares) <= 1


@pytest.mark.parametrize(
    ("name", "changes"),
    [("verify", {}), ("challenge", {"kind": "reduce"}), ("challenge", {"kind": "rival"})],
)
def test_a_tool_past_the_limit_is_refused_before_any_pass(name, changes):
    reader = Watched(transformer())
    with pytest.raises(InputError, match=r"too long here.* limit for that is [\d,]+ tokens"):
        serve(name, reader, passage=FILLER * 400, **changes)
    assert not reader.passes


@pytest.mark.parametrize(("name", "changes"), [call for call in CALLS if call[0] in ESTIMATED])
def test_an_estimate_is_near_what_is_then_read(load, name, changes):
    with (
        mock.patch.object(jobs, "expect") as expected,
        mock.patch("qa_models.engines.protocol.raise_if_cancelled") as passes,
    ):
        serve(name, load("bidaf"), **changes)
    read = sum(each.args[0] for each in passes.call_args_list)
    assert read / 2 < expected.call_args.args[0] < 4 * read


@pytest.mark.parametrize("name", [name for name, each in services().items() if each.takes_state])
def test_101_edits_are_refused_before_any_pass(name):
    reader, edits = Watched(transformer()), [{"kind": "flatten", "target": C2Q}] * 101
    fields = {"kind": "json" if name == "export" else "reduce", "direction": C2Q}
    fields |= {"name": "self_attention", "around": 0, "layer": 1, "head": 1}
    with pytest.raises(InputError, match="101 edits; the limit is 100"):
        serve(name, reader, edits=edits, **fields)
    assert not reader.passes


def test_impossible_edits_among_100_are_found_without_a_pass(load):
    reader = Watched(load("bidaf"))
    edits = [{"kind": "boost", "target": C2Q, "word": n % 10, "factor": 1.1} for n in range(100)]
    view = serve("view", reader, edits=edits)
    assert list(view.edits) == [edit for edit in edits if edit["word"] < 8]
    assert view.refusal and len(reader.passes) == 2
