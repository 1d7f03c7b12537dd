"""What the lab costs with a language model, against transformers' bare `generate`."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from qa_models import Reader, read_questions
from qa_models.explain import Flatten
from qa_models.text.tokens import split_words

from .timing import Figure, at_most, cost_of, race, spanscope, typical

WRITERS = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
_EDIT = Flatten("answer_to_context")
_BARE = """
import sys, torch, transformers as t
name, passage, question, prompt = sys.argv[1], open(sys.argv[2]).read(), *sys.argv[3:]
tokenizer, is_paired = t.AutoTokenizer.from_pretrained(name), "t5" in name
kind = t.AutoModelForSeq2SeqLM if is_paired else t.AutoModelForCausalLM
inputs = tokenizer(prompt.format(passage=passage, question=question), return_tensors="pt")
kind.from_pretrained(name, dtype=torch.float32).generate(**inputs, max_new_tokens=32)
"""


def writing(dev: Path) -> Iterator[Figure]:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    [example] = typical(read_questions(dev).questions)
    asked = example.passage, example.question
    for name, kind in zip(WRITERS, (AutoModelForSeq2SeqLM, AutoModelForCausalLM), strict=True):
        reader, bare = Reader.load(name, "cpu"), kind.from_pretrained(name, dtype=torch.float32)
        engine: Any = reader.engine
        prompt = torch.tensor([engine.prompter.encode(reader.request(*asked)).pieces])
        for label, edits, target in (("an answer", [], 1.2), ("an edit", [_EDIT], 2)):
            ask = partial(reader.ask, *asked, edits=edits)
            count = len(reader.target(ask()).request.written)
            same_length = {"min_new_tokens": count, "max_new_tokens": count}
            generate = partial(bare.generate, prompt, attention_mask=prompt >= 0, **same_length)
            seconds = race({"ours": ask, "bare": generate}, rounds=3)
            detail = "{ours:.2f} s against {bare:.2f}".format_map(seconds)
            ratio = seconds["ours"] / seconds["bare"]
            yield at_most(f"{name}: {label}, against generate", ratio, target, detail)


def writing_memory(dev: Path) -> Iterator[Figure]:
    [example] = typical(read_questions(dev).questions)
    copies = round(4000 / len(split_words(example.passage)))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "passage.txt")
        file.write_text(" ".join([example.passage] * copies), "utf-8")
        for name in WRITERS:
            prompt = "{passage}\n{question}"
            asking = "--passage-file", file, "--question", example.question, "--prompt", prompt
            _, ours = cost_of(spanscope("ask", "--model", name, "--device", "cpu", *asking))
            _, bare = cost_of(
                [sys.executable, "-c", _BARE, name, str(file), example.question, prompt]
            )
            label = f"{name}: peak memory at 4,000 tokens, against generate"
            yield at_most(label, ours / bare, 1.5, f"{ours:.0f} MB against {bare:.0f}")
