from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.tasks import CHECK, EASY, Desk
from tests.support.workspace import Workspace

TITLES = ["Reject expired tokens", "Reject all expired tokens"]
STEPS = {
    "fix": lambda desk, task: desk.finish(),
    "break": lambda desk, task: desk.finish("no"),
    "start": lambda desk, task: desk.update(task, "started"),
    "give up": lambda desk, task: desk.update(task, "review", note="It is done"),
    "approve": lambda desk, task: desk.agent("approve", id=task),
    "claim": lambda desk, task: desk.agent("memory_claim_success", details="Done", task_id=task),
    "verify": lambda desk, task: desk.agent("tasks_verify"),
    "complete": lambda desk, task: desk.complete(task),
}
rewrites = st.tuples(
    st.sampled_from(" x"),
    st.sampled_from(TITLES),
    st.sampled_from(["", " <!-- t_made -->"]),
    st.sampled_from([CHECK, EASY, None]),
)


def rewrite(desk, box, title, stamp, check):
    check_line = f"  check: `{check}`\n" if check else ""
    desk.path.write_text(f"- [{box}] {title}{stamp}\n{check_line}")


@settings(max_examples=12)
@given(st.lists(st.sampled_from([*STEPS, "complete", "fix"]) | rewrites, min_size=5, max_size=12))
@example(["start", "complete", "fix", "complete", "break", "verify", "complete", "fix", "verify"])
def test_done_means_the_check_passed(tmp_path_factory, steps):
    with Workspace(tmp_path_factory.mktemp("project")) as workspace:
        desk = Desk(workspace)
        (task,) = desk.open(policy=f'default = "{EASY}"\n')
        earned = False
        for step in steps:
            (before,) = desk.tasks()
            task = before["id"]
            outcome = STEPS[step](desk, task) if step in STEPS else rewrite(desk, *step)
            if step == "complete":
                passes = (workspace.root / "state.txt").read_text() == "ready\n"
                deserved = passes and before["check"] == CHECK and before["status"] != "done"
                assert (outcome == "named_check") == deserved
                earned |= deserved
            assert earned or desk.statuses() != ["done"]
