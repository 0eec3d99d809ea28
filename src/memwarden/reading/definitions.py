"""Tell from one line whether it defines a symbol or a script.

Lines are all that `git grep` and a diff give, so these are patterns and not a parser.
"""

import re
from pathlib import PurePosixPath

SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue"),
    *(".svelte", ".go", ".rs", ".java", ".kt", ".scala", ".rb", ".cs", ".php", ".swift", ".ex"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".dart", ".lua", ".sh"),
)
MANIFESTS = {
    "npm": ("package.json",),
    "make": ("Makefile", "makefile", "GNUmakefile", "*.mk"),
    "just": ("justfile", "Justfile", ".justfile", "*.just"),
    "task": ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"),
}
"""The files that hold each runner's scripts."""

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static"
    r"|abstract|final|async|sealed|data|unsafe|partial)\s+){0,5}"
    r"(?:def|defmodule|class|function\*?|func(?: \([^)]{0,200}\))?|fn|fun|type|interface|struct"
    r"|enum|trait|module|record|#define)\s+(?:self\.)?(\w++)(?!,)"
    r"|(?:(?:export|pub)\s+)?(?:const|let|var|static)\s+(\w+)"
    r"|([A-Za-z_]\w*)\s*(?::[^=]{1,200})?=(?!=)"
    r"|\s*(?:public|private|protected)\s[\w<>\[\],.? ]{0,200}?\b(\w+)\s*[(<=]"
)
_SCRIPT = {
    # A value that starts like a version is a dependency's.
    "npm": r'"{name}"\s*:\s*"(?![\d^~*<>]|(?:workspace|catalog|npm):|latest")',
    "make": r"^(?:[^\s:=#]+ +)*{name}(?: +[^\s:=#]+)* *:(?!:?=)",
    "just": r"^(?:alias {name} *:=|@?{name}(?: [^:]*)?:(?!=))",
    "task": r"^ {{2,4}}[\"']?{name}[\"']?:(?:\s|$)",
}
_LONGEST_LINE = 2000


def symbol_defined(line: str) -> str | None:
    found = _DEFINITION.match(line[:_LONGEST_LINE])
    return found[found.lastindex or 0] if found else None


def defines_script(runner: str, name: str, line: str) -> bool:
    return bool(re.search(_SCRIPT[runner].format(name=re.escape(name)), line[:_LONGEST_LINE]))


def runner_of(path: str) -> str | None:
    file = PurePosixPath(path)
    return next((r for r, names in MANIFESTS.items() if any(map(file.match, names))), None)
