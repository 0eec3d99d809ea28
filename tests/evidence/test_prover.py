"""What each kind of evidence proves, read from real files by the real parsers."""

import pytest

from memwarden.enforcement import Gate, prover
from memwarden.enforcement.prover.seen import Answer, Run
from memwarden.evidence.items import check_file
from memwarden.evidence.sources import Cache, Sources
from memwarden.project.layout import Project
from memwarden.reading.prose import terms

YES, CITED, NO = Answer.PROVED, Answer.UNPROVED, Answer.CONTRADICTED
SERVER = "[server]\nport = 8080\n"
TWO_PORTS = SERVER + "[db]\nport = 5432\n"


@pytest.fixture
def verdict(tmp_path):
    def verdict(sentence, files, kind, content):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        sources = Sources(Project(tmp_path, None), Gate(), Cache())
        finding = check_file(sources, sentence, kind, content)
        return prover.judge(sentence, set(terms(sentence)), [finding])

    return verdict


@pytest.fixture
def on_file(verdict):
    def on_file(sentence, path, text):
        last = len(text.rstrip("\n").split("\n"))
        return verdict(sentence, {path: text}, "lines", f"{path}:1-{last}")

    return on_file


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "PAGE_SIZE: int = 25\nMAX_PAGE_SIZE = 100"),
        ("a.py", "class Paging:\n    PAGE_SIZE = 25"),
        ("a.js", "const pageSize = 25;"),
        ("a.ts", "export const pageSize: number = 25 as const;"),
        ("a.tsx", "class List { static readonly PAGE_SIZE = 25 }"),
        ("a.go", "package a\nconst (\n\tPageSize = 25\n)"),
        ("a.rs", "pub const PAGE_SIZE: usize = 25usize;"),
        ("A.java", "class A { private static final long PAGE_SIZE = 25L; }"),
        ("a.rb", "module A\n  PAGE_SIZE = 25\nend"),
        ("A.cs", "namespace N { class A { public const int PageSize = 25; } }"),
        ("a.php", "<?php class A { const PAGE_SIZE = 25; }"),
        ("a.php", "<?php define('PAGE_SIZE', 25);"),
        ("a.toml", "[page]\nsize = 25"),
        ("a.json", '{"page": {\n"size": 25}}'),
        ("a.yml", "page:\n  size: 25"),
        ("a.ini", "[page]\nsize = 25 ; rows"),
        ("a.properties", "page.size=25"),
        (".env", "export PAGE_SIZE=25 # rows"),
    ],
)
def test_every_reader_proves_a_restatement_and_refuses_another_value(on_file, path, text):
    assert on_file("The page size is 25.", path, text).answer is YES
    assert on_file("The page size is 250.", path, text).answer is NO
    example = on_file("Each page shows 25 rows.", path, text).provable
    assert on_file(example, path, text).answer is YES


@pytest.mark.parametrize(
    ("sentence", "path", "text", "answer"),
    [
        ("The server port is 8080", "a.toml", TWO_PORTS, YES),
        ("The server port is 8080", "a.py", "SERVER_PORT = 8080", YES),
        ("The server port is 8080", "server.py", "PORT = 8080", YES),
        ("The port of the server is 8080", "a.toml", TWO_PORTS, YES),
        ("The port is 8080", "a.toml", SERVER, YES),
        ("`server.port` is set to 8080 in config.toml", "config.toml", TWO_PORTS, YES),
        ("config.toml sets the server port to 8080.", "config.toml", SERVER, YES),
        ("`PORT = 8080`", "a.py", "PORT = 8080", YES),
        ("Debug is false", "a.py", "DEBUG = False", YES),
        ("The server has 4 workers", "a.toml", "[server]\nworkers = 4", YES),
        ("There are 4 workers", "a.py", "WORKERS = 4", YES),
        ("The maximum number of retries is 3", "a.py", "MAX_RETRIES = 3", YES),
        ("The number of retries is 3", "a.py", "MAX_RETRIES = 3", CITED),
        ("There are 4 workers", "a.py", "MAX_WORKERS = 4", CITED),
        ("The line length is 100", "pyproject.toml", "[tool.ruff]\nline-length = 100", YES),
        ("The cache is disabled", "a.yml", "cache:\n  enabled: false", YES),
        ("The timeout is 30 seconds", "a.py", "TIMEOUT_SECONDS = 30", YES),
        ("The maximum size is 10,000", "a.py", "MAX_SIZE = 10_000", YES),
        ('The title is "Shop #1"', ".env", 'TITLE="Shop #1"', YES),
        ("The title is Shop #1", "a.properties", "title=Shop #1", YES),
        ("The log level is info", "a.rb", "LOG_LEVEL = :info", YES),
        ("The log level is debug", "a.toml", 'log_level = "info"', NO),
        ("The version is 1.2.4", "package.json", '{"version": "1.2.3"}', NO),
        ("Debug is enabled", "a.py", "DEBUG = False", NO),
        ("The db port is 8080", "a.toml", TWO_PORTS, NO),
        ("The port is 8080", "a.py", "PORT = 9090  # was 8080", NO),
        # True, and so never refused.
        ("The port is configurable", "a.py", "PORT = 8080", CITED),
        ("The driver is PostgreSQL", "a.toml", 'driver = "postgres"', CITED),
        ("React is 18", "package.json", '{"react": "^18.2.0"}', CITED),
        ("The port is 8080", "a.yml", "port: ${PORT:-8080}", CITED),
        ("Der Port ist 8080", "a.py", "PORT = 8080", CITED),
        # Another word.
        ("The port is not 8080", "a.py", "PORT = 8080", CITED),
        ("The port was 8080", "a.py", "PORT = 8080", CITED),
        ("The default port is 8080", "a.py", "PORT = 8080", CITED),
        ("The only port is 8080", "a.py", "PORT = 8080", CITED),
        ("The port is 8080 in production", "a.py", "PORT = 8080", CITED),
        ("The port is 8080 and the database is Oracle", "a.py", "PORT = 8080", CITED),
        ("The timeout is 30 minutes", "a.py", "TIMEOUT_SECONDS = 30", CITED),
        ("The timeout is 30 seconds", "a.py", "TIMEOUT = 30", CITED),
        # A part of the name is left out, or another name would fit too.
        ("The timeout is 30", "a.py", "TIMEOUT_SECONDS = 30", CITED),
        ("The page size is 100", "a.py", "MAX_PAGE_SIZE = 100", CITED),
        ("The cache is enabled", "a.py", "NO_CACHE = True", CITED),
        ("The port is 8080", "a.toml", TWO_PORTS, CITED),
        ("The port is 8080", "a.toml", SERVER + "admin_port = 1", CITED),
        ("The port is 8080", "a.yml", "port: 8080\n---\nport: 1", CITED),
        ("The port is 1", "a.yml", "test:\n  port: 1", CITED),
        ("The port is 1", "tests/conftest.py", "PORT = 1", CITED),
        ("The port is 1", "a.yml", "jobs:\n  smoke:\n    port: 1", CITED),
        ("The server port is 5432", "server.toml", "[db]\nport = 5432", CITED),
        ("The server port is 1", "a.toml", "[server.admin]\nport = 1", CITED),
        ("`serverPort` is 8080", "a.py", "SERVER_PORT = 8080", CITED),
        # The value is not certain.
        ("The port is 1", "a.py", "PORT = 2\nPORT = 1", CITED),
        ("The port is 1", "a.py", "PORT = 1\nif x:\n    PORT = 2", CITED),
        ("The port is 1", "a.py", "PORT = 1\nPORT += 1", CITED),
        ("The port is 1", "a.py", "PORT = 1\nfrom other import *", CITED),
        ("The port is 1", "a.py", "PORT = 1\nglobals()['PORT'] = 2", CITED),
        ("The port is 1", "a.py", "PORT = 1\nglobals().update(other)", CITED),
        ("The port is 1", "a.py", "class A:\n    PORT = 1\nsetattr(A, 'PORT', 2)", CITED),
        ("The port is 1", "a.py", "def f():\n    port = 1", CITED),
        ("The port is 1", "a.py", "class A:\n    port: int = 1", CITED),
        ("The port is 1", "a.py", "# PORT = 1", CITED),
        ("The port is 1", "a.py", '"""\nPORT = 1\n"""', CITED),
        ("The port is 1", "a.js", "let port = 1; function f() { port++ }", CITED),
        ("The port is 1", "a.go", "package a\nvar port = 1\nfunc f() { g(&port) }", CITED),
        ("The port is 1", "a.go", "//go:build js\npackage a\nconst port = 1", CITED),
        ("The port is 1", "a.rs", "#[cfg(test)]\nconst PORT: u16 = 1;", CITED),
        ("The port is 1", "a.rs", "static mut PORT: u16 = 1;", CITED),
        ("The port is 1", "a.rb", "PORT = 1 if x", CITED),
        ("The port is 1", "A.java", "class A { static int port = 1; }", CITED),
        ("The port is 1", "A.cs", "class A {\n#if X\nconst int Port = 1;\n#endif\n}", CITED),
        ("The port is 1", "a.php", "<?php if ($x) { define('PORT', 1); }", CITED),
        ("The port is 1", "a.json", '{"port": 2, "port": 1}', CITED),
        ("The port is 1", "run.sh", "PORT=1", CITED),
        ("The port is Web", "a.yml", "port: !Ref Web", CITED),
        ("The ttl is 60", "a.py", "TTL = 60 * 24", CITED),
        ("Debug is false", "a.py", 'DEBUG = "false"', CITED),
        ("The level is INFO", "a.py", 'LEVEL = "info"', CITED),
        ("Python is 3.1", "a.yml", "python: 3.10", CITED),
        ("The database is Oracle", "a.py", "PORT = 8080", Answer.UNRELATED),
    ],
)
def test_a_setting_is_proved_only_by_its_whole_name_and_value(
    on_file, sentence, path, text, answer
):
    assert on_file(sentence, path, text).answer is answer


@pytest.mark.parametrize(
    ("kind", "content", "answer"),
    [
        ("grep_hit", "port::a.toml", YES),
        ("value_equals", "a.toml::db.port::5432", YES),
        ("lines", "a.toml:4", YES),
        ("lines", "a.toml:2", CITED),
    ],
)
def test_the_evidence_must_land_on_the_setting(verdict, kind, content, answer):
    assert verdict("The db port is 5432", {"a.toml": TWO_PORTS}, kind, content).answer is answer


@pytest.mark.parametrize(
    ("sentence", "content", "answer"),
    [
        ("No Python file imports requests", "import requests::*.py", YES),
        ("The code never calls eval.", r"eval\(::**/*.py", YES),
        ("There is no TODO in api/", "TODO::api", YES),
        ("api/a.py does not import celery", "celery::api/a.py", YES),
        ("No Python file imports celery", "celery::api/*.py", NO),
        ("No Python file imports celery", "import celery::*.py", NO),
        ("No Python file imports httpx", "import requests::*.py", CITED),
        ("No Python file imports requests in production", "requests2::*.py", CITED),
        ("No Python file calls celery.task", r"celery\.task::*.py", CITED),
        ("No Python file imports celery.task", r"celery\.task::*.py", CITED),
        ("No Python file calls os.system", r"os\.system::*.py", YES),
        ("The project has no jobs.py", r"jobs\.py::*", CITED),
        ("There is no `a.py` in the repo", r"a\.py::*", CITED),
        ("The project does not contain `api/`", "api/::*", CITED),
        ("No file mentions jobs.py", r"jobs\.py::*", YES),
        ("No file contains secrets", "secrets::*.py", CITED),
        ("The project does not use Postgres", "(?i)postgres::*.py", CITED),
        ("No file in docs/ mentions eval", "eval::*.py", CITED),
    ],
)
def test_an_absence_rests_on_the_servers_own_search(verdict, sentence, content, answer):
    files = {"api/a.py": "# Answers requests.\n", "jobs.py": "from celery import task\n"}
    assert verdict(sentence, files, "grep_absent", content).answer is answer


@pytest.mark.parametrize(
    ("sentence", "answer"),
    [
        ("src/app.py exists", YES),
        ("The file `src/app.py` exists.", YES),
        ("There is an app.py in src/", YES),
        ("src/app.py does not exist", NO),
        ("app.py exists at the root", CITED),
        ("src/app.py is a folder", CITED),
        ("src/app.py holds the routes", CITED),
        ("The database is Oracle", Answer.UNRELATED),
    ],
)
def test_a_path_shows_only_that_it_exists(verdict, sentence, answer):
    assert verdict(sentence, {"src/app.py": ""}, "file_exists", "src/app.py").answer is answer


@pytest.mark.parametrize(("root", "answer"), [("project", YES), ("frontend", CITED)])
def test_the_root_is_the_projects_own(verdict, root, answer):
    sentence = f"package.json is in the {root} root"
    assert verdict(sentence, {"package.json": ""}, "file_exists", "package.json").answer is answer


def run(line, *targets, passed=12):
    return Run(line, frozenset(), line, tuple(line.split()), targets, False, not targets, passed)


SUITE = run("pytest")
AUTH = run("pytest tests/test_auth.py", "tests/test_auth.py")
ONE = run("pytest tests/test_auth.py::test_expiry", "tests/test_auth.py::test_expiry")
LINT = run("ruff check .", passed=0)


@pytest.mark.parametrize(
    ("sentence", "seen", "is_proved"),
    [
        ("All 12 tests pass.", SUITE, True),
        ("The full test suite is green, with no failures.", SUITE, True),
        ("`pytest tests/test_auth.py` passes", AUTH, True),
        ("All auth tests pass.", AUTH, True),
        ("test_expiry passes.", ONE, True),
        ("lint is clean", LINT, True),
        ("ruff reports no errors.", LINT, True),
        ("The project builds.", run("cargo build", passed=0), True),
        ("All tests pass", AUTH, False),
        ("pytest passes", AUTH, False),
        ("tests/test_auth.py passes", ONE, False),
        ("The billing tests pass.", AUTH, False),
        ("All 40 tests pass.", SUITE, False),
        ("The tests do not pass.", SUITE, False),
        ("The tests always pass.", SUITE, False),
        ("The tests pass on Windows.", SUITE, False),
        ("The tests pass.", LINT, False),
        ("The build passes.", LINT, False),
        ("lint is clean", run("ruff check --exit-zero .", passed=0), False),
    ],
)
def test_a_command_shows_only_that_it_passed(sentence, seen, is_proved):
    assert (prover.judge(sentence, set(), [seen]).answer is YES) == is_proved
