"""The English word classes that splitting clauses and reading names rely on."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the")
POSSESSIVES = word_set("my our your his her its their")
DETERMINERS = ARTICLES | POSSESSIVES | word_set("this that these those some any no every each all")
PRONOUNS = word_set("i we you he she it they")
PREPOSITIONS = word_set(
    "about after as at before between by during for from in into near of off on onto out over "
    "per since through to under until up via with within without"
)
NEGATIONS = word_set(
    "not no never neither nor none nothing cannot can't don't doesn't didn't isn't aren't wasn't "
    "weren't hasn't haven't hadn't won't wouldn't shouldn't mustn't"
)
COPULAS = word_set("is are was were am isn't aren't wasn't weren't")
AUXILIARIES = COPULAS | word_set(
    "has have had does do did can cannot could will would shall should must may might can't "
    "don't doesn't didn't hasn't haven't hadn't won't wouldn't shouldn't mustn't"
)
_ADVERBS = word_set("also always never not often still now just already sometimes then both once")
_IRREGULAR = word_set(
    "ate became began bought broke brought built came chose drank drove fell felt flew forgot "
    "found gave got grew held kept knew led left lost made met paid put quit ran rode said sang "
    "sat saw sent set sold spent spoke stood swam taught thought told took went woke won wore wrote"
)
_ONLY_PAST = word_set(
    "was were had did agreed freed drew threw heard understood rewrote rebuilt reran undid hid "
    "slept stuck hung dug caught fought lent dealt meant learnt shook stole froze overrode"
)
_EITHER_TENSE = word_set("cut hit let split shut read reset hurt")
_SINGULAR = {
    "am": "is",
    "are": "is",
    "were": "was",
    "have": "has",
    "do": "does",
    "don't": "doesn't",
    "haven't": "hasn't",
    "aren't": "isn't",
}
_VERBS = word_set(
    "accept add allow attend avoid bake become believe belong bike block build buy cache call "
    "carry check climb coach collect come commute compile connect consider contain cook cost cover "
    "create cycle depend deploy dislike drink drive earn eat emit enjoy expect expire export "
    "expose fail fly follow get give go handle hate help hike hold host include intend keep know "
    "lead learn like listen live log love maintain make manage meet mentor need offer own paint "
    "pass pay plan play practice practise prefer provide publish raise read receive refuse reject "
    "remain rent report require reside retry return ride run say see sell send serve share ship "
    "sing sit sleep smoke speak spend start stay store study support swim take target teach think "
    "train travel try use visit volunteer wake walk want watch wear work write"
)


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (len(word) > 5 and word.endswith("ly") and word != "family")


def is_base_verb(word: str) -> bool:
    return word in _VERBS


def is_past_verb(word: str) -> bool:
    regular = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    return regular or word in _IRREGULAR or word in _ONLY_PAST


def third_person(verb: str) -> str:
    """The form that goes with "she" of a verb as it goes with "I" or "they"."""
    if verb in _SINGULAR or verb in AUXILIARIES or is_past_verb(verb) or verb in _EITHER_TENSE:
        return _SINGULAR.get(verb, verb)
    if verb in PREPOSITIONS or verb in ("and", "or", "too"):
        return verb
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")


def is_finite_verb(word: str, following: str = "") -> bool:
    """A guess from the word as written and the next. A capital letter makes it a name."""
    if not word.islower():
        return False
    if word in AUXILIARIES or word in _IRREGULAR:
        return True
    if word.endswith("ed"):
        return len(word) > 3 and not word.endswith("eed")
    if not word.endswith("s") or word.endswith(("ss", "us", "is")) or following in AUXILIARIES:
        return False
    if word in PREPOSITIONS or word in DETERMINERS or word in _ADVERBS:
        return False
    known = not _VERBS.isdisjoint((word[:-1], word[:-2], word[:-3] + "y"))
    return known or following in ARTICLES | POSSESSIVES or not (following or "a")[0].islower()
