"""Running a decoder or an encoder-decoder: greedily, or with its answer forced."""

import inspect
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..protocol import pad_stack
from .attention_function import FusedPass, register
from .written import Steps

Pieces = Sequence[int]
_NO_CACHE = {"use_cache": False}
_WITHOUT_MAPS = {
    "conv": "a short convolution",
    "linear_attention": "a recurrent state (linear attention)",
    "hybrid": "a recurrent state beside their attention",
}
# float32 loses more in its long sums than in its last digit.
_LEAST_ROUNDING = 1e-6


class Context(NamedTuple):
    """What is read once, before any tap: by an encoder, or the prompts' common start."""

    states: Any
    """The encoder's output and its mask, or each layer's keys and values."""
    skipped: int = 0


class LanguageModel:
    def __init__(self, model: Any) -> None:
        from transformers import DynamicCache, GenerationConfig

        self.model = model
        self._own_attention = model.config._attn_implementation
        model.set_attn_implementation(register())
        self.has_encoder: bool = model.config.is_encoder_decoder
        # Only the special tokens are kept: a penalty for repeating, say, would punish copying.
        own = model.generation_config.to_dict().items()
        self.settings = GenerationConfig(**{k: v for k, v in own if k.endswith("_token_id")})
        model.generation_config = self.settings
        if self.settings.decoder_start_token_id is None:
            self.settings.decoder_start_token_id = self.settings.bos_token_id
        ends = self.settings.eos_token_id
        self.ends: list[int] = [ends] if isinstance(ends, int) else list(ends or ())
        self.config = model.config.get_text_config(decoder=True)
        # transformers has renamed this argument.
        parameters = inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if "cache" in parameters else "past_key_values"
        # A recurrent layer's state is changed in place, so it cannot be shared among passes.
        kinds = {type(layer).__name__ for layer in DynamicCache(config=model.config).layers}
        self.shares_start = kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"}

    def use_own_attention(self) -> None:
        """For a family that ours does not fit. Nothing is then assumed of its cache either."""
        self.model.set_attn_implementation(self._own_attention)
        self.shares_start = False

    def layers_without_maps(self) -> list[str]:
        """A notice, if the model has layers of another kind between those that attend."""
        kinds = getattr(self.config, "layer_types", None) or ()
        others = [each for each in kinds if each in _WITHOUT_MAPS]
        if not others:
            return []
        attending = {each for each in kinds if each.endswith("attention")} - {*others}
        own = [str(n) for n, each in enumerate(kinds, 1) if each in attending]
        numbers = f" Those that attend are its layers {', '.join(own)}, counted from 1 here."
        return [
            f"{len(others)} of this model's {len(kinds)} layers use {_WITHOUT_MAPS[others[0]]}, "
            "which has no map. They too can carry the passage to the answer, and a cut does not "
            f"close them.{numbers * bool(own)}"
        ]

    @torch.no_grad()
    def logit_rounding(self, prompt: Pieces) -> float:
        """About the step between neighbouring numbers, at the size of this model's scores."""
        inputs = {"input_ids": self._padded([prompt])}
        if self.has_encoder:
            inputs["decoder_input_ids"] = self._padded([[self.settings.decoder_start_token_id]])
        logits = self.model(**inputs, use_cache=False).logits[0, -1]
        return max(torch.finfo(self.model.dtype).eps, _LEAST_ROUNDING) * float(logits.abs().max())

    @torch.no_grad()
    def context(self, prompts: Sequence[Pieces]) -> Context:
        if self.has_encoder:
            ids, mask = self._padded(prompts), self._padded([[1] * len(each) for each in prompts])
            encoded = self.model.get_encoder()(input_ids=ids, attention_mask=mask)
            return Context((encoded.last_hidden_state, mask))
        alike = takewhile(lambda pieces: len(set(pieces)) == 1, zip(*prompts, strict=False))
        shared = [pieces[0] for pieces in alike][: min(map(len, prompts)) - 1]
        if not (shared and self.shares_start):
            return Context([])
        cache = self._cache([], 1)
        self.model(self._padded([shared]), logits_to_keep=1, **cache)
        layers = cache[self._cache_argument].layers
        return Context([(layer.keys, layer.values) for layer in layers], len(shared))

    def write(
        self, prompt: Pieces, most: int, tapped: FusedPass, on_piece: Callable[[int], bool]
    ) -> Steps:
        """transformers' own greedy search, until `on_piece` says that the answer has ended."""

        def listen(ids: Tensor, scores: object, **more: object) -> Tensor:
            return ids.new_full((1,), on_piece(int(ids[0, -1])), dtype=torch.bool)

        ids = self._padded([prompt])
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        with tapped.active():  # Edits may reach the encoder too.
            if self.has_encoder:
                inputs |= self._encoded(self.context([prompt]), 1)
            result = self.model.generate(
                **inputs,
                max_new_tokens=most,
                pad_token_id=self.settings.pad_token_id or 0,
                stopping_criteria=[listen],
                output_logits=True,
                return_dict_in_generate=True,
            )
        return torch.stack(result.logits, dim=1).float().log_softmax(dim=-1)

    def force(
        self, prompts: Sequence[Pieces], answer: Pieces, context: Context, tapped: FusedPass
    ) -> Steps:
        """Every step of writing one answer after each prompt, in one pass."""
        if self.has_encoder:
            ids = self._padded(
                [[self.settings.decoder_start_token_id, *answer[:-1]]] * len(prompts)
            )
            inputs = self._encoded(context, len(prompts))
            with tapped.active():
                logits = self.model(decoder_input_ids=ids, use_cache=False, **inputs).logits
            return logits.float().log_softmax(dim=-1)
        # Padding comes last, where no piece can see it, so it needs no mask.
        ids = self._padded([[*prompt[context.skipped :], *answer[:-1]] for prompt in prompts])
        firsts = [len(prompt) - context.skipped - 1 for prompt in prompts]
        kept = ids.shape[1] - min(firsts)
        with tapped.active():
            cache = self._cache(context.states, len(prompts)) if context.skipped else _NO_CACHE
            logits = self.model(ids, logits_to_keep=kept, **cache).logits[:, -kept:]
        starts = (first - min(firsts) for first in firsts)
        steps = [
            row[start : start + len(answer)] for row, start in zip(logits, starts, strict=True)
        ]
        return torch.stack(steps).float().log_softmax(dim=-1)

    def _padded(self, rows: Sequence[Pieces]) -> Tensor:
        return pad_stack([torch.tensor(row) for row in rows], 0).to(self.model.device)

    def _encoded(self, context: Context, count: int) -> dict[str, Any]:
        from transformers.modeling_outputs import BaseModelOutput

        states, mask = (part.expand(count, *part.shape[1:]) for part in context.states)
        return {"encoder_outputs": BaseModelOutput(states), "attention_mask": mask}

    def _cache(self, layers: Sequence[tuple[Tensor, Tensor]], count: int) -> dict[str, Any]:
        from transformers import DynamicCache

        cache = DynamicCache()
        for number, (keys, values) in enumerate(layers):
            cache.update(keys.expand(count, -1, -1, -1), values.expand(count, -1, -1, -1), number)
        return {self._cache_argument: cache, "use_cache": True}
