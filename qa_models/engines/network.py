"""Runs one of our own networks, a whole passage in one pass."""

from collections.abc import Sequence

import torch

from ..attention.maps import MapSpec
from ..attention.rewrites import compile_edits
from ..attention.tap import Tap
from ..data.batch import Batch, WordPair, group_by_length, make_batch
from ..errors import InputError
from ..networks.base import Network
from ..networks.decoding import Calibration
from ..text.tokens import plain_spelling
from ..text.vectors import WordVectors
from .base import Options, Outcome, Request


class NetworkEngine:
    notices: tuple[str, ...] = ()
    head_grid: tuple[int, int] | None = None

    def __init__(self, network: Network, vectors: WordVectors, calibration: Calibration) -> None:
        self.network = network.eval().requires_grad_(False)
        self.vectors = vectors
        self.calibration = calibration
        self.device = next(network.parameters()).device
        self.layers = network.layers()
        self.maps: tuple[MapSpec, ...] = network.maps()

    def knows(self, word: str) -> bool:
        return plain_spelling(word) in self.vectors

    def batch(self, pairs: Sequence[WordPair]) -> Batch:
        return make_batch(pairs, self.vectors, self.device)

    def run(self, requests: Sequence[Request], options: Options) -> list[Outcome]:
        if options.layer is not None or options.head is not None:
            raise InputError("Only a transformer has layers and heads to choose from.")
        pairs = [
            ([token.text for token in passage], [token.text for token in question])
            for _, _, (passage, question) in requests
        ]
        return self.run_words(pairs, options)

    def run_words(self, pairs: Sequence[WordPair], options: Options) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        for group in group_by_length([len(passage) for passage, _ in pairs]):
            batch = [pairs[position] for position in group]
            outcomes.update(zip(group, self._run_batch(batch, options), strict=True))
        return [outcomes[position] for position in range(len(pairs))]

    @torch.inference_mode()
    def _run_batch(self, pairs: Sequence[WordPair], options: Options) -> list[Outcome]:
        lengths = [(len(passage), len(question)) for passage, question in pairs]
        tap = Tap(options.attention, compile_edits(options.edits, self.maps, lengths, self.device))
        scores = self.network(self.batch(pairs), tap)
        start, end = scores.start.cpu().numpy(), scores.end.cpu().numpy()
        no_answer = [None] * len(pairs) if scores.no_answer is None else scores.no_answer.tolist()
        recorded = {name: weights.cpu().numpy() for name, weights in tap.maps.items()}
        outcomes = []
        for row, (passage_length, question_length) in enumerate(lengths):
            maps = []
            for spec in self.maps if options.attention else ():
                rows, columns = spec.shape(passage_length, question_length)
                maps.append(spec.filled(recorded[spec.name][row, :rows, :columns].copy()))
            real = slice(passage_length)
            outcomes.append(Outcome(start[row, real], end[row, real], no_answer[row], tuple(maps)))
        return outcomes
