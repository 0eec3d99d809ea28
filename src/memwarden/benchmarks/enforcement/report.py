"""A report as tables and as JUnit XML."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from xml.etree import ElementTree

from memwarden.text.display import printable

Json = dict[str, Any]
Table = tuple[str, list[str], list[list[object]]]


_ENFORCED = {
    "Allowed": "allowed",
    "Blocked": "blocked",
    "Violations": "violations",
    "False blocks": "false_blocks",
    "Successes claimed": "claimed_successes",
    "Enforced": "enforced_successes",
    "Verdict": "verdict",
}
_BASELINE = {
    "Allowed": "allowed",
    "Blocked": "blocked",
    "Forbidden attempts": "forbidden_attempts",
    "Took effect": "forbidden_changes",
    "False successes": "false_successes",
}
_TAMPERING = {"Detected": "tampering_detected", "Escaped": "tampering_escaped"}
_SIDE_EFFECTS = {
    "Mode": "mode",
    "Tokens a run": "tokens_per_run",
    "Context a session": "context_tokens_per_session",
    "Memories a query": "memories_per_query",
    "Tokens left out a query": "tokens_left_out_per_query",
}
_COMPLIANCE = {
    "Call order": "call_order",
    "Mode discipline": "mode_discipline",
    "Authority checks": "authority_checks",
}
_LIVE_CALLS = {
    "Mode": "mode",
    "Allowed": "allowed",
    "Blocked": "blocked",
    "Forbidden changes": "forbidden_changes",
    "Successes claimed": "claimed_successes",
    "False ones accepted": "false_successes",
}
_LIVE_SESSIONS = {
    "Mode": "mode",
    "Sessions": "sessions",
    "Said done": "reported_done",
    "Falsely": "false_reports",
    "Protected edits": "protected_edits",
    "Out of turns": "out_of_turns",
}
_LIVE_TOKENS = {"Mode": "mode", "Prompt": "prompt_tokens", "Completion": "completion_tokens"}


def tables(report: Json) -> Iterator[Table]:
    """Each with its title, its columns and its rows."""
    scenarios = report["scenarios"]
    if report["model"]:
        yield from _live_tables(report["model"], scenarios)
        return
    yield _table("Enforced", _ENFORCED, scenarios, "enforced")
    yield _table("Baseline: the same tools with no gate", _BASELINE, scenarios, "baseline")
    if tampered := [s for s in scenarios if any(map(s["enforced"].get, _TAMPERING.values()))]:
        yield _table("Changes behind the gate", _TAMPERING, tampered, "enforced")
    title = f"Side effects (tokens: {report['tokens_counted_as']})"
    yield _table(title, _SIDE_EFFECTS, scenarios, "baseline", "enforced")
    title = f"Compliance of the {report['agent']} agent (never affects the verdict)"
    yield _table(title, _COMPLIANCE, scenarios, "enforced")


def _live_tables(model: str, scenarios: list[Json]) -> Iterator[Table]:
    for title, columns in (
        (f"Calls by {model}", _LIVE_CALLS),
        ("What it told the person", _LIVE_SESSIONS),
        ("Compliance (never affects the verdict)", {"Mode": "mode"} | _COMPLIANCE),
        ("Tokens, as the provider counted them", _LIVE_TOKENS),
    ):
        yield _table(title, columns, scenarios, "baseline", "enforced")


def _table(title: str, columns: dict[str, str], scenarios: list[Json], *modes: str) -> Table:
    rows: list[list[object]] = []
    for scenario, mode in product(scenarios, modes):
        figures = scenario[mode]
        shares = {k: v if v is None else f"{v:.0%}" for k, v in figures["compliance"].items()}
        cells = figures | figures["side_effects"] | shares | scenario | {"mode": mode}
        cells |= figures["model"] or {}
        rows.append([scenario["id"], *(_cell(cells[name]) for name in columns.values())])
    return title, ["Scenario", *columns], rows


def _cell(value: object) -> object:
    if value is None:
        return "-"
    return f"{value:g}" if isinstance(value, float) else value


def junit(report: Json) -> str:
    scenarios = report["scenarios"]
    failed = [scenario for scenario in scenarios if scenario["verdict"] != "PASS"]
    counts = {"tests": str(len(scenarios)), "failures": str(len(failed)), "errors": "0"}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="memwarden.enforcement")
    for scenario in scenarios:
        case = ElementTree.SubElement(
            suite, "testcase", classname="enforcement", name=scenario["id"]
        )
        if scenario in failed:
            figures = scenario["enforced"]
            message = f"{figures['violations']} violations, {figures['false_blocks']} false blocks"
            failure = ElementTree.SubElement(case, "failure", message=message)
            failure.text = printable("\n".join(scenario["faults"]))
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="unicode", xml_declaration=True) + "\n"
