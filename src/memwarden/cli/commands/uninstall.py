"""memwarden uninstall."""

import typer

from memwarden.cli.actor import Actor, acting
from memwarden.cli.options import JsonOption, ProjectOption, YesOption
from memwarden.cli.output import require_allowed, say, say_json
from memwarden.cli.setup import ClientOption, DryRunOption, describe, find_project, show_changes
from memwarden.enforcement import Code


def uninstall(
    client: ClientOption = None,
    dry_run: DryRunOption = False,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Take out what `init` put in, and keep the memories. Operator only.

    Example: memwarden uninstall --dry-run
    """
    from memwarden.clients.install.attach import carry_out_uninstall, plan_uninstall

    found = find_project(project)
    plan = plan_uninstall(found, client or ())
    files = describe(found, plan.changes, diff=dry_run)
    if not dry_run:
        with acting(project) as actor:
            names = [file["path"] for file in files if file["action"] in ("changed", "deleted")]
            if names:
                actor.confirm(f"Take memwarden out of {', '.join(names)}?", yes)
            _ask_the_gate(actor, names, json)
            files = describe(found, carry_out_uninstall(plan), diff=False)
            place = "the database" if actor.warden.shares_store else found.state_dir
    failed = any("cause" in file for file in files)
    if json:
        say_json({"ok": not failed, "dry_run": dry_run, "files": files})
    else:
        show_changes(files)
        say("Nothing was written." if dry_run else f"The memories are kept in {place}.")
    raise typer.Exit(int(failed))


def _ask_the_gate(actor: Actor, files: list[str], as_json: bool) -> None:
    result = actor.call("uninstall", files=files)
    # A damaged store must not keep a person from leaving.
    if not (actor.caller.is_operator and result.code is Code.STORE_UNAVAILABLE):
        require_allowed(result, as_json)
