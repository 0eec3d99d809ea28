import pytest

from memwarden.text.clauses import join_clauses, split_clauses


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("Ann lives in Rome and works at Fiat.", ["Ann lives in Rome", "Ann works at Fiat"]),
        (
            "The API listens on 80, logs to disk, and never retries.",
            ["The API listens on 80", "The API logs to disk", "The API never retries"],
        ),
        ("Ann's city is Rome and her car is red.", ["Ann's city is Rome", "Ann's car is red"]),
        ("CI runs on Linux; docs are in Sphinx.", ["CI runs on Linux", "docs are in Sphinx"]),
        ("Ann has a dog and a cat.", ["Ann has a dog", "Ann has a cat"]),
        (
            "We use Redis for queues and S3 for files.",
            ["We use Redis for queues", "We use S3 for files"],
        ),
        ("Use tabs in Go and never commit binaries.", ["Use tabs in Go", "never commit binaries"]),
    ],
)
def test_each_clause_stands_alone(text, clauses):
    assert [clause.text for clause in split_clauses(text)] == clauses


@pytest.mark.parametrize(
    "text",
    [
        "Ann likes cats and dogs",
        "Ann and Bo live in Rome",
        "Dr. Lee works at Marks and Spencer",
        "The job builds and signs the image",
        "The hook runs `make a; make b`",
        "If the cache is cold, the job is slow",
        "Ann lives in Austin, Texas",
        "",
    ],
)
def test_what_is_one_statement_stays_whole(text):
    assert [clause.text for clause in split_clauses(text)] == [text]


def test_a_clause_that_points_back_is_dependent():
    clauses = split_clauses("Ann lives in Rome and loves it there.")
    assert [clause.dependent for clause in clauses] == [False, True]


def test_what_is_left_reads_as_a_sentence():
    first, _, last = split_clauses("Ann lives in Rome, works at Fiat and speaks Greek.")
    assert join_clauses([first, last]) == "Ann lives in Rome and speaks Greek."
