"""The agent's contract. AGENTS.md is its one source."""

from pathlib import Path

BLOCK_BEGIN = "<!-- memwarden:begin -->"
BLOCK_END = "<!-- memwarden:end -->"


def agent_contract() -> str:
    package = Path(__file__).resolve().parents[1]
    packaged = package / "AGENTS.md"
    # A wheel carries a copy; an editable install reads the checkout's own.
    source = packaged if packaged.exists() else package.parents[1] / "AGENTS.md"
    return source.read_text(encoding="utf-8")
