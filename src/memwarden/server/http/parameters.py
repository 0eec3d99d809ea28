"""Query parameters that several routes take, and the paging behind them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema

from memwarden.enforcement import limits
from memwarden.store.models import Json
from memwarden.text.canonical import timestamp
from memwarden.text.times import parse_time
from memwarden.tools.declaration import Storable

T = TypeVar("T")

_TIME = WithJsonSchema(
    {
        "type": "string",
        "description": "ISO 8601 (UTC by default), or an age such as 2h",
        "anyOf": [{"format": "date-time"}, {"format": "date"}, {"pattern": "^[0-9]{1,5}[smhdw]$"}],
    }
)
_TEXT = Field(max_length=limits.LABEL_CHARS, json_schema_extra={"pattern": r"^[^\x00]*$"})

Number = Annotated[int, Field(ge=0, le=2**53)]
Name = Annotated[str, _TEXT, Storable]
Since = Annotated[str, _TIME, AfterValidator(lambda text: timestamp(parse_time(text)))]
Until = Annotated[
    str, _TIME, AfterValidator(lambda text: timestamp(parse_time(text, end_of_day=True)))
]


class Parameters(BaseModel):
    """A misspelt filter is refused: ignored, it would answer another question."""

    model_config = ConfigDict(extra="forbid")


class Paged(Parameters):
    cursor: Number | None = Field(None, description="The `next` of the page before")
    limit: int = Field(50, ge=1, le=200)

    def page(self, placed: Iterable[tuple[int, T]]) -> Json:
        """`placed` starts after the cursor, and pairs each item with the cursor that follows it."""
        taken = list(islice(placed, self.limit + 1))
        more = len(taken) > self.limit
        items = [item for _, item in taken[: self.limit]]
        return {"items": items, "next": taken[-2][0] if more else None}

    def page_of(self, whole: Sequence[T]) -> Json:
        start = self.cursor or 0
        rest: Iterator[tuple[int, T]] = enumerate(whole[start:], start + 1)
        return self.page(rest) | {"total": len(whole)}
