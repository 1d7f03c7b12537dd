"""Reading a lesson's file, and the command that writes it offline."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_models.errors import InputError
from qa_models.explain import Block, Boost, Shuffle
from qa_models.figures.standalone import MODULES
from qa_models.options import AskOptions
from qa_models.viewer.lessons.fields import step_of
from qa_models.viewer.lessons.lesson import parse_lesson, read_lesson
from qa_models.viewer.lessons.readers import check_steps
from qa_models.viewer.models import Models
from qa_models.viewer.state import Expected, Finding, State

from .support import FILLER, FIXTURES, HOSTILE, PASSAGE, QUESTION

STORED = FIXTURES / "format-lesson-1"
C2Q = "context_to_question"
FIRST = f'## One\n```toml\nmodel = "bidaf"\npassage = "{PASSAGE}"\nquestion = "{QUESTION}"\n```\n'
LINK = State(passage="a_b_c", question="q", model="bidaf").to_link()


def second(*lines):
    """A lesson whose second step sets these, from line 9 on."""
    return "\n".join([f"{FIRST}## Two", "```toml", *lines, "```", ""])


def test_a_lesson_of_the_first_format_opens_whole(load):
    lesson = read_lesson(STORED / "lesson.md")
    assert lesson.title == "The canal"
    expected = json.loads((STORED / "steps.json").read_text())
    for step, stored in zip(lesson.steps, expected, strict=True):
        assert (step.title, step.state) == (stored["title"], State.from_dict(stored["state"]))
        assert all(words in step.html for words in stored["words"])
        assert bool(step.html) == bool(stored["words"])
    check_steps(lesson, Models(load))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    text = (STORED / "lesson.md").read_text("utf-8")
    for usual in ("```toml", "tool =", '"Verify"', '"compare"', '"block"', 'model = "bidaf"'):
        assert usual in text
        text = text.replace(usual, usual.upper())
    text = text.replace("## ", "##\xa0")
    (tmp_path / "LESSON.MD").write_bytes(text.replace("\n", line_end).encode(encoding))
    lesson, usual = read_lesson(tmp_path / "LESSON.MD"), read_lesson(STORED / "lesson.md")
    assert (lesson.title, lesson.steps) == (usual.title, usual.steps)


@pytest.mark.parametrize(
    ("encoding", "name", "words"),
    [
        ("cp1250", "Windows-1250", "Přečtěte si otázku. Které slovo je důležité?"),
        ("shift_jis", "Shift-JIS", "質問を読んでください。"),
        ("cp1252", "Windows-1252", "Où regarde « Voss » ? C’est très facile."),
    ],
)
def test_a_file_that_is_not_in_unicode_is_read_with_a_notice(tmp_path, encoding, name, words):
    (tmp_path / "mine.md").write_bytes(f"{FIRST}{words}\n".encode(encoding))
    lesson = read_lesson(tmp_path / "mine.md")
    assert lesson.steps[0].html == f"<p>{words}</p>\n"
    assert f"mine.md: The file is not in Unicode, and was read as {name}." in lesson.notices[0]


@pytest.mark.parametrize(
    "matter", ['---\ntitle: "Mills"\n# draft\n---', "+++\ntitle = 'Mills'\n+++"]
)
def test_students_see_no_comment_and_no_front_matter(matter):
    hidden = f"<!-- The key.\n## Spare\n{LINK}\n```toml\ntool = 'Edit'\n```\n-->"
    words = "Who? <!-- Voss -->Write `<!-- so -->`, or <!-- alone."
    text = "\n".join([matter, second('question = "<!-- a -->"'), hidden, words])
    lesson = parse_lesson("a.md", text.replace("\n", "\r\n"))
    assert (lesson.title, lesson.steps[1].state.question) == ("Mills", "<!-- a -->")
    shown = "<p>Who? Write <code>&lt;!-- so --&gt;</code>, or &lt;!-- alone.</p>\n"
    assert [step.html for step in lesson.steps] == ["", shown]


@pytest.mark.parametrize("form", ["{}", "<{}>", "`{}`", "[]({})", "```\n{}\n```", "[here]: {}"])
def test_a_link_may_be_pasted_in_any_form(form):
    pasted = form.format(f"http://127.0.0.1:7860/{LINK}")
    [step] = parse_lesson("a.md", f"## One\n\nLook.\n\n{pasted}\n").steps
    assert (step.state.passage, step.html) == ("a_b_c", "<p>Look.</p>\n")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# Only a title\n\nAnd words.", 1, "No step"),
        ("\n## One\nWords alone.", 2, "needs a passage and a question"),
        (second('tool = "Edit"', 'qestion = "Who?"'), 10, "Is it question"),
        (second("", "question = Who?"), 10, "not TOML"),
        (second("question = “Who?”"), 9, "straight quotes"),
        (second('tool = "Wrench"'), 9, "one of Edit"),
        (second('worked_row = "seven"'), 9, "worked_row cannot be read"),
        (second("", "[[edits]]", 'kind = "melt"'), 10, "needs a kind"),
        (second("format = 2"), 9, "newer SpanScope"),
        (f"{FIRST}## Two\n\n{LINK[:-9]}", 9, "cut short"),
        (f"{FIRST}## Two\n{LINK}\n{LINK}", 9, "already has a share link"),
        (f"{FIRST}```toml\n```", 7, "already has a toml block"),
        (f"---\nby: me\n---\n<!--\n-->\n{FIRST}<!-- The key", 12, "never closed"),
        (FIRST + "## More\n" * 100, 106, "100 steps at most"),
    ],
)
def test_a_mistake_names_its_line(text, line, cause):
    with pytest.raises(InputError, match=rf"^mine\.md, line {line}: .*{cause}"):
        parse_lesson("mine.md", text.replace("\n", "\r\n"))


def test_no_text_becomes_markup_or_a_request():
    words = (
        f"{HOSTILE}\n\n[a](javascript:boom()) ![b](http://127.0.0.1:1/b.png)\n\n<script>x</script>"
    )
    [step] = parse_lesson("a.md", f"{FIRST}{words}").steps
    assert "&lt;img src=x onerror=boom()&gt;" in step.html
    assert not any(sign in step.html for sign in ("<img", "<script", "<b>", 'href="javascript'))


POSITIONS = st.integers(0, 99)
TEXTS = st.text() | st.sampled_from([HOSTILE, f"a\n```\n## b\r\n{LINK}", '"""\\'])
EDITS = st.one_of(
    st.builds(Shuffle, st.just(C2Q), POSITIONS),
    st.builds(Block, st.just(C2Q), POSITIONS, st.none() | POSITIONS),
    st.builds(Boost, st.just(C2Q), POSITIONS, st.none(), st.floats(0.01, 100)),
)


@given(
    st.builds(
        State,
        passage=TEXTS,
        question=TEXTS,
        model=st.just("a/b"),
        options=st.builds(AskOptions, no_answer_threshold=st.none() | st.floats(0, 1)),
        expected=st.none() | st.builds(Expected, st.none() | TEXTS, POSITIONS),
        edits=st.lists(EDITS.map(lambda edit: edit.to_dict()), max_size=2).map(tuple),
        heads=st.dictionaries(st.just("a/b"), st.tuples(st.integers(1, 9), st.none())),
        challenge=st.none() | st.just(Finding("reduce", "Short.", (("Who?", "did", 0.5),), "Who?")),
        tool=st.sampled_from([None, "Edit", "How it works"]),
    )
)
def test_a_copied_step_gives_its_state_back(state):
    assert parse_lesson("a.md", FIRST + step_of(state)).steps[1].state == state


def test_a_copied_step_is_readable_and_holds_only_what_is_on_show():
    edits = (Block(C2Q, 0).to_dict(),)
    unseen = {"compared": ("a",), "lesson": ("a.md", 1), "heads": {"b": (None, None), "c": (1, 1)}}
    maps = {"b": (None, "lower")}
    state = State(passage="P", question="Q", model="b", maps=maps, edits=edits, **unseen)
    block = step_of(state).partition("```toml\n")[2]
    assert " ".join(block.split()) == (
        'passage = "P" question = "Q" model = "b" [maps] b = ["", "lower"] '
        f'[[edits]] kind = "block" target = "{C2Q}" word = 0 ```'
    )


def test_a_copied_step_names_its_stage():
    worked = {"tool": "How it works", "stage": "Attention flow", "worked_row": 0}
    step = step_of(State(passage="P", question="Q", heads={"": (None, None)}, **worked))
    assert step.endswith('stage = "Attention flow"\nworked_row = 0\n```\n')


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('model = "bidaff"', "bidaff"),
        ('tab = "compare"\ncompared = ["bidaf", "bidaff"]', "bidaff"),
        (f'edits = [{{kind = "block", target = "{C2Q}", word = 50}}]', "lies outside"),
        ('stage = "Atention"', "The stages of bidaf are"),
        ('worked_map = "context-to-question"', "It has: context_to_question"),
        (f'passage = "{FILLER * 20}"', "400 tokens at most"),
    ],
)
def test_what_only_a_model_can_tell_names_its_step(spanscope, tmp_path, setting, cause):
    (source := tmp_path / "mine.md").write_text(second(setting))
    mistake = spanscope("lesson", source, "--output", tmp_path / "mine.html").mistake
    assert "mine.md, line 8: " in mistake
    assert cause in mistake
    assert not (tmp_path / "mine.html").exists()


@pytest.mark.parametrize("command", [["lesson"], ["serve", "--lesson"]])
def test_a_lesson_never_has_code_run(spanscope, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("open('ran', 'w')")
    (tmp_path / "mine.md").write_text(second('model = "mine.py:reader"'))
    assert "line 8: A lesson cannot run mine.py:reader" in spanscope(*command, "mine.md").mistake
    assert not (tmp_path / "ran").exists()


def test_the_command_keeps_the_source_and_names_the_bundled_lessons(spanscope, tmp_path):
    (source := tmp_path / "mine.md").write_text(FIRST)
    assert "mine.md" in spanscope("lesson", source, "--output", source).mistake
    assert source.read_text() == FIRST
    assert "finding-an-answer" in spanscope("lesson", tmp_path / "finding").mistake


def test_the_command_says_what_its_file_lacks_and_when_it_is_large(
    spanscope, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.md").write_text(second('tab = "dataset"') + "Voilà, c’est ça.", "cp1252")
    usual = spanscope("lesson", "mine.md").err
    assert "line 8: This step shows the Dataset tab" in usual
    assert "read as Windows-1252" in usual and "large" not in usual
    size = (tmp_path / "mine.html").stat().st_size
    for limit, is_large in ((size, False), (1000, True)):
        monkeypatch.setattr("qa_models.viewer.lessons.offline.BYTES_FOR_TEN_STEPS", limit)
        assert ("large" in spanscope("lesson", "mine.md").err) == is_large
        assert (tmp_path / "mine.html").stat().st_size < size


def test_a_step_can_name_every_tool_of_the_page():
    sources = "".join(path.read_text("utf-8") for path in (MODULES / "tools").glob("*.js"))
    tools = re.findall(r'(?:^    name:|^const NAME =) "(.+)"', sources, re.M)
    assert len(tools) >= 8
    for tool in tools:
        assert parse_lesson("a.md", second(f'tool = "{tool}"')).steps[1].state.tool == tool
