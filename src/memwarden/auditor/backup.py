"""When the rolling backup is renewed."""

import time

from memwarden.auditor.violations import OPEN, Violation
from memwarden.call import Call
from memwarden.enforcement import Code, limits

_LARGE_STORE_BYTES = 64 * limits.MIB
_LARGE_STORE_SECONDS = 600
_OUTSIDE_THE_STORE = (Code.PROTECTED_FILE_CHANGED, Code.TICK_FORGED)


def back_up(call: Call) -> None:
    """Never over a good backup while the store itself is in doubt."""
    site = call.site
    if not site.changed:
        return
    if any(v.code not in _OUTSIDE_THE_STORE for v in call.read.records(Violation, OPEN)):
        return
    if site.backups.path.exists():
        last = site.backups.path.stat()
        recent = time.time() - last.st_mtime < _LARGE_STORE_SECONDS
        if recent and last.st_size > _LARGE_STORE_BYTES:
            return
    site.changed = False
    site.backups.refresh()
