"""Read a description as identifiers, names and topic words, and find a name in a text.

Frank is not named by a frank discussion, nor by Frankfurt.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from memwarden.memory.forget.entries import Entry, outline
from memwarden.reading import prose
from memwarden.reading.identifiers import UNSPACED, Kind, Token, squeeze, tidy, tokens
from memwarden.reading.prose import STOP_WORDS, stem, word_set

PARTIES = word_set(
    "user customer client patient employee member person people subscriber contact vendor supplier "
    "student candidate applicant tenant guest author owner contractor company project team "
    "mr mrs ms miss dr prof professor doctor sir named called alias aka"
)
"""Words that say what kind of party a name is."""

_RECORDS = word_set(
    "record data info information detail profile entry memory note mention reference file history "
    "account id identifier number name username handle login thing stuff fact personal related "
    "request format form variant spelling version copy"
)
"""Words for "whatever is kept", which narrow nothing."""

QUALIFIERS = word_set(
    "current currently present latest old older previous former new main primary default usual "
    "favourite favorite preferred preference choice chosen status state situation type kind "
    "setting value level habit plan use used usage now original exact "
    "exactly specific specifically"
)
"""Words that fit any attribute."""

RELATIONS = word_set(
    "mother father mom mum dad parent sister brother sibling son daughter child kid wife husband "
    "spouse partner girlfriend boyfriend fiance fiancee aunt uncle cousin niece nephew grandmother "
    "grandfather friend neighbor neighbour roommate colleague coworker boss manager assistant "
    "mentor landlord dog cat"
)
"""In "Ann's sister", the statement is about someone other than Ann."""

_ALSO_WORDS = word_set(
    "amber april art august autumn basil bill bob brook buck carol chase chip clay cliff cook "
    "crystal daisy dale dawn dean don drew earl faith fern frank gene glen grace grant guy harmony "
    "hazel heather holly hope hunter iris ivy jack jade jasmine joy june lance lily mark mason max "
    "may miles nick norm olive page pat patience pearl penny pierce ray reed rich rob robin rose "
    "ruby rusty sage sandy scout sky sue summer victor violet wade ward will eve ash bud gay rod "
    "black brown gray green white young long baker smith king price wood stone bell hill park"
)
"""Names of people that are ordinary words too."""

_NAME_SUFFIXES = word_set("jr sr ii iii iv")


_EVERYTHING = re.compile(
    r"(?:(?:please |forget |erase |delete |remove |purge )*)"
    r"(?:everything|anything|whatever|all|any|every)\b(?: [a-z]+){0,4}? "
    r"(?:about|regarding|concerning|mentioning|involving|(?:related|relating|belonging) to"
    r"|on|of|for|to|from|with) ",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r",? (?:and|or) |[,;] | / ")
_NO_CLUE = STOP_WORDS | {"everything", "anything"}
_PARTICLES = frozenset({"de", "del", "da", "van", "von", "der", "bin", "al", "el", "la", "le"})

_LABELS = frozenset(map(stem, PARTIES | _RECORDS))
# Endings of words that have a capital only for opening a sentence: "Manager Ann".
_NOT_A_NAME = ("ed", "er", "or", "ist", "ing", "ly", "day", "ant", "ent", "cian", "yee", "ive")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_IS_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7a3]+")


Name = tuple[Token, ...]


@dataclass
class Description:
    everything: bool = False
    identifiers: list[Token] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)
    owned: bool = False
    """It asks for something of someone's ("Ann's phone"), not for that someone."""

    @property
    def anchored(self) -> bool:
        """Whether it has an anchor: a name or an identifier, which a memory must hold."""
        return bool(self.identifiers or self.names)


def read_alternatives(about: str, entries: Sequence[Entry]) -> list[Description]:
    """One description for each of "Ann and Bo", but a single one for "Ann's city and job"."""
    text = tidy(about)
    scope = _EVERYTHING.match(text)
    text = text[scope.end() :] if scope else text
    whole = read_description(text, entries, everything=bool(scope))
    without_remark = re.sub(r" \([^()]*\)$", "", text)
    if without_remark != text and (rest := read_description(without_remark, entries)).identifiers:
        rest.everything = whole.everything
        return [rest]
    parts = [read_description(p, entries, everything=bool(scope)) for p in _split(text)]
    one_name = re.fullmatch(r"[^\W\d]+, [^\W\d]+", text) or any(
        outline(text) in entry.outline for entry in entries if len(parts) > 1 and whole.names
    )
    return parts if all(part.anchored for part in parts) and not one_name else [whole]


def _split(text: str) -> list[str]:
    spans = [(token.start, token.end) for token in tokens(text)]

    def cut(found: re.Match[str]) -> str:
        return found[0] if any(start <= found.start() < end for start, end in spans) else "\n"

    return _ALTERNATIVES.sub(cut, text).split("\n")


def read_description(
    text: str, entries: Sequence[Entry], *, everything: bool = False
) -> Description:
    read = Description(everything)
    text = _join_spaced_code(tidy(text), entries)
    found = tokens(text)
    content = [t for t in found if t.form not in _NO_CLUE and not is_label(t.form)]
    bare = len(content) <= 3 and all(t.kind is Kind.WORD and t.text.islower() for t in content)
    previous: Token | None = None
    for index, token in enumerate(found):
        joins = previous is not None and not previous.possessive and token.start - previous.end <= 2
        inside_a_name = joins and _is_model_number(found, index)
        if token.kind is not Kind.WORD and not inside_a_name:
            read.identifiers.append(token)
        elif (
            inside_a_name
            or _is_name(found, index, () if everything else entries, joins)
            or (token in content and (bare or token.possessive) and _known_name(token, entries))
        ):
            read.names.append((*read.names.pop(), token) if joins else (token,))
            previous = token
            continue
        elif token.form not in _NO_CLUE:
            read.words.append(token)
        previous = None
    anchors = [*read.identifiers, *(name[-1] for name in read.names)]
    starts = [t.start for t in (*read.identifiers, *(name[0] for name in read.names))]
    read.owned = any(token.possessive for token in anchors) or any(
        re.search(r"\b(?:of|for) (?:\w+ )?$", text[:start]) for start in starts
    )
    return read


def _is_model_number(found: list[Token], index: int) -> bool:
    """The number inside a name such as "Pixel 8 Pro"."""
    token, after = found[index], found[index + 1 : index + 2]
    short = token.kind is Kind.NUMBER and len(token.text) < 3
    return short and any(t.text.istitle() and t.start == token.end + 1 for t in after)


def _join_spaced_code(text: str, entries: Sequence[Entry]) -> str:
    """AB 123 CD is one code, if a memory writes it as one."""

    def join(spaced: re.Match[str]) -> str:
        code = tokens(spaced[0].replace(" ", "-"))[0]
        holders = (entry for entry in entries if outline(code.form) in entry.outline)
        known = any(t.kind is code.kind and t.form == code.form for e in holders for t in e.tokens)
        return code.text if known and code.kind is Kind.CODE else spaced[0]

    return re.sub(r"(?<!\S)[A-Z\d]+(?: [A-Z\d]+)+(?!\S)", join, text)


def _is_name(found: list[Token], index: int, entries: Sequence[Entry], joins: bool) -> bool:
    token = found[index]
    beside = index + 1 < len(found) and is_capitalised(found[index + 1])
    if joins and (token.form in _NAME_SUFFIXES or (token.form in _PARTICLES and beside)):
        return True
    if not is_capitalised(token):
        return False
    if joins:
        return True
    if is_label(token.form):
        return False
    if token.text.isupper() and len(token.text) > 1:
        return beside and found[index + 1].text.isupper() and len(found) == 2  # else an acronym
    if index > 0 or token.possessive or not token.text.isascii() or token.form in _ALSO_WORDS:
        return True
    # The first word may be capitalised only for being first.
    if token.form in STOP_WORDS or token.form in QUALIFIERS:
        return _known_name(token, entries)
    written = _as_written(token, entries)
    return beside or not written or any(not spelling.islower() for spelling in written)


def _as_written(token: Token, entries: Sequence[Entry]) -> list[str]:
    needle = outline(token.text)
    holders = (entry for entry in entries if needle in entry.outline)
    return [t.text for entry in holders for t in entry.tokens if t.form == token.form]


def _known_name(token: Token, entries: Sequence[Entry]) -> bool:
    """Whether memories capitalise it where only a name would be, or make it a clause's subject."""
    needle = outline(token.text)
    for entry in (entry for entry in entries if needle in entry.outline):
        for index, other in enumerate(entry.tokens):
            if other.form != token.form or not other.text.istitle():
                continue
            beside = index + 1 < len(entry.tokens) and entry.tokens[index + 1].text.istitle()
            if index or other.possessive or beside or entry.clauses[0].subject == other.text:
                return True
    return False


class Fit(IntEnum):
    DOUBTFUL = 1
    LONGER = 2
    """Part of a longer name, which may be someone else's."""
    EXACT = 3


@dataclass(frozen=True)
class Mention:
    fit: Fit
    first: int
    last: int
    full_name: str = ""


def is_label(word: str) -> bool:
    return stem(word) in _LABELS


def is_capitalised(token: Token) -> bool:
    """Scripts without capitals count, and so does iPhone."""
    return token.kind is Kind.WORD and not token.text.islower()


def mention(name: Name, entry: Entry) -> Mention | None:
    if outline(name[0].text) not in entry.outline:
        return None
    return max(_mentions(name, entry), key=lambda found: found.fit, default=None)


def _spellings(text: str) -> set[str]:
    bare = text.lower().lstrip("@")
    return {squeeze(bare), squeeze(bare.translate(_UMLAUTS))}


def _mentions(name: Name, entry: Entry) -> Iterator[Mention]:
    parts = [token.text for token in name]
    wanted = _spellings(" ".join(parts))
    turned = _spellings(" ".join([parts[-1], *parts[:-1]]))
    found = entry.tokens
    kinds = {Kind.WORD, Kind.CODE, Kind.HANDLE, *(token.kind for token in name)}
    for first, token in enumerate(found):
        if _IS_UNSPACED.fullmatch(parts[0]) and "".join(parts) in token.text != "".join(parts):
            # Without spaces, a name's end cannot be seen: 张伟 is inside 张伟明.
            running = len(token.text) > len("".join(parts)) + 2
            yield Mention(Fit.LONGER if running else Fit.DOUBTFUL, first, first)
        for last in range(first, min(first + len(name) + 1, len(found))):
            if found[last].kind not in kinds:
                break
            written = entry.text[token.start : found[last].end]
            spellings = _spellings(written)
            if spellings & wanted or (spellings & turned and _is_turned(written)):
                yield _whole_name(name, entry, first, last)


def _is_turned(written: str) -> bool:
    """Catalogues write "Lee, Ann" and "LEE Ann"."""
    return ", " in written or (written.split()[0].isupper() and not written.isupper())


def _whole_name(name: Name, entry: Entry, first: int, last: int) -> Mention:
    found = entry.tokens
    if len(name) == 1 and (first != last or _is_ordinary_word(entry, first)):
        spaced_out = first != last and all(map(is_capitalised, found[first : last + 1]))
        return Mention(Fit.EXACT if spaced_out else Fit.DOUBTFUL, first, last)
    start, end = first, last
    while start and _extends(entry, start - 1, start - 1):
        start -= 1
    while end + 1 < len(found) and _extends(entry, end, end + 1):
        end += 1
    if (start, end) == (first, last):
        return Mention(Fit.EXACT, first, last)
    return Mention(Fit.LONGER, start, end, squeeze(entry.text[found[start].start : found[end].end]))


def _extends(entry: Entry, left: int, added: int) -> bool:
    """Whether the tokens at `left` and after it are one name, `added` being the new one."""
    token, found = entry.tokens[added], entry.tokens
    gap = entry.text[found[left].end : found[left + 1].start]
    if token.form in _NAME_SUFFIXES and added > left:
        return gap in (" ", ", ")
    if gap != " " or is_label(token.form) or token.form in STOP_WORDS:
        return False
    if token.kind in (Kind.NUMBER, Kind.CODE):
        return added > left and bool(re.fullmatch(r"v?\d{1,2}(\.\d+)*", token.form))
    if not token.text.istitle():
        return False
    if added > left or not _starts_sentence(entry, added):
        return True
    ordinary = token.form.endswith(_NOT_A_NAME)
    verb = prose.is_base_verb(token.form) or prose.is_finite_verb(token.form)
    return not (ordinary or verb or token.form in RELATIONS)


def _starts_sentence(entry: Entry, index: int) -> bool:
    return index == 0 or entry.text[: entry.tokens[index].start].rstrip()[-1] in ".!?:;"


def _is_ordinary_word(entry: Entry, index: int) -> bool:
    found = entry.tokens
    token = found[index]
    before = found[index - 1].form if index else ""
    after = [t.text for t in found[index + 1 : index + 3]] + ["", ""]
    if token.kind is not Kind.WORD or (token.possessive and before not in prose.DETERMINERS):
        return False
    if token.text.islower() and before in prose.DETERMINERS:
        return True
    if token.form not in _ALSO_WORDS:
        return False
    if stem(before) in _LABELS:  # "user mark has access", but not "the team will ship"
        determined = index > 1 and found[index - 2].form in prose.DETERMINERS
        acts = not after[0].islower() or prose.is_finite_verb(after[0], "the")
        return token.text.islower() and (determined or not acts)
    if token.form in ("april", "may", "june", "august") and (
        before in ("in", "since", "until", "last", "next", "by") or after[0][:1].isdigit()
    ):
        return True
    if not _starts_sentence(entry, index):
        return token.text.islower()
    if not after[0].islower() or entry.text[token.end] != " ":
        return False
    acts = prose.is_finite_verb(after[0], after[1]) or prose.is_adverb(after[0])
    plain_verb = after[0].endswith("s") and not prose.is_finite_verb(after[1])
    described = after[0] in ("and", "from", "who") or (
        after[0] == "the" and entry.clauses[0].subject.startswith(f"{token.text} the ")
    )
    return not (acts or described or (plain_verb and entry.clauses[0].subject in ("", token.text)))
