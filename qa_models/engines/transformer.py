"""A Hugging Face extractive QA model behind the same interface as our networks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..attention.maps import CONTEXT_TO_QUESTION, DIRECTIONS, AttentionMap, Layer, MapSpec
from ..data.batch import group_by_length
from ..errors import InputError
from ..networks.decoding import Calibration, best_spans
from ..text.checks import tokenize_pair
from .base import Options, Outcome, Request
from .pieces import Alignment, Window, cut_windows, pool_attention

_WINDOW_PIECES = 384
# No config says whether a model learned to abstain, so it is shown what SQuAD 2.0 would teach.
_PROBE_PASSAGE = "Marta Okafor built the lighthouse in 1874. Her brother painted the tower red."
_UNANSWERABLE_PROBES = (
    "Who built the church in 1902?",
    "In what year was the lighthouse destroyed?",
    "What colour did her sister paint the boat?",
)


class _Encoded(NamedTuple):
    """A question and its whole passage as pieces; the slices say where each lies."""

    inputs: dict[str, list[int]]
    question_at: slice
    passage_at: slice
    question: Alignment
    passage: Alignment
    windows: list[Window]

    def window_inputs(self, window: Window) -> dict[str, list[int]]:
        at = self.passage_at
        return {
            name: values[: at.start] + values[at][window.read] + values[at.stop :]
            for name, values in self.inputs.items()
        }


class _WindowResult(NamedTuple):
    """Of the pieces that a window owns. `null` scores the first piece as the whole answer."""

    start: np.ndarray
    end: np.ndarray
    null: float
    looking_at_question: np.ndarray
    looked_at_by_question: np.ndarray


class TransformerEngine:
    calibration = Calibration()
    notices: tuple[str, ...] = (
        "A transformer's probabilities are its own: SpanScope has not calibrated them.",
    )

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model.eval(), tokenizer
        self.device: torch.device = model.device
        depth, heads = model.config.num_hidden_layers, model.config.num_attention_heads
        self.head_grid: tuple[int, int] | None = depth, heads
        positions = getattr(model.config, "max_position_embeddings", _WINDOW_PIECES + 2) - 2
        self.window_pieces = min(_WINDOW_PIECES, tokenizer.model_max_length, positions)
        self.layers: tuple[Layer, ...] = (
            Layer("Word pieces", "Question and passage become one sequence of word pieces."),
            Layer("Self-attention", f"{depth} layers of {heads} heads read it.", DIRECTIONS),
            Layer("Output", "Each piece is scored as the answer's start and end."),
        )
        self.can_abstain = True
        probes = [
            Request(_PROBE_PASSAGE, question, tokenize_pair(_PROBE_PASSAGE, question))
            for question in _UNANSWERABLE_PROBES
        ]
        doubts = [outcome.no_answer or 0 for outcome in self.run(probes, Options(attention=False))]
        self.can_abstain = bool(np.median(doubts) > 0)

    def knows(self, word: str) -> bool:
        """Word pieces can spell any word."""
        return True

    def run(self, requests: Sequence[Request], options: Options) -> list[Outcome]:
        self._check(options)
        encoded = [self._encode(request) for request in requests]
        jobs = [(text, window) for text in encoded for window in text.windows]
        inputs = [text.window_inputs(window) for text, window in jobs]
        # Attention from every layer and head is large, so such batches are kept small.
        cost = 6 if options.attention else 2
        results: dict[int, _WindowResult] = {}
        for group in group_by_length([cost * len(each["input_ids"]) for each in inputs]):
            outputs = self._forward([inputs[job] for job in group], options)
            for job, output in zip(group, outputs, strict=True):
                results[job] = _cut_out(*jobs[job], *output)
        in_order = (results[job] for job in range(len(jobs)))
        return [
            self._stitch(text, [next(in_order) for _ in text.windows], options) for text in encoded
        ]

    def _check(self, options: Options) -> None:
        if options.edits:
            raise InputError("A transformer's maps are derived, so they cannot be edited.")
        choices = zip(
            ("layer", "head"), (options.layer, options.head), self.head_grid or (), strict=True
        )
        for name, choice, count in choices:
            if choice is not None and not (isinstance(choice, int) and 1 <= choice <= count):
                raise InputError(f"The {name} must be a whole number from 1 to {count}.")

    def _encode(self, request: Request) -> _Encoded:
        pieces = self.tokenizer(
            request.question, request.passage, return_offsets_mapping=True, verbose=False
        )
        offsets, owners = pieces.pop("offset_mapping"), pieces.sequence_ids()
        if not {0, 1} <= set(owners):
            raise InputError("This model's tokenizer finds nothing to read in the input.")
        question_at, passage_at = (
            slice(owners.index(side), owners.index(side) + owners.count(side)) for side in (0, 1)
        )
        room = self.window_pieces - (len(owners) - owners.count(1))
        if room < self.window_pieces // 3:
            raise InputError("The question is too long to leave this model room for the passage.")
        return _Encoded(
            dict(pieces),
            question_at,
            passage_at,
            Alignment(offsets[question_at], request.tokens.question),
            Alignment(offsets[passage_at], request.tokens.passage),
            cut_windows(owners.count(1), room),
        )

    @torch.inference_mode()
    def _forward(
        self, inputs: list[dict[str, list[int]]], options: Options
    ) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        batch = self.tokenizer.pad(inputs, padding_side="right", return_tensors="pt", verbose=False)
        output = self.model(**batch.to(self.device), output_attentions=options.attention)
        attention = torch.empty(len(inputs), 0, 0)
        if options.attention:
            layers = output.attentions[_chosen(options.layer)]
            attention = torch.stack([each[:, _chosen(options.head)].mean(1) for each in layers])
            attention = attention.mean(0)
        arrays = (
            part.cpu().numpy() for part in (output.start_logits, output.end_logits, attention)
        )
        return list(zip(*arrays, strict=True))

    def _stitch(self, text: _Encoded, windows: list[_WindowResult], options: Options) -> Outcome:
        start = text.passage.best(np.concatenate([window.start for window in windows]))
        end = text.passage.best(np.concatenate([window.end for window in windows]))
        no_answer = None
        if self.can_abstain:
            best = best_spans(start, end, 1)[0]
            no_answer = min(w.null for w in windows) - float(start[best.first] + end[best.last])
        maps: tuple[AttentionMap, ...] = ()
        if options.attention:
            to_question = np.concatenate([window.looking_at_question for window in windows])
            to_passage = np.concatenate([window.looked_at_by_question for window in windows], 1)
            weights = (
                pool_attention(to_question, text.passage, text.question),
                pool_attention(to_passage, text.question, text.passage),
            )
            maps = tuple(map(MapSpec.filled, _describe_maps(options), weights))
        log_start, log_end = (scores - np.logaddexp.reduce(scores) for scores in (start, end))
        return Outcome(log_start, log_end, no_answer, maps)


def _chosen(number: int | None) -> slice:
    return slice(None) if number is None else slice(number - 1, number)


def _cut_out(
    text: _Encoded, window: Window, start: np.ndarray, end: np.ndarray, attention: np.ndarray
) -> _WindowResult:
    offset, within = text.passage_at.start, window.owned_within
    owned = slice(offset + within.start, offset + within.stop)
    return _WindowResult(
        start[owned],
        end[owned],
        float(start[0] + end[0]),
        attention[owned, text.question_at].copy(),
        attention[text.question_at, owned].copy(),
    )


def _describe_maps(options: Options) -> list[MapSpec]:
    layer = "all layers" if options.layer is None else f"layer {options.layer}"
    head = "all heads" if options.head is None else f"head {options.head}"
    return [
        MapSpec(
            name=direction,
            title=f"{layer.capitalize()}, {head}",
            direction=direction,
            used_by_model=False,
            description=f"Derived from self-attention ({layer}, {head}): the block in which "
            + (
                "the passage looks at the question"
                if direction == CONTEXT_TO_QUESTION
                else "the question looks at the passage"
            )
            + ", with word pieces pooled and rows renormalised.",
            equation="a block of softmax(Q Kᵀ / √d)",
        )
        for direction in DIRECTIONS
    ]
