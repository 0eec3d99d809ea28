"""What a file's name says about it."""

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
_LOCK = re.compile(r".*(?:\.lock|-lock\.(?:json|yaml)|\.sum|\.min\.js|\.map)")
_SUBJECTS = {
    r"\.pyi?$|pyproject|requirements": "python",
    r"\.go$|go\.mod": "go golang",
    r"\.rs$|cargo\.toml": "rust cargo crate",
    r"\.[cm]?tsx?$|tsconfig": "typescript",
    r"\.[cm]?jsx?$": "javascript node",
    r"package\.json": "npm node",
    r"\.java$": "java",
    r"pom\.xml": "maven java",
    r"\.kts?$": "kotlin",
    r"\.rb$|gemfile|\.gemspec$": "ruby rails gem",
    r"\.cs$|\.csproj$|appsettings": "c# .net asp dotnet nuget",
    r"\.php$|composer\.json": "php",
    r"\.exs?$": "elixir",
    r"\.dart$|pubspec": "dart flutter",
    r"\.(?:cc|cpp|hpp)$|cmakelists": "c++ cmake",
    r"\.(?:ba)?sh$": "shell bash",
    r"\.tf(?:vars)?$": "terraform infrastructure",
    r"\.sql$|schema\.": "sql database schema",
    r"serverless\.ya?ml|template\.ya?ml": "lambda aws",
    r"\.proto$": "protobuf grpc",
    r"dockerfile|containerfile|compose\.ya?ml": "docker container image",
    r"makefile|\.mk$": "make",
    r"(?:^|/)(?:k8s|kube\w*|helm|charts?|manifests)\b|deployment\.ya?ml": "kubernetes helm pod",
    r"\.github/workflows/": "ci github actions pipeline",
    r"gitlab-ci|\.circleci|jenkinsfile|-pipelines\.|\.travis": "ci pipeline",
    r"\.service$|\.timer$": "systemd",
}


def _name(path: str) -> str:
    return PurePosixPath(path).name.lower()


def is_manifest(path: str) -> bool:
    """Whether the file lists a project's dependencies."""
    return bool(_MANIFEST.fullmatch(_name(path)))


def is_prose(path: str) -> bool:
    for_machines = is_manifest(path) or _MACHINE_TEXT.fullmatch(path.lower())
    return bool(_PROSE.fullmatch(_name(path))) and not for_machines


def reads_as_prose(path: str, line: str) -> bool:
    """So does a sentence in a file of no known language, whatever the file is called."""
    if is_prose(path) or not _SENTENCE.fullmatch(line.strip()):
        return is_prose(path)
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(PurePosixPath(path).name)
    return not (language_of(path) or format_of(path) or (lexer and lexer.name != "Text only"))


def is_generated(path: str) -> bool:
    return bool(_LOCK.fullmatch(_name(path)))


def describe(path: str) -> str:
    """The path, and the words by which people call such a file: `main.tf` is Terraform."""
    subjects = [words for shape, words in _SUBJECTS.items() if re.search(shape, path.lower())]
    subjects += re.findall(r"^(\w+)file$", _name(path))  # Rakefile, justfile
    return " ".join([path, *subjects, *(["dependency"] if is_manifest(path) else [])])
