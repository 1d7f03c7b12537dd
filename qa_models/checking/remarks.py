"""A check's finding in words."""

from collections.abc import Sequence

from ..findings import Claim, Evidence, worst
from ..support.wording import listed
from ..text.passage import Passage


def remark(claims: Sequence[Claim], passage: Passage, *, is_statement: bool) -> str:
    claim = worst(claims)
    deciding, *others = claim.evidence
    if claim.finding == "supported":
        rivals = [
            f" But {_place([each])} {_says(each)}." for each in others if each.finding == "disputed"
        ]
        return f"Supported by {_place([each.evidence[0] for each in claims])}.{''.join(rivals[:1])}"
    this = f"“{claim.text.rstrip('.')}”" if len(claims) > 1 else "this"
    if claim.finding == "disputed":
        return f"Disputed: {_place([deciding])} {_says(deciding, this)}."
    subject = "The documents do" if len(passage.documents) > 1 else "The passage does"
    # Where the checker has an answer, the passage does say something, though not all of this.
    return f"{subject} not say{f' {this}' * (is_statement or bool(deciding.says))}."


def credit(checker: str, claims: Sequence[Claim], passage: Passage, *, is_own: bool) -> str:
    if is_own:
        return f"The checker, {checker}, gave this answer itself, so that is no second opinion."
    claim = worst(claims)
    read = len({quote.sentence for each in claim.evidence for quote in each.quotes})
    if claim.finding == "not said" and read < (count := len(passage.sentences)):
        return f"Checked by {checker}, on the likeliest {read} of {count:,} sentences."
    return f"Checked by {checker}."


def _says(evidence: Evidence, this: str = "it") -> str:
    return f"says “{evidence.says}”" if evidence.says else f"contradicts {this}"


def _place(evidence: Sequence[Evidence]) -> str:
    """By document where there are names, and else by sentence."""
    if evidence[0].document:
        pages = dict.fromkeys((each.document, each.quotes[0].page) for each in evidence)
        return listed([f"{name} (page {page})" if page else f"{name}" for name, page in pages])
    numbers = sorted({quote.sentence + 1 for each in evidence for quote in each.quotes})
    if evidence[0].finding == "disputed":
        return f"sentence {numbers[-1]}"
    return f"sentence{'s' * (len(numbers) > 1)} {listed([*map(str, numbers)])}"
