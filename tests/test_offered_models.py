"""Only the host's own machine may fetch a model, and only one of those on offer."""

import pytest

from qa_models import SpanScopeError
from qa_models.support.progress import no_progress
from spanscope_app.web.offered_models import offers
from spanscope_app.web.served_models import ServedModels


@pytest.mark.parametrize(
    ("host", "count"), [("127.0.0.1", 3), ("localhost", 3), ("::1", 3), ("0.0.0.0", 0), ("lab", 0)]
)
def test_models_are_offered_on_loopback_alone(host, count):
    assert len(offers(host)) == count


@pytest.mark.parametrize("name", ["someone/else", ["google/flan-t5-small"], None])
def test_a_visitor_cannot_name_another_model(name):
    served = ServedModels("CPU")
    served.offer(offers("127.0.0.1"))
    with pytest.raises(SpanScopeError, match="does not download"):
        served.fetch_offered(name, no_progress)
