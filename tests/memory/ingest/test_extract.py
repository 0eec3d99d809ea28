import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwarden.enforcement import limits
from memwarden.memory.ingest.extract import extract
from memwarden.memory.ingest.repeats import fingerprint

WEDNESDAY = datetime(2026, 3, 11, 10, tzinfo=UTC)


def claims(text, at=None):
    return [claim.text for claim in extract(text, at).claims]


@pytest.mark.parametrize(
    "layout",
    [
        "{who}: {said}",
        "**{who}:** {said}",
        "**{who}**: {said}",
        "[10:32] {who}: {said}",
        "{who} (10:32 AM): {said}",
        "3/1/26, 10:32 - {who}: {said}",
        "<{who}> {said}",
        "{who}  10:32 AM\r\n{said}\r",
        '{{"speaker": "{who}", "text": "{said}"}}',
        '{{"message": {{"name": "{who}", "content": [{{"type": "text", "text": "{said}"}}]}}}}',
    ],
)
def test_speakers_are_read_from_each_layout(layout):
    turns = [("Ann Lee", "I prefer tabs."), ("Bo", "My editor is Helix.")]
    text = "\ufeff" + "\n".join(layout.format(who=who, said=said) for who, said in turns)
    assert [(c.speaker, c.text) for c in extract(text, None).claims] == [
        ("Ann Lee", "Ann Lee prefers tabs."),
        ("Bo", "Bo's editor is Helix."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Redis: the cache.\nKafka: the event bus.",
        "Staging: The port is 80.\nProduction: The port is 443.",
        "I prefer tabs.",
        'Bob said "I use Vim" in the review.',
        "Tokens expire in 30 days.",
        "Backups run on Sunday.",
        "The last week of the sprint is for QA.",
        "Call `today()` for the date.",
        "If the cache is full, entries are evicted and writes are slow.",
        "In staging, the port is 80 and the host is db1.",
        "An agent may add project paths, test ids and harmless flags.",
        "Dr. Smith owns auth, e.g. OAuth flows.",
        "The API uses Redis. It listens on 6379.",
        "Thanks to the cache, pages load in 20 ms.",
        "Welcome emails are sent by Postmark.",
        "Imports are always absolute.",
        "The job is ready.",
        "The coffee machine is on the second floor.",
        "Maybe, the port is 80.",
        "After that, the job signs the image.",
        "The password is stored in Vault.",
        "The signing secret is $SIGNING_SECRET.",
        "База данных работает на PostgreSQL 16.",
        "数据库的端口是5432。",
    ],
)
def test_what_already_stands_alone_is_left_as_it_is(text):
    assert claims(text, WEDNESDAY) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann: I live in Rome and work at Fiat.", ["Ann lives in Rome.", "Ann works at Fiat."]),
        ("Ann: OK so I don't use Windows, thanks!", ["Ann doesn't use Windows."]),
        ("Good point, the port is 80.", ["The port is 80."]),
        ("Ann: I've never tried Nix.", ["Ann has never tried Nix."]),
        ("Ann: Bo and I own the parser.", ["Bo and Ann own the parser."]),
        ("Ann: I tune disk I/O in Phase I.", ["Ann tunes disk I/O in Phase I."]),
        ("Ann: I'm on call.\nBo: Nice!", ["Ann is on call."]),
        ("The port is 80, can you check?", ["The port is 80."]),
        ("Mike is the DBA. He prefers Go.", ["Mike is the DBA.", "Mike prefers Go."]),
        ("Mike met Tom. He prefers Go.", ["Mike met Tom. He prefers Go."]),
        (
            "The gateway is written in Go. Its port is 80.",
            ["The gateway is written in Go.", "The gateway's port is 80."],
        ),
        (
            "Ann: The TTL is 5 minutes.\nBo: No, it is 9 minutes.",
            ["The TTL is 5 minutes.", "The TTL is 9 minutes."],
        ),
        (
            "Ann: We use Redis.\nBo: It needs 2 GB.",
            ["We use Redis.", 'It needs 2 GB (after "We use Redis").'],
        ),
        (
            "Ann: We added an exporter.\nBo: Which port does it use?\nAnn: 80",
            ["We added an exporter.", 'It uses port 80 (after "We added an exporter").'],
        ),
        (
            ".. code-block:: sh\n\n   cd src\n\n   make all\n\nKeys last 5 days.",
            ["Keys last 5 days."],
        ),
        ("User: Hi\nAssistant: Your shell is zsh.", ["The user's shell is zsh."]),
        (
            "## Platforms\n- Linux\n- macOS\n  - arm64",
            ["Platforms: Linux.", "Platforms: macOS: arm64."],
        ),
        ("Allowed ports:\n\n1. 80\n2. 443", ["Allowed ports: 80.", "Allowed ports: 443."]),
        (
            "## Never\n- Force-push\n\nDeploys use Helm.",
            ["Never: Force-push.", "Deploys use Helm."],
        ),
        ("| Env | Pods |\n|---|---|\n| dev | 2 |", ["Env: dev, Pods: 2."]),
        ("Build with:\n```sh\nmake all\n```", ["Build with: `make all`."]),
        ("The chart lives in\nthe infra repository.", ["The chart lives in the infra repository."]),
        (
            "Marco: I server sono in Italia.\nJan: Hallo! Ich wohne in Berlin.",
            ["I server sono in Italia.", "Jan: Ich wohne in Berlin."],
        ),
    ],
)
def test_claims_are_made_to_stand_alone(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Which port does the gateway use?", "8443", ["The gateway uses port 8443."]),
        ("What's the timeout?", "It's 30 seconds.", ["The timeout is 30 seconds."]),
        ("Who owns billing?", "Ann", ["Ann owns billing."]),
        ("Does the API support IPv6?", "No.", ["The API does not support IPv6."]),
        ("Is staging behind the VPN?", "Yes, it is.", ["Staging is behind the VPN."]),
        ("Where do you live?", "Lisbon.", ["Where does Bo live: Lisbon."]),
        ("Tabs or spaces?", "Tabs.", ["Tabs or spaces: Tabs."]),
        (
            "Which locales ship?",
            "\n- de\n- fr",
            ["Which locales ship: de.", "Which locales ship: fr."],
        ),
        ("What is the timeout?", "No idea.", []),
        ("What is the plan for Redis?", "Thanks, Ann!", []),
        ("Can you restart the worker?", "Yes.", []),
        ("What is the admin password?", "hunter2!x", []),
    ],
)
def test_a_short_answer_is_joined_to_its_question(question, answer, expected):
    found = claims(f"Ann: {question}\nBo: {answer}")
    assert [text.lower() for text in found] == [text.lower() for text in expected]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("Hi there!", "greeting"),
        ("Thanks a lot for the quick review.", "greeting"),
        ("ありがとうございます！", "greeting"),
        ("why is the cron job running twice", "question"),
        ("¿Quién revisa los cambios?", "question"),
        ("OK, sounds good.", "filler"),
        ("Let me check the logs in CloudWatch.", "filler"),
        ("I'll update the Dockerfile now.", "filler"),
        ("According to my memory, deploys use Jenkins.", "recalled output"),
        ("ValueError: invalid literal for int()", "code or log"),
        ("The admin password is Tr0ub4dor&3.", "secret"),
        ("Connect to postgres://app:s3cr3tpw@db/app for it.", "secret"),
    ],
)
def test_noise_is_dropped_with_its_reason(said, reason):
    found = extract(f"Assistant: {said}", None)
    assert not found.claims
    assert [dropped.reason for dropped in found.dropped] == [reason]
    assert (found.dropped[0].text == said) == (reason != "secret")


def test_system_prompts_and_tool_output_are_not_claims():
    messages = [{"role": role, "content": "The port is 80."} for role in ("system", "tool")]
    assert not claims(json.dumps({"messages": messages}))


@pytest.mark.parametrize(
    "said", ["I think the port is 80 and the host is db1.", "Maybe the port is 80."]
)
def test_a_hedge_is_kept_whole_with_low_confidence(said):
    [hedged, plain] = extract(f"User: {said} The user is root.", None).claims
    assert (hedged.confidence, plain.confidence) == (0.3, None)


def test_a_rule_outranks_a_value_which_outranks_a_guess():
    rule, value, guess = extract(
        "Never drop table users2. The port is 80. Maybe DNS is slow.", None
    ).claims
    assert rule.importance > value.importance > guess.importance


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("We shipped v2 yesterday.", "We shipped v2 on 2026-03-10."),
        ("We shipped v2 last Friday.", "We shipped v2 on 2026-03-06."),
        ("We shipped v2 on Monday.", "We shipped v2 on 2026-03-09."),
        ("We shipped v2 three days ago.", "We shipped v2 on 2026-03-08."),
        ("We shipped v2 last quarter.", "We shipped v2 in Q4 2025."),
        ("We will ship v2 in two weeks.", "We will ship v2 in the week of 2026-03-23."),
        ("The freeze lasts until next month.", "The freeze lasts until April 2026."),
        ("The freeze starts next Monday.", "The freeze starts on 2026-03-16."),
        ("The demo is next Friday.", "The demo is next Friday (said on 2026-03-11)."),
    ],
)
def test_a_relative_date_resolves_only_against_a_given_time(said, meant):
    assert claims(said, WEDNESDAY) == [meant]
    assert claims(said) == [said]


def test_today_is_the_speakers_own_day():
    evening = datetime(2026, 3, 11, 23, tzinfo=timezone(timedelta(hours=-8)))
    assert claims("We shipped v2 today.", evening) == ["We shipped v2 on 2026-03-11."]


def test_a_message_with_its_own_date_occurred_then():
    [claim] = extract("[2026-01-05 09:00] Ann: I shipped v2 yesterday.", WEDNESDAY).claims
    assert claim.text == "Ann shipped v2 on 2026-01-04."
    assert claim.occurred_at.startswith("2026-01-05T09:00")


def test_an_endless_sentence_is_cut_and_no_word_is_lost():
    text = " ".join(f"host{number}" for number in range(2000))
    assert " ".join(claims(text)).replace(".", "") == text


_PIECES = [
    "Ann: ",
    "User: ",
    "I ",
    "It ",
    "is ",
    "the ",
    "80",
    "?",
    ". ",
    "\n",
    "- ",
    "## ",
    ":",
    "|",
]
_PIECES += [
    "```",
    "yesterday ",
    "What ",
    "does ",
    "yes",
    "ok ",
    ", ",
    "**",
    '"',
    "é",
    "数",
    " ",
    "and ",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=40).map("".join) | st.text())
def test_any_text_gives_claims_that_can_be_stored(text):
    found = extract(text, WEDNESDAY)
    assert all(0 < len(claim.text.strip()) <= limits.SUMMARY_CHARS for claim in found.claims)
    assert len(found.places) == len(found.claims)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("The APIs aren't running getUserById on v3.11.2", "4df1359989d77bbc"),
        ("Café Straße in Łódź, naïve ＡＢＣ", "6aab7bca3d8900eb"),
        ("Plan A can't use the src/App.py, it's really slow!", "698ed1e92a846656"),
    ],
)
def test_fingerprints_of_repeats_are_those_that_release_0_1_0_stored(text, stored):
    assert fingerprint(text) == stored
