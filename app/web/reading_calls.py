"""What the Read and Compare tabs ask of the server."""

from functools import partial
from itertools import groupby

from qa_models import SpanScopeError
from qa_models.data.examples import bundled_examples
from qa_models.data.files import decode_passage
from qa_models.support.jobs import MINUTES
from qa_models.viewer.calls import Data
from qa_models.viewer.lessons.lesson import Lesson, bundled_lessons
from qa_models.viewer.models import Models
from qa_models.viewer.services import services
from qa_models.viewer.state import State

from .calls import Call, Message, uploaded
from .served_models import ServedModels


def reading_calls(served: ServedModels, lesson: Lesson | None = None) -> dict[str, Call]:
    models = Models(served.reader, served.label)

    def relay(name: str, request: Message) -> object:
        return services()[name](request.data, models, request.progress)

    def download(request: Message) -> Data:
        served.fetch_offered(request.data.get("model"), request.progress)
        return served.catalogue()

    return {
        "download": Call(download, MINUTES, shared=True),
        **{name: Call(partial(relay, name), shared=True) for name in services()},
        "open": Call(partial(_open, served, lesson)),
        "passage": Call(_open_passage),
    }


def _open(served: ServedModels, lesson: Lesson | None, request: Message) -> Data:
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
    if link := request.data.get("link"):
        try:
            state = State.from_link(str(link))
        except SpanScopeError as error:
            mistake = str(error)
    if not state.compared and state.tab != "compare":
        state = state.changed(compared=tuple(served.first_choices))
    return {
        "catalog": served.catalogue() | {"examples": examples, "lessons": lessons},
        "state": state.changed(model=state.model or served.opening).to_dict(),
        "mistake": mistake,
    }


def _open_passage(request: Message) -> Data:
    passage, notices = decode_passage(*uploaded(request))
    return {"passage": passage, "notice": " ".join(notices)}
