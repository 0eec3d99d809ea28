"""Rules stand in enforcement/, and SQL in store/. import-linter holds the floors."""

import ast
import sys
from pathlib import Path

import memwarden

SOURCE = Path(memwarden.__file__).parent
NODES = {
    path.relative_to(SOURCE).as_posix(): list(ast.walk(ast.parse(path.read_bytes())))
    for path in SOURCE.rglob("*.py")
}


def imported(nodes):
    plain = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    modules = plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    return {module.partition(".")[0] for module in modules}


def names_a_code(node):
    return isinstance(node, ast.Attribute) and ast.unparse(node.value) == "Code"


def test_only_enforcement_gives_a_code():
    giving = {
        path
        for path, nodes in NODES.items()
        for node in nodes
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("Blocked", "Refusal", "Finding")
        and any(map(names_a_code, node.args))
    }
    assert {path.partition("/")[0] for path in giving} == {"enforcement"}


def test_enforcement_needs_only_the_standard_library():
    rules = [nodes for path, nodes in NODES.items() if path.startswith("enforcement/")]
    assert set().union(*map(imported, rules)) - sys.stdlib_module_names == {"memwarden"}


def test_only_the_store_and_the_benchmarks_speak_to_a_database():
    drivers = {"sqlalchemy", "sqlmodel", "sqlite3", "psycopg", "alembic"}
    speaking = {path for path, nodes in NODES.items() if imported(nodes) & drivers}
    assert {path.partition("/")[0] for path in speaking} == {"store", "benchmarks"}
