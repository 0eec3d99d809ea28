"""One line cannot show "all", "always", "none" or "the only"."""

import re

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.quantities import units_of
from memwarden.evidence.relevance.reading import Reading, shows_any
from memwarden.evidence.relevance.terms import Kind
from memwarden.evidence.relevance.wording import wording


def one_place(reading: Reading) -> str | None:
    for at, term in enumerate(reading.clause.terms):
        is_own_word = term.kind is Kind.GRAMMAR and not wording(reading.block).spells(term.word)
        if is_own_word and _overreaches(reading, at):
            return f'one line cannot show "{term.text}"'
    return None


def _overreaches(reading: Reading, at: int) -> bool:
    terms = reading.clause.terms
    word, before, after = terms[at].word, terms[at - 1].word if at else "", terms[at + 1 : at + 4]
    if word == "only":
        return before != "read" and (before == "the" or _has_other_values(reading))
    if word in ("no", "none"):
        return at == 0 and any(words.is_construct(term.word) for term in after)
    if word == "any":
        return (
            reading.has_unclaimed_value and not reading.clause.is_denial and "*" not in reading.line
        )
    if word not in ("each", "every"):
        return word in words.QUANTIFIERS and before != "at"
    if after and (after[0].quantity or units_of(after[0].word)):
        return False
    # "Each upload" is about what one setting governs; "each endpoint" is about other lines.
    counted = [term.word for term in after[:2]] + [before] * (word == "each")
    is_about_code = any(map(words.is_construct, counted))
    return is_about_code or (word == "every" and at == 0) or reading.around.varies


def _has_other_values(reading: Reading) -> bool:
    values = re.findall(r"[^,\s]*\w[^,\s]*", reading.pair[1]) if reading.pair else []
    named = [value for value in values if shows_any(value, reading.terms)]
    is_one_of_a_list = reading.line.startswith("- ") and any(
        rival.text.startswith("- ") and rival.own_text == reading.sighting.text
        for rival in reading.around.rivals
    )
    return 0 < len(named) < len(values) or is_one_of_a_list or reading.around.varies
