"""Defaults that a command's help names, kept where reading them imports nothing."""

import os

DEFAULT_MODEL = "bidaf-plus"
ANSWER_CHECKER = "deepset/tinyroberta-squad2"
STATEMENT_CHECKER = "cross-encoder/nli-deberta-v3-xsmall"
# Of a dataset's questions, how many get a verdict, and how many get the challenges.
AUDIT_SAMPLE, CHALLENGE_SAMPLE = 50, 20
VECTOR_WORDS = 180_000


def checks_by_default() -> bool:
    """Whether `ask` and the viewer show the check's finding unasked."""
    return os.environ.get("SPANSCOPE_CHECK", "").lower() not in ("0", "false", "no", "off")
