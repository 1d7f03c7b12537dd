"""Defaults that a command's help names, kept where reading them imports nothing."""

DEFAULT_MODEL = "bidaf-plus"
ANSWER_CHECKER = "deepset/tinyroberta-squad2"
STATEMENT_CHECKER = "cross-encoder/nli-deberta-v3-xsmall"
# Of a dataset's questions, how many get a verdict, and how many get the challenges.
AUDIT_SAMPLE, CHALLENGE_SAMPLE = 50, 20
VECTOR_WORDS = 180_000
