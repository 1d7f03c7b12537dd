"""What a state shows, as a file to take away."""

from collections.abc import Sequence

import msgspec

from ...errors import InputError
from ...figures.export import printed, record_of
from ...figures.pane import Pane
from ...figures.printout import printout_of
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
    panes, verdicts = panes_of(state, models), None
    is_lone = len(panes) == 1 and not state.is_comparison
    if state.verified and is_lone and models.reader(state.model).can.verdict:
        verdicts = exported_verdicts(state, models, progress)
    jobs.expect(jobs.SECONDS)
    return Download(f"spanscope.{kind}", export_bytes(state, panes, kind, verdicts))


def export_bytes(
    state: State, panes: Sequence[Pane], kind: str, verdicts: ExportedVerdicts | None = None
) -> bytes:
    if kind not in EXPORT_FORMATS:
        raise InputError(f"An export must end in .{', .'.join(EXPORT_FORMATS)}.")
    challenge = state.challenge
    if kind == "json":
        found: Data = {"challenge": challenge} if challenge else {}
        found |= {"verdicts": verdicts.records} if verdicts else {}
        return msgspec.json.encode(record_of(panes, state) | found)
    if kind != "html":
        lines = finding_lines(challenge) if challenge else []
        lines += verdicts.lines if verdicts else []
        return printed(printout_of(panes, state, lines), kind)
    tool = TEST_ATTENTION if verdicts else state.tool
    state = state.changed(tool=tool, verified=bool(verdicts), lesson=None)
    held = {"state": state, "view": view_of(state, panes), "verdicts": verdicts and verdicts.shown}
    data = msgspec.to_builtins(held, enc_hook=plain)
    models = ", ".join(dict.fromkeys(pane.reading.model for pane in panes))
    return standalone_page(f"SpanScope: {models}", MODULES / "exported.js", data).encode()
