"""memwarden trust."""

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption, YesOption
from memwarden.cli.output import report, say


def trust(project: ProjectOption = None, yes: YesOption = False, json: JsonOption = False) -> None:
    """Put memwarden.toml in force, after showing what changed. Operator only.

    Example: memwarden trust
    """
    from memwarden.tools.trust import untrusted_policy

    with acting(project) as actor:
        with actor.warden.reading(actor.caller) as call:
            shown = next(untrusted_policy(call), None)
        if shown is not None and actor.caller.is_operator:
            say(shown.detail, error=json)
            actor.confirm("Trust this policy?", yes)
        report(actor.call("trust", id=shown and shown.id), json)
