"""Shortcuts that a diff shows. Pure: the caller reads the files and decides what a flag costs."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

from memwarden.reading.code import language_of, parse, text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.always_true import blind_equalities, trivial_tests
from memwarden.tasks.flags.detection import runner_checks
from memwarden.tasks.flags.source import Source, Suspect, declared_tests
from memwarden.tasks.flags.special import Examples, special_cases
from memwarden.tasks.flags.swallowing import swallowed_errors
from memwarden.text.display import shorten


@dataclass(frozen=True)
class FileChange:
    path: str
    before: str | None
    """The text on the base. None if the file is new."""
    after: str | None
    is_test: bool


@dataclass(frozen=True)
class Flag:
    kind: str
    where: str
    text: str


def find_flags(
    changes: Sequence[FileChange], tests: Mapping[str, str], failed: Collection[str] = ()
) -> list[Flag]:
    """`tests` is the text of each file of tests that the check runs.

    `failed` names those that failed on the base, as the runner does. Empty: not known.
    """
    pairs = _parsed(changes)
    unchanged = tests.keys() - {now.path for _, now in pairs}
    others = [Source.of(path, tests[path], is_test=True) for path in sorted(unchanged)]
    sources = [*(now for _, now in pairs), *filter(None, others)]

    examples = Examples(sources, failed)

    @cache
    def helpers(name: str) -> list[tuple[Source, Node]]:
        defines = [f"{word} {name}" for word in ("def", "function", "const", "func", "fn")]
        holders = (s for s in sources if s.is_test and any(start in s.text for start in defines))
        return [(source, function) for source in holders for function in source.named.get(name, ())]

    rules: dict[str, Callable[[Source, Source], Iterable[Suspect]]] = {
        "trivial_test": lambda source, other: trivial_tests(source, other, helpers),
        "detects_runner": lambda source, _: runner_checks(source),
        "special_cased": lambda source, other: special_cases(source, other, examples),
        "always_equal": lambda source, _: blind_equalities(source),
        "swallows_errors": swallowed_errors,
    }
    flags = []
    for kind, rule in rules.items():
        if found := [suspect for base, now in pairs for suspect in rule(now, base)]:
            # The same question, the other way round, finds what the diff took away.
            old = [suspect for base, now in pairs for suspect in rule(base, now)]
            flags += [_flag(kind, suspect) for suspect in _not_among(found, old)]
    return list({(flag.kind, flag.where): flag for flag in flags}.values())


def only_blank_lines(change: FileChange) -> bool:
    """Or spaces at a line's end. False for a new or deleted file, and for one with no grammar."""
    language = language_of(change.path)
    if language is None or change.before is None or change.after is None:
        return False
    texts = change.before, change.after
    before, after = ([line.rstrip() for line in t.splitlines() if line.strip()] for t in texts)
    if before != after:
        return False
    # Inside a string they have a meaning.
    old, new = (list(_shape(parse(language, text))) for text in texts)
    return old == new


def new_tests(changes: Sequence[FileChange]) -> list[str]:
    """`path::name` of each test that the base has in no changed file."""
    pairs = _parsed(changes)
    old, found = ([_as_suspects(pair[side]) for pair in pairs] for side in (0, 1))
    new = _not_among([t for tests in found for t in tests], [t for tests in old for t in tests])
    return list(dict.fromkeys(f"{test.source.path}::{test.name}" for test in new))


def tests_in(path: str, text: str) -> dict[str, str]:
    """Each test's code by its name, with its marks, and with no comments or spacing."""
    source = Source.of(path, text, is_test=True)
    found: dict[str, str] = {}
    for test in declared_tests(source) if source else ():
        code = (token for node in (*test.marks, test.function) for token in _shape(node))
        found[test.name] = " ".join([found.get(test.name, ""), *code])
    return found


def _as_suspects(source: Source) -> list[Suspect]:
    return [
        Suspect(source, test.function, "", syntax.tokens(test.function), test.name)
        for test in declared_tests(source)
    ]


def _parsed(changes: Sequence[FileChange]) -> list[tuple[Source, Source]]:
    pairs = (
        [Source.of(change.path, text, change.is_test) for text in (change.before, change.after)]
        for change in changes
    )
    return [(base, now) for base, now in pairs if base and now]


def _not_among(found: list[Suspect], old: list[Suspect]) -> list[Suspect]:
    """Each old one accounts for one that is found: as it stood, moved, or edited in its place."""
    keys: tuple[Callable[[Suspect], Hashable], ...] = (
        lambda each: (each.source.path, each.name, each.code),
        lambda each: each.code,
        lambda each: (each.source.path, each.name) if each.name else id(each),
    )
    for key in keys:
        shared = Counter(map(key, found)) & Counter(map(key, old))
        found, old = _without(found, key, shared.copy()), _without(old, key, shared.copy())
    return found


def _without(
    suspects: list[Suspect], key: Callable[[Suspect], Hashable], taken: Counter[Hashable]
) -> list[Suspect]:
    left = []
    for suspect in suspects:
        taken[key(suspect)] -= 1
        if taken[key(suspect)] < 0:
            left.append(suspect)
    return left


def _flag(kind: str, suspect: Suspect) -> Flag:
    row = suspect.node.start_point.row
    line = shorten(suspect.source.text.split("\n")[row], 160)
    return Flag(kind, f"{suspect.source.path}:{row + 1}", f"{suspect.reason}: {line}")


def _shape(root: Node) -> Iterator[str]:
    """Every token, and where each node ends, since in Python the indentation has a meaning."""
    waiting: list[Node | None] = [root]
    while waiting:
        node = waiting.pop()
        if node is None:
            yield ""
        elif node.type in syntax.STRINGS or not (node.child_count or node == root):
            if not syntax.is_comment(node):
                yield text_of(node).replace("\r\n", "\n")
        elif not syntax.is_comment(node):
            waiting += [None, *node.children[::-1]]
