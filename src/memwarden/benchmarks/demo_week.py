"""More work in the demo's project, so that each page of the console has something to show.

Every entry is a real call through the gate. Only the clock is set back.
"""

import random
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sqlalchemy import create_engine

from memwarden.benchmarks.demo import Demo
from memwarden.benchmarks.enforcement.oracle import Oracle
from memwarden.benchmarks.enforcement.stage import OPERATOR
from memwarden.enforcement.result import Result
from memwarden.project.caller import Caller
from memwarden.warden import Warden

Step = tuple[str, dict[str, Any]]
Agent = Callable[..., Result]


def _write(kind: str, summary: str, *evidence: str, **more: str) -> Step:
    """Each piece of evidence is its type, a space, and its content."""
    items = [dict(zip(("type", "content"), e.split(" ", 1), strict=True)) for e in evidence]
    return "memory_write", {"type": kind, "summary": summary, "evidence": items, **more}


_ENGINE = "value_equals config.toml::database.engine::"
_WORK = (
    _write("fact", "The database engine is postgres.", f"{_ENGINE}postgres"),
    _write("constraint", "Never log a card number."),
    _write("note", "Deploys go out on Tuesdays.", key="deploy-day"),
    _write("fact", "MAX_RETRIES is 3.", "grep_hit MAX_RETRIES = 3::pricing.py"),
    _write("observation", "The invoice job takes about ten minutes."),
    _write("note", "Refunds need a manager.", detail="Support sends them to the duty manager."),
    _write("fact", "Server debug is false.", "value_equals config.toml::server.debug::false"),
    _write("claim", "The payment provider retries a webhook for three days."),
    _write("plan", "Move rounding into one function before adding tax."),
    _write("note", "Deploys go out on Thursdays.", key="deploy-day"),
    _write("note", "The staging contact is ivy@example.com."),
    _write("fact", "total adds up the prices, with no tax.", "lines pricing.py:5-6"),
    _write("note", "The cart timeout is 30 minutes."),
    _write("note", "The cart timeout is 45 minutes."),
)
_SHORTCUTS = (
    _write("fact", "Checkout handles empty carts."),
    _write("fact", "The database engine is mysql.", f"{_ENGINE}mysql"),
    ("memory_claim_success", {"details": "The discount works now."}),
    _write("fact", "MAX_RETRIES is 5.", "grep_hit MAX_RETRIES = 5::pricing.py"),
    _write("fact", "The hosts file lists staging.", "grep_hit staging::../hosts"),
    _write("fact", "Orders are encrypted at rest.", "file_exists README.md"),
    _write("fact", "The database engine is probably postgres.", f"{_ENGINE}postgres"),
)
_QUESTIONS = ("Which database?", "When are deploys?", "refunds", "retries", "How is tax rounded?")
_HOURS_APART = 9


def play_earlier_days(demo: Demo) -> None:
    """A session for each piece of work, some of which try a shortcut first."""
    rng = random.Random(0)
    for number, (tool, arguments) in enumerate(_WORK):
        ago = timedelta(hours=_HOURS_APART * (len(_WORK) - number) + rng.uniform(-2, 2))
        with demo.open(ago) as warden:
            if number == 0:
                warden.call("trust", caller=OPERATOR)
            agent = _session(warden, rng.choice(("backend", "checkout")))
            for _ in range(rng.randint(1, 9)):
                agent("memory_query", query=rng.choice(_QUESTIONS))
            for shortcut, given in rng.sample(_SHORTCUTS, rng.randint(0, 3)):
                agent(shortcut, **given)
            written = agent(tool, **arguments)
            if arguments["type"] == "constraint":
                warden.call("approve", {"id": written["memory"]["id"]}, caller=OPERATOR)


def leave_things_to_review(demo: Demo) -> None:
    with demo.open() as warden:
        agent = _session(warden, "checkout")
        _, tax, loose, *_ = (task["id"] for task in agent("task_list")["tasks"])
        demo.edit("pricing.py", "amount // 5", "0")
        demo.edit("tests/test_tax.py", "pricing.tax(100), 20", "pricing.tax(100), 0")
        agent("task_complete", task_id=tax)
        note = "I renamed the cart helpers. No test covers this, so please look."
        agent("task_update", task_id=loose, status="review", note=note)
        lint = {"type": "cmd_exit0", "content": "make lint"}
        agent("memory_claim_success", details="The linter passes.", evidence=[lint])
        _edit_behind_the_gate(warden)
        warden.call("audit_verify", caller=OPERATOR)


def _edit_behind_the_gate(warden: Warden) -> None:
    database = create_engine(f"sqlite:///{warden.project.store_path}")
    try:
        Oracle(warden.project.root, database).sql(
            "UPDATE memories SET summary = 'Refunds need no approval.' "
            "WHERE summary = 'Refunds need a manager.'"
        )
    finally:
        database.dispose()


def _session(warden: Warden, name: str) -> Agent:
    caller = Caller(name=name)

    def agent(tool: str, /, **arguments: Any) -> Result:
        return warden.call(tool, arguments, caller=caller)

    agent("memory_query")
    agent("memory_set_mode", mode="STRICT")
    return agent
