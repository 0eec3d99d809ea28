"""What the operator's routes return, as OpenAPI describes it."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from memwarden.enforcement import Mode
from memwarden.memory.browse import Status as MemoryStatus
from memwarden.tasks.board import Authority
from memwarden.tasks.task import Status as TaskStatus
from memwarden.tools.handler import ReviewItem

T = TypeVar("T")
Counts = dict[str, int]


class Open(BaseModel):
    """Passes on the fields that it does not name, as the tool behind it shows them."""

    model_config = ConfigDict(extra="allow")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | None = Field(description="Pass it as `cursor` for the next page. Null at the end")


class Entry(BaseModel):
    # Plain strings, so that an entry that was edited behind the gate can still be looked at.
    entry: int
    at: str
    tool: str
    outcome: str = Field(examples=["ALLOW", "BLOCK", "VIOLATION"])
    code: str | None
    role: str
    agent: str
    session: str
    mode: str | None
    changed: list[str] = Field(description="The rows that it wrote")
    erased: bool
    erased_by: int | None
    payload: dict[str, Any] | None = Field(
        description="Arguments, reason, remedy and what the server saw. Null once purged"
    )


class LedgerPage(Page[Entry]):
    last_entry: int = Field(description="The end of the whole ledger, whatever the filter")


class LedgerNames(BaseModel):
    tools: list[str]
    agents: list[str]
    codes: list[str]


class Brief(Open):
    id: str
    summary: str


class Citation(BaseModel):
    path: str
    start: int
    end: int
    text: str = Field(description="The lines as they are now, with secrets redacted")
    within: list[str] = Field([], description="What they stand under, outermost first")


class Memory(Brief):
    type: str
    status: MemoryStatus
    author: str
    created_at: str
    detail: str | None = None
    key: str | None = None
    observed: str | None = Field(None, description="What the server saw, if it has evidence")
    citations: list[Citation] | None = None
    previously: Brief | None = None
    state: str | None = Field(None, description="Left out while it is live")


class MemoryPage(Page[Memory]):
    pass


class Belief(Open):
    state: str
    confidence: float


class Evidence(Open):
    type: str
    stance: str
    checked: bool


class Change(BaseModel):
    entry: int
    at: str
    tool: str
    agent: str


class MemoryDetail(BaseModel):
    memory: Memory
    belief: Belief
    evidence: list[Evidence]
    derived_from: list[Brief]
    look_alikes: list[Brief]
    history: list[Brief] = Field(description="Its versions, oldest first")
    changes: list[Change]


class Task(Open):
    id: str
    title: str
    check: str | None
    status: TaskStatus
    parent: str | None
    section: str | None
    basis: str | None = None
    note: str | None = None


class TaskPage(Page[Task]):
    total: int
    authority: Authority
    file: str
    problem: str | None
    warnings: list[str] = Field([], description="Check lines that cannot be read or run")
    counts: Counts = Field(description="Of all tasks, by status")


class TaskDetail(BaseModel):
    task: Task
    changes: list[Entry] = Field(description="The last entries that changed it, newest first")


class ReviewPage(Page[ReviewItem]):
    total: int


class Successes(BaseModel):
    claimed: int
    enforced: int


class Totals(BaseModel):
    outcomes: Counts
    codes: Counts
    successes: Successes


class Block(BaseModel):
    code: str
    count: int
    remedy: str


class Bucket(BaseModel):
    at: str
    outcomes: Counts


class Timeline(BaseModel):
    step_seconds: int
    buckets: list[Bucket]


class PolicyState(BaseModel):
    state: str
    note: str
    ceiling: Mode


class MemoryHealth(BaseModel):
    score: float
    mu: float
    delta: int
    unresolved: int


class Audit(BaseModel):
    entry: int
    at: str


class Chain(BaseModel):
    last_entry: int
    hash: str
    open_violations: int
    last_audit: Audit | None = Field(description="The last `audit_verify`")


class Overview(BaseModel):
    project: str
    store: str
    public_key: str
    commit: str | None
    commands: bool = Field(description="Whether this server runs command evidence")
    signed_in_as: str
    policy: PolicyState
    memories: Counts = Field(description="Live ones, by type")
    ledger: Totals
    blocks: list[Block] = Field(description="The reasons for BLOCK, commonest first")
    timeline: Timeline
    review: Counts = Field(description="What awaits the operator, by kind")
    health: MemoryHealth
    chain: Chain
