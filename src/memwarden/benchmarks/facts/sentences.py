"""A labelled sentence about a repository, and the two ways in which an agent cites its code."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

Style = Literal["pattern", "lines"]
STYLES: tuple[Style, ...] = ("pattern", "lines")

_Text = Annotated[str, Field(min_length=1)]
# A hash, a tag or a branch, and nothing that git could take for an option.
_Commit = Annotated[str, Field(pattern=r"^\w[\w./~^+-]*$")]


class Evidence(BaseModel):
    type: _Text
    content: _Text


class Lines(BaseModel):
    path: _Text
    start: int = Field(ge=1)
    end: int

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("end is before start")
        return self


class Later(BaseModel):
    commit: _Commit
    accept: bool
    """Whether the sentence is still true at that commit."""


class Sentence(BaseModel):
    repo: str
    commit: _Commit
    claim: _Text
    accept: bool
    """Whether it is true."""
    evidence: list[Evidence] = []
    cite: list[Lines] = []
    later: Later | None = None

    @field_validator("repo")
    @classmethod
    def _is_a_name(cls, repo: str) -> str:
        if not repo.isprintable() or {"", ".", ".."} & set(repo.split("/")):
            raise ValueError("must be OWNER/NAME or NAME")
        return repo

    @model_validator(mode="after")
    def _can_be_measured(self) -> Self:
        if not self.evidence and not self.cite:
            raise ValueError("it has neither `evidence` nor `cite`")
        if self.later and not self.accept:
            raise ValueError("`later` is only for a sentence that is true at `commit`")
        return self

    def evidence_by(self, style: Style) -> list[dict[str, str]]:
        """Empty if the row does not give that style."""
        if style == "pattern":
            return [item.model_dump() for item in self.evidence]
        return [{"type": "lines", "content": f"{c.path}:{c.start}-{c.end}"} for c in self.cite]

    def names(self, path: str) -> bool:
        parts = [part for item in self.evidence for part in item.content.split("::")]
        return path in [*parts, *(lines.path for lines in self.cite)]
