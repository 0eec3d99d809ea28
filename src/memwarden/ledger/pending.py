"""What a call's entry will carry, whether the call ends in ALLOW or in BLOCK."""

from dataclasses import dataclass, field

from memwarden.enforcement import Code
from memwarden.enforcement.audit import Finding
from memwarden.store.models import Json, Record


@dataclass
class Pending:
    findings: list[Finding]
    """The reader's own list. Each becomes a VIOLATION in an entry of its own."""
    notes: Json = field(default_factory=dict)
    kept: list[Record] = field(default_factory=list)
    refusal_fields: Json = field(default_factory=dict)
    """Added to the result if the call ends in BLOCK."""

    def note(self, **facts: object) -> None:
        """Add to the entry's erasable payload."""
        self.notes.update(facts)

    def keep(self, record: Record) -> None:
        """Store a record with the entry."""
        self.kept.append(record)

    def violation(self, finding: Finding | Code, *old: str) -> None:
        """Recorded once for each fingerprint."""
        if isinstance(finding, Code):  # OLD
            finding = Finding(finding, old[0], old[1])
        self.findings.append(finding)
