"""Tell prose, which anyone can write to say anything, from code and configuration."""

import re
from pathlib import PurePosixPath

from memwarden.reading.code import language_of
from memwarden.reading.config import format_of

_PROSE = re.compile(
    r".*\.(?:md|mdx|mdc|markdown|rst|adoc|asciidoc|org|rtf|tex|text|txt|log)"
    r"|readme|notes?|todo|changelog|changes|licen[cs]e|authors|contributing|\.cursorrules"
)
_MANIFEST = re.compile(
    r".*(?:requirements|constraints).*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|pipfile"
    r"|(?:package|composer|deno|vcpkg)\.json|go\.mod|cargo\.toml|pom\.xml|gemfile|podfile|mix\.exs"
    r"|build\.(?:gradle(?:\.kts)?|sbt|zig\.zon)|.*\.(?:[cf]sproj|gemspec|cabal|versions\.toml)"
    r"|pubspec\.yaml|package\.(?:swift|yaml)|cmakelists\.txt|conanfile\..*|deps\.edn|project\.clj"
)
_MACHINE_TEXT = re.compile(r"(?:.*/)?(?:requirements/.*|robots|runtime|version)\.txt")
_SENTENCE = re.compile(r"(?![#/])[^=:({<;]*(?:[^\W\d]+ ){3}[^=({<;]*")


def _name(path: str) -> str:
    return PurePosixPath(path).name.lower()


def _is_manifest(path: str) -> bool:
    """Whether the file lists a project's dependencies."""
    return bool(_MANIFEST.fullmatch(_name(path)))


def is_prose(path: str) -> bool:
    for_machines = _is_manifest(path) or _MACHINE_TEXT.fullmatch(path.lower())
    return bool(_PROSE.fullmatch(_name(path))) and not for_machines


def reads_as_prose(path: str, line: str) -> bool:
    """So does a sentence in a file of no known language, whatever the file is called."""
    if is_prose(path) or not _SENTENCE.fullmatch(line.strip()):
        return is_prose(path)
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(PurePosixPath(path).name)
    return not (language_of(path) or format_of(path) or (lexer and lexer.name != "Text only"))
