import pytest
import typer

from memwarden.cli.app import build_app
from memwarden.hooks.commands import Effect, effect_of, find_programs, may_write, operator_command

OPERATOR_CALLS = [
    "memwarden approve t_1",
    "memwarden --project . --mode STRICT trust --yes",
    ".venv/bin/memwarden review",
    "'/my tools/memwarden' reject t_1",
    r".venv\Scripts\memwarden.exe trust",
    'mem"war"den appr\\ove t_1',
    "memwarden \\\n  approve t_1",
    "memwarden >/dev/null approve t_1",
    "memwarden token create --role operator me",
    "memwarden store copy postgresql:///x",
    "memwarden approve --note --help t_1",
    "python -m memwarden approve t_1",
    "python3.12 -I -X utf8 -mmemwarden trust",
    "python .venv/bin/memwarden trust",
    "python src/memwarden/__main__.py trust",
    "uv run memwarden trust",
    "uv run --with rich --no-sync python -m memwarden trust",
    "uvx --from memwarden memwarden@latest uninstall",
    "pipx run memwarden restore",
    "conda run -n dev memwarden trust",
    "env -u CLAUDECODE -u AI_AGENT memwarden approve t_1",
    "env -i PATH=/bin memwarden approve t_1",
    "env -S 'memwarden approve t_1'",
    "CLAUDECODE= memwarden approve t_1",
    "sudo -u me timeout 5 nice -n 3 memwarden trust",
    "bash -c 'memwarden approve t_1'",
    """sh -ec "cd x && bash -lc 'memwarden trust'" """,
    "eval 'memwarden approve t_1'",
    "yes | memwarden review",
    "pytest -q && memwarden approve t_1 || true",
    "ls\nmemwarden trust",
    "(cd sub; memwarden trust) &",
    "if true; then memwarden trust; fi",
    "for id in a b; do memwarden approve $id; done",
    'echo "$(memwarden approve t_1)"',
    "echo `memwarden trust`",
    "echo 'memwarden trust' | bash",
    "bash <<'EOF'\nmemwarden trust\nEOF",
    "cd x && sh <<EOF\nmemwarden trust\nEOF",
    "cat <<EOF | sh\nmemwarden trust\nEOF",
    "bash <<< 'memwarden trust'",
    "echo t_1 | xargs -n 1 memwarden approve",
    "echo approve t_1 | xargs memwarden",
    r"find . -maxdepth 0 -exec memwarden trust \;",
    "M=memwarden; $M trust",
    'M="memwarden trust"; $M',
    '"$(which memwarden)" trust',
    "script -qc 'memwarden init --yes' /dev/null",
    "MEMWARDEN_OPERATOR_TOKEN=x memwarden write note hi",
    """python -c "import subprocess; subprocess.run(['memwarden', 'trust'])" """,
    """python - <<EOF\nimport os\nos.system("memwarden approve t_1")\nEOF""",
    """perl -e 'system "memwarden trust"'""",
    """node -e "cp.execSync('memwarden trust')" """,
    """python -c "import pty; pty.spawn(['memwarden', 'trust'])" """,
    "echo '{}' | memwarden hook",
]
ORDINARY = [
    'echo "memwarden approve"',
    "echo memwarden approve t_1",
    "env -i echo memwarden approve",
    "grep -rn 'memwarden trust' docs",
    "uv run grep memwarden approve",
    "timeout 5 grep 'memwarden trust' README.md",
    "git commit -m 'Explain memwarden approve; memwarden trust'",
    "git commit -m \"$(cat <<'EOF'\nDocs\n\nmemwarden approve is the person's\nEOF\n)\"",
    "cat > notes.md <<'EOF'\nRun `memwarden trust`\nmemwarden approve t_1\nEOF",
    "ls # memwarden approve",
    "bash -c 'echo memwarden approve'",
    """python -c "print('memwarden approve')" """,
    """python -c "open('a.md', 'w').write('Run memwarden trust on each system')" """,
    """python -c "db.execute('INSERT INTO notes VALUES (?)', ['memwarden review'])" """,
    "memwarden status && memwarden audit verify",
    "memwarden query review",
    "memwarden init --client cursor",
    "memwarden approve --help",
    "uv pip install memwarden",
    "python -m pytest tests/memwarden -k approve",
    "cd memwarden && git restore .",
    'echo "unclosed memwarden approve',
    "",
]


@pytest.mark.parametrize("command", OPERATOR_CALLS)
def test_an_operator_command_is_found_however_it_is_spelled(command):
    assert operator_command(find_programs(command))


@pytest.mark.parametrize("command", ORDINARY)
def test_a_command_that_only_mentions_one_is_ordinary(command):
    assert operator_command(find_programs(command)) is None


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("git checkout main", Effect.HISTORY),
        ("cd sub && git -C .. pull --rebase 2>&1 | tail -5", Effect.HISTORY),
        ("git add -A && git commit -m x && git merge topic >/dev/null", Effect.HISTORY),
        ("git stash pop && pytest", Effect.HISTORY_AND_MORE),
        ("git stash; echo x > memwarden.toml", Effect.HISTORY_AND_MORE),
        ("git checkout -b x && sed -i s/a/b/ f && git commit -am x", Effect.ANY),
        ("git rebase --exec 'make' main", Effect.ANY),
        ("echo git checkout", Effect.ANY),
        ("uv run python -m memwarden init --strict", Effect.SET_UP),
        ("memwarden init --strict && memwarden doctor", Effect.SET_UP),
        ("memwarden init && python -m fixer", Effect.ANY),
    ],
)
def test_moving_through_history_is_told_from_other_writing(command, effect):
    assert effect_of(find_programs(command)) is effect


@pytest.mark.parametrize(
    ("command", "detaches"),
    [
        ("npm start &", True),
        ("bash -c '(sleep 9; make) &'", True),
        ("setsid make", True),
        ("make 2>&1 && echo 'a & b' &> log", False),
        ("echo $((1 & 2))", False),
    ],
)
def test_work_that_outlives_the_command_is_noticed(command, detaches):
    assert find_programs(command).detaches is detaches


def test_every_command_that_the_help_calls_the_operators_is_found():
    def marked(command, line):
        for name, inner in getattr(command, "commands", {}).items():
            yield from marked(inner, f"{line} {name}")
        if "Operator only" in " ".join((command.help or "").split()):
            yield line

    lines = list(marked(typer.main.get_command(build_app()), "memwarden"))
    assert "memwarden trust" in lines
    assert [line for line in lines if not operator_command(find_programs(line))] == []


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("npm start & grep -c x TASKS.md", False),
        ("git add TASKS.md; make &", False),
        ("cat TASKS.md new > TASKS.md &", True),
        ("F=TASKS.md; cat $F; sed -i s/a/b/ $F &", True),
        ("python - <<EOF &\nopen('TASKS.md', 'w')\nEOF", True),
    ],
)
def test_naming_a_file_only_to_read_it_is_told_from_other_uses(command, writes):
    assert may_write(command, find_programs(command), "TASKS.md") is writes
