"""One small model of each kind that is not bundled, with random weights."""

import re
import string
import zlib

import numpy as np
import torch
import transformers
from torch import nn

from benchmarks.tiny_writers import writer
from qa_models import Reader
from qa_models.attention.axes import Axis
from qa_models.attention.maps import MapSpec, Stage
from qa_models.engines.huggingface.extractive import TransformerEngine
from qa_models.engines.network import NetworkEngine
from qa_models.engines.protocol import Embedded
from qa_models.engines.spans import SpanEngine
from qa_models.model_folders.files import Calibration
from qa_models.networks.base import Network, Scores
from qa_models.networks.config import NetworkConfig
from qa_models.networks.layers import masked_log_softmax
from qa_models.text.vectors import bundled_vectors

from .support import PASSAGE, QUESTION


def piece_tokenizer():
    """It knows the short words of the usual example, and spells out the rest."""
    words = sorted(set(re.findall(r"\b\w{2,5}\b", f"{PASSAGE} {QUESTION}".lower())))
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *".,?'"]
    pieces += [f"##{letter}" for letter in letters]
    return transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)})


def random_transformer(model_type="bert", **changes):
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3}
    sizes |= {"vocab_size": len(piece_tokenizer()), "initializer_range": 0.2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(model_type, **sizes | changes)
    torch.manual_seed(0)
    return transformers.AutoModelForQuestionAnswering.from_config(config)


def transformer(**changes):
    model = random_transformer(intermediate_size=32, **changes)
    return Reader("transformer", TransformerEngine(model, piece_tokenizer()))


def saved(folder, model, tokenizer=None):
    model.save_pretrained(folder)
    (tokenizer or piece_tokenizer()).save_pretrained(folder)
    return folder


def save_encoder(folder, seed=0):
    """A random BERT that spells every word letter by letter, and sees 40 pieces at a time."""
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    transformers.BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 44}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=3, num_attention_heads=2, **sizes
    )
    torch.manual_seed(seed)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def vectors_of(words):
    draws = (np.random.default_rng(zlib.crc32(word.lower().encode())) for word in words)
    return np.array([draw.normal(size=8) for draw in draws], np.float32)


def by_spaces(text):
    return [match.span() for match in re.finditer(r"\S+", text)]


def matcher(passage, question, tap):
    p, q = (torch.from_numpy(vectors_of(words)) for words in (passage, question))
    matched = tap.attend("context_to_question", p @ q.T / 3) @ q * p
    matched = matched + tap.attend("neighbours", matched @ p.T / 3) @ matched
    return matched[:, :4].sum(1), matched[:, 4:].sum(1)


def numpy_pooler(passage, question, tap):
    p, q = vectors_of(passage), vectors_of(question)
    weights = tap.attend("question_to_context", p @ q.mean(0))
    return p[:, 0] + 5 * weights, p @ (weights @ p), -2.0


def black_box(passage, question):
    scores = vectors_of(passage) @ vectors_of(question).sum(0) / 5
    return scores.tolist(), scores.tolist()


class SelfAttending(Network):
    """It has passage self-attention, guesses twice, and lacks question-to-context."""

    def __init__(self, config):
        super().__init__(config)
        self.project, self.point = nn.Linear(300, 8), nn.Linear(8, 2)

    def read(self, inputs, tap):
        p, q = (4 * self.project(words) for words in inputs[:2])
        m = tap.attend("match", p @ q.mT, inputs.question_mask) @ q * p
        tap.guess(*self.boundaries(m, inputs.passage_mask))
        m = m + tap.attend("within", m @ p.mT, inputs.passage_mask) @ m
        tap.guess(*(last := self.boundaries(m, inputs.passage_mask)))
        return Scores(*last)

    def boundaries(self, states, mask):
        return [masked_log_softmax(side, mask) for side in self.point(states).unbind(-1)]

    def maps(self):
        return (
            MapSpec(name="match", direction="context_to_question"),
            MapSpec(name="within", direction="context_to_context"),
        )

    def layers(self):
        return (Stage("All", "Matches, then attends to itself.", ("match", "within")),)


def in_heads(attend, states):
    """Two layers of three heads, each of which scores by two of the states' numbers."""
    for name in ("first", "second"):
        split = states[..., :6].unflatten(-1, (3, 2)).transpose(-3, -2)
        mixed = attend(name, split @ split.mT, split) @ states.unsqueeze(-3)
        states = states + 0.2 * mixed.sum(-3)
    return states


class Headed(SelfAttending):
    def read(self, inputs, tap):
        p, q = (4 * self.project(words) for words in inputs[:2])
        m = p + tap.attend("match", p @ q.mT, inputs.question_mask) @ q

        def attend(name, scores, split):
            return tap.attend(name, scores, inputs.passage_mask, vectors=(split, split, split))

        m = in_heads(attend, m / 2)
        return Scores(*self.boundaries(m, inputs.passage_mask))

    def maps(self):
        within = (
            MapSpec(name=name, direction="context_to_context") for name in ("first", "second")
        )
        return MapSpec(name="match", direction="context_to_question"), *within

    layers = Network.layers


def headed_in_numpy(passage, question, tap):
    def attend(name, scores, split):
        return torch.from_numpy(tap.attend(name, scores.numpy()))

    states = in_heads(attend, torch.from_numpy(vectors_of(passage) + vectors_of(question).mean(0)))
    return states[:, 0], states[:, 1]


class LetterEngine(SpanEngine):
    """Each word of the passage looks at the question's letters, which are an axis of its own."""

    device, has_input_gradients = torch.device("cpu"), False
    own_maps = (MapSpec(name="spelling", looker="passage", looked_at="letters"),)
    own_layers = (Stage("Spelling", "Words look at letters.", ("spelling",)),)

    def axes(self, request, options):
        return {"letters": Axis.of("letters", request.question.replace(" ", ""), "letter")}

    def embed(self, requests):
        return Embedded(requests)

    def read(self, embedded, tap):
        def padded(texts):
            vectors = [torch.from_numpy(vectors_of(text)) for text in texts]
            return nn.utils.rnn.pad_sequence(vectors, batch_first=True)

        p = padded(request.words[0] for request in embedded.requests)
        letters = padded(request.question.replace(" ", "") for request in embedded.requests)
        m = tap.attend("spelling", p @ letters.mT / 3, letters.any(-1)) @ letters * p
        return Scores(*(masked_log_softmax(m[..., side], p.any(-1)) for side in (0, 1)))


def letter_reader():
    return Reader("letters", LetterEngine())


def network(kind=SelfAttending):
    torch.manual_seed(0)
    built = kind(NetworkConfig("own", hidden_size=8, dropout=0))
    return Reader("network", NetworkEngine(built, bundled_vectors(), Calibration()))


HEADED = {"network": lambda: network(Headed), "function": lambda: Reader.wrap(headed_in_numpy)}
WRITERS = {"decoder": writer, "encoder-decoder": lambda: writer("bart")}
KINDS = {
    "transformer": transformer,
    "transformer in windows": lambda: transformer(max_position_embeddings=66),
    "own network": network,
    "torch function": lambda: Reader.wrap(matcher, tokenize=by_spaces),
    "numpy function": lambda: Reader.wrap(numpy_pooler),
    "function without attention": lambda: Reader.wrap(black_box),
}
