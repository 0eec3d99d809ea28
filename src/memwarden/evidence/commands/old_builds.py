"""OLD."""

from collections.abc import Collection

from memwarden.call import Call
from memwarden.evidence.commands.checks import REBUILD, CheckRun

REMEDY = REBUILD


def old_build(call: Call, run: CheckRun, changed: Collection[str]) -> str:  # OLD
    return call.checks.old_build(run, changed)
