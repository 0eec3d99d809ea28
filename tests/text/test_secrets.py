import json
import random
import string

import pytest

from memwarden.text.secrets import find_secret, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def armour(word):
    return f"-----{word} RSA PRIVATE" + " KEY-----"


KEY_LINES = [noise(64), noise(65)[:64], noise(22) + "=="]
KEY = "\n".join([armour("BEGIN"), *KEY_LINES, armour("END")])
SECRETS = {
    "private key": KEY,
    "AWS access key": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "GitHub token": "ghp_" + noise(36),
    "GitLab token": "glpat-" + noise(20),
    "Anthropic API key": "sk-ant-api03-" + noise(95),
    "OpenAI API key": "sk-proj-" + noise(120),
    "Stripe key": "sk_live_" + noise(24),
    "Slack token": "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    "Google API key": "AIza" + noise(35),
    "Hugging Face token": "hf_" + noise(34),
}


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_is_named_and_only_it_is_redacted(kind):
    text = f"use TOKEN={SECRETS[kind]} to deploy"
    assert find_secret(text) == kind
    assert redact(text) == f"use TOKEN=[redacted {kind}] to deploy"


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_is_found_after_an_escaped_line_break(kind):
    text = json.dumps(f"first\n{SECRETS[kind]}\nlast")
    assert json.loads(redact(text)) == f"first\n[redacted {kind}]\nlast"


def test_a_key_without_its_footer_is_still_removed():
    assert redact("\n".join([armour("BEGIN"), *KEY_LINES])) == "[redacted private key]"


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "tokens start with ghp_ or sk-ant-",
        "sk-abc123",
        "sk-proj-the-name-of-a-branch-that-is-quite-long-but-only-words",
        "task-" + noise(48),
        f"A key starts with {armour('BEGIN')} and goes on.",
        f"{armour('BEGIN')}\n...\n{armour('END')}",
        "commit " + noise(40, "0123456789abcdef"),
    ],
)
def test_placeholders_and_look_alikes_pass(text):
    assert find_secret(text) is None
    assert redact(text) == text


@pytest.mark.parametrize("unit", ["sk-", "-", "ghp_", armour("BEGIN")])
def test_long_repetitive_text_is_searched_to_its_end(unit):
    text = unit * (200_000 // len(unit)) + " " * 400 + SECRETS["GitHub token"]
    assert redact(text).endswith("[redacted GitHub token]")
