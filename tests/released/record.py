"""Record this version's surface and a store that it wrote: `python -m tests.released.record`.

Run it once for each release, and never again for that version. The signing key in the archive
is made for it and signs nothing else.
"""

import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.released.contents import contents
from tests.released.day import work
from tests.released.surface import surface
from tests.support.workspace import Workspace


def record(target, folder):
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    (kept := folder / "kept").mkdir()
    homes = {"HOME": folder, "MEMWARDEN_HOME": kept / "home", "GIT_TEMPLATE_DIR": ""}
    os.environ.update({name: str(path) for name, path in homes.items()})
    os.environ.pop("MEMWARDEN_DATABASE_URL", None)
    with Workspace(kept / "project") as workspace:
        results = work(workspace)
        lines = surface(workspace.warden, results)
        (receipt,) = [result["receipt"] for _, result in results if result.data.get("receipt")]
        (kept / "receipt.json").write_text(json.dumps(receipt))
        (kept / "token").write_text(workspace.operator_token)
        (kept / "contents.json").write_text(json.dumps(contents(workspace), indent=1))
        workspace.cli("export", kept / "export.jsonl", operator=True)
    target.mkdir()
    (target / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))
    shutil.make_archive(target / "store", "zip", kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(__file__).with_name(version("memwarden")), Path(scratch))
