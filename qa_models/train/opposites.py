"""Pairs of words that turn a question round."""


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(one, other) for one, _, other in (pair.partition("/") for pair in text.split())]


OPPOSITES = _pairs("""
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
    left/right summer/winter day/night war/peace friend/enemy allies/enemies birth/death
    victory/defeat success/failure advantage/disadvantage benefit/drawback growth/decline
    presence/absence beginning/end input/output supporters/opponents support/opposition
    liberal/conservative religious/secular military/civilian permanent/temporary safe/dangerous
    famous/unknown known/unknown popular/unpopular important/unimportant likely/unlikely
    able/unable legal/illegal possible/impossible official/unofficial formal/informal
    direct/indirect directly/indirectly successful/unsuccessful necessary/unnecessary
    required/optional significant/insignificant effective/ineffective stable/unstable
    available/unavailable related/unrelated active/inactive dependent/independent
    traditional/modern originally/finally initially/eventually with/without
""")
OPPOSITE_VERBS = _pairs("""
    begin/end start/stop start/finish open/close win/lose gain/lose find/lose rise/fall
    increase/decrease increase/reduce grow/shrink expand/shrink raise/lower improve/worsen
    strengthen/weaken build/destroy create/destroy establish/abolish form/dissolve
    introduce/abolish add/remove include/exclude accept/reject approve/reject adopt/abandon
    allow/forbid permit/ban support/oppose help/hinder encourage/discourage agree/disagree
    agree/refuse believe/doubt praise/criticize like/dislike love/hate buy/sell import/export
    send/receive give/take join/leave enter/leave arrive/depart attack/defend succeed/fail
    cause/prevent continue/stop keep/lose appear/disappear unite/divide combine/separate
    hire/fire live/die marry/divorce remember/forget reveal/hide show/hide use/avoid
    follow/precede confirm/deny claim/deny provide/withhold protect/harm
""")
