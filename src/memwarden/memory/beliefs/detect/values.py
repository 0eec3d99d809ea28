"""Whether two statements give different values for one thing, and are otherwise alike."""

from collections.abc import Iterator
from itertools import product

from memwarden.memory.beliefs.detect.statements import Statement
from memwarden.memory.beliefs.detect.tokens import Kind, Token
from memwarden.memory.beliefs.detect.vocabulary import vocabulary

_CONDITIONS = frozenset({"for", "when", "if", "during", "per", "unless", "of", "against"})
_PLACES = frozenset({"in", "on", "at", "to", "into", "under", "inside"})


def topic(statement: Statement) -> frozenset[str]:
    return statement.meanings - vocabulary().light - {"have"}


def give_rival_values(old: Statement, new: Statement) -> bool:
    if old.negated and not any(t.kind is Kind.QUANTITY for t in old.tokens[1:]):
        return False
    if new.additive or new.episode or (old.episode and not new.changed):
        return False
    mine = [t for t in old.tokens if t.meaning not in new.meanings]
    theirs = [t for t in new.tokens if t.meaning not in old.meanings]
    return any(
        _otherwise_alike(old, new, _beside(a, mine), _beside(b, theirs), a)
        for a, b in _rivals(old, new, mine, theirs)
    )


def is_choice(token: Token) -> bool:
    return token.group in vocabulary().jobs


def _rivals(
    old: Statement, new: Statement, mine: list[Token], theirs: list[Token]
) -> Iterator[tuple[Token, Token]]:
    lists = not new.changed and (_lists(old) or _lists(new))
    for a, b in product(mine, theirs):
        if not (_can_be_value(a, old) and _can_be_value(b, new)):
            continue
        if Kind.QUANTITY in (a.kind, b.kind):
            listed = (lists or old.negated) and _is_version(a, old)
            versions = listed or (lists and old.verb == "return")
            refines = f"{a.word}.".startswith(f"{b.word}.") or b.word.startswith(f"{a.word}.")
            if a.group == b.group and not versions and not refines:
                yield a, b
        elif old.negated or (lists and not a.preposition == b.preposition in ("through", "via")):
            continue
        elif is_choice(a) and is_choice(b):
            if a.group == b.group or (not old.verb and not new.verb and a.preposition == ""):
                yield a, b
        elif _fill_one_slot(old, new, a, b):
            yield a, b


def _lists(statement: Statement) -> bool:
    """Whether it names one of many: what is supported, included, called."""
    if statement.classifies or statement.meanings & {"avail", "compat"}:
        return True
    one_way = statement.passive and statement.verb in vocabulary().single_valued
    return statement.verb in vocabulary().many_valued - {"need", "talk"} and not one_way


def _is_version(token: Token, statement: Statement) -> bool:
    at = statement.tokens.index(token)
    return token.group == "number" and at > 0 and statement.tokens[at - 1].kind is Kind.NAME


def _can_be_value(token: Token, statement: Statement) -> bool:
    """A subject says what is meant, unless it is the answer: `Dana owns it`, `X is the lead`."""
    if token.preposition in _CONDITIONS and token.kind is not Kind.QUANTITY:
        return token.group in ("month", "weekday")
    if not token.in_subject:
        return token.meaning not in vocabulary().settings
    subject = [t for t in statement.tokens if t.in_subject]
    if token.kind is Kind.QUANTITY:
        return is_choice(subject[0]) and len(subject) == 2
    alone = len(subject) == 1 and token.group not in ("code", "path")
    return alone and statement.names_holder


def _fill_one_slot(old: Statement, new: Statement, a: Token, b: Token) -> bool:
    """Nothing says that the two are alternatives but the place that each has in its clause."""
    if a.in_subject or b.in_subject:
        return topic(old) - {a.meaning} == topic(new) - {b.meaning} and all(
            t.in_subject or t.kind is Kind.NAME for t in (a, b)
        )
    named = a.kind is Kind.NAME and b.kind is Kind.NAME
    if not _share_a_subject(old, new):
        return False
    if new.changed and (named or b.preposition in ("to", a.preposition)):
        return named or not new.verb or new.verb == old.verb
    if a.group == b.group == "path":
        return True
    if a.preposition != b.preposition and not {a.preposition, b.preposition} <= _PLACES:
        return False
    if a.group == b.group == "command":
        return True
    if is_choice(a) != is_choice(b) and {old.verb, new.verb} & {"run", "written", "use"}:
        return old.verb == new.verb != "use" and (named or a.preposition == b.preposition == "as")
    if _assigns_role(old, new) and _assigns_role(new, old):
        return not (_is_participle(a) and a is old.tokens[-1]) and not (
            _is_participle(b) and b is new.tokens[-1]
        )
    return _follow_one_verb(old, new, a, b)


def _share_a_subject(old: Statement, new: Statement) -> bool:
    mine, theirs = ({t.meaning for t in s.tokens if t.in_subject} for s in (old, new))
    if mine or theirs:
        return bool(mine & new.meanings or theirs & old.meanings)
    return old.verb == new.verb or new.changed


def _assigns_role(statement: Statement, other: Statement) -> bool:
    """`The logger is X` and `we use X for logging` both say what does a job."""
    if statement.verb != "use":
        return statement.names_attribute
    return any(
        t.preposition in ("for", "as") and t.meaning in other.meanings for t in statement.tokens
    )


def _follow_one_verb(old: Statement, new: Statement, a: Token, b: Token) -> bool:
    named = a.kind is Kind.NAME and b.kind is Kind.NAME
    single = {old.verb, new.verb} <= vocabulary().single_valued | {""}
    if named and single and (old.verb or new.verb or not a.group == b.group == "name"):
        return True
    if old.verb != new.verb:
        return named and a.group == b.group and {old.verb, new.verb} <= vocabulary().light
    if (named and a.preposition) or (
        old.verb in ("store", "kept", "live", "host") and a.preposition
    ):
        return True
    if (head := _head(a, old)) and head == _head(b, new):
        # Two kinds of one thing: soft deletes and hard deletes.
        return old.verb in ("use", "follow", "prefer", "") or (single and bool(a.preposition))
    placed = a.preposition == b.preposition and a.preposition not in ("", "on", "after", "before")
    one_source = a.preposition == "from" and not _lists(old)
    return placed and bool(old.verb) and (single or one_source or (old.passive and new.passive))


def _head(token: Token, statement: Statement) -> str:
    """The last word of the phrase that `token` qualifies."""
    last = [t for t in statement.tokens if t.phrase == token.phrase][-1]
    return "" if last is token else last.meaning


def _is_participle(token: Token) -> bool:
    return token.word.endswith(("ed", "ing"))


def _beside(value: Token, differing: list[Token]) -> list[Token]:
    """What else sets a statement apart, once its value and the words of that value are gone."""
    dated = value.group in ("month", "weekday", "clock")

    def belongs(token: Token) -> bool:
        if token is value:
            return True
        if dated and token.kind is Kind.QUANTITY and not token.in_subject:
            return True
        if value.kind is Kind.QUANTITY:
            return token.group == "zone"
        return token.phrase == value.phrase and not token.in_subject

    return [token for token in differing if not belongs(token)]


def _otherwise_alike(
    old: Statement, new: Statement, mine: list[Token], theirs: list[Token], value: Token
) -> bool:
    known = vocabulary()
    job = known.jobs.get(value.group, frozenset())
    shared = (old.meanings & new.meanings) - {"use", "run", "have"}
    if not all(any(t.in_subject for t in side) for side in (mine, theirs)) or all(
        t.meaning in job for t in mine + theirs
    ):
        # Naming the job ("the database is X") adds nothing to naming what does it.
        mine, theirs = ([t for t in side if t.meaning not in job] for side in (mine, theirs))
    my_verb, their_verb = (
        {a.verb} & topic(a) - b.meanings - job - known.light_verbs
        for a, b in ((old, new), (new, old))
    )
    if (mine and theirs) or (my_verb and their_verb):
        return bool(shared) and _reworded(old, new, mine, theirs) and not (my_verb and their_verb)
    extra = mine or theirs
    if not shared:
        return bool(job) and (not extra or (new.changed and not theirs))
    if any(t.preposition in _CONDITIONS or t.kind is Kind.QUANTITY for t in extra):
        return new.changed and not theirs
    if value.group in ("", "path") and any(t.in_subject for t in extra):
        return new.changed
    return len(extra) <= len(shared) + new.changed


def _reworded(old: Statement, new: Statement, mine: list[Token], theirs: list[Token]) -> bool:
    """Both have words of their own, but never in the same place, where they would contrast."""
    if len(mine) + len(theirs) > len(topic(old) & topic(new)) + new.changed:
        return False
    if any(t.kind is not Kind.WORD or t.preposition in _CONDITIONS for t in mine + theirs):
        return False
    return not {t.in_subject for t in mine} & {t.in_subject for t in theirs}
