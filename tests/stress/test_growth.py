"""No input makes a parser take longer than its length warrants."""

import signal
import time
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.enforcement.limits import MIB
from memwarden.hooks.commands import find_programs
from memwarden.hooks.protected import Action, objection
from tests.stress.grammars import EXAMPLES, GRAMMARS

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")

# The grammar, then what comes first, what is repeated and what comes last.
ONCE_SLOW = [
    ("task file", "", "`", " `"),
    ("test output", "", "1 passed in 1s" + " " * 20 + "\n", ""),
    ("test output", "-" * 70 + "\nRan 1 test in 0.1s\n\nOK ", "a", ""),
    ("test output", " Test Files", " ", ""),
    ("test output", "Test Suites:", " ", ""),
    ("test output", "{", '"Output":"', ""),
    ("tool use", "", "\n", ""),
    ("tool use", "*** Add File: a", " ", "b"),
    ("hook settings", '"', '\\"', ""),
    ("hook settings", "", "/* ", ""),
    ("hook settings", '{"a":[', '"hooksConfig",', "1]}"),
    ("policy", "", "a.", "a = 1"),
    ("Markdown rules", "", "@a", " b"),
    ("Markdown rules", "a", "<!--", ""),
    ("Markdown rules", "a ", "`", ""),
]
ONCE_ENDLESS_COMMANDS = [
    "A=a;" + "A=$A$A;" * 60,
    "echo a | " * 3000 + "sh",
    "env -u " * 3000,
    ")" * 200_000,
    "a|" * 64_000,
]


@contextmanager
def hang_guard(cpu_seconds=20):
    """Not a measure of speed: the inputs are sized so that quadratic work takes many minutes."""
    earlier = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("It hangs."))
    signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def pumped(first, repeated, last, length):
    return first + repeated * (length // len(repeated)) + last


@pytest.mark.parametrize(("name", "first", "repeated", "last"), ONCE_SLOW)
def test_what_was_once_quadratic_is_read(name, first, repeated, last):
    with hang_guard():
        GRAMMARS[name].read(pumped(first, repeated, last, MIB // 2))


def refusal_of(workspace, action):
    with hang_guard():
        return objection(workspace.warden.project, workspace.warden.home, "claude-code", action)


@pytest.mark.parametrize("command", ONCE_ENDLESS_COMMANDS, ids=lambda command: command[:9])
def test_a_command_too_intricate_to_read_is_refused_only_if_it_names_us(workspace, command):
    assert refusal_of(workspace, Action("shell", "Bash", "1", command=command)) is None
    hidden = Action("shell", "Bash", "1", command=f"{command}\nmemwarden approve t_1")
    assert "too intricate" in refusal_of(workspace, hidden).reason


def test_a_long_ordinary_script_is_read_to_its_end(workspace):
    script = "".join(f'mkdir -p "out/$A/{n}" && echo {n} > out/{n}\n' for n in range(1000))
    for last, refused in (("status", False), ("trust", True)):
        action = Action("shell", "Bash", "1", command=f"{script}memwarden {last}")
        assert bool(refusal_of(workspace, action)) is refused


@pytest.mark.parametrize("shift", range(3))
def test_a_long_command_keeps_characters_that_straddle_the_parsers_chunks(shift):
    word = "a" * shift + "€" * 3000
    assert list(find_programs(f"echo {word}; ls").started) == [("echo", word), ("ls",)]


def test_half_written_conflicts_do_not_open_the_task_file_to_edits(workspace):
    workspace.write({"TASKS.md": "<<<<<<< a\n=======\n" * 20_000})
    edit = Action("edit", "Write", "1", paths=(str(workspace.root / "TASKS.md"),))
    assert refusal_of(workspace, edit).code == "PROTECTED_FILE"


def cpu_seconds(grammar, text):
    started = time.thread_time()
    with hang_guard():
        grammar.read(text)
    return time.thread_time() - started


@pytest.mark.skipif(not EXAMPLES, reason="set MEMWARDEN_TEST_EXAMPLES to search for slow input")
@pytest.mark.parametrize("name", [name for name, grammar in GRAMMARS.items() if grammar.is_linear])
@settings(max_examples=EXAMPLES or 1)
@given(data=st.data())
def test_search_for_quadratic_input(name, data):
    """Eight times the text costs 8 times as much if the work is linear, and 64 if quadratic."""
    grammar = GRAMMARS[name]
    parts = [
        data.draw(texts) for texts in (grammar.texts(2), grammar.texts(2, 1), grammar.texts(2))
    ]
    for length, noticeable in ((2000, 0.003), (16_000, 0.1)):
        if (short := cpu_seconds(grammar, pumped(*parts, length))) < noticeable:
            return
    assert cpu_seconds(grammar, pumped(*parts, 8 * length)) < 32 * short
