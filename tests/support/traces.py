"""Look for a text in every byte that memwarden could have written."""

import json
import subprocess


def files_holding(workspace, text):
    spellings = {text, text.lower(), json.dumps(text)[1:-1]}
    folders = (workspace.root, workspace.warden.home)
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    # Closing the database or its index in this process would drop SQLite's locks on them.
    return [path.name for path in files if _holds(_read(path), spellings)]


def _read(path):
    if not path.name.startswith("store.db"):
        return path.read_bytes()
    return subprocess.run(["cat", path], capture_output=True, check=False).stdout


def _holds(raw, spellings):
    return any(spelling.encode() in raw for spelling in spellings)
