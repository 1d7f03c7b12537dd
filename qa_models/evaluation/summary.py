"""The tables that sum up `Results`, as plain data for charts, files and JSON."""

from itertools import combinations
from typing import Any

import numpy as np

from ..findings import Support
from .abstention import abstention_scores, marks_of_abstaining
from .intervals import bootstrap, wilson
from .mistakes import KINDS
from .results import Results
from .slices import DISTRIBUTIONS, SCORED_SLICINGS, groups
from .traits import Columns

METRICS = {"exact_match": "EM", "f1": "F1"}
_SCORES = *METRICS, "contains_gold"
_FINDINGS = "supported", "not said", "disputed", "can't tell"
_CALIBRATION_BINS = 10


def summarise(results: Results) -> dict[str, Any]:
    scored = results.scored
    marks = {
        model: {name: values[scored].astype(np.float64) for name, values in columns.items()}
        for model, columns in results.marks.items()
        if scored.any()
    }
    traits = {name: values[scored] for name, values in results.traits.items()}
    silent = marks_of_abstaining(results.questions)
    return {
        "name": results.name,
        "questions": len(results),
        "scored": int(scored.sum()),
        "has_written_answers": results.has_written_answers,
        "out_of_reach": sum(question.is_out_of_reach for question in results.questions),
        "read_as": results.read_as,
        "notices": list(results.notices),
        "models": {
            model: {name: bootstrap(columns[name])._asdict() for name in _SCORES if name in columns}
            | {"calibration": calibration(columns), "mistakes": _mistakes(columns)}
            | abstention_scores(results, model)
            for model, columns in marks.items()
        },
        "always_abstaining": None
        if silent is None
        else dict.fromkeys(METRICS, bootstrap(silent)._asdict()),
        "findings": {
            model: _shares(found)
            for model, predictions in results.predictions.items()
            if (found := [each.finding for each in predictions if each and each.finding])
        },
        "differences": [
            {"first": a, "second": b}
            | {
                metric: bootstrap(marks[a][metric] - marks[b][metric])._asdict()
                for metric in METRICS
            }
            for a, b in combinations(marks, 2)
        ],
        "slices": {
            trait: _slice(traits, trait, marks, silent) for trait in SCORED_SLICINGS if marks
        },
        "distributions": {
            trait: {label: int(mask.sum()) for label, mask in groups(results.traits, trait).items()}
            for trait in DISTRIBUTIONS
            if np.isfinite(results.traits[trait]).any()
        },
    }


def calibration(marks: Columns) -> dict[str, Any] | None:
    """Stated probability against exact match with any gold answer, abstentions left out."""
    stated = np.isfinite(marks["probability"])
    if not stated.any():
        return None
    probability, right = marks["probability"][stated], marks["exact_match"][stated] / 100
    index = np.minimum(probability * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    bins = [
        {
            "count": int((index == i).sum()),
            "probability": float(probability[index == i].mean()),
            "accuracy": float(right[index == i].mean()),
        }
        for i in np.unique(index)
    ]
    gaps = [each["count"] * abs(each["probability"] - each["accuracy"]) for each in bins]
    return {"expected_error": sum(gaps) / len(right), "bins": bins}


def _shares(found: list[Support]) -> dict[str, Any]:
    """Of the answers that were given. A model's own abstentions are not among them."""
    shares = {}
    for finding in _FINDINGS:
        is_it = np.array(found) == finding
        shares[finding] = {"count": int(is_it.sum())} | wilson(100 * is_it)._asdict()
    return {"answers": len(found), "shares": shares}


def _mistakes(marks: Columns) -> dict[str, int]:
    counts = np.bincount(marks["kind"].astype(int), minlength=len(KINDS))
    return dict(zip(KINDS[1:], counts[1:].tolist(), strict=True))


def _slice(
    traits: Columns, trait: str, marks: dict[str, Columns], silent: np.ndarray | None
) -> list[dict[str, Any]]:
    return [
        {
            "group": label,
            "count": int(mask.sum()),
            "models": {
                model: {metric: float(columns[metric][mask].mean()) for metric in METRICS}
                for model, columns in marks.items()
            },
            "always_abstaining": None if silent is None else float(silent[mask].mean()),
        }
        for label, mask in groups(traits, trait).items()
        if mask.any()
    ]
