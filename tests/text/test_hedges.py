import pytest

from memwarden.text.hedges import find_hedge


@pytest.mark.parametrize(
    ("text", "hedge"),
    [
        ("The timeout is probably 30 seconds.", "probably"),
        ("I think Redis holds the sessions.", "i think"),
        ("Maybe the port is 8080", "maybe"),
        ("We may drop Python 3.11.", "may"),
        ("The cache may be stale.", "may"),
        ("It looks like the port is 8080.", "looks like"),
        ("I’m not 100% sure that the port is 80", "not 100% sure"),
        ("AFAIK the queue is durable", "afaik"),
        ("The limit is set somewhere in the config.", "somewhere"),
        ("The pool holds 20 or so connections.", "or so"),
        ("The build should work now.", "should work"),
        ("The port is 8080?", "?"),
    ],
)
def test_doubt_opinion_and_vagueness_are_hedges(text, hedge):
    assert find_hedge(text) == hedge


@pytest.mark.parametrize(
    "text",
    [
        "The port is 8080.",
        "Only admins may delete a project.",
        "An upload may be at most 10 MB.",
        "Guests may read public pages.",
        "The phone column may be null.",
        "Support ends in May 2027.",
        "The freeze starts on 3 may.",
        "maybe_flush() runs after each write.",
        "The parser returns the Maybe type.",
        'The error text is "this might take a while".',
        "The name appears in the footer.",
        "An order id looks like ORD-123.",
    ],
)
def test_permission_months_names_and_quotes_are_not(text):
    assert find_hedge(text) is None
