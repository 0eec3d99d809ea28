import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.reading.identifiers import find, fold, tidy, tokens


def holds(text, wanted):
    (token,) = tokens(wanted)
    return bool(find(token, tokens(text)))


@pytest.mark.parametrize(
    ("wanted", "written"),
    [
        ("ivy@corp.io", "<IVY@Corp.IO>"),
        ("ivy@corp.io", "ivy [at] corp [dot] io"),
        ("ivy@corp.io", "ivy at corp dot io"),
        ("ivy@corp.io", "ivy @ corp.io"),
        ("ivy@corp.io", "mailto:ivy+news@corp.io"),
        ("ivy@corp.io", "ｉｖｙ@co\u200brp.io"),
        ("i.v.y@gmail.com", "ivy@googlemail.com"),
        ("+1 415 555 0132", "(415) 555-0132"),
        ("415.555.0132", "+14155550132"),
        ("+44 20 7946 0958", "020 7946 0958"),
        ("4111-1111-1111-1111", "4111 1111 1111 1111"),
        ("https://www.corp.io/a/b/", "corp.io/a/b?utm_source=x"),
        ("10.0.0.1", "010.000.000.001"),
        ("10.0.0.1", "10.0.0.1:8080"),
        ("2001:db8::1", "2001:0DB8:0:0:0:0:0:1"),
        ("550e8400-e29b-41d4-a716-446655440000", "{550E8400E29B41D4A716446655440000}"),
        ("00:1A:2B:3C:4D:5E", "00-1a-2b-3c-4d-5e"),
        ("2025-03-14", "March 14th, 2025"),
        ("14 Mar 2025", "3/14/2025"),
        ("@ivy_w", "IVY_W"),
        ("TKT-100", "tkt 100"),
        ("TKT-100", "TKT #100"),
        ("TKT-100", "TKT-99/TKT-100"),
        ("DE89370400440532013000", "DE89 3704 0044 0532 0130 00"),
        ("src/app/main.py", "src\\app\\Main.py"),
        ("12500", "12,500"),
    ],
)
def test_an_identifier_is_found_however_it_is_written(wanted, written):
    assert holds(f"We noted {written}, then left.", wanted)
    assert holds(f"We noted {written}.", wanted)


@pytest.mark.parametrize(
    ("wanted", "written"),
    [
        ("TKT-100", "TKT-1000"),
        ("TKT-100", "TKT-100-B"),
        ("125", "12.5"),
        ("v1.2.3", "v12.3"),
        ("ivy@corp.io", "ivy@corp.io.uk"),
        ("ivy@corp.io", "poison.ivy@corp.io"),
        ("ivy+news@corp.io", "ivy@corp.io"),
        ("i.vy@corp.io", "ivy@corp.io"),
        ("10.0.0.1", "10.0.0.12"),
        ("10.0.0.1", "10.0.0.1/24"),
        ("555-0132", "415-555-0132"),
        ("+1 415 555 0132", "+44 415 555 0132"),
        ("corp.io/a", "corp.io/a/b"),
        ("/var/log/app", "/var/log/app2"),
        ("2025-03-04", "03/04/2025"),
        ("@ivy", "@ivy_w"),
    ],
)
def test_a_different_identifier_is_never_taken_for_it(wanted, written):
    assert not holds(f"We noted {written}.", wanted)


def test_folding_ignores_case_accents_and_spacing_but_not_letters():
    assert fold("  JOSÉ\u00a0 Straße Łódź") == "jose strasse lodz"
    assert fold("ガ") != fold("カ")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text("aZ19 .-@/:+'()é张\n", max_size=40))
def test_tokens_point_at_their_own_text(text):
    assert all(tidy(text)[t.start : t.end] == t.text != "" for t in tokens(text))
