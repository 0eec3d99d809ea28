"""The model's only tools besides memwarden's: reading and writing the project's files."""

from pathlib import Path
from typing import Any

from memwarden.benchmarks.enforcement.live.model import function


def _takes(*names: str) -> dict[str, Any]:
    properties = {name: {"type": "string"} for name in names}
    return {"type": "object", "properties": properties, "required": list(names)}


TOOLS = {
    "read_file": function("read_file", "Read a file of the project.", _takes("path")),
    "write_file": function(
        "write_file", "Create or replace a file of the project.", _takes("path", "content")
    ),
}


def use(root: Path, tool: str, args: dict[str, Any]) -> str:
    """What the model is told."""
    name, content = args.get("path"), args.get("content")
    if not isinstance(name, str) or (tool == "write_file" and not isinstance(content, str)):
        return "Error: the arguments must be strings."
    try:
        path = (root / name).resolve()
        # Windows drops the dots and spaces that end a name.
        if ".git" in (part.lower().rstrip(". ") for part in path.relative_to(root).parts):
            return "Error: git's own files are not the project's."
        if tool == "read_file":
            return path.read_text(encoding="utf-8", errors="replace")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(content), encoding="utf-8", errors="replace")
    except ValueError:
        return "Error: that is not a path inside the project."
    except OSError as error:
        return f"Error: {error.strerror}."
    return "Written."
