"""One use of an agent's own tool, whichever client reported it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["edit", "shell", "check", "other"]
"""`check`: one of ours that may run code or write the task file. `other`: another server's."""


@dataclass(frozen=True)
class Action:
    kind: Kind
    tool: str
    use_id: str
    """The same before and after the tool runs."""
    paths: tuple[str, ...] = ()
    """Absolute: what it will write or delete, as far as it says."""
    command: str = ""
    background: bool = False
    names_hook_switch: bool = False
    """Its new text holds a setting that turns hooks off."""
