"""Replace English relative dates with the dates that they meant on the day they were said."""

import re
from datetime import date, timedelta

from memwarden.reading.prose import MONTHS, NUMBERS, QUOTED, WEEKDAYS, is_past_verb, written_words

_COUNTS = {"a": 1, "an": 1} | NUMBERS
_NAMED = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_AMOUNT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)}) (?:day|week|month|year)s?"
_RELATIVE = re.compile(
    rf"{QUOTED}|(?<![\w./-])"
    r"(?P<before>(?:on|by|until|till|since|from|before|after|for|of|to|than|due|starting"
    r"|early|late) )?"
    rf"(?:(?P<named>{'|'.join(_NAMED)})(?P<part> (?:morning|afternoon|evening|night))?"
    rf"|(?P<ago>{_AMOUNT}) ago|(?P<hence>{_AMOUNT}) from (?:now|today)|in (?P<within>{_AMOUNT})"
    r"|(?<!the )(?<!its )(?<!our )(?<!each )(?<!every )(?P<step>last|this|next) "
    rf"(?P<unit>week|month|quarter|year|{'|'.join(WEEKDAYS)})(?! of\b)"
    rf"|(?P<weekday>{'|'.join(WEEKDAYS)})(?!,? (?:\d|the \d|{'|'.join(MONTHS)})))"
    r"(?P<owns>['’]s)?(?![\w(/-]|\.\w)",
    re.IGNORECASE,
)
_OF_TIME = re.compile(r"day|night|morning|afternoon|evening|morrow|week|month|quarter|year")
_FUTURE = re.compile(r"\b(?:will|won't|going to|due|deadline|planned|scheduled)\b|'ll\b", re.I)
_HABIT = re.compile(r"\b(?:every|each|always|never|usually|weekly|if|when|whenever)\b", re.I)


def with_dates(sentence: str, today: date) -> str:
    def put(found: re.Match[str]) -> str:
        try:
            meant = _meaning(found, sentence, today)
        except (OverflowError, ValueError):
            meant = None
        if meant is None:
            return found[0]
        preposition, period = meant
        if not period:
            return f"{found[0]} (said on {today})"
        if found["owns"]:
            return f"{found[0]} ({period})"
        is_subject = re.match(r" (?:is|was)\b", sentence[found.end() :]) and not found.start()
        lead = found["before"] or ("" if is_subject else f"{preposition} ")
        return lead + period + (f" ({found['part'].strip()})" if found["part"] else "")

    return _RELATIVE.sub(put, sentence) if _OF_TIME.search(sentence.lower()) else sentence


def _meaning(found: re.Match[str], sentence: str, today: date) -> tuple[str, str] | None:
    """A preposition and a period. The period is empty if people would disagree about it."""
    if found["named"]:
        return _period(today, "day", _NAMED[found["named"].lower()])
    # "Tokens expire in 30 days" is a duration.
    ahead = found["hence"] or (found["within"] if _is_future(sentence) else None)
    if amount := found["ago"] or ahead:
        count, unit = amount.lower().rstrip("s").split(" ")
        steps = int(_COUNTS.get(count, count)) * (-1 if found["ago"] else 1)
        return _period(today, unit, steps)
    if found["step"] and found["unit"].lower() not in WEEKDAYS:
        return _period(today, found["unit"].lower(), _STEPS[found["step"].lower()])
    if found["step"]:
        return _weekday(today, found["unit"], found["step"].lower(), sentence)
    before = (found["before"] or "").strip().lower()
    if found["weekday"] and before in ("on", "by", "until", "since", "due"):
        if _HABIT.search(sentence):
            return None
        if _is_future(sentence) != _is_past(sentence):
            step = "coming" if _is_future(sentence) else "past"
            return _weekday(today, found["weekday"], step, sentence)
    return None


def _weekday(today: date, name: str, step: str, sentence: str) -> tuple[str, str]:
    offset = WEEKDAYS.index(name.lower()) - today.weekday()
    if step == "this":
        step = "past" if _is_past(sentence) and not _is_future(sentence) else "coming"
    # On a Monday, "next Friday" is in four days to some and in eleven to others.
    if (step == "next" and offset > 0) or (step in ("coming", "past") and offset == 0):
        return "", ""
    days = -(-offset % 7 or 7) if step in ("last", "past") else offset % 7 or 7
    return _period(today, "day", days)


def _period(today: date, unit: str, steps: int) -> tuple[str, str]:
    if unit == "day":
        return "on", str(today + timedelta(steps))
    if unit == "week":
        return "in", f"the week of {today + timedelta(7 * steps - today.weekday())}"
    months = steps * {"month": 1, "quarter": 3, "year": 12}[unit]
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    part = {"month": f"{MONTHS[month]} ", "quarter": f"Q{month // 3 + 1} ", "year": ""}[unit]
    return "in", f"{part}{year}"


def _is_future(sentence: str) -> bool:
    return bool(_FUTURE.search(sentence)) and not _HABIT.search(sentence)


def _is_past(sentence: str) -> bool:
    """A participle after "is" tells no time: "is reset on Sunday"."""
    words = written_words(sentence.lower())
    present = not {"is", "are", "be", "get", "gets"}.isdisjoint(words)
    return not present and any(map(is_past_verb, words))
