"""Secrets that the gate lets through, as they have no shape of their own."""

import re

from memwarden.text.secrets import find_secret

_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|secret|token|(?:api|access|secret|private)[ _-]?key)"
    r"(?: (?:for|of|to|on)(?: [\w.-]+){1,4}?)?(?: (?:is|was)(?: now| still)?:? | ?[=:] ?"
    r"| (?:set |changed )?to )"
    r"[\"'`]?(?P<value>[^\s\"'`]{6,})|\w://[^\s:/@]{1,80}:(?P<login>[^\s@/]{3,200})@",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    r"[$<{%~/].*|[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z]+(?:[-/][A-Za-z]+)*|\*+|\d+-[a-z]+"
    r"|.*(?:\.(?:env|json|toml|ya?ml|txt|pem)|\(\))|(?i:[a-z]{2,6}-?(?:256|384|512)\S*"
    r"|base64\S*|argon2\S*)"
)


def holds_secret(text: str) -> bool:
    """A password is known by the words before it."""
    values = ((m["value"] or m["login"]).rstrip(".,;)") for m in _PASSWORD.finditer(text))
    return any(not _NOT_A_VALUE.fullmatch(value) for value in values) or bool(find_secret(text))
