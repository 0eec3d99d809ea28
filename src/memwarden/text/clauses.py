"""Split a statement into clauses that each stand alone, and join what is left of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memwarden.text import grammar

_BOUNDARY = re.compile(
    r"(?<=[.!?])\s+(?=[A-Z])|\s*[;\n]\s*|,?\s+(?:and|but|while|whereas|plus)\s+|,\s+"
)
_ENCLOSED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|\([^()]*\)|\[[^\[\]]*\]')
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Dr|Mrs?|Ms|Prof|St|Jr|Sr|Inc|Ltd|vs|e\.g|i\.e)\.$")
_CONDITION = re.compile(r"(?:if|when|whenever|unless|after|before|once|because|although)\b", re.I)
_RELATIVE = grammar.word_set("which who whom whose where when because so if unless although since")
_POINTS_BACK = re.compile(
    r"\b(?:there(?! (?:is|are|was|were)\b)|it|its|them|so|either"
    r"|^ha(?:s|ve|d) (?:always )?(?:been |done )?(?:for|since|ever since)"
    r"|(?:one|any|anymore|to|to be)(?=\W*$)"
    r"|th(?:is|at|ese|ose)(?! (?:year|month|week|quarter|spring|summer|autumn|fall|winter)))\b",
    re.IGNORECASE,
)
_AVERSIONS = grammar.word_set("avoids refuses dislikes hates rejects denies lacks opposes")
_ASIDE = re.compile(r"^([A-Z]\w*(?: [A-Z]\w*)?), (?:who ([^,]+)|(an? [^,]+)), (?=[a-z])")
_WHO = re.compile(r"^([A-Z]\w*(?: [A-Z]\w*)? is an? (?:[\w-]+ ){0,2}[\w-]+),? who (?=[a-z]+s )")
_ITEM = r"[A-Z][\w+#]*(?: [A-Z]\w*)*|[a-z]+"
_LIST = re.compile(rf"(?<= )((?:{_ITEM})(?:, (?:{_ITEM}))*,? and (?:{_ITEM}))(?= |$)")
_LONGEST_SUBJECT = 6


@dataclass(frozen=True)
class Clause:
    subject: str
    predicate: str
    dependent: bool = False
    """It points back ("there", "it"), so it means nothing without the clause before it."""

    @property
    def text(self) -> str:
        return f"{self.subject} {self.predicate}".strip()

    @property
    def negative(self) -> bool:
        return not (grammar.NEGATIONS | _AVERSIONS).isdisjoint(self.predicate.lower().split())


def split_clauses(text: str) -> list[Clause]:
    """Both halves of "Ann lives in Rome and works at Fiat" name Ann. Lists stay whole."""
    text = _WHO.sub(r"\1 and ", _ASIDE.sub(_as_clause, text.strip()))
    masked = _ENCLOSED.sub(lambda found: "_" * len(found[0]), text)
    cuts = [
        cut for cut in _BOUNDARY.finditer(masked) if not _ABBREVIATION.search(text[: cut.start()])
    ]
    ends = [cut.start() for cut in cuts] + [len(text)]
    clauses = [_parse(text[: ends[0]])]
    for cut, end in zip(cuts, ends[1:], strict=True):
        piece, last = text[cut.end() : end], clauses[-1]
        if following := _continue(last, cut[0], piece):
            clauses.append(following)
        elif last.subject:
            clauses[-1] = Clause(last.subject, last.predicate + cut[0] + piece, last.dependent)
        else:
            clauses[-1] = _parse(last.text + cut[0] + piece)
    return [Clause(c.subject, c.predicate.rstrip(".;, "), c.dependent) for c in clauses]


def join_clauses(clauses: Sequence[Clause]) -> str:
    sentences: list[str] = []
    subject = None
    for clause in clauses:
        if clause.subject and clause.subject == subject:
            sentences[-1] += f" and {clause.predicate}"
        else:
            first = clause.text.split(" ", 1)[0]
            ordinary = first in grammar.DETERMINERS | grammar.PRONOUNS or _is_order(first)
            sentences.append(clause.text[0].upper() + clause.text[1:] if ordinary else clause.text)
        subject = clause.subject
    return " ".join(s if s.endswith(("!", "?")) else s + "." for s in sentences)


def without_items(clause: Clause, unwanted: Callable[[str], bool]) -> Clause | None:
    """The clause less some items of its list. None unless it has a list with others too."""
    listed = _LIST.search(clause.predicate)
    items = re.split(r",? and |, ", listed[0]) if listed else []
    kept = [item for item in items if not unwanted(item)]
    if not listed or len(kept) in (0, len(items)) or len({i.islower() for i in items}) > 1:
        return None
    before, after = clause.predicate[: listed.start()], clause.predicate[listed.end() :]
    if after and items[0].islower():
        return None  # "and" may join something longer than these two words
    rest = " and ".join(filter(None, (", ".join(kept[:-1]), kept[-1])))
    return Clause(clause.subject, before.removesuffix("both ") + rest + after, clause.dependent)


def without_subject(clause: Clause, unwanted: Callable[[str], bool]) -> Clause | None:
    """Of "Ann and Bo both like tea", what it says of the one who is wanted."""
    parties = clause.subject.removeprefix("Both ").split(" and ")
    each = clause.subject.startswith("Both ") or "both" in clause.predicate.split(" ")[:2]
    kept = [party for party in parties if not unwanted(party)]
    verb, *rest = [word for word in clause.predicate.split(" ") if word != "both"] or [""]
    if (len(parties), len(kept)) != (2, 1) or not each:
        return None
    if grammar.is_base_verb(verb) or verb in grammar.AUXILIARIES:
        verb = grammar.third_person(verb)
    return Clause(kept[0], " ".join([verb, *rest]))


def _as_clause(aside: re.Match[str]) -> str:
    """Turns "Ann, a nurse, lives" into "Ann is a nurse and lives"."""
    return f"{aside[1]} {aside[2] or 'is ' + aside[3]} and "


def _verb_at(words: Sequence[str], index: int) -> bool:
    word = words[index].rstrip(".,")
    following = words[index + 1].rstrip(".,") if index + 1 < len(words) else ""
    before = words[index - 1].lower() if index else ""
    if word not in grammar.AUXILIARIES and (
        before in grammar.DETERMINERS | grammar.PREPOSITIONS or before.endswith(("'s", "’s"))
    ):
        return False
    noun = following.islower() and following not in grammar.DETERMINERS | grammar.PREPOSITIONS
    if not index and word.endswith("ed") and noun and grammar.COPULAS.intersection(words[2:3]):
        return False  # "preferred language is"
    plural = before in ("i", "we", "you", "they", "both") or (
        before.endswith("s") and not before.endswith(("'s", "ss")) and index > 0
    )
    if plural and grammar.is_base_verb(word) and following not in grammar.AUXILIARIES:
        return True
    after_name = index > 0 and (words[index - 1].istitle() or before == "user")
    after_name = after_name and not _is_order(before)
    acts = grammar.is_base_verb(following) or grammar.is_finite_verb(following)
    # An unknown word in -s is a verb after a name, unless a verb follows: "Redis keys expire".
    return grammar.is_finite_verb(word, "the" if after_name and not acts else following)


def _verb_index(words: Sequence[str]) -> int | None:
    """Where the predicate starts, with any adverbs before its verb."""
    for index in range(min(len(words), _LONGEST_SUBJECT + 1)):
        if _verb_at(words, index):
            while index and grammar.is_adverb(words[index - 1]):
                index -= 1
            return index
    return None


def _parse(piece: str) -> Clause:
    words = piece.split(" ")
    verb = None if _is_order(words[0]) and len(words) < 3 else _verb_index(words)
    return Clause(" ".join(words[:verb]), " ".join(words[verb:])) if verb else Clause("", piece)


def _is_order(word: str) -> bool:
    return grammar.is_base_verb(word.lower()) or word.lower() in ("always", "never", "don't", "do")


def _continue(last: Clause, joint: str, piece: str) -> Clause | None:
    """The clause that `piece` makes after `last`, or None if it is only more of `last`."""
    words = piece.split(" ")
    hard = joint.strip() in ("", ";")
    if not piece.strip(".;, ") or not last.text:
        return None
    if not hard and (words[0] in _RELATIVE or _CONDITION.match(last.text)):
        return None
    dependent = bool(_POINTS_BACK.search(piece))
    verb = _verb_index(words)
    if verb == 0 and last.subject:
        return _shared_subject(last, joint, piece, dependent)
    participle = verb and words[0] in ("a", "an") and words[verb].endswith("ed") and not hard
    if verb and not participle and (hard or last.subject) and words[0] not in grammar.PREPOSITIONS:
        subject = _own_subject(last, " ".join(words[:verb]))
        return Clause(subject, " ".join(words[verb:]), dependent)
    if hard:
        return Clause("", piece, dependent or not _is_order(words[0]))
    if joint.strip() == "," and not (len(words) == 1 and last.predicate.count(" ") == 1):
        return None
    if _is_order(words[0]) and len(words) > 2 and _takes_base_verb(last):
        return Clause(last.subject, piece, dependent)
    return _shared_verb(last, piece, dependent) if last.subject else None


def _takes_base_verb(last: Clause) -> bool:
    return _is_order(last.predicate.split(" ")[0])


def _shared_subject(last: Clause, joint: str, piece: str, dependent: bool) -> Clause | None:
    first = piece.split(" ")[0].rstrip(".")
    if " " not in last.predicate:
        return None  # "builds and signs the image"
    if first.endswith("ed") and joint.strip() == ",":
        return None  # "a sedan, leased in May"
    copula = last.predicate.split(" ")[0]
    passive = first.endswith("ed") and re.match(r"\w+ (?:on|to|in|with|by|as)\b", piece)
    if passive and copula in grammar.COPULAS and re.match(r"\w+ \w+(?:ed|en|t) ", last.predicate):
        piece = f"{copula} {piece}"
    return Clause(last.subject, piece, dependent)


def _own_subject(last: Clause, subject: str) -> str:
    """Puts back the owner in "Ann's city is Rome and (her) employer is Fiat"."""
    first, _, rest = subject.partition(" ")
    owner = re.match(r"(.+?)['’]s ", last.subject)
    person = owner[1] if owner else last.subject
    if not person or person.lower() in grammar.PRONOUNS:
        return subject
    if subject.lower() in ("he", "she"):
        return person
    if first.lower() in ("his", "her", "their"):
        return f"{person}'s {rest}"
    bare = first.islower() and first not in grammar.DETERMINERS | grammar.PRONOUNS
    return f"{person}'s {subject}" if owner and bare and "'" not in first else subject


def _shared_verb(last: Clause, piece: str, dependent: bool) -> Clause | None:
    """Repeats the verb in "has a dog and a cat" and "uses Vim for code and Word for letters"."""
    before, words = last.predicate.split(" "), piece.split(" ")
    if "between" in before or "both" in before or last.negative:
        return None
    counted = words[0] in ("a", "an", "two", "three", "four", "five")
    starts = [i for i, word in enumerate(before) if word in ("a", "an", "one", "two", "three")]
    if counted and starts and starts[0] <= 2:
        return Clause(last.subject, " ".join([*before[: starts[0]], piece]), dependent)
    state = words[0].endswith("ing") or grammar.PREPOSITIONS.intersection(words[1:2])
    if before[0] in grammar.COPULAS and words[0].islower() and (state or len(before) == 2):
        return Clause(last.subject, f"{before[0]} {piece}", dependent)
    shared = grammar.PREPOSITIONS.intersection(before[2:], words[1:])
    if shared and before[1] not in grammar.PREPOSITIONS and before[0] not in grammar.AUXILIARIES:
        return Clause(last.subject, f"{before[0]} {piece}", dependent)
    return None
