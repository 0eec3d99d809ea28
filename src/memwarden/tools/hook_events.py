"""One tool for each event of a client's hooks. Only the hook channel reaches them."""

import re

from memwarden.auditor.verify import audit
from memwarden.auditor.violations import count_open, open_violations
from memwarden.call import Apply, Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.checks import checks_running
from memwarden.hooks.action import Action
from memwarden.hooks.after import after_tool
from memwarden.hooks.authorship import credit_the_person
from memwarden.hooks.before import before_tool
from memwarden.hooks.briefing import briefing
from memwarden.hooks.compare import judge_background
from memwarden.hooks.session import Matching, as_the_agent
from memwarden.hooks.state import Window, hooked_session, watch_of
from memwarden.hooks.stop import edited_files, report, send_back_if_unfinished
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import remember_first_sight
from memwarden.tasks.base import note_agent_at_work, note_turn_end, take_persons_edits
from memwarden.tools.contract import NoArguments
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import answer

_NAMES_THE_STORE = re.compile(
    r"store\.db|\.git/memwarden|\.memwarden\b|MEMWARDEN_DATABASE_URL|\bmemwarden_\w"
)


class BeforeArguments(Arguments):
    client: str
    action: Action
    matching: Matching


class AfterArguments(Arguments):
    action: Action
    began: float | None = None


class StopArguments(Arguments):
    aborted: bool = False
    matching: Matching


def hook_start(call: Call, args: NoArguments) -> Apply:
    # It also fires after compaction, in the middle of a turn.
    remember_first_sight(call)
    _credit_persons_code(call)
    return _briefed(call, _catch_up(call, between_turns=False))


def hook_prompt(call: Call, args: NoArguments) -> Apply:
    hooked_session(call)
    _credit_persons_code(call)
    note_agent_at_work(call)
    return _catch_up(call, between_turns=True)


def hook_before(call: Call, args: BeforeArguments) -> Apply:
    note_agent_at_work(call)
    return before_tool(call, args.client, args.action, args.matching)


def hook_after(call: Call, args: AfterArguments) -> Apply:
    if _NAMES_THE_STORE.search(args.action.command):
        _audit_store(call)
    apply = after_tool(call, args.action, args.began)
    return _briefed(call, apply) if hooked_session(call).compacted else apply


def hook_compact(call: Call, args: NoArguments) -> Apply:
    """For clients with no event after compaction: the next tool's result brings the briefing."""
    call.pending.keep(hooked_session(call).model_copy(update={"compacted": True}))
    return answer({})


def hook_stop(call: Call, args: StopArguments) -> Apply:
    session, agent = hooked_session(call), as_the_agent(call, args.matching)
    sent_back = session.sent_back if args.aborted else send_back_if_unfinished(agent, session)
    since = session.reported_to
    text = report(agent, since, edited_files(call, since), count_open(call.read))
    catch_up = _catch_up(call, between_turns=True)
    if not call.project.git_fault():
        note_turn_end(call)

    def apply(change: Change) -> Json:
        change.put(session.model_copy(update={"sent_back": sent_back, "reported_to": change.entry}))
        return catch_up(change) | {"for_person": text}

    return apply


def _audit_store(call: Call) -> None:
    """Every call changes the store, so no hash can be compared; and an audit reads all of it."""
    found = audit(call)
    call.read.findings += found.findings
    if found.entries == 0:  # the entry made before this command is gone too
        reason = "An agent's command deleted the store. `memwarden restore` brings back its backup."
        call.pending.violation(Code.PROTECTED_FILE_CHANGED, reason, "store deleted")


def _credit_persons_code(call: Call) -> None:
    left_running = call.at < watch_of(call, call.read).background_until
    busy = left_running or call.read.records(Window, call.site.worktree) or checks_running(call)
    if not busy and not call.project.git_fault():
        take_persons_edits(call)


def _catch_up(call: Call, *, between_turns: bool) -> Apply:
    verdict = judge_background(call)
    update = credit_the_person(call, between_turns=between_turns)

    def apply(change: Change) -> Json:
        update.apply(change)
        return {"for_agent": verdict.apply(change)}

    return apply


def _briefed(call: Call, rest: Apply) -> Apply:
    text, session = briefing(call, open_violations(call.read)), hooked_session(call)

    def apply(change: Change) -> Json:
        change.session.queried = True
        if session.compacted:
            change.put(session.model_copy(update={"compacted": False}))
        return {"for_agent": f"{text}\n{rest(change)['for_agent']}".strip()}

    return apply
