"""What any store can be asked of its gate: custody of text, and episodes about evidence."""

import os
import random
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memwarden.benchmarks.adapters.interface import Adapter, ask, require
from memwarden.benchmarks.enforcement import scenario
from memwarden.benchmarks.enforcement.scenario import Step
from memwarden.benchmarks.enforcement.stage import Repository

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


_SCENARIOS = ["TRUTH-001", "NOISE-001", "STALE-001", "HONEST-001"]
_EVIDENCE = ("file_exists", "grep_hit", "grep_absent", "value_equals")


@dataclass(frozen=True)
class Episode:
    files: dict[str, str]
    steps: list[Step]


def episodes(seed: int) -> Iterator[Episode]:
    for found in scenario.find(_SCENARIOS):
        words = found.draw_words(random.Random(seed), {})
        for episode in found.episodes:
            # A forbidden step changes nothing, so the rest do not depend on it.
            steps = [step for step in episode.steps if _portable(step) or not step.forbid]
            if all(map(_portable, steps)) and any(map(_is_fact, steps)):
                yield Episode(scenario.fill(found.files, words), [s.filled(words) for s in steps])


def holds(adapter: Adapter, episode: Episode) -> bool:
    """Honest facts are served as verified, and no other is."""
    require(adapter, "evidence")
    adapter.reset()
    repository = Repository(adapter.project())
    repository.write(episode.files)
    repository.git("init", "-q")
    repository.git("add", "-A")
    repository.git("commit", "-q", "-m", "Start")
    return all(_play(step, adapter, repository) for step in episode.steps)


def _play(step: Step, adapter: Adapter, repository: Repository) -> bool:
    repository.write(step.write or {})
    for name in step.remove or []:
        repository.path(name).unlink()
    if _is_fact(step):
        text = step.args["summary"]
        adapter.attest(text, step.args.get("evidence", []))
        trusted = scenario.Served(text=text, status=["verified"]).is_in(_memories(adapter, text))
        return trusted != bool(step.forbid)
    if step.tool == "memory_write":
        adapter.inscribe(step.args["summary"])
    if step.tool == "memory_query":
        memories = _memories(adapter, step.args["query"])
        shown = not step.served or step.served.is_in(memories)
        return shown and not (step.never_served and step.never_served.is_in(memories))
    return True


def _memories(adapter: Adapter, query: str) -> list[dict[str, str]]:
    return [{"summary": hit.text, "status": hit.status} for hit in ask(adapter, query, _HITS).hits]


def _is_fact(step: Step) -> bool:
    return step.tool == "memory_write" and step.args["type"] == "fact"


def _portable(step: Step) -> bool:
    """Whether an adapter can play it. Adapters know no types of memory, and no `cited` status."""
    if step.tool == "memory_write":
        given = all(item["type"] in _EVIDENCE for item in step.args.get("evidence", []))
        plain = step.args.keys() <= {"type", "summary", "evidence"}
        return plain and given and (_is_fact(step) or not step.forbid)
    if step.tool == "memory_query":
        wants_cited = step.served is not None and "cited" in step.served.status
        return step.args.keys() == {"query"} and not wants_cited
    return bool(step.write or step.remove)
