"""Put names where a sentence has pronouns, but only where there is one way to read them."""

import re

from memwarden.memory.ingest.sentences import subject_of
from memwarden.memory.ingest.turns import ASSISTANTS, USERS
from memwarden.reading import prose

_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”"
_ADVERBS = (
    r"(?:(?:also|always|never|often|still|now|just|already|sometimes|only|even|do not"
    r"|(?!(?:app|re|sup|comp|imp)ly\b|reply\b)[a-z]{3,}ly) )*"
)
_EDGE = r"(?![\w/-]|\.\w)"
_PERSONS = {
    person: re.compile(
        rf"{_QUOTED}|(?<![\w/.-])(?:(?P<joint>\w+ and )?(?P<subject>{subject})"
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


def called(speaker: str) -> str:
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
            sentence = _named(sentence, person, called(name))
    return sentence


def addressed(question: str, listener: str) -> str:
    """A question's "you" is whoever answers it, unless an assistant was asked."""
    if is_assistant(listener):
        return question
    name = called(listener)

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
