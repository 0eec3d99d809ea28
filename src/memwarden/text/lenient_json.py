"""JSON as settings files are written: with comments and trailing commas."""

import re

# What is never closed is matched to its end, so that no later opening searches the rest again.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"//[^\n]*|/\*(?s:.*?)\*/|({_STRING}|/\*(?s:.*))")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")


def as_plain_json(text: str) -> str:
    """Keeps the line numbers."""
    bare = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return _TRAILING_COMMA.sub(lambda found: found[1] or "", bare)
