"""The rules by which one statement shows one clause. Each returns what is wrong, or None."""

from memwarden.evidence.relevance.breadth import one_place
from memwarden.evidence.relevance.coverage import coverage, exact_terms, same_attribute, same_value
from memwarden.evidence.relevance.events import no_measurement, no_outcome
from memwarden.evidence.relevance.polarity import same_bound, same_polarity
from memwarden.evidence.relevance.reading import Reading
from memwarden.evidence.relevance.subjects import (
    best_line,
    own_number,
    same_count,
    same_kind,
    same_rate,
    same_subject,
    whole_constant,
)

RULES = (
    exact_terms,
    no_outcome,
    coverage,
    same_value,
    same_attribute,
    same_subject,
    same_kind,
    same_count,
    same_rate,
    whole_constant,
    best_line,
    own_number,
    same_polarity,
    same_bound,
    no_measurement,
    one_place,
)


def objection(reading: Reading) -> str | None:
    return next(filter(None, (rule(reading) for rule in RULES)), None)
