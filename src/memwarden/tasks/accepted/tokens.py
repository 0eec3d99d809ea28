"""Source as a stream of tokens that a formatter leaves alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# Comments that a compiler or a runner obeys.
_DIRECTIVE = re.compile(
    r"//go:|// ?\+build|// ?(?:Unordered o|O)utput:|@(?:jest|vitest)-environment"
)
_PIECES = re.compile(r"[\w$]+|\S")
_JAVASCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
# In JSX, an apostrophe opens no string and a tag's slash no regex. The lexer is not shown them.
_MARKUP = re.compile(r"(?<=\w)'(?=(?:[stdm]|re|ll|ve)\b)|(?<=<)/(?=[\w.]*>)|(?<=[\s}])/(?=>[^/])")
OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")


@dataclass(frozen=True)
class Token:
    value: str
    start: int
    end: int

    @property
    def is_word(self) -> bool:
        return self.value[0].isalpha() or self.value[0] in "_$"

    @property
    def is_string(self) -> bool:
        return self.value[0] in "\"'`" and len(self.value) > 1


def tokenize(path: str, text: str) -> list[Token] | None:
    """None for a kind of file that has no lexer."""
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    script = bool(_JAVASCRIPT.search(path))
    try:
        lexer = get_lexer_by_name("typescript") if script else get_lexer_for_filename(path)
    except ClassNotFound:
        return None
    tokens: list[Token] = []
    masked = _MARKUP.sub("_", text) if script else text
    for kind, start, lexed in _merged(lexer.get_tokens_unprocessed(f"{masked}\n")):
        piece = text[start : start + len(lexed)]
        if kind == "string":
            tokens.append(Token(_requoted(piece) if script else piece, start, start + len(piece)))
        elif kind == "code" or _DIRECTIVE.search(piece):
            found = _PIECES.finditer(piece)
            tokens += [Token(f[0], start + f.start(), start + f.end()) for f in found]
    return tokens


def meaning(tokens: Sequence[Token]) -> list[str]:
    """Without semicolons, trailing commas, or optional brackets and quotes."""
    values = [token.value for token in tokens if token.value != ";"]
    kept: list[str] = []
    for index, value in enumerate(values):
        following = values[index + 1 : index + 3]
        if value == "," and CLOSERS.intersection(following[:1]):
            continue
        if value == ")" and following == ["=", ">"] and kept[-2:-1] == ["("]:
            del kept[-2]
        elif following[:1] == [":"] and kept[-1:] in (["{"], [","]):
            kept.append(value.strip('"'))
        else:
            kept.append(value)
    return kept


def closing(tokens: Sequence[Token], opener: int) -> int:
    depth = 0
    for index in range(opener, len(tokens)):
        depth += (tokens[index].value in OPENERS) - (tokens[index].value in CLOSERS)
        if depth == 0:
            return index
    return len(tokens) - 1


def _merged(stream: Iterator[tuple[int, object, str]]) -> list[tuple[str, int, str]]:
    merged: list[tuple[str, int, str]] = []
    for start, token_type, piece in stream:
        name = str(token_type)
        if "String.Doc" in name or ("Comment" in name and "Preproc" not in name):
            kind = "comment"
        else:
            # Rust attributes hold strings in pieces; `${` in a template opens real code.
            kind = "string" if "String" in name and piece not in ("${", "}") else "code"
        if kind == "string" and merged and merged[-1][0] == "string":
            merged[-1] = kind, merged[-1][1], merged[-1][2] + piece
        elif piece:
            merged.append((kind, start, piece))
    return merged


def _requoted(string: str) -> str:
    if string[0] not in "'\"":
        return string
    return '"' + re.sub(r"\\(['\"])", r"\1", string[1:-1]) + '"'
