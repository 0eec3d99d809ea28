"""Whether a clause and a line point the same way: on or off, above or below."""

import re

from memwarden.evidence.files import statements
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.claims import Kind
from memwarden.evidence.relevance.reading import Reading, shows
from memwarden.evidence.relevance.wording import atoms, wording

_SWITCH = re.compile(
    r"(?<![\w.-])(?P<key>[\w.-]+)[\"'\]]?(?:: ?\w+\??)?(?:\s*(?:=>|[:=>(,])\s*|\s+)[\"':]?"
    r"(?:(?P<off>false|off|no|none|nil|null|never|disabled?|0)|true|on|yes|enabled?|1)"
    r"(?=[\"']?\s*(?:$|[,;)}<\]]))",
    re.IGNORECASE | re.MULTILINE,
)
_NEGATING = words.word_set("no not non never without skip ignore exclude except")
_UPPER = words.word_set("max maximum below under less fewer older shorter smaller lower")
_LOWER = words.word_set("""
    min minimum above over more newer longer larger greater bigger higher exceed exceeds
""")


def states_switch(reading: Reading) -> bool:
    """Whether the line turns something on or off, and the clause names that thing."""
    return any(
        _is_about(reading, found) and not found[0].endswith(("0", "1"))
        for found in _SWITCH.finditer(reading.line)
    )


def same_polarity(reading: Reading) -> str | None:
    """A denial needs a line that denies, and the other way round."""
    clause = reading.clause
    has_number = any(term.quantity for term in reading.on_line)
    if has_number and clause.has(*_UPPER, *_LOWER):
        return None
    switches = [found for found in _SWITCH.finditer(reading.line) if _is_about(reading, found)]
    is_off = any(
        s["off"] and not (has_number and s["off"] == "0") and not _is_quoted(reading, s["off"])
        for s in switches
    )
    if (is_off != _is_negated(reading)) == clause.is_denial:
        return None
    return "it does not deny that" if clause.is_denial else "it says the opposite"


def _is_quoted(reading: Reading, value: str) -> bool:
    """ "The policy is `never`" repeats the value; it does not say that something is on."""
    exact = (term.text for term in reading.terms if term.is_exact or term.word in ("null", "nil"))
    return any(value.lower() in atoms(text) for text in exact)


def _is_about(reading: Reading, switch: re.Match[str]) -> bool:
    key = switch["key"]
    if statements.is_control(key):
        return False
    is_whole_line = reading.pair is not None and reading.pair[0].endswith(key)
    is_general = bool(
        re.fullmatch(r"(?:is_?)?(?:enabled?|disabled?|active|default|value)", key, re.IGNORECASE)
    )
    return (
        is_whole_line
        or is_general
        or any(shows(key, t) for t in reading.terms if t.is_content or words.is_link(t.word))
    )


def _is_negated(reading: Reading) -> bool:
    """`--no-cache`, `forbid(unsafe)`, `nonroot`: a denial of something that the clause names."""
    line = "\n".join(part for part in reading.line.split("\n") if not statements.is_control(part))
    seen, said = atoms(_SWITCH.sub(r"\g<key>", line)), wording(str(reading.clause))
    content = [term for term in reading.terms if term.kind is not Kind.NUMBER]
    for at, atom in enumerate(seen):
        if atom not in _NEGATING and not words.is_denial(atom):
            continue
        is_repeated = any(
            t.kind is not Kind.GRAMMAR
            and not words.is_denial(t.word)
            and wording(t.text).spells(atom)
            for t in (*content, *reading.clause.topic)
        )
        denied = " ".join(seen[at + 1 : at + 2])
        if not is_repeated and (
            any(shows(denied, t) for t in content) or (not denied and words.is_denial(atom))
        ):
            return True
    return any(wording(line).negates(t.word) and not said.negates(t.word) for t in content)


def same_bound(reading: Reading) -> str | None:
    """ "Below 3.11" is not `>=3.11`, and "more than 3" is not `= 3`."""
    clause, terms = reading.clause, reading.clause.terms
    numbers = [at for at, term in enumerate(terms) if term.quantity and term in reading.on_line]
    near = [t.word for at in numbers for t in terms[max(0, at - 2) : at + 2]]
    bound = next((word for word in near if word in _UPPER | _LOWER), None)
    is_versioned_name = any(terms[at - 1].is_exact for at in numbers) and bound in ("under", "over")
    if bound is None or is_versioned_name or statements.is_control(reading.line):
        return None
    is_limit = bound.startswith(("max", "min"))
    is_refused = clause.is_denial or any(words.is_refusal(term.word) for term in terms)
    is_upper = (bound in _UPPER) != (is_refused and not is_limit)
    seen = _bounds(reading.line)
    if seen:
        return None if is_upper in seen else f'it sets the opposite bound to "{bound}"'
    is_plain_value = reading.pair is not None and any(
        t.word in ("is", "are", "has", "runs", "uses") for t in terms
    )
    return (
        f'it gives the value itself, not "{bound}" it'
        if is_plain_value and not (is_limit or is_refused)
        else None
    )


def _bounds(line: str) -> set[bool]:
    """True for an upper bound, False for a lower one."""
    seen = wording(line)
    upper = seen.says("max") or bool(re.search(r"<=? ?v?\d", line))
    lower = seen.says("min") or bool(re.search(r"(?:>=|[\"' ]>|\^) ?v?\d", line))
    return {is_upper for is_upper, found in ((True, upper), (False, lower)) if found}
