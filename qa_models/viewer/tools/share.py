"""What a state shows, as a file to take away."""

from collections.abc import Sequence

import msgspec

from ...errors import InputError
from ...explain import SelfAttention
from ...explain.document_answers import DocumentAnswers
from ...figures.export import printed, record_of
from ...figures.layout import layout_of
from ...figures.pane import Pane
from ...figures.square import SquareChoice
from ...figures.standalone import MODULES, standalone_page
from ...support import jobs
from ...support.progress import Progress
from ..calls import Data, Download, plain
from ..lessons.fields import step_of
from ..models import Models
from ..panes import panes_of
from ..services import service
from ..state import TEST_ATTENTION, State
from ..view import view_of
from .challenge import finding_lines
from .documents import document_answers
from .square import replies_for, shown, square_record, whole_of
from .verify import ExportedVerdicts, exported_verdicts

EXPORT_FORMATS = ("svg", "pdf", "png", "html", "json")


class StepText(msgspec.Struct):
    text: str


@service
def lesson_step(state: State, models: Models, progress: Progress) -> StepText:
    return StepText(step_of(state))


@service
def export(state: State, models: Models, progress: Progress, *, kind: str) -> Download:
    state = state.shown()
    is_alone, whole, verdicts = models.reads_alone(state), None, None
    panes = [] if is_alone else models.checks.shown(state, panes_of(state, models))
    is_lone = len(panes) == 1 and not state.is_comparison
    if state.verified and is_lone and models.reader(state.model).can.verdict:
        verdicts = exported_verdicts(state, models, progress)
    if is_alone or (is_lone and state.square):
        state = state.changed(square=(choice := state.square or SquareChoice()))
        whole = whole_of(state, models, choice.name, choice.centre)
    has_several = is_lone and len(state.documents) > 1
    own = document_answers(state, models, progress) if has_several else None
    jobs.expect(jobs.SECONDS)
    return Download(f"spanscope.{kind}", export_bytes(state, panes, kind, verdicts, whole, own))


def export_bytes(
    state: State,
    panes: Sequence[Pane],
    kind: str,
    verdicts: ExportedVerdicts | None = None,
    whole: SelfAttention | None = None,
    own_answers: DocumentAnswers | None = None,
) -> bytes:
    """While the `whole` attention is open, a figure is of that."""
    if kind not in EXPORT_FORMATS:
        raise InputError(f"An export must end in .{', .'.join(EXPORT_FORMATS)}.")
    challenge, choice = state.challenge, state.square or SquareChoice()
    if kind == "json":
        found: Data = {"challenge": challenge} if challenge else {}
        found |= {"verdicts": verdicts.records} if verdicts else {}
        found |= {"document_answers": own_answers} if own_answers else {}
        found |= {"square": square_record(whole, choice)} if whole else {}
        return msgspec.json.encode((record_of(panes, state) if panes else {}) | found)
    if kind != "html" and whole:
        from ...figures.square_drawing import square_bytes  # Matplotlib is slow to import.

        return square_bytes(*shown(whole, choice), kind)
    if kind != "html":
        lines = finding_lines(challenge) if challenge else []
        lines += [own_answers.summary] if own_answers else []
        lines += verdicts.lines if verdicts else []
        return printed(layout_of(panes, state, lines), kind)
    tool = TEST_ATTENTION if verdicts else state.tool
    state = state.changed(tool=tool, verified=bool(verdicts), lesson=None)
    held: Data = {
        "state": state,
        "view": msgspec.structs.replace(view_of(state, panes), document_answers=own_answers),
        "verdicts": verdicts and verdicts.shown,
    }
    held["square"] = replies_for(whole, choice) if whole else None
    data = msgspec.to_builtins(held, enc_hook=plain)
    models = ", ".join(dict.fromkeys(pane.reading.model for pane in panes)) or state.model
    return standalone_page(f"SpanScope: {models}", MODULES / "exported.js", data).encode()
