"""Pairs of words that turn a question round."""

from functools import cache

from ..explain.challenges.lexicon import inflected, lemmas, usual_class
from ..text.vectors import bundled_vectors

_COMMON_WORDS = 30_000


@cache
def opposites() -> dict[str, list[str]]:
    """Each word's, from the lists below and from common words that begin with `un`."""
    pairs = [*_WORDS, *((other, one) for one, other in _WORDS)]
    for word in bundled_vectors().commonest(_COMMON_WORDS):
        if word.startswith("un") and {usual_class(word), usual_class(word[2:])} == {"adjective"}:
            pairs += [(word, word[2:]), (word[2:], word)]
    for verbs in _VERBS:
        for tag in ("VB", "VBD", "VBZ", "VBG"):
            forms = [inflected(verb, tag) for verb in verbs]
            # `The form of` must not become `the dissolve of`.
            pairs += [
                (one, other)
                for one, other in (forms, forms[::-1])
                if (kind := usual_class(one)) not in ("noun", "plural") or kind in lemmas(other)
            ]
    found: dict[str, list[str]] = {}
    for one, other in dict.fromkeys(pairs):
        found.setdefault(one, []).append(other)
    return found


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(one, other) for one, _, other in (pair.partition("/") for pair in text.split())]


_WORDS = _pairs("""
    first/last first/final most/least most/fewest more/less more/fewer before/after early/late
    earlier/later earliest/latest large/small larger/smaller largest/smallest big/small
    biggest/smallest greatest/smallest greater/lesser high/low higher/lower highest/lowest
    upper/lower top/bottom above/below inside/outside within/outside long/short longer/shorter
    longest/shortest tallest/shortest old/new old/young older/younger oldest/youngest
    oldest/newest modern/ancient current/former previous/next recent/ancient original/final
    major/minor main/minor primary/secondary majority/minority maximum/minimum good/bad
    better/worse best/worst strong/weak stronger/weaker strongest/weakest rich/poor hot/cold
    warm/cool warmest/coldest wet/dry fast/slow faster/slower fastest/slowest quickly/slowly
    heavy/light dark/light hard/soft easy/difficult simple/complex wide/narrow deep/shallow
    thick/thin cheap/expensive common/rare commonly/rarely often/rarely usually/rarely
    typically/rarely frequently/seldom always/never sometimes/never generally/rarely
    same/different similar/different public/private urban/rural foreign/domestic local/national
    national/international internal/external natural/artificial positive/negative true/false
    male/female men/women man/woman father/mother son/daughter brother/sister husband/wife
    king/queen children/adults north/south east/west northern/southern eastern/western
    summer/winter day/night war/peace friend/enemy allies/enemies birth/death
    victory/defeat success/failure advantage/disadvantage benefit/drawback growth/decline
    presence/absence beginning/end input/output supporters/opponents support/opposition
    liberal/conservative religious/secular military/civilian permanent/temporary safe/dangerous
    famous/unknown known/unknown important/trivial legal/illegal possible/impossible
    formal/informal direct/indirect directly/indirectly required/optional notable/obscure
    significant/insignificant effective/ineffective active/inactive dependent/independent
    traditional/modern originally/finally initially/eventually currently/formerly mostly/rarely
    mainly/rarely primarily/rarely normally/seldom widely/narrowly highly/barely fully/partly
    complete/partial easier/harder closest/farthest near/far nearby/distant inner/outer
    central/peripheral general/specific broad/narrow huge/tiny massive/tiny great/slight
    full/empty black/white alive/dead healthy/sick clean/dirty loud/quiet smooth/rough
    violent/peaceful friendly/hostile voluntary/compulsory correct/incorrect real/fake
    accurate/inaccurate efficient/inefficient visible/invisible regular/irregular
    organic/inorganic normal/abnormal finite/infinite useful/useless harmful/harmless
    powerful/weak wealthy/poor richest/poorest hottest/coldest warmer/colder heavier/lighter
    bigger/smaller senior/junior superior/inferior single/multiple native/foreign past/future
    initial/final prior/subsequent vertical/horizontal solid/liquid northeast/southwest
    northwest/southeast spring/autumn morning/evening boys/girls parents/children
    teachers/students winner/loser profit/loss income/debt supply/demand wealth/poverty
    problem/solution strength/weakness agreement/disagreement equality/inequality
    similarity/difference arrival/departure creation/destruction construction/demolition
    expansion/contraction acceptance/rejection freedom/slavery critics/admirers
""")
_VERBS = _pairs("""
    begin/end start/stop start/finish open/close win/lose gain/lose find/lose rise/fall
    increase/decrease increase/reduce grow/shrink expand/shrink raise/lower improve/worsen
    strengthen/weaken build/destroy create/destroy establish/abolish form/dissolve
    introduce/abolish add/remove include/exclude accept/reject approve/reject adopt/abandon
    allow/forbid permit/ban support/oppose help/hinder encourage/discourage agree/disagree
    agree/refuse believe/doubt praise/criticize love/hate buy/sell import/export
    send/receive join/leave enter/leave arrive/depart attack/defend succeed/fail
    cause/prevent continue/stop keep/lose appear/disappear unite/divide combine/separate
    hire/fire live/die marry/divorce remember/forget reveal/hide show/hide use/avoid
    follow/precede confirm/deny claim/deny provide/withhold protect/harm
    develop/abandon produce/consume discover/conceal receive/lose obtain/lose acquire/sell
    retain/lose maintain/abandon preserve/destroy restore/demolish save/waste earn/spend
    borrow/lend teach/learn push/pull heat/cool freeze/melt absorb/emit capture/release
    advance/retreat invade/flee defeat/aid surrender/resist obey/defy appoint/dismiss
    elect/oust promote/suppress enact/repeal pass/veto launch/cancel announce/conceal
    recognize/ignore consider/ignore study/ignore mention/omit contain/lack possess/lack
    attract/repel connect/disconnect attach/detach merge/split extend/shorten limit/expand
    restrict/allow enable/prevent accelerate/slow stay/leave remain/cease return/depart
    attend/miss visit/avoid choose/reject prefer/dislike admit/deny prove/disprove
    benefit/suffer survive/perish emerge/vanish flourish/decline reward/punish kill/spare
""")
