"""What is on show, with its titles, scales and colours. The browser and Matplotlib only draw it.

A picture holds a part for every option of every choice, so that a viewer can switch between maps,
versions and answers with no Python to ask. Each part says `when` it is on show.
"""

from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from .field_rules import COMPARE, EVERY_TAB, READ, READING, TEXTS, VIEWER, Rule, Tab

Position = Annotated[int, Meta(ge=0, lt=2**31)]
Version = Literal["before", "after", "change"]
Place = Literal["above", "below"]
Palette = Literal["above", "below", "strips", "diverging"]
PLACES: tuple[Place, Place] = "above", "below"
ONE_ROW = ("all words",)
NARROWEST_SCALE = 1e-3
WINDOW = 200
"""How many tokens of a long text are on show at once."""
# Lightness alone orders the first three scales, and blue against orange survives colour blindness.
PALETTES = {
    "light": {
        "above": ("#f3f7fb", "#b5d8ea", "#549fcd", "#1f5da6", "#0b2152"),
        "below": ("#f8f5fb", "#d9c8ec", "#a583d1", "#6b3fa8", "#2f1163"),
        "strips": ("#f3f8f6", "#8fd3c0", "#35a08e", "#11685f", "#053432"),
        "diverging": ("#9a4506", "#f0a95c", "#f6f6f6", "#74add6", "#14468f"),
    },
    "dark": {
        "above": ("#151e30", "#1d4a80", "#2f8fc0", "#8fd6e0", "#f2fbe0"),
        "below": ("#1c1a31", "#4a3184", "#8a5fd0", "#d0a9f2", "#fdeeff"),
        "strips": ("#142226", "#166b62", "#2ea892", "#8be0bd", "#effde9"),
        "diverging": ("#ffc37a", "#a85d16", "#1b2230", "#2673b0", "#a5e0fa"),
    },
}


class Floats(np.ndarray):
    """An array that travels to a browser as base64."""


def floats(values: np.ndarray) -> Floats:
    return np.asarray(values, "<f4").view(Floats)


class Choices(Struct, frozen=True, kw_only=True):
    """The part of a viewer's state that decides what a picture shows."""

    tab: Annotated[Tab, Rule(EVERY_TAB, sent="for the view", is_step=True)] = "read"
    maps: Annotated[dict[str, tuple[str | None, str | None]], Rule(VIEWER, by_model=True)] = {}
    """Each model's map above the words, and its map below them."""
    version: Annotated[Version, Rule(READ)] = "after"
    scores: Annotated[bool, Rule(READ, sent="for the view")] = False
    """Maps show their scores in place of their weights. Only then does a picture hold both."""
    pair: Annotated[tuple[str, str] | None, Rule(COMPARE, sent="for the view")] = None
    """The names of the two panes whose difference is shown."""
    opened: Annotated[dict[str, bool], Rule(COMPARE, by_model=True)] = {}
    """Whether a compared model's maps are shown beside its strip, where that was chosen."""
    own_scales: Annotated[bool, Rule(COMPARE)] = False
    """Each compared model has a colour scale of its own, in place of the shared one."""
    contrast: Annotated[float, Meta(ge=1, le=5), Rule(VIEWER)] = 1.0
    centre: Annotated[
        Position | None, Rule(VIEWER, cleared_by=(*READING, "answer", "challenge", "round", "tab"))
    ] = None
    """The token in the middle of the window. None follows the answer."""
    round: Annotated[
        Annotated[int, Meta(ge=1, lt=2**31)] | None,
        Rule(READ, cleared_by=(*READING, "answer", "edits", "options")),
    ] = None
    answer: Annotated[
        tuple[Position, Position] | str | None,
        Rule(READ, cleared_by=TEXTS, sent="always", is_step=True),
    ] = None
    """The answer that tools explain, if not the model's own: its place, or else its text."""

    @property
    def is_comparison(self) -> bool:
        return self.tab == "compare"


class Text(Struct, frozen=True):
    """Cut here, as JavaScript counts UTF-16 units. `gaps` lie before each word, and at the end."""

    side: str
    text: str
    words: tuple[str, ...]
    gaps: tuple[str, ...]
    documents: tuple[tuple[int, str], ...] = ()
    """The first word and the name of each of a passage's documents, if they have names."""


class Part(Struct, frozen=True, kw_only=True):
    when: dict[str, str]
    """The option that each of these choices must have."""


class Strip(Struct, frozen=True):
    """Whose look at the passage a row is, and the columns of that pane's answer."""

    pane: int
    colour: str
    first: int
    last: int


class Heatmap(Part, frozen=True, kw_only=True):
    """It has a column for each word of the text `along`, and may end before that text does."""

    pane: int
    map: str
    subtracted: tuple[int, Floats] | None = None
    """In a difference of two panes, the second one and its values."""
    strips: tuple[Strip, ...] = ()
    """One for each row, if the rows are of several panes. `pane` and `map` are the first's."""
    kind: str
    """What the map is, such as “Context-to-question”."""
    label: str
    """Whose it is, where there are several panes."""
    title: str
    how_to_read: str
    remark: str = ""
    """What to notice in it, where one reading has the screen to itself."""
    place: Place
    along: int
    across: int | tuple[str, ...]
    """The text whose words the rows are, or else the rows' names."""
    values: Floats
    quantity: Literal["weight", "score", "similarity", "difference", "part of peak", "r"]
    palette: Palette
    scale: tuple[float, float]
    is_compared: bool = False
    """Where scales are shared, those on show with one palette all take the widest of theirs."""

    def minus(self, less: np.ndarray, how_to_read: str) -> "Heatmap":
        values = floats(self.values - less)
        top = float(np.abs(values).max()) or NARROWEST_SCALE
        return replace(
            self,
            how_to_read=how_to_read,
            values=values,
            quantity="difference",
            palette="diverging",
            scale=(-top, top),
        )


class Mark(Part, frozen=True, kw_only=True):
    text: int
    first: int
    last: int
    kind: Literal["answer", "guess", "bar", "expected", "added", "masked"]
    colour: str = ""
    is_followed: bool = False
    """The window opens on it."""


class Note(Part, frozen=True, kw_only=True):
    """Why a heatmap is not there."""

    place: Place
    kind: str
    reason: str


class Group(Struct, frozen=True):
    """Panes with one answer, the first one's. `text` is None where they find none."""

    panes: tuple[int, ...]
    text: str | None
    remark: str
    is_changed: bool


class Likeness(Struct, frozen=True):
    """The correlation of each two panes' maps, or None where they cannot be compared."""

    subject: str
    summary: str
    panes: list[int]
    values: list[list[float | None]]


class Comparison(Struct, frozen=True):
    agreement: str
    groups: list[Group]
    likeness: list[Likeness]
    passages: list[int]
    """The text that stands for each passage, as models may cut one into different words."""
    left_out: tuple[str, ...]


AnyPart = TypeVar("AnyPart", bound=Part)


class Picture(Struct, frozen=True):
    """`options` lists those of each choice, the usual one first."""

    texts: list[Text]
    options: dict[str, list[str]]
    heatmaps: list[Heatmap]
    marks: list[Mark]
    notes: list[Note]
    comparison: Comparison | None = None

    def number_of(self, text: Text) -> int:
        """Adds it if it is new. Readings with the same words share one text."""
        if text not in self.texts:
            self.texts.append(text)
        return self.texts.index(text)

    def chosen(self, choices: Choices) -> dict[str, str]:
        wanted = {"version": choices.version, "span": span_option(choices.answer, choices.round)}
        wanted["numbers"] = "scores" if choices.scores else "weights"
        wanted["scales"] = "own" if choices.own_scales else "shared"
        for model, is_open in choices.opened.items():
            wanted[open_choice(model)] = "open" if is_open else "closed"
        for model, names in choices.maps.items():
            for place, name in zip(PLACES, names, strict=True):
                wanted[map_choice(place, model)] = name or ""
        return {
            choice: wanted[choice] if wanted.get(choice) in options else options[0]
            for choice, options in self.options.items()
        }

    def on_show(self, parts: Iterable[AnyPart], choices: Choices) -> list[AnyPart]:
        chosen = self.chosen(choices).items()
        return [part for part in parts if part.when.items() <= chosen]

    def heatmaps_on_show(self, choices: Choices) -> list[Heatmap]:
        shown = self.on_show(self.heatmaps, choices)
        sharing = [each for each in shown if each.is_compared and not choices.own_scales]
        widest = {each.palette: each.scale for each in sorted(sharing, key=lambda h: h.scale[1])}
        return [
            replace(each, scale=widest.get(each.palette, each.scale)) if each.is_compared else each
            for each in shown
        ]


def map_choice(place: Place, model: str) -> str:
    return f"{place} {model}"


def open_choice(model: str) -> str:
    return f"maps {model}"


def span_option(answer: tuple[int, int] | str | None = None, round: int | None = None) -> str:
    if isinstance(answer, tuple):
        return f"{answer[0]},{answer[1]}"
    return answer or (f"round {round}" if round else "usual")
