"""A model's whole attention, inside Heads. One kept pass serves every head."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ...attention.maps import finite_or_none
from ...attention.rewrites import describe_reach, targets
from ...errors import InputError
from ...explain.whole_attention import SelfAttention, read_whole
from ...figures.picture import Position, floats
from ...figures.square import (
    SquareChoice,
    SquareHead,
    SquareOverview,
    cells_of,
    head_of,
    overview_of,
    window_of,
)
from ...inquiry import Inquiry
from ...support.devices import using
from ...support.progress import Progress
from ..calls import Data
from ..models import Models
from ..services import service
from ..state import State

# Its cost grows with the cube of the length.
_MOST_ROLLED_OUT = 1024


@service
def square_overview(
    state: State, models: Models, progress: Progress, *, name: str, around: Position
) -> SquareOverview:
    return _overview(whole_of(state, models, name, around), around)


@service
def square_head(
    state: State,
    models: Models,
    progress: Progress,
    *,
    name: str,
    around: Position,
    layer: Position,
    head: Position | None,
) -> SquareHead:
    """With no `head`, the rollout up to that layer."""
    return _head(whole_of(state, models, name, around), around, layer, head)


def whole_of(state: State, models: Models, name: str, around: int) -> SelfAttention:
    reader, state = models.reader(state.model), state.changed(heads={}, head_sets={})

    def read() -> SelfAttention:
        is_written = reader.can.writes and not models.reads_alone(state)
        reading = models.read(state).reading if is_written else None
        return read_whole(reader, Inquiry.of(**state.arguments(reader)), around, reading)

    # A language model reads the whole text at once, so its windows share a pass.
    whole = models.kept_pass(state, 0 if reader.can.writes else around, read)
    # With no question, an encoder-decoder has only its encoder's.
    return whole if not name or name in {*reader.can.squares} - {*whole.squares} else whole[name]


def replies_for(whole: SelfAttention, choice: SquareChoice) -> list[tuple[str, Data, Any]]:
    """Each call, with its own fields and its reply, that a file needs in order to show a choice."""
    fields: Data = {"name": choice.name, "around": choice.centre}
    replies: list[Any] = [("square_overview", fields, _overview(whole, choice.centre))]
    if layer := choice.layer:
        square = whole.square
        can_roll = square.rows is square.columns and len(square.rows) <= _MOST_ROLLED_OUT
        for head in (choice.head or 1, *[None] * can_roll):
            reply = _head(whole, choice.centre, layer, head)
            replies.append(("square_head", fields | {"layer": layer, "head": head}, reply))
    return replies


def shown(
    whole: SelfAttention, choice: SquareChoice
) -> tuple[SquareOverview, SquareHead | None, SquareChoice, list[str]]:
    """What a figure is drawn from. The last are the lines of its heading."""
    overview, head = _overview(whole, choice.centre), None
    title = f"{whole.reader.name}: {whole.square.spec.title}"
    if choice.layer is not None:
        number = None if choice.shows == "rollout" else 1 if choice.head is None else choice.head
        head = _head(whole, choice.centre, choice.layer, number)
        own = [h.words for h in overview.heads if (h.layer, h.head) == (choice.layer, number)]
        what = f"head {number} ({own[0]})" if own else "rollout up to it (derived)"
        is_by_value = choice.shows == "by value" and head.value_sizes is not None
        title += f", layer {choice.layer}, {what}{', weight × value size' * is_by_value}"
    lines = [title, *filter(None, [whole.inquiry.question.strip()]), *overview.edits]
    if choice.without_sinks:
        lines.append("The first token and separators are left out of the colour scale.")
    if (count := max(map(len, window_of(whole.square, choice.centre)))) < overview.length:
        lines.append(f"A window of {count} of its {overview.length:,} pieces.")
    return overview, head, choice, lines


def square_record(whole: SelfAttention, choice: SquareChoice) -> Data:
    overview, head, _, lines = shown(whole, choice)
    heads = msgspec.to_builtins(overview.heads)
    record = {
        "title": lines[0],
        "edits": overview.edits,
        "habits": [*overview.habits],
        "heads": heads,
    }
    if head is None:
        return record
    rows, columns, values, top = cells_of(overview, head, choice)
    cells = {"rows": rows, "columns": columns, "values": finite_or_none(values), "scale": (0, top)}
    return record | cells


def _overview(whole: SelfAttention, around: int) -> SquareOverview:
    engine, options, squares = whole.reader.engine, whole.inquiry.options, [*whole.squares.values()]
    points = engine.edit_points if whole.inquiry.question.strip() and engine.can_answer else ()
    blocks = dict.fromkeys(spec.direction for spec in points if spec.within == whole.name)
    # In a later window an edit's positions are not those of the axes, so they stay numbers.
    axes = {a.name: a for s in squares for a in (s.rows, s.columns) if len(a) >= (s.length or 0)}
    specs = [targets(edit, engine.edit_points)[0] for edit in options.edits]
    edits = [
        edit.describe(axes.get(spec.looker), axes.get(spec.looked_at)) + describe_reach(edit, spec)
        for edit, spec in zip(options.edits, specs, strict=True)
    ]
    with using(engine.device):
        return replace(overview_of(whole.square, squares, around), blocks=[*blocks], edits=edits)


def _head(whole: SelfAttention, around: int, layer: int, head: int | None) -> SquareHead:
    if head is not None:
        whole.check(layer, head)
        with using(whole.reader.device):
            return head_of(whole.square, layer, head, around)
    if len(whole.square.rows) > _MOST_ROLLED_OUT:
        raise InputError(
            f"Here rollout takes {_MOST_ROLLED_OUT:,} pieces at most; in Python, more."
        )
    rows, _ = window_of(whole.square, around)
    return SquareHead(floats(whole.rollout(layer)[rows.start : rows.stop, rows.start : rows.stop]))
