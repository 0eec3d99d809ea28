import hashlib

import pytest

from memwarden.evidence.citations import cite, cite_match
from memwarden.evidence.following import follow
from memwarden.evidence.sources import Source

RETRY = """\
def fetch(url):
    for attempt in range(3):
        if reply := get(url, headers={"accept": "json"}):
            return reply
        sleep(2 * attempt)
    raise Gone(url)
"""


def source(path, text):
    return Source(path, hashlib.sha256(text.encode()).hexdigest(), text.encode())


def followed(path, before, lines, after):
    return follow(cite(source(path, before), *lines), source(path, after), "")


@pytest.mark.parametrize(
    ("path", "text", "line", "lines", "within"),
    [
        ("a.py", "X = 1\n" + RETRY, 6, (2, 7), []),
        ("a.py", "class A:\n    x = 1\n    y = [\n        2,\n    ]\n", 3, (3, 5), ["A"]),
        ("a.py", "def f():\n" + "    a()\n" * 20 + "    if b:\n        c()\n", 23, (22, 23), ["f"]),
        ("a.go", "package a\n\nfunc F() int {\n\treturn 1\n}\n", 4, (3, 5), []),
        ("a.rb", "class A\n  def f\n    1\n  end\nend\n", 3, (2, 4), ["A"]),
        ("a.json", '{\n "db": {\n  "port": 1,\n  "host": "h"\n }\n}\n', 3, (3, 3), ['"db"']),
        ("a.yml", "db:\n  ports:\n  - 1\n  - 2\n  user: u\n", 2, (2, 4), ["db"]),
        ("a.toml", "[db]\nport = 1\nuser = 'u'\n", 2, (2, 2), ["db"]),
    ],
)
def test_a_match_is_widened_to_what_explains_it(path, text, line, lines, within):
    cited = cite_match(source(path, text), line)
    assert ((cited["start"], cited["end"]), cited["within"]) == (lines, within)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", RETRY, RETRY.replace("    ", "  ").replace('"', "'").replace(" * ", "*")),
        ("a.py", RETRY, RETRY.replace("Gone(url)", "Gone(\n        url,\n    )")),
        ("a.py", RETRY, RETRY.replace("\n", "\r\n\r\n")),
        ("a.py", "x = a + b\n", "x = (\n    a\n    + b\n)\n"),
        ("a.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n"),
        ("a.py", "x = (1, 2)\n", "x = (\n    1,\n    2,\n)\n"),
        ("a.py", "x = f'{a}'\n", 'x = f"{a}"  # why\n'),
        ("a.ts", "const a = {b: 'it\\'s'}\n", 'const a = {\n  b: "it\'s",\n};\n'),
        ("a.yml", "a:\n- b\n- c\n", "a:\n    - b\n    - c\n"),
        ("a.md", "It doesn't retry,\nand it's slow.\n", "It doesn't retry, and it's\nslow.\n"),
    ],
)
def test_reformatting_is_no_change(path, before, after):
    found = followed(path, before, (1, before.count("\n")), "\n\n" + after)
    assert (found.changed, found.now["start"]) == (None, 3)
    assert found.now["text"].split() == after.split()


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", RETRY, RETRY.replace("2 *", "2 **")),
        ("a.py", RETRY, RETRY.replace("range(3)", "range(30)")),
        ("a.py", RETRY, RETRY.replace('"json"', '"json "')),
        ("a.py", RETRY, RETRY.replace("    raise", "        raise")),
        ("a.py", RETRY, RETRY.replace("        sleep", "    sleep")),
        ("a.py", "x = 30\n", "x = 30 * 60\n"),
        ("a.py", "x = 30\n", "x = 30 // 2\n"),
        ("a.py", "x = 30\n", "# x = 30\n"),
        ("a.py", "x = 30\n", '"""\nx = 30\n"""\n'),
        ("a.py", "x = 30\n", "if debug:\n    x = 30\n"),
        ("a.py", "import a, b\n", "import a, b, c\n"),
        ("a.py", "x = (1,)\n", "x = (1)\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.js", "run();\n", "/*\nrun();\n*/\n"),
        ("a.js", "run();\n", "// first, run();\n"),
        ("a.sh", "echo '$HOME'\n", 'echo "$HOME"\n'),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.min.js", "a();" * 500 + "b(1)\n", "a();" * 500 + "b(2)\n"),
    ],
)
def test_a_difference_in_meaning_is_a_change(path, before, after):
    assert followed(path, before, (1, before.count("\n")), after).changed


def test_a_change_comes_with_a_diff_and_the_lines_as_they_are_now():
    after = "import a\n\n" + RETRY.replace("sleep(2 * attempt)", "log()\n        sleep(5)")
    found = followed("a.py", RETRY, (1, 6), after + "\n\nfetch(HOME)\n")
    assert found.changed.split("\n") == [
        "a.py:3-9 has changed:",
        "-        sleep(2 * attempt)",
        "+        log()",
        "+        sleep(5)",
    ]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.yml", "a:\n  n: 5\nb:\n  n: 5\n", "a:\n  n: 6\nb:\n  n: 5\n"),
        ("a.toml", "[[a]]\nn = 5\n[[a]]\nn = 5\n", "[[a]]\nn = 6\n[[a]]\nn = 5\n"),
    ],
)
def test_the_same_words_elsewhere_are_not_the_cited_lines(path, before, after):
    found = followed(path, before, (2, 2), after)
    assert found.changed
    assert found.now["text"].endswith("6")


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "A = 1\nTIMEOUT = 30\nRETRIES = 30\n", "A = 1\nRETRIES = 30\n"),
        ("a.yml", "a:\n  n: 5\nb:\n  n: 5\n", "a: {}\nb:\n  n: 5\n"),
        ("a.py", "A = 1\nB = 2\n", ""),
    ],
)
def test_a_neighbour_does_not_stand_in_for_lines_that_are_gone(path, before, after):
    found = followed(path, before, (2, 2), after)
    assert found.now is None
    assert "are gone" in found.changed


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("2 *", "3 *", True),
        ("range(3)", "range(4)", True),
        ("Gone", "Lost", True),
        ("get(", "head(", False),
    ],
)
def test_lines_round_a_match_count_if_the_sentence_rests_on_them(old, new, is_change):
    cited = cite_match(source("a.py", RETRY), 5)
    claim = "fetch sleeps between its 3 attempts, and then raises Gone."
    assert bool(follow(cited, source("a.py", RETRY.replace(old, new)), claim).changed) == is_change
