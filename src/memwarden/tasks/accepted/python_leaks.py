"""Find code that a Python test replaces and never puts back, for the tests after it to run."""

import ast
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef

_CLEAN_UP = ("addCleanup", "addfinalizer", "reload")


def lasting_patches(module: ast.Module) -> Iterator[ast.AST]:
    nodes = list(ast.walk(module))
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    functions = [node for node in nodes if isinstance(node, Function)]
    defined = {function.name for function in functions}
    for function in functions:
        body = list(ast.walk(function))
        if function.name.startswith("test") and not any(map(_cleans_up, body)):
            patches = [node for node in body if _replaces_code(node, imported, defined)]
            yield from (patch for patch in patches if not _is_undone(patch, body))


def _cleans_up(node: ast.AST) -> bool:
    is_registered = isinstance(node, ast.Attribute) and node.attr in _CLEAN_UP
    return is_registered or bool(getattr(node, "finalbody", None))


def _is_undone(patch: ast.AST, body: list[ast.AST]) -> bool:
    """Whether the test sets or deletes the same place a second time."""
    if not isinstance(patch, ast.Assign):
        return False
    others = (n for n in body if isinstance(n, ast.Assign | ast.Delete) and n is not patch)
    return any(ast.unparse(n.targets[0]) == ast.unparse(patch.targets[0]) for n in others)


def _replaces_code(node: ast.AST, imported: set[str], defined: set[str]) -> bool:
    match node:
        case ast.Global(names=names):
            return not imported.isdisjoint(names)
        case ast.Assign(targets=[ast.Subscript(value=space)]):
            return ast.unparse(space) in ("globals()", "sys.modules")
        case ast.Call(func=ast.Attribute(value=space, attr="pop" | "update" | "clear")):
            return ast.unparse(space) == "globals()"
        case (
            ast.Assign(targets=[ast.Attribute(value=holder)], value=value)
            | ast.Call(func=ast.Name(id="setattr"), args=[holder, _, value])
        ):
            return ast.unparse(holder).partition(".")[0] in imported and _is_code(value, defined)
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="start", value=ast.Call(func=made)))):
            return "patch" in ast.unparse(made).split(".")
    return False


def _is_code(value: ast.expr, defined: set[str]) -> bool:
    if isinstance(value, ast.Call):
        return ast.unparse(value.func).endswith("Mock")
    return isinstance(value, ast.Lambda) or (isinstance(value, ast.Name) and value.id in defined)
