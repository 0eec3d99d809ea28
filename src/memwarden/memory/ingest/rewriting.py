"""Make a sentence stand alone: names for its pronouns, and its question for a short answer.

Nothing is rewritten where there are two ways to read it.
"""

import re

from memwarden.memory.ingest.noise import is_empty, is_specific
from memwarden.memory.ingest.transcript import ASSISTANTS, USERS
from memwarden.reading import prose
from memwarden.reading.prose import QUOTED, STOP_WORDS, subject_of, terms, word_set

_ADVERBS = (
    r"(?:(?:also|always|never|often|still|now|just|already|sometimes|only|even|do not"
    r"|(?!(?:app|re|sup|comp|imp)ly\b|reply\b)[a-z]{3,}ly) )*"
)
_EDGE = r"(?![\w/-]|\.\w)"
_PERSONS = {
    person: re.compile(
        rf"{QUOTED}|(?<![\w/.-])(?:(?P<joint>\w+ and )?(?P<subject>{subject})"
        rf"(?:['’](?P<short>m|re|ve|ll|d))?{_EDGE}(?: (?P<adverbs>{_ADVERBS})(?P<verb>[a-z'’]+))?"
        rf"|(?P<owner>{owner}){_EDGE}|(?P<object>{other}){_EDGE})"
    )
    for person, subject, owner, other in (
        (1, r"I|i(?=['’][mvld]| [a-z]{2})", r"[Mm]y|(?<=is )mine|(?<=are )mine", "me"),
        (2, r"(?:^|(?<=, ))[Yy]ou", r"[Yy]ours?", r"(?<=for )you|(?<=to )you"),
    )
}
_SHORT = {"m": "is", "re": "is", "ve": "has", "ll": "will", "d": "would"}
_NUMERAL_AFTER = re.compile(
    r"\b(?:phase|part|type|tier|level|class|stage|war|variable|index) $", re.I
)
_FOREIGN_SELF = re.compile(
    r"\b(?:ich|mein\w{0,2}|je|j'\w+|mon|ma|mes|yo|mis?|io|mi[oa]|eu|meu|minha|ik|mijn|я"
    r"|мо[йяи]|меня)\b"
    r"|我(?![们們])|[私僕](?!たち)|저는|나는",
    re.IGNORECASE,
)
_OPENS = re.compile(r"(it|its|they|their|he|she|his|her)(['’](?:s|re|ll|ve))? ", re.IGNORECASE)
_EMPTY_IT = re.compile(
    r"it(?:['’]s| is| was| would be| will be)(?: not| also"
    r"| very)? (?:\w+(?<!ed)(?<!set) (?:to|that|if)|a good)\b"
    r"|it (?:seems|looks|appears|turns out|takes [\w ]{1,25} to|makes sense|depends)\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(?:(?:maybe|perhaps|i think|now) )?(?:it|its|they|their|he|she|his|her"
    r"|th(?:is|at|ese|ose)(?=['’]| (?:is|are|was|were|will|would|should|can|has|have|one"
    r"|\w+s (?:the|a|an|that))\b))\b"
    r"|(?:(?:we|i|you)(?:['’]\w+)? )?(?:(?:will|have|just|also|never|always|don't|should|must"
    r"|can) )*"
    r"\w+ (?:it|them)\b",
    re.IGNORECASE,
)
_RIVAL = re.compile(
    r"\b(?:the|an?|our|my|their|its|this|that)\b|\b(?:by|to|with|than|from|of|behind|and) ", re.I
)
_PERSON = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)?")
_SOMEONE_ELSE = re.compile(
    r"(?<!\bin )(?<!\bat )(?<!\bon )(?<!from )\b[A-Z][a-z]|\b(?:his|her|my|with|met|told|asked)\b"
)

_FOREIGN = word_set(
    "der das und ist sind nicht ein eine auf mit für wir ich wird le la les est sont des une du "
    "pour dans avec nous je pas sur el los las es una del que por para con se en de il di che sono "
    "gli è não uma em het een zijn niet och är att jest nie się w z na bir ve"
)
_ENGLISH = STOP_WORDS - word_set("a i me my in on no do to so was am an as die he of is d m s t")
_YES = re.compile(r"(?:yes|yeah|yep|yup|correct)(?:,? (?:it|they|we|i) \w+)?\W*$", re.IGNORECASE)
_NO = re.compile(r"(?:no|nope|nah|not yet)(?:,? (?:it|they|we|i)\S* ?\S*(?: not)?)?\W*$", re.I)
_CLOSED = re.compile(r"(is|are|was|were|do|does|did|has|have|will|can|should) (.+)", re.IGNORECASE)
_ABOUT_THE_TALK = re.compile(
    r"(?:can|could|would|will|shall|should|may) (?:you|i)\b|(?:do you )?want\b"
    r"|(?!wh|how)\w+ (?:it|that|this|there|any\w+|every\w+|some\w+)\b|(?:are|did|have) you\b"
    r"|how (?:are|was|is|'s) (?:you|it|every)|(?:what|how) about\b",
    re.IGNORECASE,
)
_OPEN = re.compile(r"(?:\w+ )?(?:who|what|which|when|where|why|how)\b", re.IGNORECASE)
_OPENS_IT_IS = re.compile(r"(?:it|that|they)(?:['’](?:s|re)| is| are| was) ", re.IGNORECASE)
_DOUBT = re.compile(r"(?:probably|maybe|perhaps|i think),? |,? (?:i think|i guess|probably)$", re.I)
_WHAT_IS = re.compile(r"(?:what|who|where|when|which)(?:['’]s| (is|are|was|were)) (.+)", re.I)
_WHO_DOES = re.compile(r"who ((?:\w+s|\w+ed|will|wrote|made|built) .+)", re.IGNORECASE)
_WHICH_DOES = re.compile(
    r"(?:what|which|where|when|how (?:often|long))(?: (\w+(?: \w+)?))? (do|does) (.+)",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(
    r"\b(?:no idea|no clue|not sure|dunno|idk|let me|your?|it|that|those|these)\b"
    r"|['’](?:s an?|re|m)\b"
    r"|^(?:check(?:ing)?|look(?:ing)?|see|ask|what|how)\b",
    re.IGNORECASE,
)
_LONGEST_ANSWER = 8


def _called(speaker: str) -> str:
    if speaker.lower() in ("user", "human"):
        return "the user"
    common = speaker.lower() in USERS | {"assistant", "agent", "bot", "model", "interviewer"}
    return f"the {speaker.lower()}" if common else speaker


def is_assistant(speaker: str | None) -> bool:
    return (speaker or "").lower() in ASSISTANTS


def with_names(sentence: str, speaker: str | None, listener: str | None = None) -> str:
    """Turns Ann's "I use my own fork" into "Ann uses Ann's own fork". Quotations stay."""
    for person, name in ((1, speaker), (2, listener)):
        if name:
            sentence = _named(sentence, person, _called(name))
    return sentence


def addressed(question: str, listener: str) -> str:
    """A question's "you" is whoever answers it, unless an assistant was asked."""
    if is_assistant(listener):
        return question
    name = _called(listener)

    def inverted(found: re.Match[str]) -> str:
        return f"{prose.third_person(found[1].lower())} {name}"

    question = re.sub(r"(?i)\b(do|are|were|have) you\b", inverted, question)
    return re.sub(r"(?i)\byour\b", lambda _: f"{name}'s", question)


def with_speaker(sentence: str, speaker: str | None) -> str:
    """For a language that we cannot conjugate."""
    return f"{speaker}: {sentence}" if speaker and _FOREIGN_SELF.search(sentence) else sentence


def _named(sentence: str, person: int, name: str) -> str:
    def put(found: re.Match[str]) -> str:
        if found["owner"] or found["object"]:
            return f"{name}'s" if found["owner"] else name
        if not found["subject"] or _NUMERAL_AFTER.search(sentence[: found.start("subject")][-12:]):
            return found[0]
        joint, verb, adverbs = found["joint"] or "", found["verb"] or "", found["adverbs"] or ""
        plural = bool(joint) and found.start() == 0
        if found["short"]:
            adverbs = f"{_SHORT[found['short']]} {adverbs}"
        elif "do not" in adverbs and not plural:
            adverbs = adverbs.replace("do not", "does not")
        elif verb and not plural:
            verb = prose.third_person(verb.replace("’", "'"))
        return f"{joint}{name} {adverbs}{verb}".rstrip()

    named = _PERSONS[person].sub(put, sentence)
    return named.replace(" myself", " themself") if person == 1 and named != sentence else named


def points_back(sentence: str) -> bool:
    return bool(_POINTS_BACK.match(sentence)) and not _EMPTY_IT.match(sentence)


def has_loose_pronoun(question: str) -> bool:
    return bool(
        re.search(r"\b(?:is|are|was|does|do|did|will) (?:it|they|he|she)\b", question, re.I)
    )


def resolved(sentence: str, previous: str) -> str | None:
    """With the subject of `previous` for its opening pronoun, if nothing else could be meant."""
    opens, subject = _OPENS.match(sentence), subject_of(previous)
    if not opens or not subject or ". " in previous or re.search(r"[,:]", subject):
        return None
    pronoun, predicate = opens[1].lower(), previous[len(subject) :].strip()
    if subject.lower().split(" ")[-1] in prose.PRONOUNS | {"there", "this", "that"}:
        return None
    if pronoun in ("he", "she", "his", "her"):
        name = _person_in(subject, predicate)
    else:
        name = subject if _is_only_thing(subject, predicate, pronoun.startswith("the")) else None
    if name is None:
        return None
    rest, short = sentence[opens.end() :], (opens[2] or " ")[1:]
    if pronoun in ("its", "their", "his", "her"):
        return f"{name}{_possessive(name)} {rest}"
    perfect = short == "s" and rest.startswith(("been ", "got "))
    verb = "has" if perfect else {"s": "is", "re": "are", "ll": "will", "ve": "have"}.get(short)
    return " ".join(filter(None, (name, verb, rest)))


def _possessive(name: str) -> str:
    return "'" if name.endswith("s") else "'s"


def _person_in(subject: str, predicate: str) -> str | None:
    if _PERSON.fullmatch(subject) and not _SOMEONE_ELSE.search(predicate):
        return subject
    named = re.fullmatch(rf"is ({_PERSON.pattern})\.?", predicate)
    return named[1] if named else None


def _is_only_thing(subject: str, predicate: str, plural: bool) -> bool:
    """In "The API uses Redis. It listens on 6379", "it" may be either."""
    verb, _, rest = predicate.partition(" ")
    many = verb in ("are", "were", "have") or prose.is_base_verb(verb)
    if many != plural or " of " in subject:
        return False
    if verb in prose.COPULAS:
        rest = re.sub(r"^an? ", "", rest)  # "is a Go service" names the same thing
    elif rest.split(" ")[0] not in prose.PREPOSITIONS and not rest[:1].isdigit():
        return False
    on_a_name = re.search(r"\b(?<!written )(?:on|in|into|via) [A-Z]", rest)
    return not _RIVAL.search(rest) and not on_a_name


def is_english(sentence: str) -> bool:
    """Rewriting must leave other languages alone: "I server" is Italian for "the servers"."""
    if sentence.isascii() and _FOREIGN.isdisjoint(sentence.lower().split()):
        return True
    words = re.findall(r"[^\W\d_]+", sentence.lower())
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign <= sum(word in _ENGLISH for word in words) or (
        foreign == 1 and len(words) > 3 and _FOREIGN.isdisjoint(words)
    )


def is_long(answer: str) -> bool:
    return answer.count(" ") >= _LONGEST_ANSWER


def answered(question: str, answer: str) -> str | None:
    """None unless `answer` is a fragment that means something only beside `question`."""
    question, answer = question.rstrip("?？!. "), answer.rstrip(".。! ")
    if is_empty(question) or not answer or is_long(answer):
        return None
    closed = _CLOSED.match(question)
    if _ABOUT_THE_TALK.match(question):
        return None
    if closed and (_YES.match(answer) or _NO.match(answer)):
        return None if " or " in question else _confirmed(closed, bool(_YES.match(answer)))
    if it_is := _OPENS_IT_IS.match(answer):
        answer = answer[it_is.end() :]
    value = _DOUBT.sub("", answer)
    is_clause = value.split(" ")[0].lower().partition("'")[0] in prose.PRONOUNS or subject_of(value)
    if not value or is_clause or _is_evasion(value):
        return None
    if not (_OPEN.match(question) or " or " in question):
        foreign = not is_english(question) and is_specific(f"a {value}")
        return f"{question}: {answer}" if foreign else None
    # A whole sentence whose verb we do not know repeats the question's words.
    if len(set(terms(value)) & set(terms(question))) > 1 and " or " not in question:
        return None
    sure, first = value == answer, value.split(" ")[0].lower()
    if first in STOP_WORDS | {"every"} and " " in value and value[1].islower():
        value = value[0].lower() + value[1:]
    statement = _filled(question, value) or f"{question}: {value}"
    return statement if sure else f"{statement}, probably"


def _is_evasion(value: str) -> bool:
    return bool(_NO_VALUE.search(value)) or (not re.search(r"\d", value) and is_empty(value))


def _confirmed(question: re.Match[str], yes: bool) -> str:
    auxiliary, words = question[1].lower(), question[2].split(" ")
    cut = _predicate_at(words, after_do=auxiliary not in prose.COPULAS | {"has", "have"})
    if cut is None:
        return f"{question[0]}: {'yes' if yes else 'no'}"
    subject, rest = words[:cut], words[cut:]
    if yes and auxiliary in ("do", "does"):
        verb = prose.third_person(rest[0]) if auxiliary == "does" else rest[0]
        return " ".join([*subject, verb, *rest[1:]])
    return " ".join([*subject, auxiliary, *([] if yes else ["not"]), *rest])


def _predicate_at(words: list[str], *, after_do: bool) -> int | None:
    """Where the subject ends, if only one place fits."""
    if words[0].lower() in prose.PRONOUNS and len(words) > 1:
        return 1
    first = 2 if words[0].lower() in prose.DETERMINERS else 1
    if len(words) == first + 1:
        return first
    fits = [
        index
        for index, word in enumerate(words[first:], first)
        if (prose.is_base_verb(word) or word == "have" if after_do else _opens_a_state(word))
    ]
    return fits[0] if fits and fits[-1] - fits[0] <= (0 if after_do else 1) else None


def _opens_a_state(word: str) -> bool:
    return word.endswith("ed") or word in prose.ARTICLES | prose.PREPOSITIONS - {"of", "for"}


def _filled(question: str, value: str) -> str | None:
    if asked := _WHAT_IS.fullmatch(question):
        last = asked[2].split(" ")[-1]
        if last in prose.PREPOSITIONS or last.endswith(("ed", "ing")):
            return None
        if asked[2].split(" ")[0] in prose.PREPOSITIONS:
            return f"{value} {asked[1] or 'is'} {asked[2]}"
        return f"{asked[2]} {asked[1] or 'is'} {value}"
    if asked := _WHO_DOES.fullmatch(question):
        return None if asked[1].startswith("does ") else f"{value} {asked[1]}"
    if asked := _WHICH_DOES.fullmatch(question):
        words = asked[3].split(" ")
        if (cut := _predicate_at(words, after_do=True)) is None:
            return None
        if asked[2].lower() == "does":
            words[cut] = prose.third_person(words[cut])
        kind = asked[1] or ""
        needs_preposition = question.lower().startswith(("where", "when"))
        if needs_preposition and value.split(" ")[0].lower() not in prose.PREPOSITIONS:
            return None
        if kind and kind.lower() not in value.lower():
            value = f"{kind} {value}" if value[0].isdigit() else f"{value} ({kind})"
        at_end = words[-1] in prose.PREPOSITIONS or not kind
        place = len(words) if at_end else cut + 1
        return " ".join([*words[:place], value, *words[place:]])
    return None
