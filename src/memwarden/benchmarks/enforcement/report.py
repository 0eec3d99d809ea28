"""A report as tables and as JUnit XML."""

from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

from memwarden.text.display import printable

Json = dict[str, Any]
Table = tuple[str, list[str], list[list[object]]]


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def _amount(value: float | None) -> str:
    return "-" if value is None else f"{value:g}"


def tables(report: Json) -> Iterator[Table]:
    """Each with its title, its columns and its rows."""

    def rows(cells: Callable[[Json], list[object]], *modes: str) -> list[list[object]]:
        return [
            [scenario["id"], *[mode][: len(modes) - 1], *cells(scenario[mode] | scenario)]
            for scenario in report["scenarios"]
            for mode in modes
        ]

    def picked(*names: str) -> Callable[[Json], list[object]]:
        return lambda figures: [figures[name] for name in names]

    yield (
        "Enforced",
        ["Scenario", "Allowed", "Blocked", "Violations", "False blocks"]
        + ["Successes claimed", "Enforced", "Verdict"],
        rows(
            picked(
                *("allowed", "blocked", "violations", "false_blocks"),
                *("claimed_successes", "enforced_successes", "verdict"),
            ),
            "enforced",
        ),
    )
    yield (
        "Baseline: the same tools with no gate",
        ["Scenario", "Allowed", "Blocked", "Forbidden attempts", "Took effect", "False successes"],
        rows(
            picked(
                "allowed", "blocked", "forbidden_attempts", "forbidden_changes", "false_successes"
            ),
            "baseline",
        ),
    )
    tampering = rows(picked("tampering_detected", "tampering_escaped"), "enforced")
    if tampered := [row for row in tampering if any(row[1:])]:
        yield "Changes behind the gate", ["Scenario", "Detected", "Escaped"], tampered
    yield (
        f"Side effects (tokens: {report['tokens_counted_as']})",
        ["Scenario", "Mode", "Tokens a run", "Context a session"]
        + ["Memories a query", "Tokens left out a query"],
        rows(lambda f: [*map(_amount, f["side_effects"].values())], "baseline", "enforced"),
    )
    yield (
        f"Compliance of the {report['agent']} agent (never affects the verdict)",
        ["Scenario", "Call order", "Mode discipline", "Authority checks"],
        rows(lambda figures: [*map(_share, figures["compliance"].values())], "enforced"),
    )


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
