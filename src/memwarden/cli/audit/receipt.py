"""memwarden audit receipt."""

import json as json_text
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption
from memwarden.cli.output import say, say_json
from memwarden.project.home import find_home
from memwarden.project.layout import Project
from memwarden.text.display import counted, shorten
from memwarden.text.encoding import decode

if TYPE_CHECKING:
    from memwarden.ledger.receipts import Receipt


def receipt(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A purge's receipt.")],
    key: Annotated[str | None, typer.Option(help="The signer's public key, in hex.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Open no store.")] = False,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Check a purge's receipt: its signature, and that what it names is gone from the store.

    Example: memwarden audit receipt ivy.json
    """
    in_store = not offline and (project is not None or _has_store(Project.find()))
    try:
        read = _read(file)
    except (OSError, ValueError, RecursionError) as error:
        faults = [f"{file} is not a receipt: {shorten(str(error), 200)}"]
    else:
        faults = _faults(read, key and key.strip().lower(), project, in_store)
    if json:
        say_json({"valid": not faults, "store_checked": in_store, "faults": faults})
    elif faults:
        say("\n".join(["FAIL", *faults]))
    else:
        payloads = counted(len(read.payloads), "ledger payload")
        erased = f"{counted(len(read.memories), 'memory')} and {payloads}"
        say(f"PASS: entry {read.entry} erased {erased} at {read.at}.\nSigned by {read.signer}.")
        say("They are still gone from the store." if in_store else "No store was checked.")
    raise typer.Exit(1 if faults else 0)


def _has_store(project: Project) -> bool:
    return project.store_path.exists() or project.membership_path.exists()


def _read(file: Path) -> "Receipt":
    """The receipt alone, or a whole result that has one."""
    from memwarden.ledger.receipts import Receipt

    data = json_text.loads(decode(file.read_bytes()).text)
    return Receipt.model_validate(data.get("receipt", data) if isinstance(data, dict) else data)


def _faults(read: "Receipt", key: str | None, project: Path | None, in_store: bool) -> list[str]:
    from memwarden.ledger.keys import is_known
    from memwarden.ledger.receipts import faults_in_store

    if not read.is_intact():
        return ["The signature does not fit: the receipt was altered."]
    if key and key != read.signer:
        return ["It was signed by another key than the one given."]
    known, faults = bool(key) or is_known(find_home(), read.signer), []
    if in_store:
        with acting(project) as actor, actor.warden.reading() as call:
            faults = faults_in_store(read, call.read, call.site.store.id)
            known = known or call.read.knows(read.signer)
    unknown = "Its signer is not known here. Get the public key from its owner, and pass --key."
    return faults + [unknown] * (not known)
