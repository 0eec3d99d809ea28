"""Check a claim of success by running its evidence, or the task's check."""

from collections.abc import Sequence
from contextlib import suppress

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, Refusal
from memwarden.evidence.proof import COMMAND_TYPES, prove_report
from memwarden.store.models import Json
from memwarden.tasks import checking
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.tasks.accepted.rerun import AcceptedTests
from memwarden.tasks.board import read_board
from memwarden.tasks.complete import require_ready
from memwarden.tasks.proving import prove_done, run_with_accepted
from memwarden.tasks.task import Status, Task


def check_claim(
    call: Call, details: str, evidence: Sequence[tuple[str, str]], task_id: str | None
) -> Json:
    concerned = [read_board(call).require(task_id)] if task_id else _under_way(call)
    if task_id:
        call.pending.note(task_id=task_id)
    with checking.noting_refusal(call, concerned):
        if not evidence and not task_id:
            call.gate.refuse(
                Code.EVIDENCE_REQUIRED,
                "A success is accepted only on a check that the server runs.",
                "Add `evidence` or a `task_id`, or tell the person that it is unverified.",
            )
        fields = _check_task(call, concerned[0]) if task_id else {}
        if evidence:
            for kind, content in evidence:
                if kind in COMMAND_TYPES:
                    require_accepted(call, content)
            fields["evidence"], fields["unchecked"] = prove_report(call, details, evidence)
        else:
            fields["unchecked"] = [details]
    seen = [fields.get("observed"), *(p.get("observed") for p in fields.get("evidence", ()))]
    call.pending.note(shown=[text for text in seen if text], unchecked=fields["unchecked"])
    for task in concerned:
        if task.progress.refused_in == call.session.id:
            call.pending.keep(checking.latest_progress(call, task).but(refused_in=None))
    return fields


def _check_task(call: Call, task: Task) -> Json:
    """A claim about an unfinished task is held to what its completion would be."""
    run = None
    if task.status is not Status.DONE:
        board = read_board(call)
        require_ready(call, board, task)
        proof = prove_done(call, board, task)
        if isinstance(proof.verdict, Refusal) and proof.verdict.code is Code.NEEDS_REVIEW:
            remedy = "Mend what is flagged, or call task_complete to put it before the person."
            raise Blocked(Code.NEEDS_REVIEW, proof.verdict.reason, remedy)
        proof.require_basis()
        run = proof.run
    elif command := checking.command_of(call, task):
        run, _ = run_with_accepted(AcceptedTests(call, command))
    return {"task": task.describe(), "observed": run.reason if run else None}


def _under_way(call: Call) -> list[Task]:
    with suppress(Blocked):  # a claim on evidence does not depend on the task file
        return [t for t in read_board(call).tasks if t.progress.started_in == call.session.id]
    return []
