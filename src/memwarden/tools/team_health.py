"""What `doctor` checks about sharing a store. Each fault would split a team without a word."""

from collections.abc import Iterator

from memwarden.call import Call
from memwarden.project.findings import Finding
from memwarden.project.layout import POLICY_FILE
from memwarden.project.membership import DATABASE_VARIABLE, derived_name, read_membership


def check_team(call: Call) -> Iterator[Finding]:
    if (membership := read_membership(call.project)) is None:
        return
    name, team = membership.name, call.policy.team
    if not call.site.store.is_shared:
        detail = f"This clone has used PostgreSQL, but {DATABASE_VARIABLE} is not set here."
        yield Finding("team", "warning", detail, "Set it, unless you have gone back to SQLite.")
    elif name != (team.project or derived_name(call.project)):
        detail = f"This clone is in the project {name}, which another clone would not find."
        fix = f'Put project = "{name}" under [team] in {POLICY_FILE}, and run `memwarden trust`.'
        yield Finding("team", "warning", detail, fix)
    elif (key := call.site.keys.public) not in team.keys:
        detail = "The policy does not list your key, so teammates see your facts as unverified."
        yield Finding("team", "warning", detail, f'Add "{key}" to [team] keys in {POLICY_FILE}.')
    else:
        yield Finding("team", "ok", f"Project {name}. Keys in the policy: {len(team.keys)}")
