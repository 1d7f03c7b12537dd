"""What the model picker says of each model."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from qa_models import Reader
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.engines.huggingface.writer import WriterEngine
from qa_models.errors import ModelError
from qa_models.model_folders.files import CONFIG_FILE, read_scores
from qa_models.model_folders.records import read_json

_CARD_FILE = "card.json"
_SHORT = 16
TRANSFORMERS, WRITERS, _YOURS = "Transformers", "Language models", "Your models"
_FIRST_GROUPS = (_YOURS, "BiDAF", "Match-LSTM", "Baseline")


class Card(NamedTuple):
    """`f1` is on all of SQuAD 1.1 dev, if that has been measured."""

    name: str
    group: str
    description: str
    f1: float | None = None


def bundled_card(name: str, folder: Path) -> Card:
    card = read_json(folder / _CARD_FILE)
    return Card(name, card["group"], card["description"], _dev_f1(folder))


def group_order(card: Card) -> tuple[list[bool], bool, str]:
    """A group that is not named here comes after those that are, and before the transformers."""
    later = [card.group != group for group in _FIRST_GROUPS]
    return later, card.group in (TRANSFORMERS, WRITERS), card.group


def own_card(name: str, reader: Reader | None = None) -> Card:
    folder = reader.folder if reader else None
    if reader and isinstance(reader.engine, TransformerEngine | WriterEngine):
        source = f"the folder {folder.name}" if folder else name
        if reader.can.writes:
            return Card(name, WRITERS, f"Writes its answer; from {source}")
        return Card(name, TRANSFORMERS, f"Self-attention over both texts, from {source}")
    if folder is None:
        return Card(name, _YOURS, "Your own code")
    architecture = read_json(folder / CONFIG_FILE)["network"]["architecture"]
    return Card(name, _YOURS, f"Your own run of {architecture}", _dev_f1(folder))


def short_name(name: str, names: Collection[str]) -> str:
    """A hub id without its owner. A long one keeps as few words as tell it from the others."""
    if "/" not in name:
        return name
    others = [other.rpartition("/")[2] for other in names if other != name]
    repository = name.rpartition("/")[2]
    for word in re.finditer(r"[^-_]+", repository):
        start = repository[: word.end()]
        if len(repository) > _SHORT and not any(other.startswith(start) for other in others):
            return start
    return name if repository in others else repository


def _dev_f1(folder: Path) -> float | None:
    try:
        return read_scores(folder)["f1"]
    except ModelError:
        return None
