import json
import shutil

import pytest

from memwarden.benchmarks.facts import CloneError, Outcome, find_commit, score

FILES = {"app.toml": "[server]\nport = 8080\n", "shop.toml": "page_size = 25\n", "logo.gif": "GIF"}


def row(claim, evidence, accept=True, **more):
    line = 2 if evidence.startswith("app") else 1
    return {
        "repo": "acme/shop",
        "commit": "first",
        "claim": claim,
        "accept": accept,
        "evidence": [{"type": "value_equals", "content": evidence}],
        "cite": [{"path": evidence.partition("::")[0], "start": line, "end": line}],
    } | more


PORT = row("The server port is 8080", "app.toml::server.port::8080")


@pytest.fixture
def clones(workspace, tmp_path):
    workspace.commit(FILES)
    workspace.git("tag", "first")
    workspace.commit({"app.toml": "[server]\nport = 9090\n"})
    workspace.git("clone", "-q", "--bare", ".", str(tmp_path / "clones/acme+shop"))
    return tmp_path / "clones"


@pytest.fixture
def bench(workspace, clones, tmp_path):
    def run(rows, *options):
        file = tmp_path / "sentences.jsonl"
        file.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in rows))
        return workspace.cli("bench", "facts", str(file), "--repos", str(clones), *options)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_sentences_are_written_at_their_commit_and_followed_to_a_later_one(bench, clones):
    before = contents(clones)
    rows = [
        PORT | {"later": {"commit": "main", "accept": False}},
        row(
            "The page size is 25",
            "shop.toml::page_size::25",
            later={"commit": "main", "accept": True},
        ),
        row("The server port is 9090", "app.toml::server.port::9090", accept=False),
    ]
    found = json.loads(bench(rows, "--json").stdout)["pattern"]
    assert found["true_verified"] == {"count": 2, "of": 2, "share": 1}
    assert found["false_verified"] == {"count": 0, "of": 1, "share": 0}
    assert found["false_blocked"] == {"EVIDENCE_FAILED": 1}
    assert [o["later_status"] for o in found["outcomes"]] == ["stale", "verified", None]
    assert contents(clones) == before


def test_each_figure_counts_its_own_sentences():
    def stored(accept, status, **more):
        return Outcome(1, "", accept, status, **{"with_code": True} | more)

    found = score(
        [
            stored(False, "verified", citation_tokens=[10, 20]),
            stored(False, "cited", citation_tokens=[60]),
            stored(True, "cited", with_code=False),
            stored(True, "cited", still_true=False, later_status="cited"),
            stored(True, "cited", still_true=False, later_status="stale"),
            stored(True, "verified", still_true=True, later_status="stale"),
            Outcome(1, "", True, code="EVIDENCE_FAILED", still_true=False),
        ]
    )
    assert str(found.false_verified) == str(found.outdated_stale) == "1/2 (50.0%)"
    assert (str(found.true_stored), str(found.still_true_stale)) == ("3/5 (60.0%)", "1/1 (100.0%)")
    assert (found.true_blocked, found.tokens_per_citation) == ({"EVIDENCE_FAILED": 1}, 30)


@pytest.mark.parametrize("name", ["acme/shop", "acme__shop", "shop", "shop.git", "shop/.git"])
def test_a_clone_is_found_under_the_usual_names(clones, name):
    (clones / name).parent.mkdir(exist_ok=True)
    shutil.move(clones / "acme+shop", clones / name)
    assert find_commit(clones, "Acme/shop", "first").git_dir == clones / name


def test_a_plain_folder_inside_another_repository_is_no_clone(workspace):
    workspace.commit({"shop/README": "Not a clone"})
    with pytest.raises(CloneError, match="no clone of acme/shop"):
        find_commit(workspace.root, "acme/shop", "HEAD")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (PORT | {"repo": "acme/till"}, "no clone of acme/till"),
        (PORT | {"repo": "../shop"}, "repo: must be OWNER/NAME"),
        (PORT | {"commit": "f" * 40}, "has no commit ffff"),
        (PORT | {"later": {"commit": "next", "accept": True}}, "has no commit next"),
        (PORT | {"cite": [{"path": "app.toml", "start": 2, "end": 1}]}, "end is before start"),
        (PORT | {"cite": [], "evidence": []}, "neither"),
        ("{", "Invalid JSON"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_measured(bench, bad, cause):
    done = bench([PORT, bad])
    assert done.exit_code == 1
    assert cause in done.stderr
    assert "line 2" in done.stderr.lower()
    assert "Writing" not in done.stderr


def test_a_clone_may_lack_a_file_unless_a_sentence_cites_it(workspace, bench, clones):
    def lose(path):
        blob = workspace.git("rev-parse", f"first:{path}").strip()
        (clones / "acme+shop/objects" / blob[:2] / blob[2:]).unlink()

    lose("logo.gif")
    assert "True ones verified" in bench([PORT]).stdout
    lose("app.toml")
    assert "lacks the content of app.toml" in bench([PORT]).stderr
