"""memwarden init."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from memwarden.cli.actor import Actor, acting, at_terminal
from memwarden.cli.options import JsonOption, ProjectOption, YesOption
from memwarden.cli.output import say, say_json
from memwarden.cli.setup import (
    ClientOption,
    DryRunOption,
    describe,
    find_project,
    show_changes,
    show_findings,
)
from memwarden.clients.install.catalogue import CLIENTS, Client, ClientName, detect_clients
from memwarden.enforcement import Blocked
from memwarden.project.findings import Finding
from memwarden.project.layout import Project

if TYPE_CHECKING:
    from memwarden.clients.install.attach import Plan


def init(
    client: ClientOption = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Edits need an approved task, and unproven work a person."),
    ] = False,
    dry_run: DryRunOption = False,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Attach memwarden to the clients that you name, or that it finds.

    Example: memwarden init --client claude-code --client cursor
    """
    from memwarden.clients.install.attach import plan_init

    found = find_project(project)
    clients = [CLIENTS[name] for name in dict.fromkeys(client or ())] or detect_clients(found.root)
    clients = clients or [CLIENTS[ClientName.CLAUDE_CODE]]
    names = [each.name for each in clients]
    if not json:
        say(f"Project: {found.root}\nClients: {', '.join(names)}\n")
    plan = plan_init(found, clients, strict=strict)
    files, findings = describe(found, plan.changes, diff=True), list[Finding]()
    if not dry_run:
        with acting(project) as actor:
            files, findings = _attach(actor, plan, clients, yes=yes)
    failed = any("cause" in file for file in files) or any(f.status == "fault" for f in findings)
    if json:
        lists = {"clients": names, "files": files, "checks": [asdict(each) for each in findings]}
        say_json({"ok": not failed, "dry_run": dry_run, **lists})
    else:
        show_changes(files)
        show_findings(findings)
        say("Nothing was written." if dry_run else _closing(clients, failed))
    raise typer.Exit(int(failed))


def _attach(
    actor: Actor, plan: "Plan", clients: list[Client], *, yes: bool
) -> tuple[list[dict[str, str]], list[Finding]]:
    from memwarden.clients.install.attach import carry_out_init
    from memwarden.clients.install.checkup import check_client

    project = plan.project
    pending = [change for change in plan.changes if change.before != change.after]
    if pending and at_terminal():
        paths = ", ".join(file["path"] for file in describe(project, pending, diff=False))
        actor.confirm(f"Write {paths}?", yes)
    changes = carry_out_init(plan)
    made = any(c.path == project.policy_path and c.action == "created" for c in changes)
    try:
        findings = [_trust(actor, unasked=yes or made), _model(actor)]
    except Blocked as blocked:
        findings = [Finding("store", "fault", blocked.refusal.reason, blocked.refusal.remedy)]
    findings.append(_handshake(project))
    # What is left to put right in a client, such as the PATH, does not undo the set-up.
    for each in (found for client in clients for found in check_client(project, client)):
        if each.status != "ok" and each.fix not in (finding.fix for finding in findings):
            findings.append(Finding(each.check, "warning", each.detail, each.fix))
    return describe(project, changes, diff=False), findings


def _trust(actor: Actor, *, unasked: bool) -> Finding:
    from memwarden.tools.health import check_policy
    from memwarden.tools.trust import untrusted_policy

    with actor.warden.reading(actor.caller) as call:
        shown, finding = next(untrusted_policy(call), None), check_policy(call)
    if shown is None:
        return finding
    if not actor.caller.is_operator or not (unasked or _agrees_to(shown.detail)):
        return Finding(finding.check, "warning", finding.detail, finding.fix)
    if not (result := actor.call("trust", id=shown.id)).allowed:
        return Finding(finding.check, "fault", result["reason"], result["remedy"])
    with actor.warden.reading(actor.caller) as call:
        return check_policy(call)


def _agrees_to(policy: str) -> bool:
    """A policy that came with the checkout names commands that the server will run."""
    say(policy, error=True)
    return at_terminal() and typer.confirm("Trust this policy?", err=True)


def _model(actor: Actor) -> Finding:
    from memwarden.memory.recall.models import ModelError, chosen_model
    from memwarden.tools.health import check_model

    with actor.warden.reading(actor.caller) as call:
        policy, root = call.policy, call.project.root
    try:
        if model := chosen_model(policy, root):
            model.download(progress=True)
    except ModelError as error:
        fix = "Run `memwarden init` again when you are online."
        return Finding("model", "warning", f"Recall is lexical for now: {error}", fix)
    return check_model(policy, root)


def _handshake(project: Project) -> Finding:
    from memwarden.clients.install.handshake import HandshakeFailed, shake_hands

    try:
        return Finding("handshake", "ok", f"The server lists {len(shake_hands(project))} tools.")
    except HandshakeFailed as error:
        fix = "Run `memwarden doctor`."
        return Finding("handshake", "fault", f"The server did not answer: {error}", fix)


def _closing(clients: list[Client], failed: bool) -> str:
    if failed:
        return "\nNot finished: put right what is named above, then run `memwarden init` again."
    return "\n".join(["\nNext:", *(f"  {client.next_step}" for client in clients)])
