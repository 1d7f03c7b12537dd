import json

import pytest

from qa_models import Reader
from qa_models.networks.model_folder import BUNDLED_MODELS, bundled_names
from spanscope_app.web.model_cards import bundled_card, short_name
from spanscope_app.web.shelf import Shelf

from .support import DISTILBERT, FIXTURES


@pytest.fixture
def only_bidaf(monkeypatch):
    monkeypatch.setattr("spanscope_app.web.shelf.bundled_names", lambda: ["bidaf"])


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_model_has_a_line_and_its_stored_score(name):
    card = bundled_card(name, BUNDLED_MODELS / name)
    assert 10 < len(card.description) < 70
    assert card.f1 == json.loads((BUNDLED_MODELS / name / "scores.json").read_text())["f1"]


def test_the_hosts_own_models_come_first_and_claim_no_score(only_bidaf):
    catalogue = Shelf.load([FIXTURES / "format-1" / "run"], "cpu").catalogue()
    own, bundled = catalogue["models"]
    assert (own["name"], own["group"], own["f1"]) == ("run", "Your models", None)
    assert bundled["group"] == "BiDAF"
    assert catalogue["first_choices"] == catalogue["runs"] == ["bidaf", "run"]


def test_hub_models_get_short_names_that_differ():
    expected = {
        DISTILBERT: "distilbert",
        "deepset/roberta-base-squad2": "roberta-base",
        "deepset/roberta-large-squad2": "roberta-large",
        "ann/reader": "ann/reader",
        "bob/reader": "bob/reader",
        "ann/bidaf-tuned": "bidaf-tuned",
        "bidaf": "bidaf",
    }
    assert {name: short_name(name, expected) for name in expected} == expected


@pytest.mark.parametrize("fault", [KeyError("size"), MemoryError(), SystemExit(1)], ids=repr)
def test_no_fault_in_an_extra_model_stops_the_rest(only_bidaf, monkeypatch, load, fault):
    bidaf = load("bidaf")

    def load_or_fail(model, *arguments, **options):
        if model != "bidaf":
            raise fault
        return bidaf

    monkeypatch.setattr(Reader, "load", load_or_fail)
    shelf = Shelf.load(["faulty"], "cpu")
    assert shelf.names == ["bidaf"]
    assert shelf.failures == [f"Cannot load faulty: {fault!r}"]
