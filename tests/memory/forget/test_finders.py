import pytest

from memwarden.memory.forget.entries import Entry
from memwarden.memory.forget.meaning import NO_MEANING
from memwarden.memory.forget.replaced import find_replaced
from memwarden.memory.forget.targets import find_targets


def entries(texts):
    return [Entry(text, text) for text in texts]


@pytest.mark.parametrize("bold", [True, False])
@pytest.mark.parametrize(
    ("about", "meant", "spared"),
    [
        (
            "everything about Frank",
            ["Frank works here", "Frank's desk is tidy", "We met Frank."],
            ["We had a frank discussion", "Frank discussions are welcome", "Frankfurt is far"],
        ),
        ("everything about Frank", [], ["We had a frank discussion"]),
        ("everything about dana", ["Dana likes tea"], ["Danae likes tea"]),
        ("José Núñez", ["JOSE NUNEZ paid", "Núñez, José called"], ["Josefa Núñez paid"]),
        ("John Smith", ["John Smith paid"], ["John Smith Jr. paid", "John Smithson paid"]),
        ("Alex", [], ["Alex Kim paid", "Alex Chen paid"]),
        ("Ann and Bo", ["Ann paid", "Bo paid"], ["Cy paid"]),
        ("Ann's phone number", ["Ann's phone is 555-0100"], ["Ann likes tea"]),
        ("Ann's phone number", [], ["Ann likes tea", "Bo's phone is 555-0100"]),
        ("carol@acme.io", [], ["Customer alice@acme.io paid"]),
        ("order 125", ["Order #125 shipped"], ["Room 125 is free", "Order 12.5 shipped"]),
        ("username sam", ["Username sam posted"], ["Username sam_admin posted"]),
        ("feature/login", ["We merged feature/login"], ["We merged feature/login-v2"]),
        (
            "staging key",
            ["The staging key is in the vault"],
            ["The production key is in the vault"],
        ),
        ("everything", [], ["Everything is fine", "Lunch is at noon"]),
        ("%", [], ["Lunch is 100% free"]),
    ],
)
def test_a_request_finds_what_it_means_and_spares_the_rest(about, meant, spared, bold):
    found = find_targets(about, entries([*spared, *meant]), NO_MEANING, bold=bold)
    assert sorted(found.certain) == sorted(meant)


@pytest.mark.parametrize(
    ("about", "text"),
    [
        ("Zhang Wei", "Customer 张伟 paid"),
        ("张伟", "Customer Zhang Wei paid"),
        ("Mohammed Ali", "Patient محمد علي is well"),
        ("Raj Sharma", "Customer राज शर्मा paid"),
        ("Mohammed", "Muhammad paid"),
        ("ivy@corp.io", "ivy@corp.io.uk paid"),
        ("2025-03-04", "It was signed on 03/04/2025"),
    ],
)
def test_what_is_only_alike_is_a_candidate(about, text):
    found = find_targets(about, entries([text, "Lunch is at noon"]), NO_MEANING, bold=True)
    assert (found.certain, list(found.candidates)) == ({}, [text])


@pytest.mark.parametrize(
    ("old", "about", "left"),
    [
        ("Ann lives in Rome and works at Fiat", "where Ann lives", "Ann works at Fiat."),
        ("Ann lives in Rome and loves it there", "where Ann lives", ""),
        ("Ann, a nurse, lives in Rome", "where Ann lives", "Ann is a nurse."),
        ("Ann speaks Greek, Thai and Urdu", "Ann Thai", "Ann speaks Greek and Urdu."),
        ("Ann's phone is 1 and her desk is 2", "Ann's phone", "Ann's desk is 2."),
    ],
)
def test_only_the_clause_that_changed_is_replaced(old, about, left):
    assert find_replaced(about, "Ann has news", entries([old]), NO_MEANING).certain == {old: left}


@pytest.mark.parametrize(
    ("about", "new", "texts"),
    [
        ("favourite colour", "Ann's favourite colour is red", ["Ann's favourite food is rice"]),
        ("favourite colour", "Ann's favourite colour is red", ["Bo's favourite colour is blue"]),
        ("database host", "The staging database host is b", ["The production database host is a"]),
        ("where user lives", "User lives in Nice", ["User's sister lives in Lyon"]),
        ("Ann code editor", "Ann edits code in Helix", ["Bo edits code in Xcode"]),
        ("TKT-100 status", "TKT-100 is closed", ["TKT-1000 status is open"]),
        ("timeout", "Make it 9", ["The read timeout is 1", "The write timeout is 2"]),
    ],
)
def test_a_sibling_or_a_tie_is_never_replaced(about, new, texts):
    assert find_replaced(about, new, entries(texts), NO_MEANING).certain == {}
