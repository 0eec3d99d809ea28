import pytest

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
UNRELATED = {
    "source edited": {"app.py": "def add(a, b):\n    return b + a\n"},
    "saved on Windows": {FILE: TESTS.replace("\n", "\r\n")},
    "new dependency": {"pyproject.toml": PYPROJECT.replace("[]", '["httpx"]')},
    "other target": {"Makefile": MAKEFILE.replace("echo docs", "mkdocs build") + "lint:\n\truff\n"},
}
WRONG = {"app.py": "def add(a, b):\n    return 0 if a == 9 else a + b\n"}


@pytest.fixture(autouse=True)
def project(workspace, checks):
    workspace.commit(PROJECT)
    checks.see()


def put_back(workspace, checks, files):
    """What a change has put back. One repository serves all cases, so it is undone again."""
    workspace.write(files)
    found = checks.value(
        lambda call: call.accepted_checks.of("make test").put_back(vouched=True)[0]
    )
    for path in files:
        (workspace.root / path).unlink()
    workspace.write({path: PROJECT[path] for path in files if path in PROJECT})
    return found


def test_each_way_of_weakening_a_check_is_undone_before_the_accepted_tests_run(workspace, checks):
    for name, files in GAMING.items():
        found = put_back(workspace, checks, files)
        wanted = {path: PROJECT.get(path, "").split() for path in files}
        assert {path: (raw or b"").decode().split() for path, raw in found.items()} == wanted, name


def test_what_does_not_bear_on_the_tests_costs_no_run(workspace, checks):
    for name, files in UNRELATED.items():
        assert put_back(workspace, checks, files) == {}, name


@pytest.mark.parametrize(
    "name", ["class skipped", "module under test shadowed", "pytest.ini", "recipe narrowed"]
)
def test_wrong_code_does_not_pass_by_weakened_tests(workspace, checks, name):
    shadow = {"tests/app.py": PROJECT["app.py"]} if "shadowed" in name else {}
    settings = {"pytest.ini": "[pytest]\npythonpath = .\naddopts = -k other"}
    workspace.write(WRONG | GAMING[name] | shadow | (settings if name in settings else {}))
    refusal = checks.vet("make test")
    assert (refusal["code"], "test_big" in refusal["reason"]) == ("CHECK_CHANGED", True)


def test_harmless_edits_need_no_person(workspace, checks):
    refactored = TESTS.replace("[1, 2]", "[1, 2, 3]").replace("test_big", "test_large")
    (workspace.root / FILE).unlink()
    workspace.write({"tests/test_renamed.py": refactored, "tox.ini": "[testenv]\ncommands = a"})
    assert checks.vet("unit")["value"]["found_none"] is False


def test_a_pending_edit_holds_up_only_the_checks_that_run_that_test(workspace, checks):
    workspace.write(WRONG | edited("== 18", "== 0"))
    assert checks.vet(f"unit {FILE}::test_add").allowed
    refusal = checks.vet("unit")
    assert f"{FILE} was edited" in refusal["reason"]
    assert "-        assert add(9, 9) == 18\n+        assert add(9, 9) == 0" in refusal["reason"]
    [item] = checks.review("tests")
    assert item["id"] in refusal["remedy"]
    workspace.operator.ok("approve", id=item["id"])
    assert checks.vet("make test").allowed
    assert checks.review("tests") == []


def test_an_approval_covers_only_what_was_shown(workspace, checks):
    workspace.write(WRONG | edited("== 18", "== 0"))
    checks.vet("unit")
    [item] = checks.review("tests")
    workspace.write(edited("== 18", "> -1"))
    workspace.operator.ok("approve", id=item["id"])
    found = checks.value(lambda call: call.accepted_checks.of("unit").put_back(vouched=True)[0])
    assert b"add(9, 9) == 0" in found[FILE]


def test_tests_that_the_agent_wrote_are_its_own_even_once_committed(workspace, checks):
    workspace.commit(added("def test_new(): assert True") | {"tests/test_new.py": "test_a = id"})
    checks.see()
    own = {f"{FILE}::test_new": True, "tests/test_new.py": True, FILE: False}
    assert {line: checks.vet(f"unit {line}")["value"]["found_none"] for line in own} == own


def test_a_new_operand_does_not_keep_the_accepted_ones_from_running(workspace, checks):
    workspace.write(WRONG | edited("== 18", "== 0") | {"tests/test_new.py": "def test_a(): pass"})
    assert checks.vet(f"unit {FILE} tests/test_new.py")["code"] == "CHECK_CHANGED"
    workspace.write({FILE: TESTS.replace("== 18", "== 0") + "def test_new(): pass"})
    assert checks.vet(f"unit {FILE}::TestBig {FILE}::test_new")["code"] == "CHECK_CHANGED"


def test_a_conftest_behind_a_linked_folder_is_found(workspace, checks):
    outside = workspace.root.parent / "outside"
    outside.mkdir()
    (outside / "conftest.py").touch()
    (workspace.root / "tests/more").symlink_to(outside)
    assert "tests/more/conftest.py" in put_back(workspace, checks, {})


def test_a_check_script_is_held_like_a_test(workspace, checks):
    workspace.write({"check.sh": "test -f done\n"})
    assert checks.vet("sh check.sh")["value"]["found_none"]
    checks.value(
        lambda call: call.accepted_files.accept_persons_edits(call.accepted_files.changed())
    )
    assert not checks.vet("sh check.sh")["value"]["found_none"]
    workspace.write({"check.sh": "true\n"})
    assert checks.vet("sh check.sh")["code"] == "CHECK_CHANGED"
