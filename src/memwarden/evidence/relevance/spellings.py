"""Put into words what code says in notation, so that a claim's words can be found in it."""

import re
from decimal import Decimal

_NOTATION = (
    (r"\bNOT NULL\b|\bnull(?:able)?\W{1,3}false|@Not(?:Null|Blank|Empty)", "required"),
    (r"\bpresence: true", "required"),
    (r"\bnull(?:able)?\W{1,3}true|\b(?:nullable|optional)\b(?!\W{1,3}false)", "not required"),
    (r"(?<= -)[fW]no-", "no-"),
)
_CRON = re.compile(r"(?<![\w*/])(?:0 )?(\d{1,2}|\*/\d+) (\d{1,2}|\*(?:/\d+)?) \* \* (\*|\?|\w+)")
_EXPONENT = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?[eE][-+]?\d{1,2}(?![\w.-])")
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def spell_out(line: str) -> str:
    for notation, meaning in _NOTATION:
        line = re.sub(notation, meaning, line, flags=re.IGNORECASE)
    line = _EXPONENT.sub(lambda number: f"{number[0]} {Decimal(number[0]):f}", line)
    return _CRON.sub(_schedule, line)


def _schedule(cron: re.Match[str]) -> str:
    minute, hour, weekday = cron.groups()
    if minute.startswith("*/"):
        return f"schedule {minute[2:]} minutes"
    if hour.startswith("*"):
        return f"schedule {hour[2:]} hours" if "/" in hour else "schedule hourly 1 hour"
    days = [d for n, d in enumerate(_DAYS) if weekday.lower() in (str(n), d[:3])]
    often = "daily nightly day night" if weekday in "*?" else " ".join(["weekly week", *days])
    clock = f"{int(hour)}:{int(minute):02}, {int(hour):02}:{int(minute):02}"
    return (
        f"schedule {often} UTC at {clock}, {int(hour) % 12 or 12}{'am' if int(hour) < 12 else 'pm'}"
    )
