"""Every clause of a claim must be shown by one piece of evidence. Words are never pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memwarden.evidence.findings import Absence, Finding, Hits, Presence, Run, Sighting
from memwarden.evidence.relevance import line_rules
from memwarden.evidence.relevance.absence import absence_objection
from memwarden.evidence.relevance.clauses import Clause, parse
from memwarden.evidence.relevance.presence import presence_objection
from memwarden.evidence.relevance.reading import Reading, shows
from memwarden.evidence.relevance.run_rules import run_objection
from memwarden.evidence.relevance.terms import not_shown
from memwarden.text.display import shorten

_CLAUSES = 24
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


def judge(claim: str, findings: Sequence[Finding], *, widen: bool = True) -> Verdict:
    """`widen` lets an absence be tested against the rest of the tree, which takes longer."""
    clauses = parse(claim)
    main = [clause for clause in clauses if not (clause.is_aside or clause.is_contrast)]
    if not main or len(clauses) > _CLAUSES:
        problem = f"has more than {_CLAUSES} clauses" if main else "states nothing to check"
        return Verdict((), f"The claim {problem}.")
    support: list[Support] = []
    for clause in main:
        found = _support(clause, findings, widen)
        if isinstance(found, str):
            return Verdict(tuple(support), found)
        support.append(found)
    for clause in (clause for clause in clauses if clause not in main):
        if problem := _aside_objection(clause, findings, support):
            return Verdict(tuple(support), f'"{shorten(str(clause))}" is not covered: {problem}.')
    return Verdict(tuple(support))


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
        key=lambda s: -_closeness(clause, s.text) - _closeness(clause, "\n".join(s.enclosing)),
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
