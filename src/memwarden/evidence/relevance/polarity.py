"""Whether a clause and a line point the same way: on or off, above or below."""

import re

from memwarden.evidence.files import statements
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.reading import Reading, shows_any
from memwarden.evidence.relevance.terms import Term
from memwarden.evidence.relevance.wording import atoms, wording
from memwarden.text.words import stem

_SWITCH = re.compile(
    r"(?<![\w.-])(?P<key>[\w.-]+)[\"'\]]?(?:: ?\w+\??| \"[^\"]*\")?(?:\s*(?:=>|[:=>(,])\s*|\s+)"
    r"[\"':]?(?P<value>(?P<off>false|off|no|none|nil|null|never|disabled?|0)|true|on|yes|enabled?|1)"
    r"(?=[\"']\s|[\"']?\s*(?:$|[,;)}<\]/>]))",
    re.IGNORECASE | re.MULTILINE,
)
_GENERAL_KEY = re.compile(r"(?:is_?)?(?:enabled?|disabled?|active|default|value)", re.IGNORECASE)
_COMPARISON = re.compile(r'(?:[^"]|"[^"]*")*?\w\)? [<>]=? ')  # not in a string, as "nim >= 2" is
_NEGATING = words.word_set("no not non never without skip ignore exclude except")
_BARRED = words.word_set("""
    blocked blocks rejected rejects refused hidden hides suppressed skipped skips omitted ignored
""")
_UPPER = words.word_set("max maximum below under less fewer older shorter smaller lower before")
_LOWER = words.word_set("""
    min minimum above over more newer longer larger greater bigger higher exceed exceeds
""")


def is_switch(line: str) -> bool:
    return any(not found["value"].isdigit() for found in _SWITCH.finditer(line))


def states_switch(reading: Reading) -> bool:
    """Whether the line turns something on or off, and the clause is about that thing."""
    return any(not found["value"].isdigit() for found in _switches(reading))


def same_polarity(reading: Reading) -> str | None:
    """A denial needs a line that denies, and the other way round."""
    clause = reading.clause
    if any(term.quantity for term in reading.on_line) and clause.has(*_UPPER, *_LOWER):
        return None
    is_off = any(s["off"] and not _repeats(reading, s["off"]) for s in _switches(reading))
    is_barred = states_switch(reading) and any(t.word in _BARRED for t in reading.missing)
    is_denial = clause.is_denial != is_barred
    if (is_off != (_is_negated(reading) or _is_listed_as_denied(reading))) == is_denial:
        return None
    return "it does not deny that" if is_denial else "it says the opposite"


def _switches(reading: Reading) -> list[re.Match[str]]:
    def is_meant(key: str) -> bool:
        is_whole_line = reading.pair is not None and reading.pair[0].endswith(key)
        named = (t for t in (*reading.terms, *reading.clause.topic) if not words.is_filler(t.word))
        return is_whole_line or bool(_GENERAL_KEY.fullmatch(key)) or shows_any(key, named)

    found = _SWITCH.finditer(reading.line)
    return [s for s in found if not statements.is_control(s["key"]) and is_meant(s["key"])]


def _repeats(reading: Reading, value: str) -> bool:
    """Giving the value itself, as in "the policy is `never`", does not say that it is on."""
    if value == "0":
        return any(term.quantity for term in reading.on_line)
    exact = (term for term in reading.terms if term.is_exact or term.word in ("null", "nil"))
    return any(value.lower() == term.word for term in exact)


def _is_negated(reading: Reading) -> bool:
    """`--no-cache`, `forbid(unsafe)`, `nonroot`: a denial of something that the clause names."""
    line = "\n".join(part for part in reading.line.split("\n") if not statements.is_control(part))
    seen, said = atoms(_SWITCH.sub(r"\g<key>", line)), wording(str(reading.clause))
    terms = [term for term in reading.terms if not term.quantity]
    for atom, denied in zip(seen, [*seen[1:], ""], strict=False):
        if atom not in _NEGATING and not words.is_denial(atom):
            continue
        is_meant = shows_any(denied, terms) if denied else words.is_denial(atom)
        if is_meant and not any(_echoes(term, atom) for term in (*terms, *reading.clause.topic)):
            return True
    return any(wording(line).negates(term.word) and not said.negates(term.word) for term in terms)


def _is_listed_as_denied(reading: Reading) -> bool:
    """An item of `disabled_rules:` or of `ignore = [...]`."""
    is_item = reading.line.startswith(("- ", '"', "'")) and reading.pair is None
    if is_item and reading.sighting.enclosing:
        key = reading.sighting.enclosing[0]
    else:
        key = reading.pair[0] if reading.pair and reading.pair[1].startswith("[") else ""
    denials = [
        atom
        for atom in atoms(key)
        if stem(atom) in ("ignor", "exclud", "skip") or words.is_denial(atom)
    ]
    return any(not any(_echoes(term, atom) for term in reading.terms) for atom in denials)


def _echoes(term: Term, atom: str) -> bool:
    """The claim has the same negative word, as "skipped" or inside `noImplicitAny`."""
    is_counted = not term.is_exact and (term.word in words.NEGATIONS or words.is_denial(term.word))
    return not is_counted and wording(term.text).spells(atom)


def same_bound(reading: Reading) -> str | None:
    """`>=3.11` is not "below 3.11", and `= 3` is not "more than 3"."""
    clause, bound = reading.clause, _claimed_bound(reading)
    is_a_test = _COMPARISON.match(reading.line) and not reading.declares_package
    if bound is None or is_a_test or statements.is_control(reading.line):
        return None
    is_limit = bound.startswith(("max", "min"))
    is_refused = clause.is_denial or any(words.is_refusal(term.word) for term in clause.terms)
    is_upper = (bound in _UPPER) != (is_refused and not is_limit)
    if seen := _bounds(reading.line):
        return None if is_upper in seen else f'it sets the opposite bound to "{bound}"'
    is_the_value = (
        reading.pair
        and clause.verb is not None
        and bound in atoms(" ".join(term.text for term in clause.predicate[:3]))
    )
    is_wrong = is_the_value and not (is_limit or is_refused)
    return f'it gives the value itself, not "{bound}" it' if is_wrong else None


def _claimed_bound(reading: Reading) -> str | None:
    terms = reading.clause.terms
    for at, term in enumerate(terms):
        if term.quantity and term in reading.on_line:
            near = [t.word for t in terms[max(0, at - 2) : at + 2]]
            if at and terms[at - 1].is_exact:  # "under Apache 2.0" is no comparison
                near = [word for word in near if word not in ("under", "over")]
            return next((word for word in near if word in _UPPER | _LOWER), None)
    return None


def _bounds(line: str) -> set[bool]:
    """True for an upper bound, False for a lower one."""
    upper = wording(line).says("max") or re.search(r"<=? ?v?\d", line)
    lower = wording(line).says("min") or re.search(r"(?:>=|[\"' ~]>|\^) ?v?\d", line)
    return {is_upper for is_upper, found in ((True, upper), (False, lower)) if found}
