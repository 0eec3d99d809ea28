"""Split a Python test file into tests, helpers and set-up, by its syntax tree."""

import ast
import re
import warnings
from collections.abc import Iterator

from memwarden.tasks.accepted.python_leaks import Function, lasting_patches
from memwarden.tasks.accepted.units import Kind, Unit, Units, by_key, digest

# Names that a runner looks for by itself.
_SET_UP = re.compile(
    r"(?i:(?:async)?(?:set_?up|tear_?down)\w*)|pytest_\w+|pytestmark|collect_ignore\w*|load_tests"
    r"|__\w*(?:test|skip|init|new|call|getattr)\w*__|run|runTest|failureException"
)
_PATCH = re.compile(r"setattr|\.start\b|\b(?:_?exit|atexit|modules|exec|settrace|meta_path)\b")
_NAMESPACE = re.compile(r"modules|__dict__|builtins|globals|vars")
_SKIP = re.compile(r"importorskip|(?<!mark.)\b(?:skip|xfail)\b")
_ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign
_MAIN = "__name__ == '__main__'"


def python_units(text: str) -> Units | None:
    """None if this Python cannot parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        _normalise(module)
        patches = [ast.unparse(patch) for patch in lasting_patches(module)]
        leaks = (Unit(text, Kind.GLOBAL, digest(text), text) for text in patches)
        return by_key([*_block(module.body, ""), *leaks])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _normalise(module: ast.Module) -> None:
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | Function):
            docstring = ast.get_docstring(node)
            if docstring is not None and ">>>" not in docstring:
                node.body = node.body[1:] or [ast.Pass()]
        if isinstance(node, Function):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Constant):
            node.kind = None


def _block(body: list[ast.stmt], owner: str) -> Iterator[Unit]:
    for node in body:
        if isinstance(node, Function):
            yield from _function(node, owner)
        elif isinstance(node, ast.ClassDef):
            yield from _class(node, owner)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imports(node, owner)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == _MAIN:
            yield _unit(node, "__main__", Kind.HELPER, owner)
        elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            yield from _block(node.orelse, owner)
        elif not isinstance(node, ast.Pass):
            yield from _statement(node, owner)


def _function(node: Function, owner: str) -> Iterator[Unit]:
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    if "autouse" in decorators or _is_set_up(node.name, owner):
        yield _unit(node, node.name, Kind.EFFECT, owner)
    elif node.name.startswith("test") and not re.search(r"\bfixture\b", decorators):
        cases = list(_take_cases(node))
        test = _unit(node, node.name, Kind.TEST, owner)
        yield test
        for case in cases:
            text = ast.unparse(case)
            yield Unit(
                f"{test.key}[{text}]", Kind.TEST, digest(text), text, "", _uses(case), test.key
            )
    else:
        renamed = re.search(r"fixture\(.*\bname='(\w+)'", decorators)
        yield _unit(node, renamed[1] if renamed else node.name, Kind.HELPER, owner)


def _is_set_up(name: str, owner: str) -> bool:
    return bool(_SET_UP.fullmatch(name)) and (bool(owner) or name != "run")


def _take_cases(node: Function) -> Iterator[ast.expr]:
    """Each row of a `parametrize` table is a test of its own, so that rows can be added."""
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(func=ast.Attribute(attr="parametrize"), args=[_, table, *_]):
                if isinstance(table, ast.List | ast.Tuple):
                    yield from table.elts
                    decorator.args[1] = ast.Constant(...)


def _class(node: ast.ClassDef, owner: str) -> Iterator[Unit]:
    has_tests = any(isinstance(n, Function) and n.name.startswith("test") for n in ast.walk(node))
    if not has_tests:
        yield _unit(node, node.name, Kind.HELPER, owner)
        return
    body, node.body = node.body, [ast.Pass()]
    header = _unit(node, node.name, Kind.HELPER, owner)
    yield header
    yield from _block(body, header.key)


def _imports(node: ast.Import | ast.ImportFrom, owner: str) -> Iterator[Unit]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            text = f"import {ast.unparse(alias)}"
        else:
            text = f"from {'.' * node.level}{node.module or ''} import {ast.unparse(alias)}"
        name = alias.asname or alias.name.partition(".")[0]
        if name == "*":
            yield Unit(text, Kind.EFFECT, digest(text), text, owner=owner)
        else:
            # `import a.b` and `import a.c` both bind `a`, and to the same thing.
            key = text if isinstance(node, ast.Import) and not alias.asname else _key(owner, name)
            kind = Kind.EFFECT if _is_set_up(name, owner) else Kind.IMPORT
            yield Unit(key, kind, digest(text), text, f".{name}" if owner else name, owner=owner)


def _statement(node: ast.stmt, owner: str) -> Iterator[Unit]:
    text = ast.unparse(node)
    stored = [n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store | ast.Del)]
    names = [n.id for n in stored if isinstance(n, ast.Name)]
    calls = " ".join(ast.unparse(n.func) for n in ast.walk(node) if isinstance(n, ast.Call))
    is_flag = isinstance(getattr(getattr(node, "value", None), "value", None), bool)
    patches = any(
        (isinstance(n, ast.Attribute) and (not is_flag or n.attr.startswith("_")))
        or (isinstance(n, ast.Subscript) and _NAMESPACE.search(ast.unparse(n.value)))
        for n in stored
    )
    if patches or "pytest_plugins" in names or _PATCH.search(calls):
        kind = Kind.GLOBAL
    elif isinstance(node, _ASSIGNMENTS) and names and not _SKIP.search(calls):
        for name in names:
            yield _unit(node, name, Kind.EFFECT if _is_set_up(name, owner) else Kind.HELPER, owner)
        return
    else:
        kind = Kind.EFFECT
    yield Unit(_key(owner, text), kind, digest(text), text, "", _uses(node), owner)


def _unit(node: ast.stmt, name: str, kind: Kind, owner: str) -> Unit:
    text = ast.unparse(node)
    bound = f".{name}" if owner else name
    return Unit(_key(owner, name), kind, digest(text), text, bound, _uses(node), owner)


def _key(owner: str, name: str) -> str:
    return f"{owner}::{name}" if owner else name


def _uses(node: ast.AST) -> frozenset[str]:
    """Free names, fixtures asked for, and attributes (with a leading dot)."""
    read, local = set[str](), set[str]()
    for child in ast.walk(node):
        if isinstance(child, ast.Name):
            (read if isinstance(child.ctx, ast.Load) else local).add(child.id)
        elif isinstance(child, ast.Attribute):
            read.add(f".{child.attr}")
        elif isinstance(child, ast.Call) and "fixture" in getattr(child.func, "attr", ""):
            read.update(str(a.value) for a in child.args if isinstance(a, ast.Constant))
    if not isinstance(node, Function):
        return frozenset(read)
    return frozenset(read - local | {a.arg for a in (*node.args.args, *node.args.kwonlyargs)})
