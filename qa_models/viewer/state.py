"""The one value from which the screen, a share link and every export are made.

The browser holds it, and `js/state.js` changes it by the rule of each field. After changing a
field, run `python -m qa_models.viewer.declarations`.
"""

from dataclasses import replace
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Struct

from ..errors import InputError
from ..explain.challenges.order import Arrangement
from ..figures.field_rules import COMPARE, EVERY_TAB, READ, READING, TEXTS, VIEWER, Rule
from ..figures.pane import place_or_text
from ..figures.picture import Choices, Position
from ..figures.square import SquareChoice
from ..options import OPTIONS, AskOptions
from ..reader import Reader
from ..reading import Reading
from ..text.passage import Document, Passage, PassageLike
from .calls import converted, plain
from .deletions import Shortened, shortened
from .links import DAMAGED_LINK, fields_in, link_of
from .tab_choices import DatasetChoice, TrainingChoice

TEST_ATTENTION, _HOW_IT_WORKS = "Test attention", "How it works"
FORMER_TOOLS = {"Layers": _HOW_IT_WORKS, "Verify": TEST_ATTENTION}
"""As stored links and lessons name them."""
_OPTIONS_BY_MODEL = "layer", "head", "heads", "prompt"
SHARED_OPTIONS = [name for name in OPTIONS if name not in _OPTIONS_BY_MODEL]

_ASKED = Rule(VIEWER, sent="always", is_step=True)
_HEAD_CHOICE = Rule(VIEWER, by_model=True, sent="always")
_COMPARED = Rule(COMPARE, sent="for the view", is_step=True)
_UNSHARED = Rule((), cleared_by=("passage",))
_WORKED = Rule(READ, _HOW_IT_WORKS, cleared_by=("model",))


class Expected(Struct, frozen=True):
    """`text` is None if the passage has no answer; `note` says who says so."""

    text: str | None = None
    start: Position = 0
    note: str = ""
    others: tuple[str, ...] = ()
    """Further answers that count as right."""


class Finding(Struct, frozen=True):
    """What a challenge found: a shorter question, text to append, an edit, an order, or nothing."""

    kind: Literal["reduce", "distract", "rival", "order"]
    summary: str = ""
    steps: tuple[tuple[str, str, float], ...] = ()
    """Each shorter question, the word that it lost, and its answer's probability."""
    question: str | None = None
    appended: str | None = None
    edit: dict[str, Any] | None = None
    summaries: tuple[str, ...] = ()
    """Each step's own. `summary` and `question` are those of the step on show."""
    positions: tuple[Position, ...] = ()
    """Of the word that each step lost, among the whole question's tokens."""
    order: tuple[Position, ...] = ()
    """The documents' positions, in the order on show."""
    places: tuple[tuple[Arrangement, ...], ...] = ()
    """What was tried with the answer's document, named `moved`, in each place."""
    moved: str = ""

    @property
    def found(self) -> bool:
        return bool(self.question or self.appended or self.edit or self.order)


class State(Choices, frozen=True, kw_only=True):
    """Each field needs a default, so that earlier links still open, and a `Rule`."""

    passage: Annotated[str, _ASKED] = ""
    documents: Annotated[tuple[Document, ...], replace(_ASKED, cleared_by=("passage",))] = ()
    """If there are any, `passage` is their text, which a link or a lesson then leaves out."""
    switched_off: Annotated[
        tuple[tuple[Position, Document], ...], replace(_UNSHARED, is_step=True)
    ] = ()
    """Each with its place in the page's list of documents."""
    open_document: Annotated[Position, _UNSHARED] = 0
    """The place in that list of the one whose text is in the passage box."""
    question: Annotated[str, _ASKED] = ""
    expected: Annotated[Expected | None, Rule(VIEWER, cleared_by=TEXTS, sent="for the view")] = None
    model: Annotated[str, Rule(READ, sent="always", is_step=True)] = ""
    options: Annotated[AskOptions, Rule(VIEWER, sent="always")] = AskOptions()
    """For every model. Each has its own layer, heads and prompt, in the fields below."""
    heads: Annotated[dict[str, tuple[Position | None, Position | None]], _HEAD_CHOICE] = {}
    """Each model's layer and head."""
    head_sets: Annotated[dict[str, tuple[tuple[Position, Position], ...]], _HEAD_CHOICE] = {}
    """Several heads of a model, whose mean is shown where no layer or head is chosen."""
    prompts: Annotated[
        dict[str, str], Rule(VIEWER, by_model=True, sent="always", is_step=True)
    ] = {}
    """Where it is not the default."""
    edits: Annotated[
        tuple[dict[str, Any], ...], Rule(READ, cleared_by=READING, sent="always", is_step=True)
    ] = ()
    head_direction: Annotated[str | None, Rule(READ, "Heads")] = None
    """The direction in which the Heads tool measures and cuts the chosen head."""
    square: Annotated[SquareChoice | None, Rule(READ, cleared_by=("model",))] = None
    """What the whole attention shows. Once this is set, it stays open beside any tool."""
    challenge: Annotated[
        Finding | None,
        Rule(
            READ,
            cleared_by=(*READING, "documents", "options", "prompts", "edits", "answer"),
            sent="for the view",
            is_step=True,
        ),
    ] = None
    verified: Annotated[bool, Rule(READ, cleared_by=(*READING, "prompts"))] = False
    trial_edits: Annotated[Position, Rule(READ, cleared_by=(*READING, "edits"))] = 0
    """How many of the last edits show a verdict's trial. The verdicts leave them out."""
    compared: Annotated[tuple[str, ...], _COMPARED] = ()
    second_question: Annotated[str, _COMPARED] = ""
    second_passage: Annotated[str, _COMPARED] = ""
    second_document: Annotated[str, _COMPARED] = ""
    """The name of the document that `second_passage` stands in for, if not for them all."""
    tool: Annotated[str | None, Rule(VIEWER)] = None
    stage: Annotated[str, _WORKED] = ""
    worked_map: Annotated[str, _WORKED] = ""
    worked_row: Annotated[Position | None, Rule(READ, _HOW_IT_WORKS, cleared_by=READING)] = None
    """The stage that How it works has open, and the map and the row that it works out."""
    lesson: Annotated[tuple[str, Position] | None, Rule(EVERY_TAB, is_step=True)] = None
    """The open lesson's name, and its step, from 0."""
    dataset: Annotated[DatasetChoice, Rule(("dataset",))] = DatasetChoice()
    training: Annotated[TrainingChoice, Rule(("training",))] = TrainingChoice()

    def __post_init__(self) -> None:
        if self.tool in FORMER_TOOLS:
            msgspec.structs.force_setattr(self, "tool", FORMER_TOOLS[self.tool])
        if self.documents:
            msgspec.structs.force_setattr(self, "passage", Passage.of(self.documents).text)

    @classmethod
    def from_dict(cls, sent: Any) -> "State":
        """Checks the form of what a browser sent; the reader checks the content."""
        return converted(sent, cls)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "State":
        """The reverse of `fields`."""
        options = {name: fields[name] for name in SHARED_OPTIONS if name in fields}
        return cls.from_dict(fields | {"options": options})

    @classmethod
    def from_link(cls, fragment: str) -> "State":
        fields = fields_in(fragment)
        try:
            return cls.from_fields(fields)
        except InputError as error:
            raise InputError(DAMAGED_LINK) from error

    @classmethod
    def of(cls, reading: Reading) -> "State":
        """The state in which the viewer would ask for this reading."""
        options = reading.inquiry.options
        is_narrowed = options.layer or options.head
        return cls(
            **passage_fields(reading.inquiry.passage),
            question=reading.question,
            model=reading.model,
            options=AskOptions(**{name: getattr(options, name) for name in SHARED_OPTIONS}),
            heads={reading.model: (options.layer, options.head)} if is_narrowed else {},
            head_sets={reading.model: options.heads} if options.heads else {},
            prompts={reading.model: reading.prompt} if reading.prompt else {},
            edits=tuple(edit.to_dict() for edit in reading.edits),
            answer=place_or_text(reading.chosen) if reading.chosen else None,
        )

    @property
    def models(self) -> tuple[str, ...]:
        return self.compared if self.is_comparison else (self.model,)

    @property
    def asked(self) -> PassageLike:
        return self.documents or self.passage

    def shortened(self, reader: Reader) -> Shortened:
        return shortened(reader, self.asked, self.question, self.edits)

    def arguments(self, reader: Reader) -> dict[str, Any]:
        """What `ask` and every tool take, so that they all speak of the same answer."""
        layer, head = self.heads.get(self.model, (None, None)) if reader.can.heads else (None, None)
        passage, edits, _ = self.shortened(reader)
        return self.options.to_dict() | {
            "passage": passage,
            "question": self.question,
            "edits": edits,
            "layer": layer,
            "head": head,
            "heads": None if layer or head else self.head_sets.get(self.model) or None,
            "prompt": self.prompts.get(self.model),
            "answer": self.answer,
        }

    def on_tab(self) -> "State":
        """Without what belongs to other tabs and other models."""
        kept = {name: getattr(self, name) for name, rule in RULES.items() if self.tab in rule.tabs}
        for name, value in kept.items():
            if RULES[name].by_model:
                kept[name] = {model: value[model] for model in self.models if model in value}
        return State(**kept)

    def shown(self) -> "State":
        """All that may be shared. `shownState` in js/state.js is the same."""
        closed = [name for name, rule in RULES.items() if rule.tool not in (None, self.tool)]
        return self.on_tab().changed(**{name: getattr(BLANK, name) for name in closed})

    def before_trial(self) -> "State":
        own = max(0, len(self.edits) - self.trial_edits)
        return self.changed(edits=self.edits[:own], trial_edits=0)

    def changed(self, **fields: Any) -> "State":
        """A new `passage` replaces the documents."""
        dropped = {"documents": ()} if "passage" in fields else {}
        return msgspec.structs.replace(self, **dropped | fields)

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, enc_hook=plain)

    def fields(self) -> dict[str, Any]:
        """As a link or a lesson holds it: no defaults, and the options among the other fields."""
        fields = _differences(self.to_dict(), BLANK.to_dict())
        options: dict[str, Any] = fields.pop("options", {})
        return fields | options | ({"passage": ""} if self.documents else {})

    def to_link(self) -> str:
        """A URL fragment."""
        return link_of(self.shown().fields())


BLANK = State()
FIELD_TYPES = get_type_hints(State, include_extras=True)
RULES: dict[str, Rule] = {name: kind.__metadata__[-1] for name, kind in FIELD_TYPES.items()}


def passage_fields(passage: Passage) -> dict[str, Any]:
    """As a state holds it."""
    is_plain = not any(each.name or each.pages for each in passage.documents)
    return {"passage": passage.text, "documents": () if is_plain else passage.documents}


def _differences(these: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _differences(value, usual[key]) if isinstance(usual.get(key), dict) else value
        for key, value in these.items()
        if value != usual.get(key)
    }
