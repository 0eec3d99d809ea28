"""What a call returns."""

from dataclasses import dataclass
from typing import Any

from memwarden.enforcement.codes import Code, Outcome
from memwarden.enforcement.gate import Refusal


@dataclass(frozen=True)
class Result:
    """`data` and `text` each say everything, since a client may show the model only one."""

    data: dict[str, Any]
    text: str

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.data["outcome"])

    @property
    def allowed(self) -> bool:
        return self.outcome is Outcome.ALLOW

    @property
    def entry(self) -> int | None:
        """Its ledger number. None only for a BLOCK given because the ledger cannot be written."""
        number: int | None = self.data["entry"]
        return number

    @property
    def code(self) -> Code | None:
        return None if self.allowed else Code(self.data["code"])

    def __getitem__(self, name: str) -> Any:
        return self.data[name]


def blocked(refusal: Refusal, entry: int | None, fields: dict[str, Any] | None = None) -> Result:
    data = (fields or {}) | {
        "outcome": Outcome.BLOCK.value,
        "entry": entry,
        "code": refusal.code.value,
        "reason": refusal.reason,
        "remedy": refusal.remedy,
    }
    place = "not recorded" if entry is None else f"entry {entry}"
    text = f"BLOCK {refusal.code} ({place}): {refusal.reason}\nRemedy: {refusal.remedy}"
    return Result(data, text)
