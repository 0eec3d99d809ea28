import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.reading import jsonc

ENTRY = {"command": "memwarden", "args": ["mcp"]}
LAYOUTS = [
    '{"servers": {"a": 1}}',
    '{"servers":{"a":1,},}',
    '{\n  "servers": {}\n}\n',
    '{\n\t"servers": {\n\t\t"a": "http://x//y" // why, }\n\t}\n}',
    '// top\n{\n    "servers": {\n        "a": 1, /* one\n  more */\n        // last\n    },\n}\n',
    '{\n  "servers": {\n    "a": 1 /* before the comma */ ,\n  }\n}',
    '{"servers": {"old": 1}, "servers": {"a": "\\"/*"}}',
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_dropping_what_was_put_gives_the_same_text(text):
    edited = jsonc.put(text, ("servers", "ours"), ENTRY)
    assert jsonc.read(edited)["servers"] == {**jsonc.read(text)["servers"], "ours": ENTRY}
    assert jsonc.drop(edited, ("servers", "ours")) == text


def test_a_new_entry_follows_the_comment_and_the_indentation_of_its_neighbour():
    edited = jsonc.put('{\n\t"a": 1 // about a\n}', ("b",), {"c": 2})
    assert edited == '{\n\t"a": 1, // about a\n\t"b": {\n\t\t"c": 2\n\t}\n}'


@pytest.mark.parametrize("text", ["", "// none yet", '{"s": { // none yet\n}}', "{/* x */}"])
def test_a_file_with_no_entries_keeps_its_comments(text):
    edited = jsonc.put(text, ("s", "list", 0), "x")
    assert jsonc.read(edited) == {"s": {"list": ["x"]}}
    left = jsonc.drop(edited, ("s", "list"))
    assert jsonc.read(left) == {"s": {}}
    assert left.count("none yet") == text.count("none yet")


@pytest.mark.parametrize(
    "text",
    [
        '{\n"a": 1\n"b": 2}',
        '{\n\n"a": }',
        "\n\n[]",
        "{}\n\n{}",
        "{\n\na: 1}",
        '{\n\n"a": "b',
        "\n\n{/*",
    ],
)
def test_broken_text_is_refused_with_its_line(text):
    with pytest.raises(ValueError, match="line 3"):
        jsonc.read(text)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"/*,}\\\né', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner),
    max_leaves=6,
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.dictionaries(st.sampled_from("abcd"), VALUES),
    st.sampled_from("abcde"),
    VALUES,
    st.sampled_from([None, 2, "\t"]),
)
def test_edits_of_plain_json_agree_with_a_dict_and_stay_plain_json(start, key, value, indent):
    edited = jsonc.put(json.dumps(start, indent=indent), (key,), value)
    assert json.loads(edited) == {**start, key: value}
    assert json.loads(jsonc.drop(edited, (key,))) == {k: v for k, v in start.items() if k != key}
