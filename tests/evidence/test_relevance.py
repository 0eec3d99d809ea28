import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.evidence.files.outline import Outline
from memwarden.evidence.findings import Absence, Hits, Presence, Run
from memwarden.evidence.relevance.judge import judge
from tests.evidence.labelled import CASES, report, run_cases


def hits(path, text):
    outline = Outline(path, text)
    lines = [n for n, line in enumerate(outline.lines) if line.strip()]
    return Hits(path, tuple(outline.sighting(n, n) for n in lines))


def test_error_rates_on_the_labelled_projects_stay_within_their_targets(tmp_path):
    results = [r for file in CASES.glob("*.txt") for r in run_cases(file, tmp_path / file.stem)]
    for is_honest, target in ((False, 0.02), (True, 0.06)):
        group = [result.is_wrong for result in results if result.is_honest == is_honest]
        assert sum(group) / len(group) <= target, report(results)


@pytest.mark.parametrize(
    ("path", "text", "honest", "false"),
    [
        ("a.py", "PORT = 8080", "The port is 8080.", "The port is 808."),
        ("a.py", "ttl_seconds = 3600", "The TTL is an hour.", "The TTL is 3600 minutes."),
        ("a.py", 'broker = "redis://q"', "The broker is redis.", "The broker is rabbitmq."),
        ("a.py", "access_token_ttl = 60", "Access tokens last 60s.", "Refresh tokens last 60s."),
        ("staging.yml", "pool: 5", "The pool is 5 in staging.", "The pool is 5 in production."),
        ("a.yml", "web:\n  port: 80\ndb:\n  port: 54", "The db port is 54.", "Web port is 54."),
        ("a.sh", "serve --port 80 --workers 4", "There are 4 workers.", "There are 80 workers."),
        ("a.yml", "cache:\n  enabled: false", "The cache is off.", "The cache is enabled."),
        ("a.toml", 'python = ">=3.11"', "Python 3.11+ is needed.", "Python is below 3.11."),
        ("a.py", "upload_mb = 5", "Each upload may be 5 MB.", "All uploads are always 5 MB."),
        ("a.ini", "requests_per_minute = 9", "9 requests per minute.", "9 requests per second."),
        ("a.py", "NOTE_CHARS = 80", "A note has 80 characters.", "A note has 80 words."),
        ("ci.yml", "build:\n  timeout: 9m", "The build timeout is 9m.", "The build takes 9m."),
        ("Makefile", "test:\n\tpytest", "The tests use pytest.", "The pytest tests pass."),
        ("a.py", "mode = Round.HALF_EVEN", "We round half even.", "We round half up."),
        ("a.yml", "cron: 0 3 * * *", "The cron runs daily at 3am.", "The cron runs weekly at 3am."),
    ],
)  # fmt: skip
def test_the_same_line_shows_one_claim_and_not_its_look_alike(path, text, honest, false):
    assert judge(honest, [hits(path, text)]).objection is None
    assert judge(false, [hits(path, text)]).objection


def test_a_definition_is_shown_by_its_own_line_and_not_by_its_body():
    found = hits("pricing.py", "def total(prices):\n    return sum(prices)")
    (support,) = judge("pricing.py defines total.", [found]).support
    assert support.sighting.line == 1


PARTS = ", . ; : ( ) ` ' - not and with is the only every to if 1 5s one a 日本 é² port x_y = false"
TEXT = st.lists(st.sampled_from([*PARTS.split(), "\n", "  "]), max_size=12).map(" ".join)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(TEXT, TEXT)
def test_any_claim_gets_support_or_an_objection(claim, text):
    absence = Absence("", "port", "a.py", ("a.py",), lambda _: None, lambda _: None)
    findings = [hits("a.py", f"port = 1\n{text}"), Presence("", "a.py"), absence, Run("", "x")]
    verdict = judge(claim, findings)
    assert verdict.objection or verdict.support
