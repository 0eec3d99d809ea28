import json
import re
import socket
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from memwarden.enforcement import Role
from memwarden.project.caller import Caller
from memwarden.server.http.guard import Rates
from memwarden.server.http.service import LINK_MINUTES, Links
from memwarden.server.http.settings import OwnAddresses, Settings
from tests.support.served import Served

UNDOCUMENTED = [
    *(("GET", path) for path in ("/", "/openapi.json", "/static/app.js", "/nowhere", "/mcp")),
    *(("POST", path) for path in ("/mcp", "/mcp/", "/sign-out")),
]


def routes(served, tag=None):
    """Read from the server's own description, so that a new route is held to the same rules."""
    paths = served.operator().read("/openapi.json")["paths"]
    return [
        (method.upper(), re.sub(r"\{\w+\}", "1", path.replace("{decision}", "approve")))
        for path, methods in paths.items()
        for method, operation in methods.items()
        if tag in (None, *operation["tags"])
    ]


def metric(served, name, **labels):
    families = text_string_to_metric_families(served.operator().get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.mark.parametrize("token", [None, "mwt_" + "5e" * 24, "x"])
def test_everything_but_the_health_check_needs_a_token(shared, token):
    stranger, before = shared.client(token), shared.workspace.log()
    for method, path in [*routes(shared), *UNDOCUMENTED]:
        response = stranger.request(method, path)
        assert response.status_code == (200 if path == "/healthz" else 401), path
    assert stranger.get("/metrics").headers["WWW-Authenticate"].startswith("Bearer")
    assert stranger.head("/healthz").status_code == 200
    assert stranger.read("/healthz") == {"status": "ok"}
    assert shared.workspace.log() == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Origin": "https://elsewhere.example"}, 403), ({"Host": "elsewhere.example"}, 421)],
)
def test_a_foreign_origin_or_host_is_refused_on_every_route(shared, headers, status):
    operator = shared.operator()
    for method, path in [*routes(shared), *UNDOCUMENTED, ("GET", "/sign-in"), ("OPTIONS", "/mcp")]:
        response = operator.request(method, path, headers=headers)
        assert response.status_code == status, path
        assert "access-control-allow-origin" not in response.headers
    assert operator.get("/api/overview", headers={"Origin": shared.url}).status_code == 200


@pytest.mark.parametrize(
    ("origin", "own"),
    [
        ("http://127.0.0.1:8377", True),
        ("http://LOCALHOST:8377", True),
        ("http://[::1]:8377", True),
        ("https://memory.example", True),
        ("https://memory.example:444", False),
        ("http://127.0.0.1:3000", False),
        ("http://localhost.elsewhere.example:8377", False),
        ("http://127.0.0.1:8377@elsewhere.example", False),
        ("file://127.0.0.1:8377", False),
        ("null", False),
        ("", False),
    ],
)
def test_an_origin_is_ours_only_by_name_and_port(origin, own):
    addresses = OwnAddresses(Settings(names=("memory.example",)))
    assert addresses.has_origin(origin, "127.0.0.1:8377") is own


@pytest.mark.parametrize(
    ("listening", "host", "own"),
    [
        ("127.0.0.1", "localhost:9000", True),
        ("127.0.0.1", "Memory.Example", True),
        ("127.0.0.1", "192.0.2.7", False),
        ("0.0.0.0", "192.0.2.7:8377", True),
        ("0.0.0.0", "elsewhere.example", False),
        ("0.0.0.0", "", False),
    ],
)
def test_a_host_is_ours_if_it_cannot_have_been_rebound(listening, host, own):
    assert OwnAddresses(Settings(host=listening, names=("memory.example",))).has_host(host) is own


def test_an_agent_is_refused_every_route_of_the_operator(shared, name):
    agent, theirs = shared.agent(name).declare(), routes(shared, "operator")
    assert len(theirs) >= 11
    for method, path in [*theirs, ("GET", "/"), ("POST", "/sign-out")]:
        assert agent.request(method, path).status_code == 403, path
    attempts = shared.workspace.log(agent=name, outcome="BLOCK")
    assert [(line["tool"], line["code"]) for line in attempts] == [("approve", "OPERATOR_ONLY")]


def test_a_console_session_needs_its_key_and_ends_with_its_token(shared, name):
    browser = shared.client()
    signed_in = browser.post("/sign-in", data={"token": shared.token(name, "operator")})
    key = {"Memwarden-Console": signed_in.headers["location"].removeprefix("/#key=")}
    assert browser.get("/").status_code == 200
    assert browser.get("/api/review", headers=key).status_code == 200
    for headers in ({}, {"Memwarden-Console": "wrong"}):
        assert browser.post("/api/tools/token_list", headers=headers).status_code == 401
    assert shared.client().get("/api/review", headers=key).status_code == 401
    shared.operator().ok("token_revoke", name=name)
    assert browser.get("/api/review", headers=key).status_code == 401


def test_a_link_works_once_and_not_after_its_time():
    now, person = 0, Caller(role=Role.OPERATOR)
    links = Links(clock=lambda: now)
    used, late = links.issue(person), links.issue(person)
    assert [links.redeem(code) for code in (used, used, "")] == [person, None, None]
    now = 60 * LINK_MINUTES
    assert links.redeem(late) is None


@pytest.mark.parametrize("path", ["/api/tools/memory_ingest", "/mcp"])
@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(shared, path, declared):
    pieces = [b" " * 2**20] * 4 + [b"{}"]
    response = shared.operator().post(path, content=b"".join(pieces) if declared else iter(pieces))
    assert (response.status_code, response.json()["error"]) == (413, "body_too_large")


def test_a_client_that_leaves_in_mid_body_makes_no_call(shared, name):
    address, token = urlsplit(shared.url), shared.token(name)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            f"POST /api/tools/memory_query HTTP/1.1\r\nHost: {address.netloc}\r\n"
            f"Authorization: Bearer {token}\r\nContent-Length: 99\r\n\r\n{{}}".encode()
        )
    shared.client(token).ok("memory_status")
    assert [line["tool"] for line in shared.workspace.log(agent=name)] == ["memory_status"]


def test_calls_are_counted_under_our_own_labels(shared, name):
    agent, unknown = shared.agent(name), {"tool": "unknown", "code": "UNKNOWN_TOOL"}
    before = metric(shared, "memwarden_calls_total", **unknown)
    last = agent.tool("a_name_that_an_agent_chose")["entry"]
    assert metric(shared, "memwarden_calls_total", **unknown) == before + 1
    assert metric(shared, "memwarden_ledger_entries") == last
    assert "an_agent_chose" not in agent.get("/metrics").text


def test_a_flood_is_limited_and_counted_and_fills_neither_ledger_nor_log(workspace):
    with Served(workspace, "--rate-limit", "5") as served:
        flooding, calm, stranger = served.agent("flooding"), served.agent("calm"), served.client()
        answers = [flooding.post("/api/tools/memory_status") for _ in range(25)]
        allowed = sum(answer.status_code == 200 for answer in answers)
        assert 5 <= allowed < 10
        limited = next(answer for answer in answers if answer.status_code == 429)
        assert 1 <= int(limited.headers["Retry-After"]) <= 12
        calm.ok("memory_status")
        for _ in range(25):
            stranger.get("/api/memories?q=private", headers={"X-Forwarded-For": "private"})
        refused = "memwarden_http_refused_total"
        assert metric(served, refused, error="rate_limited") == 25 - allowed
        assert metric(served, refused, error="unauthenticated") == 25
        assert served.stop() == 0
        log = served.log()
    assert len(workspace.log(agent="flooding")) == allowed
    logged = [json.loads(line)["error"] for line in log.splitlines()]
    assert set(logged) == {"rate_limited", "unauthenticated"}
    assert len(logged) < 10
    assert "private" not in log


def test_a_spent_rate_comes_back_evenly_and_no_further_than_its_limit():
    now = 0
    rates = Rates(6, clock=lambda: now)
    assert [rates.spend("a") for _ in range(7)] == [0] * 6 + [10]
    now = 10
    assert [rates.spend("a") for _ in range(2)] == [0, 10]
    now = 3600
    assert [rates.spend("a") for _ in range(7)] == [0] * 6 + [10]
    assert not any(Rates(0).spend("a") for _ in range(3))
