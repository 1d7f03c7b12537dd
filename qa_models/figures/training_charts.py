"""A training record as curves, and its snapshots as frames to play."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..text.tokens import tokenize
from .charts import chart, colours_of, literal, make_figure
from .view_data import along_passage, pack_floats, text_data, token_span

Record = Mapping[str, Any]
_CURVES = {"loss": "Loss", "exact_match": "EM", "f1": "F1"}


def training_charts(records: Mapping[str, Record]) -> list[dict[str, Any]]:
    colours = colours_of(list(records))
    charts = []
    for metric, label in _CURVES.items():
        lines = [
            _curve(run, record, split, metric, colours[run])
            for run, record in records.items()
            for split in ("validation", "train")
        ]
        figure = make_figure(lines, "Questions seen", label).update_layout(showlegend=True)
        charts.append(chart(metric, f"{label}: validation solid, train dotted", figure))
    return charts


def _curve(run: str, record: Record, split: str, metric: str, colour: str) -> go.Scatter:
    points = [
        (earlier + point["questions_seen"], point[split][metric])
        for stage, earlier in zip(record["stages"], _totals(record, "questions_seen"), strict=False)
        for point in stage["curve"]
    ]
    is_train = split == "train"
    return go.Scatter(
        x=[seen for seen, _ in points],
        y=[value for _, value in points],
        name=literal(run),
        legendgroup=run,
        showlegend=not is_train,
        mode="lines" if is_train else "lines+markers",
        line={"color": colour, "dash": "dot" if is_train else "solid", "width": 2},
        marker_size=5,
        hovertemplate=f"{split} %{{y:.2f}} after %{{x:,}} questions",
    )


def playback_frames(record: Record, snapshots: Sequence[Record]) -> list[dict[str, Any]]:
    """Steps and questions count on through the stages that a model was started from."""
    steps, questions = _totals(record, "steps"), _totals(record, "questions_seen")
    return [
        {
            "step": steps[snapshot["stage"]] + snapshot["step"],
            "questions_seen": questions[snapshot["stage"]] + snapshot["questions_seen"],
            "preset": record["stages"][snapshot["stage"]]["preset"],
            "examples": [_example(example) for example in snapshot["examples"]],
        }
        for snapshot in snapshots
    ]


def _totals(record: Record, count: str) -> list[int]:
    return list(accumulate((stage[count] for stage in record["stages"]), initial=0))


def _example(example: Record) -> dict[str, Any]:
    tokens, answer = tokenize(example["passage"]), example["answer"]
    return {
        "passage": text_data(example["passage"], tokens),
        "question": text_data(example["question"], tokenize(example["question"])),
        "candidates": [answer | token_span(tokens, answer["start"], answer["end"])],
        "maps": [
            found
            | {
                "pooled": len(found["weights"]) == 1,
                "weights": pack_floats(
                    along_passage(found["direction"], np.array(found["weights"]))
                ),
            }
            for found in example["attention"]
        ],
    }
