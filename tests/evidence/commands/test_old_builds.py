import os

import pytest

FIXED = "def total(n, each): return n * each\n"


def judge(checks, command, changed=()):
    def work(call):
        run = call.checks.run(command, tests=False)
        return run, call.checks.old_build(run, changed), len(call.pending.notes["runs"])

    return checks.value(work)


@pytest.mark.parametrize("source", [FIXED, FIXED.replace("*", "+")])
def test_a_pass_on_an_ignored_copy_says_so_and_holds_only_if_that_is_current(
    workspace, checks, source
):
    check = "from build.price import total\nassert total(2, 3) == 6"
    workspace.commit({"price.py": source, "check.py": check, ".gitignore": "build/"})
    workspace.write({"build/price.py": FIXED, "build/unused.py": ""})
    run, fault, runs = judge(checks, "python check.py")
    assert run.reason.endswith("rest on ignored project files that it read: build/price.py.")
    assert ("old build" in fault, runs) == ((False, 1) if source == FIXED else (True, 4))


@pytest.mark.parametrize(
    ("script", "is_old"),
    [
        ("cat dist/price.js", True),
        ("cat dist/price.js src/price.ts", False),
        ("cat dist/price.js; true", False),
        ("cp src/price.ts dist/price.js; cat dist/price.js", False),
    ],
)
def test_a_build_older_than_the_work_does_not_count(workspace, checks, script, is_old):
    workspace.commit({"src/price.ts": "new", "check.sh": script, ".gitignore": "dist"})
    workspace.write({"dist/price.js": "old"})
    os.utime(workspace.root / "dist/price.js", (1, 1))
    assert bool(judge(checks, "sh check.sh", ["src/price.ts"])[1]) == is_old
