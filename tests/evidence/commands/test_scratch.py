"""Runs in a scratch copy, with the real runners. The tree holds the fix, and the copy the bug."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

from memwarden import Warden
from memwarden.evidence.commands import scratch_copy
from tests.support.checks import QUICK_PYTEST
from tests.support.toolchains import NODE_MODULES

FIXED = "def total(n, each): return n * each\n"
BROKEN = b"def total(n, each): return n + each\n"
TEST = "from price import total\ndef test_total(): assert total(2, 3) == 6\n"
FINDER = """\
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "price":
            return importlib.util.spec_from_file_location(name, {!r})
sys.meta_path.append(Finder)
"""


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".git/memwarden" not in str(path)}


@pytest.fixture
def in_copy(workspace, checks, temporary):
    def run(command, replacing):
        before = contents(workspace.root)
        ran = checks.value(lambda call: call.checks.run(command, tests=False, replacing=replacing))
        assert contents(workspace.root) == before
        assert not list(temporary.glob("memwarden-*"))
        assert not re.search(r"memwarden-\w{16}-", f"{ran.output} {ran.report!r}")
        return ran

    return run


def make_venv(folder):
    """With the pytest that runs this test."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "pytest.pth").write_text(sysconfig.get_path("purelib"))
    script = folder / "bin/pytest"
    script.write_text(QUICK_PYTEST.replace("/usr/bin/env python", f"{folder}/bin/python"))
    script.chmod(0o755)
    return packages


def test_files_are_replaced_added_and_removed_and_paths_read_as_the_projects(workspace, in_copy):
    named = "import pytest\n@pytest.mark.parametrize('p', [1], ids=[__file__])\ndef test_p(p): pass"
    workspace.commit({"price.py": FIXED, "test_price.py": TEST, "old/test_old.py": "1 / 0"})
    run = in_copy(
        "unit", {"price.py": BROKEN, "old/test_old.py": None, "a/test_a.py": named.encode()}
    )
    assert "nothing replaced" in run.doubt
    shutil.rmtree(workspace.root / "old")
    run = in_copy("unit", {"price.py": BROKEN, "a/test_a.py": named.encode()})
    assert (run.red, run.doubt, run.report.failures) == (True, "", ("test_price.test_total",))
    assert "a.test_a.test_p[./a/test_a.py]" in [c.name for c in run.report.cases]
    assert f"rootdir: {workspace.root}\n" in in_copy("pytest", {"a": b""}).output


@pytest.mark.parametrize(
    ("where", "kind"), [("inside", "pth"), ("linked", "finder"), ("outside", "pth"), (None, "path")]
)
def test_an_editable_install_leads_to_the_copy(
    workspace, in_copy, tmp_path_factory, monkeypatch, where, kind
):
    root = workspace.root
    workspace.commit({"src/price.py": FIXED, "tests/test_price.py": TEST, ".gitignore": ".venv\n"})
    folder = root / ".venv" if where == "inside" else tmp_path_factory.mktemp("venv")
    packages = make_venv(folder)
    if where == "linked":
        (root / ".venv").symlink_to(folder)
    elif where == "outside":
        monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    if kind == "finder":
        (packages / "finder.py").write_text(FINDER.format(str(root / "src/price.py")))
    (packages / "shop.pth").write_text("import finder" if kind == "finder" else f"{root}/src")
    if kind == "path":
        workspace.trust(
            f'[checks.named.unit]\nrun = ["pytest"]\nenv = {{PYTHONPATH = "{root}/src"}}'
        )
    assert in_copy("unit", {"src/price.py": BROKEN}).report.failures
    assert in_copy("unit", {"src/price.py": None}).red


def test_what_a_check_installs_does_not_reach_the_users_environment(workspace, in_copy):
    make_venv(workspace.root / ".venv")
    install = "import sysconfig; open(sysconfig.get_path('purelib') + '/shop.pth', 'w')"
    workspace.commit({"install.py": install, ".gitignore": ".venv\n"})
    assert in_copy("python install.py", {"a": b""}).passed


def test_a_check_that_writes_and_commits_changes_nothing_of_the_users(workspace, in_copy):
    workspace.commit({"price.py": FIXED, ".gitignore": ".env\n_version.py\n"})
    inner = workspace.root / "core"
    workspace.write({"core/core.txt": "core"})
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Core"]):
        subprocess.run(["git", *step], cwd=inner, check=True)
    workspace.git("submodule", "add", "-q", "./core", "core")
    workspace.git("submodule", "absorbgitdirs")
    (workspace.root / "link").symlink_to(workspace.root / "price.py")
    script = """set -e; cat .env _version.py; git log --format=%s; echo x >> link; echo x >> .env
    git commit -qam Mine; git tag v1; cd core; git log --format=%s; git rm -q core.txt
    git commit -qm Gone; chmod 500 ."""
    workspace.write({".env": "A=1\n", "_version.py": "V=2\n", "check.sh": script})
    run = in_copy("sh check.sh", {"price.py": BROKEN})
    assert (run.passed, run.output.split()) == (True, ["A=1", "V=2", "Work", "Core"])


def test_a_test_that_fails_only_for_standing_in_a_copy_is_not_red(workspace, in_copy, monkeypatch):
    monkeypatch.setattr(scratch_copy, "MOST_IGNORED_BYTES", 1000)
    workspace.commit({"check.sh": "cat .env data/big", ".gitignore": "data\n.env"})
    workspace.write({"data/big": "x" * 1001, ".env": "A=1"})
    run = in_copy("sh check.sh", {"price.py": BROKEN})
    assert (run.passed, run.red) == (False, False)
    assert "It lacks data:" in run.doubt


def test_a_check_that_goes_back_to_the_project_shows_nothing(workspace, checks):
    script = f"cd {workspace.root} && PYTHONPATH= {sys.executable} -m pytest -q -p no:cacheprovider"
    workspace.commit({"price.py": FIXED, "test_price.py": TEST, "check.sh": script})
    run = checks.value(
        lambda c: c.checks.run("sh check.sh", tests=True, replacing={"price.py": BROKEN})
    )
    assert not run.passed
    assert "without reading" in run.doubt


def test_nothing_is_written_through_a_link_and_a_large_tree_is_not_copied(
    workspace, in_copy, tmp_path_factory, monkeypatch
):
    outside = tmp_path_factory.mktemp("outside")
    (workspace.root / "tests").symlink_to(outside)
    assert "behind a link" in in_copy("unit", {"tests/test_a.py": b""}).doubt
    assert not list(outside.iterdir())
    monkeypatch.setattr(scratch_copy, "MOST_FILES", 0)
    assert "the limit for a scratch copy" in in_copy("unit", {"a.py": b""}).doubt


def test_a_subfolder_project_has_its_repository_its_neighbours_and_a_named_checks_folder(
    workspace, checks
):
    policy = b'[checks.named.show]\nrun = ["sh", "show.sh"]\ncwd = "api"\nenv = {WORD = "env"}'
    script = "echo $WORD; cat a ../../b ../../../neighbour; git rev-parse --show-prefix; pwd"
    workspace.commit({"shop/api/show.sh": script, "b": "b\n", "../neighbour": "neighbour\n"})
    workspace.write({"shop/memwarden.toml": policy})
    with Warden(workspace.root / "shop") as warden:
        with warden.reading() as call:
            call.site.policies.trust(policy)
        with warden.reading() as call:
            run = call.checks.run("show", tests=False, replacing={"api/a": b"a\n"})
    assert run.output.split() == [
        "env",
        "a",
        "b",
        "neighbour",
        "shop/api/",
        f"{workspace.root}/shop/api",
    ]


def test_a_killed_servers_copy_is_cleared_by_the_next(workspace, in_copy, temporary):
    program = (
        "import os, pathlib, sys; from memwarden.evidence.commands.scratch_place import *\n"
        "with empty_place(pathlib.Path(sys.argv[1]), pathlib.Path('other')): os._exit(0)"
    )
    env = os.environ | {"TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-c", program, workspace.warden.home], env=env, check=True)
    assert list(temporary.glob("memwarden-*"))
    assert in_copy("sh a.sh", {"a.sh": b"true"}).passed


@pytest.mark.parametrize("layout", ["npm", "pnpm", "linked"])
def test_node_finds_installed_packages_and_the_copys_workspace_packages(
    workspace, in_copy, toolchain, tmp_path_factory, layout
):
    toolchain("node")
    root = workspace.root
    test = """require('node:test')('total', () =>
        require('assert').equal(require('@shop/price')(2, 3), require('six')))"""
    workspace.commit({"price/index.js": "module.exports = (n, e) => n * e", "a.test.js": test})
    modules = root / "node_modules"
    if layout == "linked":
        modules.symlink_to(modules := tmp_path_factory.mktemp("installed"))
    six = modules / (".pnpm/six@1/node_modules/six" if layout == "pnpm" else "six")
    workspace.write({six / "index.js": "module.exports = 6", modules / "@shop/.keep": ""})
    if layout == "pnpm":
        (modules / "six").symlink_to(six.relative_to(modules))
    (modules / "@shop/price").symlink_to(os.path.relpath(root / "price", modules / "@shop"))
    run = in_copy("node --test", {"price/index.js": b"module.exports = (n, e) => n + e"})
    assert (run.red, run.report.failed) == (True, 1)


def test_vitest_keeps_its_caches_in_the_copy(workspace, in_copy, toolchain):
    toolchain("vitest")
    test = """import {test, expect} from 'vitest'; import {total} from './price'
    test('total', () => expect(total(2, 3)).toBe(6))"""
    files = {"price.ts": "export const total = (n, e) => n * e", "price.test.ts": test}
    workspace.commit(files | {"package.json": "{}", "vitest.config.mjs": "export default {}"})
    (workspace.root / "node_modules/.vitest-cache").mkdir(parents=True)
    (workspace.root / "node_modules/vitest").symlink_to(NODE_MODULES / "vitest")
    run = in_copy("vitest run", {"price.ts": b"export const total = (n, e) => n + e"})
    assert (run.red, run.report.failures) == (True, ("price.test.ts > total",))


def test_go_compiles_the_copy(workspace, in_copy, toolchain):
    toolchain("go")
    test = 'package p\nimport "testing"\nfunc TestSix(t *testing.T) { if Six != 6 { t.Fail() } }'
    workspace.commit({"go.mod": "module p", "p.go": "package p\nconst Six = 6", "p_test.go": test})
    run = in_copy("go test", {"p.go": b"package p\nconst Six = 5"})
    assert (run.red, len(run.report.failures)) == (True, 1)


def test_cargo_builds_each_copy_afresh_its_dependencies_once_and_leaves_the_users_build(
    workspace, checks, in_copy, toolchain
):
    toolchain("cargo")
    package = (
        '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    )
    code = "const N: u8 = {};\n#[test] fn six() {{ assert_eq!(N, six::SIX) }}"
    workspace.commit(
        {
            "Cargo.toml": package.format("shop") + '[dependencies]\nsix = {path = "../six"}',
            "src/lib.rs": code.format(6),
            ".gitignore": "target\nCargo.lock",
            "../six/Cargo.toml": package.format("six"),
            "../six/src/lib.rs": "pub const SIX: u8 = 6;",
        }
    )
    assert checks.run("cargo test").passed
    assert in_copy("cargo test", {"src/lib.rs": code.format(5).encode()}).red
    again = in_copy("cargo test", {"README.md": b""})
    assert again.passed
    assert ("Compiling shop" in again.output, "Compiling six" in again.output) == (True, False)
    assert Path(workspace.root, "target").is_dir()


def test_poetry_is_told_the_environment_that_it_has_for_the_project(
    workspace, in_copy, tmp_path_factory, monkeypatch
):
    folder, programs = tmp_path_factory.mktemp("venv"), tmp_path_factory.mktemp("programs")
    (make_venv(folder) / "shop.pth").write_text(f"{workspace.root}/src")
    poetry = f'if [ $1 = env ]; then echo {folder}; else "$VIRTUAL_ENV/bin/python" -c "$2"; fi'
    (programs / "poetry").write_text(f"#!/bin/sh\n{poetry}")
    (programs / "poetry").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    workspace.commit({"src/price.py": FIXED})
    workspace.trust('[checks.named.show]\nrun = ["poetry", "run", "import price"]')
    assert in_copy("show", {"src/price.py": b"print('copy')"}).output == "copy\n"
