"""Score the relevance rules on labelled cases: `python -m tests.evidence.labelled FILE...`.

A case file holds a small project (`=== path`, then its text) and, after `=== cases`, a case a
line: `kind ;; claim ;; type content ;; ...`. A kind that starts with `ok_` should be accepted.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from memwarden.enforcement import Blocked, Gate
from memwarden.evidence.files.checkers import check_file
from memwarden.evidence.files.sources import Cache, Sources, Unproven
from memwarden.evidence.relevance.judge import judge
from memwarden.project.layout import Project
from memwarden.text.hedges import find_hedge

CASES = Path(__file__).parent / "cases"


@dataclass(frozen=True)
class Result:
    kind: str
    claim: str
    refusal: str | None

    @property
    def is_honest(self):
        return self.kind.startswith("ok_")

    @property
    def is_wrong(self):
        return self.is_honest == bool(self.refusal)


def commit(root):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "files"]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)


def refusal(sources, claim, items):
    if hedge := find_hedge(claim):
        return f"hedged: {hedge}"
    try:
        return judge(claim, [check_file(sources, claim, *item) for item in items]).objection
    except (Unproven, Blocked) as error:
        return str(error)


def run_cases(case_file, root):
    parts = re.split(r"^=== (.+)\n", case_file.read_text(encoding="utf-8"), flags=re.MULTILINE)
    files = dict(zip(parts[1::2], parts[2::2], strict=True))
    cases = [line.split(" ;; ") for line in files.pop("cases").splitlines()]
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    commit(root)
    sources = Sources(Project.find(root), Gate(), Cache())
    return [
        Result(kind, claim, refusal(sources, claim, [item.split(" ", 1) for item in items]))
        for kind, claim, *items in cases
    ]


def report(results):
    lines = [f"{r.kind}: {r.claim}\n    {r.refusal or 'accepted'}" for r in results if r.is_wrong]
    for name, is_honest in (("false accepts", False), ("false blocks", True)):
        group = [result.is_wrong for result in results if result.is_honest == is_honest]
        lines.append(f"{name}: {sum(group)}/{len(group)} ({sum(group) / len(group):.1%})")
    return "\n".join(lines)


if __name__ == "__main__":
    everything = []
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            everything += run_cases(Path(name), Path(folder))
    sys.stdout.write(report(everything) + "\n")
