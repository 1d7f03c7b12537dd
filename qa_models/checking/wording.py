"""What an English answer's words say of its kind, and which of them carry its content."""

import re
from itertools import pairwise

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
_WORD = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,:]\d+)*|[^\W\d_]+(?:\+\+|#)?")
_VERB = re.compile(
    rf"\b(?!(?:{_BEFORE_A_NOUN}|his|her|its|their)\b)\w+,? "
    rf"(?:(?:{_AUXILIARIES})(?:n.?o?t)?\b|(?!hundred)[a-z]{{2,}}ed \S)"
)
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALED = re.compile(rf"(\d+(?:\.\d+)?) ({'|'.join(_SCALES)})")
_RESPELLINGS = {
    r"(?<=\d)(?:st|nd|rd|th|[:.]00)\b": "",
    r"(?<=\d) ?([ap])\.?m\b": r" \1ms",  # Its "s" keeps "am" apart from the verb.
    r"\$([\d.,]*\d)": r"\1 dollars",
    r"£([\d.,]*\d)": r"\1 pounds",
    r"€([\d.,]*\d)": r"\1 euros",
    r"%|\bper cent\b": " percent",
    r"(met|lit)er(?=s?\b)": r"\1re",
    r"\bfeet\b": "foot",
    "<": " under ",
    ">": " over ",
}
_UNITS = re.compile(
    r"(?:milli|centi|kilo)?(?:metre|gram|litre)|foot|yard|mile|ounce|gallon|pint|pound|dollar|euro"
    r"|percent|second|minute|hour|day|week|month|year|am|pm"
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
_TAG = re.compile(rf"(?i),\s*(?:right|correct|(?:{_AUXILIARIES})(?:n.t)? \w+)?\W*$")
_HOW_TO_ANSWER = re.compile(r"(?i),?\s*\(?\b(?:answer (?:with )?)?(?:yes or no|true or false)\W*")
_YES_OR_NO = re.compile(r"(?i)(yes|no|true|false)(?:\s*[,.!:;–—-]\s*|$)")
_REFUSAL = re.compile(
    r"(?i)\W*(unanswerable|unknown|not enough information|no answer|n/a)\W*$"
    r"|\W*(I|(the )?(passage|text|context|document)s?) (do|does|can) ?(no|n.|.)t "
    r"(know|tell|say|state|mention|specify|answer|provide)[^.;]*\W*$"
)
_THE_TEXT = r"the (?:given |provided )?(?:passage|text|context|document)s?(?: given| provided)?"
# What a chat model says around its answer, and claims nothing about the passage.
_MANNERS = re.compile(
    rf"""(?ix)(?:^|(?<=[.!?]\ ))(?:(?:
    (?:sure|certainly|of\ course)[,.!] | (?:I\ )?hope\ (?:that|this)\ helps[.!]?
    | let\ me\ know\ if[^.!?]*[.!]? | (?:the\ )?answer(?:\ is\b:?|:)
    | (?:according\ to|based\ on)\ (?-x:{_THE_TEXT}),
    | (?-x:{_THE_TEXT})\ (?:says|states|mentions)\ that\b )\ *)+"""
)
_POINTS_AT_IT = re.compile(r"(?:It|That|They) (?:is|was|are|were) (?=\S+(?: \S+){0,2}$)")
LEANS_BACK = re.compile(rf"(?i)\b(?:{_PRONOUNS})\b")
"""A sentence with a pronoun may need the one before it."""


def content_words(text: str) -> set[str]:
    """In a form that makes "Thirty days" equal "30 day", and "can't" equal "not"."""
    return set(_content_in_order(text))


def _content_in_order(text: str) -> list[str]:
    plain = _NEGATION.sub(NOT, plain_spelling(text))
    plain = _SCALED.sub(lambda match: f"{float(match[1]) * _SCALES[match[2]]:.0f}", plain)
    plain = alpha2digit(plain, "en", threshold=0)
    for pattern, spelling in _RESPELLINGS.items():
        plain = re.sub(pattern, spelling, plain)
    words = (word for word in _WORD.findall(plain) if not _EMPTY.fullmatch(word))
    return [word.replace(",", "").removesuffix("s") for word in words]


def numbers_in(words: set[str]) -> set[str]:
    return {word for word in words if word[-1].isdigit()}


def changes_a_unit(claim: str, sentence: str) -> bool:
    """As "25 feet" does of "25 metres", which both checkers overlook."""
    claimed, said = (
        {pair for pair in pairwise(words) if pair[0][-1].isdigit() and _UNITS.fullmatch(pair[1])}
        for words in map(_content_in_order, (claim, sentence))
    )
    return not {number for number, _ in claimed - said}.isdisjoint(number for number, _ in said)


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


def bare(answer: str, question: str) -> str:
    """Without the words around it: "Sure! It is 30 days." becomes "30 days."."""
    answer = _MANNERS.sub("", answer).strip() or answer
    match = None if is_polar(question) else _POINTS_AT_IT.match(answer)
    return answer[match.end() :] if match else answer


def is_empty(claim: str) -> bool:
    """As "They do not." is, without its question."""
    return content_words(claim) <= {NOT}


def is_refusal(answer: str) -> bool:
    """A language model declines in words."""
    return not answer.strip() or bool(_REFUSAL.match(answer))


def asked_statement(question: str) -> str:
    """What a yes would assert. Entailment bears with the grammar where this guesses wrong."""
    question = _HOW_TO_ANSWER.sub("", question)
    if match := _POLAR.fullmatch(question):
        verb, subject, rest = match.groups()
        subject = re.sub("^any", "some", subject)
        verb = "" if verb.lower() in ("do", "does", "did") else f" {verb.lower()}"
        return f"{subject[0].upper()}{subject[1:]}{verb}{rest}."
    return _TAG.sub("", question).rstrip("? ") + "."


def is_polar(question: str) -> bool:
    return bool(_HOW_TO_ANSWER.search(question) or _POLAR.fullmatch(question))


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
