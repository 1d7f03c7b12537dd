"""What the check found: whether the passage says what an answer says."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

Support = Literal["supported", "can't tell", "not said", "disputed"]
"""From the best to the worst."""


class Quote(Struct, frozen=True, order=True):
    """A sentence of the passage, or part of a very long one. `sentence` counts from 0."""

    sentence: int
    text: str
    page: int | None


class Evidence(Struct, frozen=True):
    """What one document says of a claim.

    `quotes` decided it or, where nothing did, are all that was read. `says` is the checker's own
    answer.
    """

    finding: Support
    document: str | None
    quotes: tuple[Quote, ...]
    says: str | None = None


class Claim(Struct, frozen=True):
    """A short answer, or a sentence of a longer one. Its first evidence gives its finding."""

    text: str
    finding: Support
    evidence: tuple[Evidence, ...]


class Check(Struct, frozen=True, kw_only=True):
    """`remark` is the finding in words, and `credit` says who found it and from how much."""

    finding: Support
    remark: str
    checker: str
    credit: str = ""
    claims: tuple[Claim, ...] = ()
    instead: str | None = None
    """What the passage says, where it disputes the answer."""
    is_second_opinion: bool = True
    missing: bool = False
    """The checker is not at hand, so nothing was checked."""

    @property
    def quotes(self) -> list[Quote]:
        """The sentences that support or dispute the answer."""
        deciding = (claim.evidence[0] for claim in self.claims if claim.finding != "not said")
        return sorted({quote for each in deciding for quote in each.quotes})

    @property
    def cited(self) -> list[int]:
        """Their positions, from 0."""
        return sorted({quote.sentence for quote in self.quotes})

    @property
    def summary(self) -> str:
        return f"{self.remark} {self.credit}".strip()

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields | {"cited": self.cited, "summary": self.summary}

    def __str__(self) -> str:
        return self.summary


def worst(claims: Iterable[Claim]) -> Claim:
    return max(claims, key=lambda claim: get_args(Support).index(claim.finding))
