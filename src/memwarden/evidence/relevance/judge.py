"""Every clause of a claim must be shown by one piece of evidence. Words are never pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memwarden.evidence.findings import Absence, Finding, Hits, Presence, Run, Sighting
from memwarden.evidence.relevance import line_rules
from memwarden.evidence.relevance.absence import absence_objection
from memwarden.evidence.relevance.account import is_account
from memwarden.evidence.relevance.clauses import Clause, parse
from memwarden.evidence.relevance.presence import presence_objection
from memwarden.evidence.relevance.reading import Reading, shows
from memwarden.evidence.relevance.run_rules import run_objection
from memwarden.evidence.relevance.terms import not_shown
from memwarden.evidence.relevance.vocabulary import is_refusal
from memwarden.text.display import shorten

_CLAUSES = 24
_WORDS = 60
_SIGHTINGS_TRIED = 24


@dataclass(frozen=True)
class Support:
    item: int
    """The index of the finding."""
    observed: str
    sighting: Sighting | None = None


@dataclass(frozen=True)
class Verdict:
    support: tuple[Support, ...]
    objection: str | None = None
    unchecked: tuple[str, ...] = ()
    """The clauses of a report that are only its author's account of the work."""


def judge(
    claim: str, findings: Sequence[Finding], *, widen: bool = True, is_report: bool = False
) -> Verdict:
    """`widen` lets an absence be tested against the rest of the tree, which takes longer."""
    clauses = parse(claim)
    main = [clause for clause in clauses if not (clause.is_aside or clause.is_contrast)]
    if not main:
        return Verdict((), "The claim states nothing to check.")
    if len(clauses) > _CLAUSES or any(len(clause.terms) > _WORDS for clause in clauses):
        return Verdict((), f"A fact has at most {_CLAUSES} clauses of {_WORDS} words. Split it.")
    support: list[Support] = []
    unchecked: list[str] = []
    for clause in main:
        found = _support(clause, findings, widen)
        if isinstance(found, Support):
            support.append(found)
        elif reworded := _support_reworded(clause, clauses, findings):
            support += reworded
        elif is_report and is_account(clause, findings):
            unchecked.append(str(clause))
        else:
            return Verdict(tuple(support), found)
    for clause in (clause for clause in clauses if clause not in main):
        if problem := _aside_objection(clause, findings, support):
            return Verdict(tuple(support), f'"{shorten(str(clause))}" is not covered: {problem}.')
    return Verdict(tuple(support), unchecked=tuple(unchecked))


def _support_reworded(
    clause: Clause, clauses: Sequence[Clause], findings: Sequence[Finding]
) -> list[Support]:
    for parts in (_with_its_threshold(clause, clauses), _halves(clause)):
        found = [_support(part, findings, widen=True) for part in parts]
        support = [part for part in found if isinstance(part, Support)]
        if parts and len(support) == len(parts):
            return support
    return []


def _with_its_threshold(clause: Clause, clauses: Sequence[Clause]) -> list[Clause]:
    """In "CI fails if coverage is under 85%", it is the condition that the line states."""
    conditions = (c for c in clauses if c.is_aside and set(c.terms) <= set(clause.context))
    condition = next((c for c in conditions if any(t.quantity for t in c.terms)), None)
    if condition is None or not any(is_refusal(term.word) for term in clause.terms):
        return []
    return [replace(clause, terms=(*clause.terms, *condition.terms))]


def _halves(clause: Clause) -> list[Clause]:
    """A rate or a range, such as "300 requests per 60 seconds", may be set on two lines."""
    numbers = [at for at, term in enumerate(clause.terms) if term.quantity]
    if len(numbers) != 2:
        return []
    joints = (at for at in range(*numbers) if clause.terms[at].word in ("per", "every", "to", "in"))
    if (cut := next(joints, None)) is None:
        return []
    first, second = clause.terms[:cut], clause.terms[cut + 1 :]
    return [replace(clause, terms=first), Clause((*clause.subject, *second), context=first)]


def _support(clause: Clause, findings: Sequence[Finding], widen: bool) -> Support | str:
    closest: tuple[int, str] = (-1, "")
    for candidate, problem, closeness in _attempts(clause, findings, widen):
        if problem is None:
            return candidate
        if closeness > closest[0]:
            closest = closeness, f"{problem}. The server saw: {candidate.observed}"
    return f'The evidence does not cover "{shorten(str(clause))}": {closest[1]}'


def _attempts(
    clause: Clause, findings: Sequence[Finding], widen: bool
) -> Iterator[tuple[Support, str | None, int]]:
    for item, finding in enumerate(findings):
        whole = Support(item, finding.observed)
        match finding:
            case Hits():
                for reading in _readings(clause, finding):
                    seen = Support(item, reading.sighting.observed, reading.sighting)
                    yield seen, line_rules.objection(reading), len(reading.stated)
            case Presence():
                yield whole, presence_objection(clause, finding), 0
            case Absence():
                yield whole, absence_objection(clause, finding, widen=widen), 9 * clause.is_denial
            case Run():
                yield whole, run_objection(clause, finding), _closeness(clause, finding.observed)


def _closeness(clause: Clause, text: str) -> int:
    return sum(shows(text, term) * (1 + term.is_exact) for term in clause.terms)


def _readings(clause: Clause, hits: Hits) -> Iterator[Reading]:
    ranked = sorted(
        hits.sightings,
        key=lambda s: (
            -_closeness(clause, "\n".join([s.text, *s.enclosing])),
            -_closeness(clause, s.text),
        ),
    )
    return (Reading(clause, sighting) for sighting in ranked[:_SIGHTINGS_TRIED])


def _aside_objection(
    clause: Clause, findings: Sequence[Finding], support: list[Support]
) -> str | None:
    lines = [found.sighting for found in support if found.sighting]
    if clause.is_contrast:
        named = [term for term in clause.terms if term.is_content]
        is_there = named and any(all(shows(line.text, term) for term in named) for line in lines)
        return "the evidence shows it" if is_there else None
    lines += [s for finding in findings if isinstance(finding, Hits) for s in finding.sightings[:3]]
    readings = [Reading(clause, line) for line in lines]
    observed = "\n".join(finding.observed for finding in findings)
    missing = [
        term
        for term in clause.terms
        if term.is_exact
        and not shows(observed, term)
        and not any(term in r.shown for r in readings)
    ]
    return not_shown(missing) if missing else None
