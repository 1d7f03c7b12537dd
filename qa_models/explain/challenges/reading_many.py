"""Reading a challenge's many texts in batches that can be stopped between."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from ...errors import InputError
from ...inquiry import Inquiry
from ...reader import Reader
from ...reading import Reading

_TOKENS_BETWEEN_REPORTS = 8000


def read_many(
    reader: Reader, inquiries: Sequence[Inquiry], like: Reading, report: Callable[[float], object]
) -> Iterator[Reading | None]:
    """The texts are about as long as those of `like`. `report` is told the share that is done.

    None stands for a text that its edits do not fit, as when only blocked words are left.
    """
    size = max(
        1, _TOKENS_BETWEEN_REPORTS // (reader.engine.cost_per_token * len(like.passage_tokens))
    )
    for start in range(0, len(inquiries), size):
        batch = inquiries[start : start + size]
        for (options, answer), alike in groupby(batch, lambda each: (each.options, each.answer)):
            report(start / len(inquiries))
            pairs = [(each.passage, each.question) for each in alike]
            try:
                yield from reader.read_each(pairs, options.changed(attention=False), answer=answer)
            except InputError:
                if not options.edits:
                    raise
                yield from [None] * len(pairs)
