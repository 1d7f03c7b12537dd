"""Whether a text is plainly not English."""

import regex

_LATIN_RUN = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPT_RUN = regex.compile(r"[\p{L}--\p{Latin}]+", regex.VERSION1)
_CHARACTERS_SAMPLED, _ENOUGH_WORDS = 1000, 8
# Word vectors know the commonest words of other languages, so a count of unknown words misses them.
_ENGLISH = frozenset(
    """the of and to is are was were for with that this it by from at be has have had which who
    whom whose what when where why how did does not or his her their its they many""".split()  # noqa: SIM905
)
_FOREIGN = frozenset(
    """el la los las del de que qué por para con una un es y en se su fue quién cuál cuándo dónde
    le les des du et est une dans pour qui sur au aux été quel quelle où
    der die das und ist von zu den dem im mit ein eine wurde nicht auf für wer wie wann wo sie
    il di che della è gli nel dal da sono chi os em um uma não foi dos ao quem
    het een van op niet zijn werd door och att är av på som og af det
    się nie jest na przez w z je ve bir bu için ile ja oli yang dan dari ini của và là și în
    az egy""".split()  # noqa: SIM905
)


def is_foreign(text: str) -> bool:
    if not text.isascii():
        other, latin = (sum(map(len, run.findall(text))) for run in (_OTHER_SCRIPT_RUN, _LATIN_RUN))
        if other > latin:
            return True
    words = _LATIN_RUN.findall(text[:_CHARACTERS_SAMPLED])
    # Past the first word, a capital marks a name such as Los Angeles.
    foreign = [word for word in (*map(str.lower, words[:1]), *words[1:]) if word in _FOREIGN]
    if len(set(foreign)) < 2:
        return False
    return len(foreign) > 3 * sum(word.lower() in _ENGLISH for word in words)


def lacks_english(text: str) -> bool:
    """Prose with none of English's commonest words is in some language that is not listed here."""
    words = _LATIN_RUN.findall(text)
    is_prose = sum(map(str.islower, words)) >= _ENOUGH_WORDS
    return is_prose and _ENGLISH.isdisjoint(map(str.lower, words))
