"""A path shows that it is there, and nothing about what is in it."""

from memwarden.evidence.files import kinds
from memwarden.evidence.findings import Presence
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.clauses import Clause
from memwarden.evidence.relevance.reading import shows
from memwarden.evidence.relevance.terms import Kind, Term, not_shown

_PLACES = words.word_set("in at under inside into from via")
_BEING = words.word_set("""
    there is are has have exist exists present contains includes ships comes keeps provides added
    created checked committed dedicated separate logic own
""")
_HOLDING = words.word_set("holds contains has defines declares is")
_DOING = words.word_set("applied run runs enabled enables enforced required requires supports")
_ONLY = "a path shows only that it exists"


def presence_objection(clause: Clause, presence: Presence) -> str | None:
    place = kinds.describe(presence.path)
    shown = [term for term in clause.terms if shows(place, term)]
    unseen = [term for term in clause.terms if term not in shown and term.word not in _BEING]
    wrong = [term for term in unseen if _asserts_more(clause, term, shown)]
    if wrong or not shown:
        return f"{_ONLY}: {not_shown(wrong or clause.terms)}"
    says_it_is_there = clause.verb is None or clause.has(
        *_PLACES, *_BEING, *_HOLDING, "uses", "use"
    )
    is_plain = not (clause.is_denial or clause.has("only", *words.QUANTIFIERS))
    return None if says_it_is_there and is_plain else _ONLY


def _asserts_more(clause: Clause, term: Term, shown: list[Term]) -> bool:
    """Words may say what the file is; they may not say what it has or does."""
    if not term.is_content:
        is_act = term.word in _DOING or words.is_outcome(term.word)
        return is_act and term.kind is Kind.LIGHT and term in clause.predicate
    if term.is_exact or words.is_judgement(term.word):
        return True
    is_located = any(t.is_exact and t in clause.predicate for t in shown) or clause.has(*_PLACES)
    if term in clause.subject and is_located:
        return not (term.is_role or any(t in clause.subject for t in shown))
    at = clause.terms.index(term)
    is_beside_name = any(t in shown for t in clause.terms[max(0, at - 1) : at + 2])
    is_identity = clause.has("is", "are") and not term.word.endswith(("ed", "ing"))
    return not (term.is_role and (is_beside_name or is_identity))
