"""`grep_hit` and `grep_absent`. Agents write the patterns, so they run in linear time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from memwarden.enforcement import Blocked, Code, limits
from memwarden.evidence.files.comments import is_known_language
from memwarden.evidence.files.kinds import is_generated, is_prose
from memwarden.evidence.files.outline import Outline
from memwarden.evidence.files.sources import Source, Sources, Unproven
from memwarden.evidence.files.statements import LINE_CHARS
from memwarden.evidence.findings import Absence, Hits, Sighting
from memwarden.evidence.tree import tree_files
from memwarden.text.secrets import redact

UNCOMMITTED = " (uncommitted)"
_MATCHES = 500
_SPANNED_LINES = 12
_UNSPECIFIC_MATCHES = 3
_GLOB_BYTES = 200 * limits.MIB
_ELSEWHERE_BYTES = 20 * limits.MIB
_SENTENCE = re.compile(r"[^=:({<;]*(?:[^\W\d]+ ){3}[^=({<;]*")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


def grep_hit(sources: Sources, content: str, *, comments_count: bool) -> Hits:
    pattern, given = _split(content)
    _compile(pattern)
    source = sources.read(sources.locate(given))
    key = ("hits", source.path, source.digest, sources.git_state, pattern, comments_count)
    search = partial(_hits, sources, source, pattern, comments_count)
    return sources.cache.get(key, search, len(source.text))


def grep_absent(sources: Sources, content: str) -> Absence:
    pattern, glob = _split(content)
    regex = _compile(pattern)
    paths = _expand(sources, glob)
    for source in _readable(sources, paths):
        key = ("absent", source.digest, pattern)
        if line := sources.cache.get(key, partial(_first_line, regex, source.text)):
            reason = f"`{pattern}` matches {source.quote(line)}"
            raise Unproven(Code.EVIDENCE_FAILED, reason)
    count = "" if paths == [glob] else f" ({len(paths)} file{'s' * (len(paths) > 1)})"
    return Absence(
        observed=redact(f"{glob}{count}: no match for `{pattern}`"),
        pattern=pattern,
        glob=glob,
        paths=tuple(paths),
        find_inside=lambda wanted: _find_in_code(_readable(sources, paths), wanted),
        find_elsewhere=lambda wanted: _find_in_code(_rest_of_tree(sources, paths), wanted),
    )


def literal_words(pattern: str) -> str:
    """What is left of a regex without its classes, escapes, flags and counts."""
    return re.sub(r"\\[A-Za-z]|\[(?:\\.|[^\]\\]){3,}\]|\(\?\w*[:)]|\{[\d,]+\}", " ", pattern)


def mark_if_uncommitted(sources: Sources, source: Source, line: int) -> str:
    if sources.project.git_dir is None:
        return ""
    committed = sources.committed_lines(source.path) or ()
    return "" if source.lines[line - 1].strip() in committed else UNCOMMITTED


def _split(content: str) -> tuple[str, str]:
    pattern, _, path = content.rpartition("::")
    if not pattern or not path.strip():
        example = "Write it as REGEX::PATH, such as `PORT = 8080::app.py`."
        raise Blocked(Code.INVALID_ARGUMENTS, "The evidence needs a regex and a path.", example)
    if len(pattern) > limits.REGEX_CHARS:
        raise Blocked(Code.LIMIT_EXCEEDED, "The regex is longer than 1,000 characters.")
    return pattern, path.strip()


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options)
    except (re2.error, UnicodeEncodeError) as error:
        cause = (
            error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        )
        raise Blocked(
            Code.INVALID_ARGUMENTS,
            f"The regex cannot be read: {str(cause).replace('(?m)', '')}.",
            r"Escape brackets and dots, as in `\(`. RE2 has no lookaround or backreferences.",
        ) from None


def _first_line(regex: Any, text: str) -> int | None:
    found = regex.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _matches(regex: Any, text: str) -> Iterator[tuple[int, int, int]]:
    """The first line, last line and column of each match, at most one starting on a line."""
    data = text.encode()  # re2 would encode a str again for every search
    position = line = 0
    while position <= len(data) and (found := regex.search(data, position)):
        matched = found[0].strip()
        start = found.start() + (found[0].find(matched) if matched else 0)
        line += data.count(b"\n", position, start)
        column = len(data[data.rfind(b"\n", 0, start) + 1 : start].decode(errors="ignore"))
        yield line, line + matched.count(b"\n"), column
        position = data.find(b"\n", start) + 1 or len(data) + 1
        line += 1


def _hits(sources: Sources, source: Source, pattern: str, comments_count: bool) -> Hits:
    regex = _compile(pattern)
    in_file = list(islice(_matches(regex, source.text), _MATCHES))
    if not in_file or source.is_binary:
        cause = "is not text" if source.is_binary else f"has no match for `{pattern}`"
        raise Unproven(Code.EVIDENCE_FAILED, f"{source.path} {cause}.")
    if len(in_file) > _UNSPECIFIC_MATCHES and _matches_anything(pattern):
        reason = f"`{pattern}` matches almost any line, so it points at nothing."
        sources.gate.refuse(Code.EVIDENCE_IRRELEVANT, reason, "Match the line that shows it.")
    outline = source.outline_with_comments if comments_count else source.outline
    in_code = [m for m in in_file if _is_code(source, outline, m[0], m[2])]
    if not in_code:
        reason = f"`{pattern}` matches only a comment: {source.quote(in_file[0][0] + 1)}"
        sources.gate.refuse(Code.EVIDENCE_IRRELEVANT, reason, "Match the code that does it.")
    in_force = [m for m in in_code if outline.overridden_at(m[0]) is None]
    if in_code and not in_force:
        later = source.quote((outline.overridden_at(in_code[0][0]) or 0) + 1)
        raise Unproven(Code.EVIDENCE_FAILED, f"A later line overrides `{pattern}`: {later}.")
    sightings = [s for m in in_force or in_file for s in _sightings(sources, source, outline, *m)]
    if not sightings:
        raise Unproven(Code.EVIDENCE_FAILED, f"`{pattern}` matches no line of code.")
    counted = [s for s in sightings if not _is_uncommitted_prose(sources, s)]
    if not counted:
        sources.inadmissible(
            f"Prose that is not committed is not evidence: {sightings[0].observed}"
        )
    return Hits((counted or sightings)[0].observed, tuple(counted or sightings))


def _matches_anything(pattern: str) -> bool:
    return not re.search(r"\w\w", literal_words(pattern)) or bool(_compile(pattern).search(""))


def _is_code(source: Source, outline: Outline, line: int, column: int) -> bool:
    here = slice(column, column + 1)
    return (
        outline.lines[line].strip() != "" and outline.lines[line][here] == source.lines[line][here]
    )


def _sightings(
    sources: Sources, source: Source, outline: Outline, first: int, last: int, column: int
) -> Iterator[Sighting]:
    """A match that spans lines, or opens a small block, points at each line in it."""
    spanned = range(first, last + 1) if last - first < _SPANNED_LINES else (first, last)
    for line in dict.fromkeys([*spanned, *outline.body(last)]):
        text, excerpt = outline.lines[line], None
        if len(text) > LINE_CHARS:
            start = max(0, column - LINE_CHARS // 4) if line == first else 0
            excerpt = redact(text)[start : start + LINE_CHARS // 2]
        if text.strip():
            observed = source.quote(line + 1, excerpt)
            observed += mark_if_uncommitted(sources, source, line + 1)
            yield replace(outline.sighting(line, line, excerpt), observed=observed)


def _is_uncommitted_prose(sources: Sources, sighting: Sighting) -> bool:
    if sources.project.git_dir and not sighting.observed.endswith(UNCOMMITTED):
        return False
    is_sentence = _SENTENCE.fullmatch(sighting.text) and not is_known_language(sighting.path)
    return is_prose(sighting.path) or bool(is_sentence)


def _expand(sources: Sources, glob: str) -> list[str]:
    """The files that a path, a folder or a glob names. With none, nothing was searched."""
    root = sources.project.root
    wild = re.search(r"[*?{]", glob)
    folder = sources.locate(glob[: glob.rfind("/", 0, wild.start()) + 1] or "." if wild else glob)
    if not wild and not (root / folder).is_dir():
        return [folder]
    rest = glob[glob.rfind("/", 0, wild.start()) + 1 :] if wild else "**"
    prefix = "" if folder == "." else f"{folder}/"
    # As in .gitignore and `grep --include`, a bare `*.py` means any depth.
    shape = _compile(_glob_regex(rest if "/" in glob or not wild else f"**/{rest}"))
    inside = (path for path in tree_files(sources.project) if path.startswith(prefix))
    paths = [
        p for p in inside if shape.fullmatch(_utf8(p[len(prefix) :])) and _is_plain(sources, p)
    ]
    if not paths:
        raise Unproven(Code.EVIDENCE_FAILED, f"{glob} matches no file, so nothing was searched.")
    if sum((root / path).stat().st_size for path in paths) > _GLOB_BYTES:
        reason = f"{glob} matches more than 200 MiB of files."
        raise Blocked(Code.LIMIT_EXCEEDED, reason, "Use a narrower glob.")
    return paths


def _utf8(name: str) -> bytes:
    return name.encode(errors="replace")


def _glob_regex(glob: str) -> str:
    parts = _GLOB_PARTS | ({",": "|"} if "{" in glob else {})
    return re.sub(r"\*\*/?|\W", lambda m: parts.get(m[0]) or re.escape(m[0]), glob)


def _is_plain(sources: Sources, path: str) -> bool:
    """A file, or a link to one, that is inside the project."""
    location = sources.project.root / path
    return location.is_file() and location.resolve().is_relative_to(sources.project.root)


def _readable(sources: Sources, paths: Iterable[str]) -> Iterator[Source]:
    return (source for source in map(sources.read, paths) if not source.is_binary)


def _rest_of_tree(sources: Sources, searched: list[str]) -> Iterator[Source]:
    budget, skipped = _ELSEWHERE_BYTES, set(searched)
    for path in tree_files(sources.project):
        if path in skipped or is_prose(path) or is_generated(path) or not _is_plain(sources, path):
            continue
        size = (sources.project.root / path).stat().st_size
        if size <= min(budget, limits.MIB):
            budget -= size
            yield from _readable(sources, [path])


def _find_in_code(files: Iterable[Source], pattern: str) -> str | None:
    regex = _compile(f"(?i){pattern}")
    for source in files:
        if regex.search(source.text) and (line := _first_line(regex, source.outline.code)):
            return source.quote(line)
    return None
