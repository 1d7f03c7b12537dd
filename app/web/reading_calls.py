"""What the page asks of the server: every service of the viewer, and a few calls of its own."""

from functools import partial
from itertools import groupby

from qa_models import SpanScopeError
from qa_models.data.documents import parse_document
from qa_models.data.examples import bundled_examples
from qa_models.figures.field_rules import VIEWER
from qa_models.support import jobs
from qa_models.support.progress import Progress
from qa_models.viewer.calls import Data, Upload, converted
from qa_models.viewer.lessons.lesson import Lesson, bundled_lessons
from qa_models.viewer.models import Models
from qa_models.viewer.services import services
from qa_models.viewer.state import State

from .calls import Handler
from .served_models import ServedModels


def reading_calls(served: ServedModels, lesson: Lesson | None = None) -> dict[str, Handler]:
    models = Models(served.reader, served.label, served.checks)

    def relay(name: str, data: Data, progress: Progress) -> object:
        return services()[name](data, models, progress)

    def download(data: Data, progress: Progress) -> Data:
        jobs.expect(jobs.MINUTES)
        served.fetch_offered(data.get("model"), progress)
        return served.catalogue()

    return {
        **{name: partial(relay, name) for name in services()},
        "download": download,
        "open": partial(_open, served, lesson),
        "document": _open_document,
    }


def _open(served: ServedModels, lesson: Lesson | None, data: Data, progress: Progress) -> Data:
    """The catalogue, and the state that a link holds or else the opening one."""
    examples = [
        {"title": title, "passage": passage, "questions": [each.question for each in questions]}
        for (title, passage), questions in groupby(
            bundled_examples().questions, lambda each: (each.article, each.passage)
        )
    ]
    first, mistake = bundled_examples().questions[0], None
    state = State(passage=first.passage, question=first.question)
    lessons = bundled_lessons()
    if lesson:
        lessons = [lesson, *(other for other in lessons if other.name != lesson.name)]
        state = lesson.steps[0].state.changed(lesson=(lesson.name, 0))
    if link := data.get("link"):
        try:
            state = State.from_link(str(link))
        except SpanScopeError as error:
            mistake = str(error)
    if not state.passage and state.tab not in VIEWER:
        state = state.changed(passage=first.passage, question=first.question)
    if not state.compared and state.tab != "compare":
        state = state.changed(compared=tuple(served.first_choices))
    return {
        "catalog": served.catalogue() | {"examples": examples, "lessons": lessons},
        "state": state.changed(model=state.model or served.opening).to_dict(),
        "mistake": mistake,
    }


def _open_document(data: Data, progress: Progress) -> Data:
    name, content = converted(data["file"], Upload)
    jobs.expect(jobs.SECONDS)
    document, notices = parse_document(name, content)
    return {"document": document, "notices": notices}
