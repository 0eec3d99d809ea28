import os

import pytest

from memwarden.evidence.file_ids import FileIds
from memwarden.evidence.tree import snapshot, tree_files
from memwarden.project.layout import Project


def test_a_commit_does_not_change_the_digest(workspace, checks):
    workspace.write({".gitattributes": "* text=auto\n", "a.py": "x = 1\r\n", "gone.py": ""})
    before = checks.digest()
    workspace.commit()
    assert checks.digest() == before
    (workspace.root / "gone.py").unlink()
    deleted = checks.digest()
    workspace.commit()
    assert checks.digest() == deleted != before


def test_the_index_gives_the_same_ids_as_reading_the_files(workspace):
    workspace.commit({".gitattributes": "* text=auto\n", "crlf.py": "x\r\n", "é b.py": "y\n"})
    project, read = workspace.warden.project, FileIds(algorithm="sha1")
    os.utime(workspace.root / ".git/index", (2**32, 2**32))
    seeded = FileIds()
    seeded.identify(project, [])
    assert "é b.py" in seeded.known
    assert snapshot(project, seeded) == snapshot(project, read)


def test_an_edit_of_the_same_size_and_time_is_seen_though_git_is_told_to_look_away(
    workspace, checks
):
    workspace.commit({"a.py": "x = 1\n"})
    workspace.git("update-index", "--assume-unchanged", "a.py")
    before, was = checks.digest(), (workspace.root / "a.py").stat()
    workspace.write({"a.py": "x = 2\n"})
    os.utime(workspace.root / "a.py", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert checks.digest() != before


@pytest.mark.parametrize("in_git", [True, False])
def test_caches_and_our_own_files_are_left_out_but_hide_no_source(workspace, tmp_path, in_git):
    if not in_git:
        workspace.root = tmp_path / "plain"
    hidden = ["TASKS.md", "__pycache__/a.cpython-311.pyc", ".pytest_cache/v/cache/nodeids"]
    hidden += [".venv/pyvenv.cfg", ".venv/lib/x.py", "web/node_modules/m/index.js"]
    shown = [".pytest_cache/conftest.py", "__pycache__/conftest.py", "a.py", "env/b.py"]
    shown += ["src/c.py", "src/pyvenv.cfg", "target/debug/conftest.py"]
    hidden += ["target/CACHEDIR.TAG", "target/debug/app"]
    workspace.write(dict.fromkeys(hidden + shown, "x"))
    assert tree_files(Project.find(workspace.root)) == shown


def test_an_embedded_repository_is_part_of_the_tree(workspace, checks):
    workspace.write({"lib/a.py": "1"})
    workspace.git("init", "-q", "lib")
    before = checks.digest()
    workspace.write({"lib/a.py": "2"})
    assert checks.digest() != before


def test_what_a_run_wrote_is_outside_the_tree_until_someone_edits_it(workspace, checks):
    workspace.commit({"check.sh": "echo $$ > out.txt\n"})
    before = checks.digest()
    assert checks.run("sh check.sh").tree == checks.run("sh check.sh").tree == before
    assert checks.digest() == before
    workspace.write({"out.txt": "mine"})
    assert checks.digest() != before


@pytest.mark.parametrize("script", ["echo 2 > data.txt", "touch conftest.py", "rm data.txt"])
def test_a_run_that_changes_the_tree_is_refused(workspace, checks, script):
    workspace.commit({"check.sh": script, "data.txt": "1"})
    result = checks.attempt("sh check.sh")
    assert result["code"] == "TREE_CHANGED"
    assert script.split()[-1] in result["reason"]
