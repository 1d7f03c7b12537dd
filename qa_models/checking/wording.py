"""What an English answer's words say of its kind, and which of them carry its content."""

import re

from text_to_num import alpha2digit

from ..text.tokens import plain_spelling

NOT = "not"
_AUXILIARIES = (
    "am|is|are|was|were|do|does|did|has|have|had|can|could|may|might|must|shall|should|will|would"
)
_PRONOUNS = "he|she|it|they|him|her|them|his|its|their|this|that|these|those|there"
_QUESTION_WORDS = "who|whom|whose|what|which|when|where|why|how"
_BEFORE_A_NOUN = "a|an|the|of|in|on|at|to|by|for|with|from|as|and|or|my|our|your"
# "May" is also a month.
_EMPTY = re.compile(
    rf"(?!may$)({_AUXILIARIES}|{_PRONOUNS}|{_BEFORE_A_NOUN}|{_QUESTION_WORDS}"
    "|s|i|we|you|be|been|so|because|many|much)"
)
_NEGATION = re.compile(r"\b(?:no|never|cannot|\w+n't)\b")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_VERB = re.compile(
    rf"\b(?!(?:{_BEFORE_A_NOUN})\b)\w+,? (?:(?:{_AUXILIARIES})(?:n.?o?t)?\b|[a-z]{{2,}}ed \S)"
)
_OPENS_A_PHRASE = re.compile(r"(?:About|At|Because|By|For|From|In|On|To|Up|With|Within) [^,]*$")
_WANTS_A_NUMBER = re.compile(
    r"(?i)\b(?:how (?:many|old|tall|high|wide|deep|heavy)|what (?:time|year)(?! of| period))\b"
    r"|\bhow much\b.*\b(?:cost|weigh)\b"
)
_ROUGH_NUMBERS = frozenset(
    """not none nobody nothing free single once twice both pair couple half few several dozen
    hundred thousand million billion noon midday midnight dawn dusk sunrise sunset""".split()  # noqa: SIM905
)
_POLAR = re.compile(
    rf"""\W*(?i:({_AUXILIARIES})(?:n.t)?)\s+
    (?!you\ (?:tell|know|say|name|give)\b | .*\bor\b(?!\ not))       # a request, or a choice
    ((?:(?:the|an?|any|this|that|his|her|its|their|my)\ )?\S+(?:\ [A-Z]\w+)*)  # the subject
    (\s.*[^?\s])[?\s]*""",
    re.VERBOSE | re.DOTALL,
)
_YES_OR_NO = re.compile(r"(?i)(yes|no|true|false)(?:\s*[,.!:;–—-]\s*|$)")
_REFUSAL = re.compile(
    r"(?i)\W*(unanswerable|unknown|not enough information|no answer)\W*$"
    r"|\W*(I|(the )?(passage|text|context|document)s?) (do|does|can) ?(no|n.|.)t "
    r"(know|tell|say|state|mention|specify|answer|provide)[^.;]*\W*$"
)
LEANS_BACK = re.compile(rf"(?i)\b(?:{_PRONOUNS})\b")
"""A sentence with a pronoun may need the one before it."""


def content_words(text: str) -> set[str]:
    """In a form that makes "Thirty days" equal "30 day", and "can't" equal "not"."""
    plain = alpha2digit(_NEGATION.sub(NOT, plain_spelling(text)), "en", threshold=0)
    words = _WORD.findall(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", plain.replace("%", " percent")))
    return {word.replace(",", "").removesuffix("s") for word in words if not _EMPTY.fullmatch(word)}


def numbers_in(words: set[str]) -> set[str]:
    return {word for word in words if word[0].isdigit()}


def names_in(text: str) -> set[str]:
    return content_words(" ".join(word for word in _WORD.findall(text) if word[0].isupper()))


def lacks_the_number(question: str, answer: str) -> bool:
    """As "rock solid" does, after "How tall is it?"."""
    words = content_words(answer)
    return bool(_WANTS_A_NUMBER.search(question)) and not (
        numbers_in(words) or words & _ROUGH_NUMBERS
    )


def is_statement(answer: str) -> bool:
    """Whether it stands without its question, as "Delivery takes 5 days" does."""
    words = answer.split()
    is_name = not any(map(str.islower, words))
    opens_a_sentence = answer[:1].isupper() and not (is_name or _OPENS_A_PHRASE.match(answer))
    return (len(words) >= 4 and opens_a_sentence) or (
        len(words) >= 3 and bool(_VERB.search(answer))
    )


def is_refusal(answer: str) -> bool:
    """A language model declines in words."""
    return not answer.strip() or bool(_REFUSAL.match(answer))


def asked_statement(question: str) -> str:
    """What a yes would assert. Entailment bears with the grammar where this guesses wrong."""
    if match := _POLAR.fullmatch(question):
        verb, subject, rest = match.groups()
        subject = re.sub("^any", "some", subject)
        verb = "" if verb.lower() in ("do", "does", "did") else f" {verb.lower()}"
        return f"{subject[0].upper()}{subject[1:]}{verb}{rest}."
    return question.strip().removesuffix("?") + "."


def is_polar(question: str) -> bool:
    return bool(_POLAR.fullmatch(question))


def yes_or_no(answer: str, question: str) -> tuple[bool | None, str]:
    """Whether it opens with a yes or with a no, and the rest of it."""
    match = _YES_OR_NO.match(answer)
    if match is None or (
        re.search(rf"(?i)\b({_QUESTION_WORDS})\b", question) and not is_polar(question)
    ):
        return None, answer
    return match[1].lower() in ("yes", "true"), answer[match.end() :]


def stems(text: str) -> set[str]:
    """The starts of its content words, by which "designer" finds "designed"."""
    words = (word for word in _WORD.findall(text.lower()) if not _EMPTY.fullmatch(word))
    return {word.removesuffix("s")[:5] for word in words}
