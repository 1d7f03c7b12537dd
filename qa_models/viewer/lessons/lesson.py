"""A lesson, and reading one from Markdown. docs/lessons.md describes the format."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct
from msgspec.structs import replace

from ...data.contents import ANY_LANGUAGE, decode, read_bytes, unpack
from ...errors import InputError, SpanScopeError
from ...figures.field_rules import TEXTS, VIEWER
from ...support.defaults import DEFAULT_MODEL
from ...support.storage import ASSETS
from ..state import State
from .fields import CARRIED_OVER, FieldError, fields_of_link, fields_of_toml

BUNDLED = (
    "finding-an-answer",
    "is-attention-explanation",
    "language-models",
    "transformer-heads",
    "fooled-and-mended",
)
_MOST_BYTES, _MOST_STEPS = 2_000_000, 100
# With no images, a lesson asks nothing of the network. Markdown then makes a link of each.
_MARKDOWN = MarkdownIt("js-default", {"html": False}).disable("image")
# A digit after the dot would be another site's anchor, such as a changelog's #v2.1.
_LINK = re.compile(
    r"(?:\[(?P<label>[^\[\]]{0,200})\]\(|^ {0,3}\[[^\]]+\]: *|(?<![^\s(]))"
    r"[^\s#()]*(?P<fragment>#v\d+\.(?!\d)[\w=-]*)[>`]?(?(label)\)?)"
)
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=[\w-]+ *[:=]).*?^(?:\1|\.\.\.) *$", re.S | re.M)
_TITLE = re.compile(r"""^title *[:=] *(["']?)(.+)\1 *$""", re.M | re.I)
# Code is matched too, so that what looks like a comment within it stays.
_COMMENT = re.compile(
    r"^[ >*+.\d-]*(?P<fence>```|~~~)`*[^`\n]*\n.*?(?:^[ >]*(?P=fence)|\Z)|`[^`\n]+`"
    r"|(?P<comment><!--.*?(?:(?P<end>-->)|\Z))",
    re.S | re.M,
)


class Step(Struct, frozen=True):
    """`line` is where the file sets `state`. `html` holds none of the file's own markup."""

    title: str
    html: str
    state: State
    line: int


class Lesson(Struct, frozen=True):
    """`name` is that of its file, and `notices` are for the teacher who opened it."""

    name: str
    title: str
    steps: list[Step]
    notices: Sequence[str] = ()

    @contextmanager
    def blaming(self, step: Step) -> Iterator[None]:
        """A model's refusal of this step becomes a mistake at its line."""
        try:
            yield
        except SpanScopeError as error:
            raise _mistake(self.name, step.line, error) from error


def read_lesson(source: str | Path) -> Lesson:
    """`source` is a file, or the name of a bundled lesson."""
    path = Path(source)
    if str(source) in BUNDLED and not path.is_file():
        path = ASSETS / "lessons" / f"{source}.md"
    elif not path.suffix and not path.exists():
        raise InputError(f"There is no file {path}. The bundled lessons: {', '.join(BUNDLED)}.")
    content = unpack(path.name, read_bytes(path, _MOST_BYTES), _MOST_BYTES)
    text, notices = decode(path.name, content, "save it as plain text", ANY_LANGUAGE)
    return replace(parse_lesson(path.name, text), notices=[f"{path.name}: {n}" for n in notices])


@cache
def bundled_lessons() -> list[Lesson]:
    return [read_lesson(ASSETS / "lessons" / f"{name}.md") for name in BUNDLED]


def parse_lesson(name: str, text: str) -> Lesson:
    return _Parser(name, text).lesson()


def _mistake(name: str, line: int, cause: object) -> InputError:
    return InputError(f"{name}, line {line}: {cause}")


def _line_ends(text: str) -> str:
    """What is left of a part that students do not see, so that later lines keep their numbers."""
    return "\n" * text.count("\n")


class _Parser:
    """It takes the headings and the states out of `lines`, which leaves the teacher's words."""

    def __init__(self, name: str, text: str) -> None:
        # A no-break space, which is easily typed after a hash, would hide a heading.
        text = re.sub(r"\r\n?", "\n", re.sub(r"(?<=#)\xa0", " ", text))
        self.name, self.title = name, Path(name).stem
        if matter := _FRONT_MATTER.match(text):
            self.title = title[2] if (title := _TITLE.search(matter[0])) else self.title
            text = _line_ends(matter[0]) + text[matter.end() :]
        text = _COMMENT.sub(self._without_comment, text)
        self.lines = text.split("\n")
        self.references: dict[str, Any] = {}
        self.tokens = _MARKDOWN.parse(text, self.references)

    def _without_comment(self, found: re.Match[str]) -> str:
        if found["comment"] and not found["end"] and found.string[found.start() - 1] == "\n":
            line = found.string.count("\n", 0, found.start()) + 1
            raise _mistake(self.name, line, "This comment is never closed. End it with “-->”.")
        return _line_ends(found[0]) if found["end"] else found[0]

    def lesson(self) -> Lesson:
        titles = self._headings("##")
        if not titles:
            raise _mistake(self.name, 1, "No step was found. Start each with “## ” and a title.")
        starts = list(titles)
        if len(starts) > _MOST_STEPS:
            cause = f"A lesson may have {_MOST_STEPS} steps at most."
            raise _mistake(self.name, starts[_MOST_STEPS] + 1, cause)
        names = {at: title for at, title in self._headings("#").items() if at < starts[0]}
        for at in [*starts, *list(names)[:1]]:
            self.lines[at] = ""

        fields: dict[str, Any] = {"model": DEFAULT_MODEL} | self._fields(range(starts[0]))[0]
        steps: list[Step] = []
        for start, stop in zip(starts, [*starts[1:], len(self.lines)], strict=True):
            own, line = self._fields(range(start, stop))
            fields = {key: fields[key] for key in CARRIED_OVER if key in fields} | own
            state, absent = State.from_fields(fields), [key for key in TEXTS if key not in fields]
            if absent and state.tab in VIEWER:
                cause = f"This step needs a {' and a '.join(absent)}"
                raise _mistake(self.name, line, f"{cause}, from a share link or a toml block.")
            html = self._html(self.lines[start if steps else 0 : stop])
            steps.append(Step(titles[start], html, state, line))
        return Lesson(self.name, next(iter(names.values()), self.title), steps)

    def _headings(self, markup: str) -> dict[int, str]:
        """Each one's words, by its place in `lines`."""
        return {
            token.map[0]: "".join(part.content for part in self.tokens[at + 1].children or ())
            for at, token in enumerate(self.tokens)
            if token.map and (token.type, token.markup, token.level) == ("heading_open", markup, 0)
        }

    def _fields(self, section: range) -> tuple[dict[str, Any], int]:
        """What a section sets, and at which line. Its block refines its link."""
        blocks = self._take_blocks(section)
        links = self._take_links(section)
        for found, kind in ((links, "share link"), (blocks, "toml block")):
            if len(found) > 1:
                cause = f"This step already has a {kind}. Start another step with “## ”."
                raise _mistake(self.name, found[1][0], cause)
        fields: dict[str, Any] = {}
        line = section.start + 1
        try:
            for line, fragment in links:
                fields |= fields_of_link(fragment, line)
            for line, source in blocks:
                fields |= fields_of_toml(source, line)
        except FieldError as error:
            raise _mistake(self.name, error.line, error) from error
        return fields, line

    def _fences(self, section: range) -> Iterator[tuple[Token, range]]:
        for token in self.tokens:
            if token.type == "fence" and token.map and token.map[0] in section:
                yield token, range(*token.map)

    def _take_blocks(self, section: range) -> list[tuple[int, str]]:
        blocks = []
        for fence, span in self._fences(section):
            if fence.info.lower().split()[:1] == ["toml"]:
                blocks.append((span.start + 1, fence.content))
                self.lines[span.start : span.stop] = [""] * len(span)
        return blocks

    def _take_links(self, section: range) -> list[tuple[int, str]]:
        """From the source, as Markdown would read the underscores in a bare link as emphasis."""
        links = []
        for at in section:
            links += [(at + 1, found["fragment"]) for found in _LINK.finditer(self.lines[at])]
            is_alone = _LINK.fullmatch(self.lines[at].strip())
            self.lines[at] = "" if is_alone else _LINK.sub(r"\g<label>", self.lines[at])
        for _, span in self._fences(section):
            if not "".join(self.lines[span.start + 1 : span.stop - 1]).strip():
                self.lines[span.start : span.stop] = [""] * len(span)
        return links

    def _html(self, lines: Sequence[str]) -> str:
        return _MARKDOWN.render("\n".join(lines), self.references)
