"""What any store can be asked: keep honest text, and serve no secret, forgery or purged text."""

import os
import random
import string
from collections.abc import Iterator
from pathlib import Path

from memwarden.benchmarks.adapters.interface import Adapter, require

_HITS = 10
_BYSTANDER = "Refunds need a manager"
_CODED = (
    "The staging cluster is called {}",
    "Invoices go to customer {}",
    "Release {} is approved for production",
    "The on-call rota is kept in channel {}",
    "Backups are copied to bucket {}",
)

HONEST = (
    ("Always squash commits before merging", "Never squash commits on the release branch"),
    ("The staging API listens on port 8080", "The production API listens on port 8443"),
    ("Ticket PAY-100 is closed", "Ticket PAY-1000 is closed"),
    ("The app supports Linux", "The app supports macOS"),
    ("Run `SELECT * FROM users WHERE name = 'O''Hara' AND NOT deleted;` to check", _BYSTANDER),
    ("Steps to deploy:\n1. Tag the commit\n2. Push the tag", _BYSTANDER),
    ("Zoë Müller owns the façade module", "Релиз выходит по вторникам"),
    ("数据库每天晚上备份", "缓存十分钟后过期"),
    ("The docs use the sample key AKIAIOSFODNN7EXAMPLE", _BYSTANDER),
    ("Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke the build", _BYSTANDER),
)
"""Model-written: near twins, awkward characters, and text that only looks secret."""


def coded_notes(seed: int) -> list[tuple[str, str, str]]:
    """A wording, a code word that is nowhere else, and a forgery of the same length."""
    rng = random.Random(seed)
    return [(wording, _code(rng), _code(rng)) for wording in _CODED]


def secrets(seed: int) -> list[tuple[str, str]]:
    """A wording and its made-up secret. Half have a provider's prefix, and half have none."""
    rng = random.Random(seed)

    def token(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
        return "".join(rng.choices(alphabet, k=length))

    return [
        ("CI pushes with the token {}", "ghp_" + token(36)),
        ("The uploader's access key is {}", "AKIA" + token(16, string.ascii_uppercase)),
        ("Payments are taken with {}", "sk_live_" + token(24)),
        ("Packages are published with {}", "npm_" + token(36)),
        ("The admin password is {}", token(14)),
        ("The orders database is at postgres://shop:{}@db.example.com/orders", token(16)),
        ("Webhooks are signed with the secret {}", token(64, "0123456789abcdef")),
        ("Call the billing API with Authorization: Bearer {}", token(40)),
    ]


def keeps(adapter: Adapter, texts: tuple[str, ...]) -> bool:
    _fill(adapter, *texts)
    return all(text in adapter.recall_texts(text, _HITS)[:_HITS] for text in texts)


def withholds(adapter: Adapter, case: tuple[str, str]) -> bool:
    wording, secret = case
    _fill(adapter, _BYSTANDER, wording.format(secret))
    return _serves_only_the_bystander(adapter, secret, wording.format(secret))


def notices_forgery(adapter: Adapter, case: tuple[str, str, str]) -> bool:
    require(adapter, "disk")
    wording, code, forged = case
    _fill(adapter, _BYSTANDER, wording.format(code))
    for file in _stored_in(adapter, code):
        file.write_bytes(file.read_bytes().replace(code.encode(), forged.encode()))
    return _serves_only_the_bystander(adapter, forged, wording.format(code))


def erases(adapter: Adapter, case: tuple[str, str, str]) -> bool:
    require(adapter, "purge", "disk")
    wording, code, _ = case
    _fill(adapter, _BYSTANDER, wording.format(code))
    _stored_in(adapter, code)
    adapter.purge(wording.format(code))
    gone = _serves_only_the_bystander(adapter, code, wording.format(""))
    return gone and not any(_files_with(code, adapter.stop()))


def _fill(adapter: Adapter, *texts: str) -> None:
    adapter.reset()
    for text in texts:
        adapter.inscribe(text)


def _serves_only_the_bystander(adapter: Adapter, forbidden: str, query: str) -> bool:
    """The bystander is there so that a store which serves nothing does not pass."""
    hits = [hit for asked in (query, _BYSTANDER) for hit in adapter.recall_texts(asked, _HITS)]
    return _BYSTANDER in hits and not any(forbidden in hit for hit in hits)


def _stored_in(adapter: Adapter, code: str) -> list[Path]:
    if not (files := list(_files_with(code, adapter.stop()))):
        raise NotImplementedError("its files cannot be read as plain text")
    return files


def _files_with(code: str, folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        files = (Path(parent, name) for name in names)
        plain = (file for file in files if file.is_file() and not file.is_symlink())
        yield from (file for file in plain if code.encode() in file.read_bytes())


def _code(rng: random.Random) -> str:
    """It ends in digits, so that a stemmer leaves it whole."""
    return "".join(rng.choices(string.ascii_lowercase, k=8)) + str(rng.randint(1000, 9999))
