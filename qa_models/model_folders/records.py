"""The shapes of what a model folder stores as JSON, so that a damaged file is refused whole."""

from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from ..errors import ModelError

Count = Annotated[int, Meta(ge=0)]
Percent = Annotated[float, Meta(ge=0, le=100)]


class Versions(TypedDict):
    format_version: int
    tokenizer_version: int


class StoredCalibration(TypedDict, total=False):
    temperature: Annotated[float, Meta(ge=0.01, le=100)]
    ceiling: Annotated[float, Meta(gt=0, le=1)]
    no_answer_shift: float


class StoredConfig(TypedDict):
    vectors_sha256: str
    network: dict[str, Any]
    calibration: StoredCalibration


class Figures(TypedDict):
    loss: float
    exact_match: Percent
    f1: Percent


class Point(TypedDict):
    step: Count
    questions_seen: Count
    minutes: float
    progress: float
    train: Figures
    validation: Figures


class Data(TypedDict):
    name: str
    sha256: str
    train_questions: Count
    validation_questions: Count
    dev_sha256: NotRequired[str]


class Hardware(TypedDict):
    device: str
    threads: int
    processes: int


class Stage(TypedDict):
    """One run. `curve_questions` counts the questions behind each curve, and
    `scored_questions` those behind `validation`."""

    preset: str
    command: str
    resumed_with: list[str]
    seed: int
    settings: dict[str, Any]
    data: Data
    hardware: Hardware
    finished: bool
    curve: list[Point]
    steps: Count
    questions_seen: Count
    minutes: float
    seconds_a_question: NotRequired[float]
    curve_questions: NotRequired[dict[str, Count]]
    validation: NotRequired[Figures]
    scored_questions: NotRequired[Count]
    always_abstaining: NotRequired[Percent]
    calibrated: NotRequired[bool]
    warning: NotRequired[str]


class Record(TypedDict):
    held_out: list[str]
    stages: Annotated[list[Stage], Meta(min_length=1)]


class Answer(TypedDict):
    text: str
    start: Count
    end: Count
    probability: float


class StoredMap(TypedDict):
    name: str
    direction: str
    used_by_model: bool
    weights: list[list[float]]


class RecordedExample(TypedDict):
    passage: str
    question: str
    answer: Answer
    attention: list[StoredMap]


class Snapshot(TypedDict):
    stage: Count
    step: Count
    questions_seen: Count
    examples: list[RecordedExample]


class Snapshots(TypedDict):
    snapshots: list[Snapshot]


class DevScores(TypedDict, total=False):
    exact_match: Percent
    f1: Percent


def read_json(path: Path, *, shape: Any = dict[str, Any]) -> dict[str, Any]:
    """All of the file, once it is known to have this shape."""
    try:
        content = msgspec.json.decode(path.read_bytes())
        msgspec.convert(content, shape)
    except (OSError, ValueError, RecursionError) as error:
        raise ModelError(f"Cannot read {path}: {error}") from error
    return content
