import json

import pytest

from memwarden.memory.transfer import sources

RULES = "# Shop\n\n- Never sell cafés\n- Hats are red\n"
ENTITY = {"name": "Zoë", "entityType": "person", "observations": ["Likes tea"]}


def summaries(path):
    reading = sources.read_source(path, path.name)
    assert not reading.faults
    return [memory.summary for _, memory in reading.memories]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "rules.md"
    path.write_text(RULES, encoding=encoding, newline=newline)
    assert summaries(path) == ["Never sell cafés", "Hats are red"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"type": "entity", **ENTITY}),
        json.dumps({"type": "entity", **ENTITY}, indent=2),
        json.dumps([{"type": "entity", **ENTITY}], indent=2),
        json.dumps({"entities": [ENTITY], "relations": []}),
    ],
)
def test_a_knowledge_graph_is_known_by_its_contents_in_any_layout(tmp_path, text):
    (tmp_path / "graph").write_text(text)
    assert summaries(tmp_path / "graph") == ["Zoë (person): Likes tea"]


def test_a_folder_gives_its_rule_files_and_its_notes_oldest_first(tmp_path):
    for name in ("a-2025-03-01.md", "old/2024-01-02.txt", "r.mdc", "p.png", ".git/x.md", "now.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    rules, notes = sources.folder_contents(tmp_path)
    assert [path.name for path in rules] == ["r.mdc"]
    assert [path.name for path in notes] == ["2024-01-02.txt", "a-2025-03-01.md", "now.md"]
