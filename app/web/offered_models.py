"""The hub models that a visitor on the host's own machine may fetch with a click."""

import importlib.util
import ipaddress
from contextlib import suppress

from qa_models.support import hub
from qa_models.support.defaults import ANSWER_CHECKER

from .model_cards import TRANSFORMERS, WRITERS, Card

_DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
_MEGABYTES = {
    Card("google/flan-t5-small", WRITERS, "Writes its answer; it has trained on SQuAD"): 312,
    Card(_DISTILBERT, TRANSFORMERS, "A transformer that marks its answer"): 262,
    Card(ANSWER_CHECKER, TRANSFORMERS, "The checker: it can say that there is no answer"): 326,
}


def offers(host: str) -> dict[Card, str]:
    """Each with the cost of getting it. Others on a network must not fill the host's disk."""
    if not _is_loopback(host) or importlib.util.find_spec("transformers") is None:
        return {}
    return {
        card: "already downloaded" if hub.cached(card.name) else f"{size} MB download"
        for card, size in _MEGABYTES.items()
    }


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
