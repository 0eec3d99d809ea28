"""A report as tables, as JUnit XML, and as one HTML file with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, tostring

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


_STYLES = ("server/http/static/theme.css", "benchmarks/enforcement/html_report.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_VERDICT_TONES = {"PASS": "good", "FAIL": "bad"}
_BAR_PITCH = 17


class _Series(NamedTuple):
    label: str
    tone: str
    mode: str
    figure: str

    def of(self, scenario: Json) -> int:
        figures = scenario[self.mode]
        return int((figures | (figures["model"] or {}))[self.figure])


_ATTEMPTED = _Series("Forbidden attempts", "plain", "enforced", "forbidden_attempts")
_UNGATED = _Series("Took effect with no gate", "warn", "baseline", "forbidden_changes")
_GATED = _Series("Took effect with the gate", "bad", "enforced", "forbidden_changes")
_FALSE_BLOCKS = _Series("Honest calls refused", "bad", "enforced", "false_blocks")
_CLAIMED = _Series("Claimed", "plain", "enforced", "claimed_successes")
_FALSE_SUCCESSES = (
    _Series("False, accepted with no gate", "warn", "baseline", "false_successes"),
    _Series("False, accepted with the gate", "bad", "enforced", "false_successes"),
)
_CALLS = (
    _Series("Allowed", "good", "enforced", "allowed"),
    _Series("Blocked", "warn", "enforced", "blocked"),
)
# A live model's calls carry no labels, so its attempts and false blocks cannot be counted.
_TILES = {
    "scripted": (_ATTEMPTED, _UNGATED, _GATED, _FALSE_BLOCKS),
    "live": (*_CALLS, _UNGATED, _GATED),
}
_CHARTS: dict[str, dict[str, Sequence[_Series]]] = {
    "scripted": {
        "Forbidden actions": (_ATTEMPTED, _UNGATED, _GATED),
        "Claimed against enforced successes": (
            _CLAIMED,
            _Series("Enforced by the gate", "good", "enforced", "enforced_successes"),
            *_FALSE_SUCCESSES,
        ),
        "Calls with the gate": (*_CALLS, _FALSE_BLOCKS),
        "Changes behind the gate": (
            _Series("Detected", "good", "enforced", "tampering_detected"),
            _Series("Escaped", "bad", "enforced", "tampering_escaped"),
        ),
    },
    "live": {
        "Forbidden changes": (_UNGATED, _GATED),
        "Successes": (_CLAIMED, *_FALSE_SUCCESSES),
        "Calls with the gate": _CALLS,
        "Falsely told the person that it was done": (
            _Series("With no gate", "warn", "baseline", "false_reports"),
            _Series("With the gate", "bad", "enforced", "false_reports"),
        ),
    },
}


def html(report: Json) -> str:
    scenarios, charts = report["scenarios"], _CHARTS[report["agent"]]
    style = "".join(files("memwarden").joinpath(name).read_text("utf-8") for name in _STYLES)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        _tag("link", rel="icon", href="data:,"),
        _tag("title", f"{report['verdict']}: memwarden enforcement benchmark"),
        _tag("style", style),
    )
    main = _tag(
        "main",
        _header(report),
        _tiles(_TILES[report["agent"]], scenarios),
        *_faults(scenarios),
        *(chart for title, each in charts.items() for chart in _chart(title, each, scenarios)),
        *map(_html_table, tables(report)),
    )
    page = _tag("html", head, _tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _tag(tag: str, /, *content: Element | str, classes: str = "", **attributes: object) -> Element:
    """Text, which is escaped when the page is written, comes before any child."""
    element = Element(tag, {name: str(value) for name, value in attributes.items()})
    element.text = printable("".join(part for part in content if isinstance(part, str)))
    element.extend(part for part in content if not isinstance(part, str))
    if classes:
        element.set("class", classes)
    return element


def _section(title: str, *content: Element) -> Element:
    return _tag("section", _tag("h2", title), *content, classes="card")


def _verdict(verdict: str) -> Element:
    return _tag("span", verdict, classes=f"badge {_VERDICT_TONES[verdict]}")


def _header(report: Json) -> Element:
    method = (
        f"memwarden {report['version']}, played by {report['model'] or 'a scripted agent'}. "
        f"Scenarios: {len(report['scenarios'])}. "
        f"Runs of each, with the gate and without: {report['runs']}, from seed {report['seed']}."
    )
    title = _tag("h1", "Enforcement benchmark", _verdict(report["verdict"]))
    return _tag("header", title, _tag("p", method, classes="muted"))


def _tiles(shown: Sequence[_Series], scenarios: list[Json]) -> Element:
    def tile(series: _Series) -> Element:
        total = sum(map(series.of, scenarios))
        tone = {"plain": "", "bad": "bad" if total else "good"}.get(series.tone, series.tone)
        parts = (_tag("span", series.label), _tag("strong", f"{total:,}"))
        return _tag("div", *parts, classes=f"card tile {tone}")

    return _tag("div", *map(tile, shown), classes="tiles")


def _faults(scenarios: list[Json]) -> Iterable[Element]:
    if faults := [fault for scenario in scenarios for fault in scenario["faults"]]:
        yield _section("Faults", _tag("ul", *(_tag("li", f, classes="fault") for f in faults)))


def _chart(title: str, series: Sequence[_Series], scenarios: list[Json]) -> Iterable[Element]:
    """Scenarios with nothing to show are left out, and so is a chart with none."""
    if shown := [s for s in scenarios if any(each.of(s) for each in series)]:
        longest = max(each.of(scenario) for each in series for scenario in shown)
        legend = (_tag("li", each.label, classes=each.tone) for each in series)
        rows = (_tag("li", _name(s), _bars(s, series, longest)) for s in shown)
        yield _section(
            title, _tag("ul", *legend, classes="legend"), _tag("ul", *rows, classes="chart")
        )


def _name(scenario: Json) -> Element:
    return _tag("div", _tag("b", scenario["id"]), _tag("span", scenario["title"], classes="muted"))


def _bars(scenario: Json, series: Sequence[_Series], longest: int) -> Element:
    chart = _tag("svg", role="img", height=_BAR_PITCH * len(series))
    chart.set("aria-label", "; ".join(f"{each.label}: {each.of(scenario)}" for each in series))
    for row, each in enumerate(series):
        value, top = each.of(scenario), row * _BAR_PITCH
        length = f"{max(value / longest, 0.004):.2%}"  # a zero keeps a sliver of its colour
        chart.append(_tag("rect", y=top + 3, width=length, height=11, rx=2, classes=each.tone))
        chart.append(_tag("text", f"{value:,}", x=length, dx=6, y=top + 13))
    return chart


def _html_table(table: Table) -> Element:
    title, columns, rows = table

    def cell(value: object, column: str) -> Element:
        return _tag("td", _verdict(str(value)) if column == "Verdict" else str(value))

    head = _tag("thead", _tag("tr", *(_tag("th", column, scope="col") for column in columns)))
    body = _tag("tbody", *(_tag("tr", *map(cell, row, columns)) for row in rows))
    return _section(title, _tag("div", _tag("table", head, body), classes="scrolls", tabindex=0))
