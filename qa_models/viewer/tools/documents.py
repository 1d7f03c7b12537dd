"""Each document's own answer, which follows a view of several documents."""

from ... import explain
from ...explain.document_answers import DocumentAnswers
from ...support import jobs
from ...support.progress import Progress
from ..models import Models
from ..services import service
from ..state import State

# In tokens: the checker reads a few sentences of each document.
_COST_OF_A_CHECK = 500


@service
def document_answers(state: State, models: Models, progress: Progress) -> DocumentAnswers:
    reader, checks = models.reader(state.model), models.checks
    models.expect(state, passes=1)
    jobs.expect(_COST_OF_A_CHECK * len(state.documents))
    checker = (not checks.arriving and checks.checker) or False
    asked = state.changed(edits=()).arguments(reader)
    return explain.document_answers(reader, **asked, checker=checker, progress=progress)
