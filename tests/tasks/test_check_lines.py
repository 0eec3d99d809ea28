import pytest

from memwarden.tasks.edits import Add, Place, Rewrite, SetCheck, edited
from memwarden.tasks.identity import Earlier, identify, title_key
from memwarden.tasks.markdown import parse
from memwarden.tasks.records import Known
from tests.support.tasks import CHECK, EASY

READ = [
    " check: `pytest -q`",
    " <!-- t_1 --> check: `pytest -q`",
    " (check: `pytest -q`)",
    " \\[check: `pytest -q`\\]",
    " — **Check:** `pytest -q`.",
    "\n  checks: `pytest -q`",
    "\n  [check: `pytest -q`]",
    "\n  (check: `pytest -q`)",
    "\n  **check:**`pytest -q`",
    "\n  **check: `pytest -q`**",
    "\n  1. check: `pytest -q`",
    "\n- check: pytest -q",
    "\n  check: `pytest -q` (needs `DATABASE_URL`)",
]
UNREAD = [
    "\n  check: `pytest` && `ruff check`",
    "\n  check: `unit`, `lint`",
    "\n  check: `pytest` and then `mypy` on the package",
    "\n  check: `pytest` -k total",
    "\n  check: `pytest`\n  && `mypy`",
    "\n  check: `pytest`\n  `mypy src`",
    "\n  check: `pytest`\n  check: `mypy`",
    "\n  check: `pytest\n  tests/test_price.py`",
    "\n  check:\n  ```sh\n  pytest\n  ```",
    "\n  checks:\n  - `pytest`\n  - `mypy`",
    "\n  checks: pytest",
    "\n  [check: pytest]",
    "\n  ```\n  check: pytest\n  ```",
    "\n```\ncheck: `unit`\n```",
    "\n  `check: pytest`",
    "\n  > check: `pytest`",
    "\n  check = `pytest`",
    "\n  check `pytest`",
    "\n  check\uff1a`pytest`",
    "\n  Verify: `npm test`",
    "\n  <!-- check: `pytest` -->",
    "\n  Keep the API. check: `pytest`",
    "\n  - Details\n    check: `pytest`",
    "\n\ncheck: `pytest`",
    " check: pytest -q",
    " check: `unit`",
    " check:\n  `pytest`",
    " check: `pytest\n  -q`",
    " check: `pytest` && `mypy`",
    " check: `pytest` Keep the API.",
]
ORDINARY = [
    "Add a health check: return 200",
    "Add a health check: `GET /health`",
    "Add a health check: `/healthz` returns 200",
    "Add a null check: `user`",
    "Add a health check: make sure that it answers",
    "Fix the spellcheck: `aspell`",
    "Check `price.py` for rounding",
    "Tidy\n  Add a health check: return 200",
    "Tidy\n  Check `config.py` first",
    "Tidy\n  Checks:\n  - the logo is blue",
    "Tidy\n  Test: `tests/test_price.py`",
    "Tidy\n  Run `pytest -k total` to see it fail",
    "Tidy\n  ```yaml\n  check: true\n  ```",
    "Tidy\n\n```md\n- [ ] An example\n  check: `pytest`\n```",
    "Tidy\n- [-] Dropped\n  check: `pytest`",
    "Tidy\n\n## How to\n\ncheck: `pytest`",
]


def first(text):
    return parse(text).items[0]


def changed(text, kind, **fields):
    document = parse(text)
    edit = kind(place=Place.of(document.items[0], document), **fields)
    return edited(text.encode(), [edit]).decode()


@pytest.mark.parametrize("form", READ)
def test_a_check_is_read_in_its_usual_forms_and_a_tick_changes_only_its_line(form):
    text = f"- [ ] Fix the total{form}\n- [ ] Next\n"
    ticked = changed(text, Rewrite, id="t_1", ticked=True)
    for item in (first(text), first(ticked)):
        assert (item.title, item.check, item.check_fault) == ("Fix the total", "pytest -q", None)
    assert ticked.replace(" <!-- t_1 -->", "") == text.replace(" <!-- t_1 -->", "").replace(
        "[ ]", "[x]", 1
    )


@pytest.mark.parametrize("form", UNREAD)
def test_what_looks_like_a_check_and_is_not_read_is_a_fault_of_that_task_only(form):
    items = parse(f"- [ ] Before\n- [ ] Fix the total{form}\n- [ ] After\n").items
    assert [bool(item.check_fault) for item in items] == [False, True, False]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_titles_and_notes_are_left_alone(text):
    item = first(f"- [ ] {text}\n")
    assert (item.title, item.check, item.check_fault) == (text.split("\n")[0], None, None)


def test_a_task_with_its_own_check_line_may_have_any_title():
    item = first("- [ ] Fix the type check: `mypy`\n  check: `mypy src`\n")
    assert (item.title, item.check) == ("Fix the type check: `mypy`", "mypy src")
    assert item.check_fault is None


def test_edits_of_a_joined_line_keep_its_check_and_its_id():
    text = "- [ ] Idea (proposed) <!-- t_1 --> check: `pytest`\n"
    assert first(text).proposed
    approved = changed(text, Rewrite, id="t_1", proposed=False)
    assert approved == "- [ ] Idea <!-- t_1 --> check: `pytest`\n"
    assert changed(approved, Rewrite, id="t_1", proposed=True) == text
    assert changed(text, Rewrite, id="t_1", title="Plan") == text.replace("Idea", "Plan")
    put_back = changed(approved, SetCheck, check="mypy")
    assert put_back == "- [ ] Idea <!-- t_1 -->\n  check: `mypy`\n"


@pytest.mark.parametrize("title", ["Easy check: `pytest -q`", "Easy check: pytest"])
def test_a_title_that_the_server_writes_holds_no_check(title):
    item = first(edited(b"", [Add(id="t_1", title=title)]).decode())
    assert (item.title, item.check, item.check_fault) == (title, None, None)


def test_a_task_stored_with_the_check_in_its_title_keeps_its_id():
    title = "Fix check: `pytest tests/billing/test_totals.py`"
    stored = Known(id="t_old", titles=[title_key(title)], parent=None, section=None, check=None)
    item = first(f"- [ ] {title}\n")
    assert identify([item], Earlier({"t_old": stored}, [], ["t_old"]))[item].id == "t_old"


def test_a_check_that_is_not_read_is_named_blocks_and_fails_verification(desk):
    both = f"  check: `{EASY}` && `{CHECK}`\n"
    two, joined, ticked, refused = desk.open(
        f"- [ ] Two\n{both}- [ ] Joined check: `{CHECK}`\n- [x] Ticked\n  > check: `pytest`\n"
        "- [ ] Refused\n  check: `make test`\n"
    )
    warnings = desk.agent.ok("task_list")["warnings"]
    assert [warning.split()[0] for warning in warnings] == [two, ticked, refused]
    assert desk.statuses() == ["open", "open", "unverified", "open"]
    assert (desk.complete(two), desk.complete(joined)) == ("NO_CHECK", "CHECK_FAILED")
    assert desk.workspace.cli("tasks", "--verify").exit_code == 1
    desk.finish()
    assert desk.complete(joined) == "named_check"
    assert f"- [x] Joined check: `{CHECK}` <!-- {joined} -->\n" in desk.path.read_text()
