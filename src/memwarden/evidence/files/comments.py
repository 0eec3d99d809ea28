"""Blank out comments and docstrings, keeping every other character where it is."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memwarden.enforcement.limits import KIB
from memwarden.evidence.files.kinds import is_prose

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Lexers are slow on large files and on minified lines; those get the common comment forms.
_LEXED_CHARS = 256 * KIB
_LEXED_LINE_CHARS = 2000
_DIRECTIVE = re.compile(r"\s*(?:#!|//go:|# ?(?:frozen_string_literal:|syntax=))")
_WHOLE_LINE = re.compile(r'^[ \t]*(?:(?://|# ).*|@\w*doc (?:~\w)?"""(?s:.*?)""")', re.MULTILINE)
_COMMON = re.compile(
    r"^[ \t]*(?:#(?!include|define|if|endif|pragma|\[)|;|-- |%+ ).*|(?<!\S)(?://|# ).*"
    r"|(?<!\S)/\*(?=[\s*])(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z)",
    re.MULTILINE,
)
_HIDDEN_PROSE = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TRAILING = re.compile(r"(?<=[ \t])[#;] .*")
_MISREAD_NAMES = {"go.mod": "x.go", "go.work": "x.go", "Jenkinsfile": "x.groovy"}
_MISREAD_SUFFIXES = {".jsonc": ".js", ".json5": ".js", ".sql": ".sql", ".tfvars": ".tf"}


def without_comments(path: str, text: str) -> str:
    if is_prose(path):
        return _HIDDEN_PROSE.sub(_blank_match, text)
    is_small = len(text) <= _LEXED_CHARS and max(map(len, text.split("\n"))) <= _LEXED_LINE_CHARS
    lexer = _lexer(PurePosixPath(path).name) if is_small else None
    code = _lex(lexer, text) if lexer else None
    if lexer is None or code is None:
        return _COMMON.sub(_blank_match, text)
    if lexer.name in ("INI", "Properties"):
        code = _TRAILING.sub(_blank_match, code)
    return _WHOLE_LINE.sub(_blank_match, code)


def is_known_language(path: str) -> bool:
    return _lexer(PurePosixPath(path).name) is not None


@lru_cache(maxsize=1024)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    suffix = PurePosixPath(name).suffix
    name = _MISREAD_NAMES.get(
        name, name.removesuffix(suffix) + _MISREAD_SUFFIXES.get(suffix, suffix)
    )
    found = find_lexer_class_for_filename(name)
    return found() if found and found.name != "Text only" else None


def _lex(lexer: "Lexer", text: str) -> str | None:
    from pygments.token import Comment, String, is_token_subtype

    parts = []
    for _, kind, value in lexer.get_tokens_unprocessed(text + "\n"):
        is_code = is_token_subtype(kind, Comment.Preproc) or is_token_subtype(
            kind, Comment.PreprocFile
        )
        is_comment = (is_token_subtype(kind, Comment) and not is_code) or is_token_subtype(
            kind, String.Doc
        )
        parts.append(_blank(value) if is_comment else value)
    code = "".join(parts)[:-1]
    return code if len(code) == len(text) else None


def _blank_match(found: re.Match[str]) -> str:
    return _blank(found[0])


def _blank(comment: str) -> str:
    return comment if _DIRECTIVE.match(comment) else re.sub(r"[^\n]", " ", comment)
