"""A line shows how something is set up, and not what happened when it ran."""

import re

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.polarity import states_switch
from memwarden.evidence.relevance.reading import Reading, shows_any
from memwarden.evidence.relevance.terms import Kind
from memwarden.evidence.relevance.wording import atoms
from memwarden.text.words import stem

_NO_FAULTS = re.compile(rf"\b(?:report|find|found)\w* (?:no|zero|0) (?:\w+ )?(?:{words.FAULTS})")
_AIMS = words.word_set("timeout threshold target")
_DEMANDS = frozenset(map(stem, words.word_set("must should require need expect allow get give")))
_PAST = words.word_set("been was were")


def no_outcome(reading: Reading) -> str | None:
    if (
        _claims_success(reading)
        or _claims_an_act(reading)
        or _NO_FAULTS.search(str(reading.clause))
    ):
        return "a line cannot show how a run went, which takes test_pass or cmd_exit0"
    return None


def no_measurement(reading: Reading) -> str | None:
    """A timeout or a target says what is allowed or wanted, and not what is."""
    clause = reading.clause
    numbers = [term for term in reading.on_line if term.quantity]
    if not numbers or clause.before(numbers[0]) in ("after", "for"):
        return None
    sentence = (*clause.terms, *clause.context)
    aim = next((atom for atom in atoms(reading.line) if atom in _AIMS), None)
    is_said = aim is None or shows_any(f"{aim} max min", sentence)
    if is_said or any(stem(t.word) in _DEMANDS or words.is_refusal(t.word) for t in sentence):
        return None
    return f'it sets a {aim}, and does not measure anything: say "{aim}"'


def _claims_success(reading: Reading) -> bool:
    """As in "tests pass on Linux" and "it passes mypy", but not "it passes the token"."""
    terms = reading.clause.terms
    return any(
        words.is_outcome(term.word)
        and term.kind is not Kind.LITERAL
        and term not in reading.on_line
        and (
            at + 1 == len(terms)
            or terms[at + 1].word in ("on", "in")
            or words.is_checker(terms[at + 1].word)
        )
        and reading.clause.before(term) not in ("is", "are", "to")
        for at, term in enumerate(terms)
    )


def _claims_an_act(reading: Reading) -> bool:
    """As in "the migrations have been applied". "Has been disabled" is a state."""
    last = reading.clause.terms[-1]
    is_past = reading.clause.before(last) in _PAST and last not in reading.stated
    return is_past and not states_switch(reading)
