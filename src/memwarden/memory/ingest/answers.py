"""Join a short answer to its question, as one statement."""

import re

from memwarden.memory.ingest.noise import is_empty, is_specific
from memwarden.memory.ingest.sentences import is_english, subject_of
from memwarden.reading import prose
from memwarden.reading.prose import STOP_WORDS, terms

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
_IT_IS = re.compile(r"(?:it|that|they)(?:['’](?:s|re)| is| are| was) ", re.IGNORECASE)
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
    r"|^(?:love|check(?:ing)?|look(?:ing)?|see|ask|so|such|what|how)\b",
    re.IGNORECASE,
)
_LONGEST_ANSWER = 8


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
    if it_is := _IT_IS.match(answer):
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
    if first in STOP_WORDS | {"twice", "every"} and " " in value and value[1].islower():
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
    return word.endswith("ed") or word in prose.ARTICLES | {"behind", "still"}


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
