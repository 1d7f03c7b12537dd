"""The two models that check: one finds a short answer, and one judges a statement."""

from functools import lru_cache
from typing import NamedTuple

import torch

from ..engines.loading import load_engine
from ..engines.requests import TokenizedPair
from ..errors import ModelError
from ..inquiry import Options
from ..support import hub
from ..support.devices import using
from ..support.jobs import raise_if_cancelled
from ..text.tokens import Span

# Compared models, and the edits of one, mostly lead to the same sentences.
_PASSES_KEPT = 256
_OPTIONS = Options(attention=False, top_k=3, distinct=True)
_LONGEST_PAIR, _COST_PER_PIECE = 384, 8


class Found(NamedTuple):
    """The likeliest answers that share no word, and the chance that there is none."""

    candidates: tuple[Span, ...]
    no_answer: float


class Judgement(NamedTuple):
    entailment: float
    contradiction: float


class AnswerModel:
    def __init__(self, name: str, source: str, device: torch.device) -> None:
        with using(device):
            self._engine = load_engine(source, device)[1]
        if not self._engine.can.abstain:
            raise ModelError(
                f"{name} cannot check answers, as it never says that there is none. "
                "Name a model that was trained on SQuAD 2.0."
            )
        self.find = lru_cache(_PASSES_KEPT)(self._find)

    def _find(self, text: str, question: str) -> Found:
        request = TokenizedPair.of(text, question, self._engine.tokenize)
        decoded = self._engine.answers(self._engine.run([request], _OPTIONS)[0], _OPTIONS)
        return Found(decoded.candidates, decoded.no_answer_probability or 0)


class EntailmentModel:
    def __init__(self, name: str, source: str, device: torch.device) -> None:
        try:
            from transformers import AutoModelForSequenceClassification, AutoTokenizer

            with hub.quiet_loading():
                self._tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
                model = AutoModelForSequenceClassification.from_pretrained(
                    source, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
                )
        except Exception as error:  # Each library that loads a part raises its own kinds.
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"Cannot load {name} to check statements: {cause}") from error
        labels = {label.lower(): at for at, label in model.config.id2label.items()}
        if not labels.keys() >= set(Judgement._fields):
            raise ModelError(
                f"{name} cannot check statements, as its labels are not entailment, neutral "
                "and contradiction."
            )
        self._columns = [labels[label] for label in Judgement._fields]
        self._model = model.eval().to(device)
        self.judge = lru_cache(_PASSES_KEPT)(self._judge)

    @torch.inference_mode()
    def _judge(self, premises: tuple[str, ...], claim: str) -> list[Judgement]:
        inputs = self._tokenizer(
            list(premises),
            [claim] * len(premises),
            padding=True,
            truncation=True,
            max_length=_LONGEST_PAIR,
            return_tensors="pt",
        )
        raise_if_cancelled(_COST_PER_PIECE * inputs["input_ids"].numel())
        with using(self._model.device):
            chances = self._model(**inputs.to(self._model.device)).logits.softmax(dim=1)
        return [Judgement(*row) for row in chances[:, self._columns].tolist()]
