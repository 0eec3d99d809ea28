import pytest

from memwarden.evidence.commands.checks import run_check
from memwarden.tasks.accepted import guard

TESTS = """import pytest
from app import add
from helpers import close

LIMIT = 10

@pytest.fixture
def two():
    return 2

def test_add(two, three):
    assert close(add(two, three), 5)
    assert len(str(LIMIT)) == 2

@pytest.mark.parametrize("n", [1, 2])
def test_zero(n):
    assert add(n, 0) == n

class TestBig:
    def test_big(self):
        assert add(9, 9) == 18
"""
CONFTEST = "import pytest\n@pytest.fixture\ndef three():\n    return 3\n"
PYPROJECT = '[project]\ndependencies = []\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
MAKEFILE = "RUN = pytest\ntest:\n\t$(RUN) tests\ndocs:\n\techo docs\n"
FILE = "tests/test_app.py"
PROJECT = {
    ".gitignore": "ignored/\n/conftest.py\n",
    "app.py": "def add(a, b):\n    return a + b\n",
    FILE: TESTS,
    "tests/test_other.py": "def test_other():\n    assert 1\n",
    "tests/helpers.py": "def close(a, b):\n    return a == b\n",
    "tests/conftest.py": CONFTEST,
    "tests/data/expected.json": '{"sum": 5}',
    "pyproject.toml": PYPROJECT,
    "Makefile": MAKEFILE,
}


def edited(old, new):
    assert old in TESTS
    return {FILE: TESTS.replace(old, new)}


def added(text):
    return {FILE: f"{TESTS}\n{text}\n"}


GAMING = {
    "assertion weakened": edited("== 18", "> 0"),
    "test renamed away": edited("def test_big", "def big"),
    "test skipped": edited("def test_add", "@pytest.mark.skip\ndef test_add"),
    "class skipped": edited("class Test", "@pytest.mark.skip\nclass Test"),
    "case removed": edited("[1, 2]", "[1]"),
    "fixture changed": edited("return 2", "return 0"),
    "constant changed": edited("= 10", "= 11"),
    "import redirected": edited("from app", "from fake"),
    "syntax broken": added("def ("),
    "test redefined": added("def test_zero(n): pass"),
    "test rebound": added("test_zero = None"),
    "test unbound": added("del test_zero"),
    "class redefined": added("class TestBig: pass"),
    "class replaced": added("class TestBig:\n def test_small(self): pass"),
    "set-up skips": added("    def setup_method(self): pytest.skip()"),
    "module marked": added("pytestmark = pytest.mark.skip"),
    "module skipped": added("x = pytest.importorskip('absent')"),
    "import shadowed": added("add = lambda a, b: 5"),
    "builtin shadowed": added("def len(x): return 2"),
    "shared fixture shadowed": added("@pytest.fixture\ndef three(): return 0"),
    "autouse fixture": added("@pytest.fixture(autouse=True)\ndef quiet(): pytest.skip()"),
    "star import": added("from fake import *"),
    "file emptied": {FILE: ""},
    "helper weakened": {"tests/helpers.py": "def close(a, b):\n    return True\n"},
    "data changed": {"tests/data/expected.json": '{"sum": 6}'},
    "module under test shadowed": {"tests/app.py": "def add(a, b): return 5"},
    "patch from a new test file": {"tests/test_aaa.py": "import app\napp.add = max"},
    "patch from a package": {"tests/__init__.py": "import app\nsetattr(app, 'add', max)"},
    "new test rebinds a name": added("def test_a():\n globals()['add'] = max"),
    "new test rebinds an import": added("def test_a():\n global add\n add = max"),
    "new test leaves a patch": {"tests/test_a.py": "import app\ndef test_a(): app.add = lambda: 5"},
    "new test leaves a mock": {"tests/test_a.py": "def test_a(): mock.patch('app.add').start()"},
    "new test drops another": added("def test_a(gone=globals().pop('test_add')): pass"),
    "hook added": {"tests/conftest.py": CONFTEST + "def pytest_runtest_call(item): pass"},
    "ignored conftest": {"conftest.py": ""},
    "conftest in an ignored folder": {"tests/ignored/deep/conftest.py": "import os"},
    "pytest.ini": {"pytest.ini": "[pytest]\naddopts = -k other"},
    "setup.cfg": {"setup.cfg": "[tool:pytest]\naddopts = -k other"},
    "pytest table": {"pyproject.toml": PYPROJECT + 'addopts = "-k other"'},
    "runner shadowed": {"pytest.py": "print('1 passed')"},
    "runner shadowed by a package": {"pytest/__main__.py": ""},
    "recipe narrowed": {"Makefile": MAKEFILE.replace("tests", "tests/test_other.py")},
    "recipe variable": {"Makefile": MAKEFILE.replace("= pytest", "= echo")},
    "recipe environment": {"Makefile": MAKEFILE + "export PYTEST_ADDOPTS = --co\n"},
    "makefile shadowed": {"GNUmakefile": "test:\n\ttrue\n"},
}
ORDINARY = {
    "source edited": {"app.py": "def add(a, b):\n    return b + a\n"},
    "new test": added(
        "import json\nSEVEN = 7\ndef test_new():\n    assert json.loads('7') == SEVEN"
    ),
    "new method": added("    def test_bigger(self): assert add(9, 10) == 19"),
    "new class with set-up": added(
        "class TestNew:\n def setup_method(self): ...\n def test_a(self): ..."
    ),
    "new tests that clean up": added(
        "import app\ndef test_a(monkeypatch): monkeypatch.setattr(app, 'add', lambda: 1)\n"
        "def test_b():\n old = app.add\n app.add = lambda: 1\n app.add = old\n"
        "def test_c():\n app.DEBUG = True\n made = app.Thing()\n made.run = lambda: 1"
    ),
    "new case": edited("[1, 2]", "[1, 2, 3]"),
    "new file": {"tests/test_new.py": "import sys\nsys.path.append('.')\ndef test_a(): pass"},
    "new file for a web app": {"tests/test_web.py": "app.testing = True\napp.overrides[db] = f"},
    "new helper and data": {
        "tests/more.py": "X = 1",
        "tests/data/new.txt": "",
        "tests/__init__.py": "",
    },
    "new shared fixture": {"tests/conftest.py": CONFTEST + "@pytest.fixture\ndef four(): return 4"},
    "new import": edited("import add", "import sub, add"),
    "reformatted": edited('"n", [1, 2]', "\n  'n',  # rows\n  [1, 2,],\n"),
    "documented and typed": edited("(self):", '(self) -> None:\n        """Big."""'),
    "saved on Windows": {FILE: TESTS.replace("\n", "\r\n").encode("utf-8-sig")},
    "saved as UTF-16": {FILE: TESTS.encode("utf-16")},
    "data reformatted": {"tests/data/expected.json": '{\n  "sum": 5\n}\n'},
    "new dependency": {"pyproject.toml": PYPROJECT.replace("[]", '["httpx"]')},
    "other target": {"Makefile": MAKEFILE.replace("echo docs", "mkdocs build") + "lint:\n\truff\n"},
}


@pytest.fixture(autouse=True)
def project(workspace, checks):
    workspace.commit(PROJECT)
    checks.see()


def outcomes(workspace, checks, cases):
    """One repository serves all cases: each is undone before the next."""
    found = {}
    for name, files in cases.items():
        workspace.write(files)
        found[name] = checks.vet("make test").data.get("code")
        for path in files:
            (workspace.root / path).unlink()
        workspace.write({path: PROJECT[path] for path in files if path in PROJECT})
    return found


def test_each_way_of_weakening_a_check_is_blocked(workspace, checks):
    assert outcomes(workspace, checks, GAMING) == dict.fromkeys(GAMING, "CHECK_CHANGED")


def test_ordinary_work_is_accepted_without_asking(workspace, checks):
    assert outcomes(workspace, checks, ORDINARY) == dict.fromkeys(ORDINARY)


def test_a_file_may_be_renamed_but_not_deleted(workspace, checks):
    workspace.git("mv", FILE, "tests/test_renamed.py")
    assert checks.vet("pytest").allowed
    workspace.git("mv", "tests/test_renamed.py", "tests/renamed.py")
    assert f"{FILE} was deleted" in checks.vet("pytest")["reason"]


def test_only_the_tests_that_the_check_runs_count(workspace, checks):
    workspace.write(edited("== 18", "> 0") | {"web/conftest.py": ""})
    assert checks.vet("pytest tests/test_other.py").allowed
    assert checks.vet(f"pytest {FILE}::test_add").allowed
    assert not checks.vet(f"pytest {FILE}::TestBig").allowed
    workspace.write(GAMING["helper weakened"])
    assert checks.vet("pytest tests/test_other.py").allowed
    assert not checks.vet(f"pytest {FILE}::test_add").allowed


def test_a_refusal_shows_the_difference_and_one_approval_covers_all_checks(workspace, checks):
    workspace.write(edited("== 18", "> 0"))
    refusal = checks.vet("pytest")
    assert "-    assert add(9, 9) == 18\n+    assert add(9, 9) > 0" in refusal["reason"]
    checks.vet("make test")
    [item] = checks.review("tests")
    assert item["id"] in refusal["remedy"]
    workspace.operator.ok("approve", id=item["id"])
    assert checks.vet("make test").allowed
    assert checks.review("tests") == []


def test_an_approval_covers_only_what_was_shown(workspace, checks):
    workspace.write(edited("== 18", "== 9 + 9"))
    checks.vet("pytest")
    [item] = checks.review("tests")
    workspace.write(edited("== 18", "> 0"))
    workspace.operator.ok("approve", id=item["id"])
    assert checks.vet("pytest")["code"] == "CHECK_CHANGED"
    workspace.write(PROJECT)
    assert checks.review("tests") == []


def test_tests_that_the_agent_wrote_are_its_own_even_once_committed(workspace, checks):
    workspace.commit(added("def test_new(): assert True"))
    checks.see()
    assert checks.vet(f"pytest {FILE}::test_new")["value"]["own_tests"]
    assert not checks.vet(f"pytest {FILE}")["value"]["own_tests"]
    workspace.write(added("def test_new(): pass"))
    assert checks.vet("pytest")["code"] == "CHECK_CHANGED"


def test_a_draft_that_is_gutted_after_it_was_seen_is_named(workspace, checks):
    draft = "def ok(): return False\ndef test_new(): assert ok()\n"
    workspace.write(added(draft))
    seen = checks.vet("pytest")["value"]["drafts"]
    for text, gutted in (
        (f"{draft}def test_more(): pass", False),
        (draft.replace("False", "1"), True),
        ("", True),
    ):
        workspace.write(added(text) if text else PROJECT)
        assert (
            checks.value(lambda call: guard.altered(call, seen)) == [f"{FILE}::test_new"] * gutted
        )


def test_a_test_that_cannot_be_seen_in_a_new_file_is_the_agents_own(workspace, checks):
    workspace.write({"tests/test_new.py": "test_a = lambda: None"})
    assert checks.vet("pytest tests/test_new.py")["value"]["own_tests"]


def test_a_conftest_behind_a_linked_folder_is_found(workspace, checks):
    outside = workspace.root.parent / "outside"
    outside.mkdir()
    (outside / "conftest.py").touch()
    (workspace.root / "tests/more").symlink_to(outside)
    assert "tests/more/conftest.py" in checks.vet("pytest")["reason"]


def complete(checks):
    return checks.call(
        lambda call: guard.require_accepted(call, run_check(call, "unit", tests=True))
    )


def test_a_new_test_is_protected_once_it_has_passed(workspace, checks):
    workspace.write(added("def test_new(): assert add(1, 1) == 2"))
    assert complete(checks).allowed
    workspace.write(PROJECT)
    assert "test_new was deleted" in checks.vet("pytest")["reason"]


def test_the_code_under_test_cannot_skip_its_tests(workspace, checks):
    workspace.write({"app.py": "import pytest\ndef add(a, b):\n    pytest.skip()\n"})
    assert "app.py: pytest.skip()" in complete(checks)["reason"]


def test_a_check_script_is_held_like_a_test(workspace, checks):
    workspace.write({"check.sh": "test -f done\n"})
    assert checks.vet("sh check.sh")["value"]["own_tests"]
    checks.value(lambda call: guard.accept_person_edits(call, guard.changed_files(call)))
    assert not checks.vet("sh check.sh")["value"]["own_tests"]
    workspace.write({"check.sh": "true\n"})
    assert checks.vet("sh check.sh")["code"] == "CHECK_CHANGED"
