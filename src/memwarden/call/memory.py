"""What a call may use of memory/."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memwarden.call.evidence import EvidenceParts
from memwarden.store.models import Json, Memory

if TYPE_CHECKING:
    from memwarden.memory.browse import MemoryFilter
    from memwarden.memory.sleep.health import Health
    from memwarden.memory.standing import Standings


class _Forwards:  # OLD
    def __init__(self, call: Any) -> None:
        self.call = call

    def page(self, wanted: "MemoryFilter", cursor: int | None) -> Iterator[tuple[int, Json]]:
        from memwarden.memory.browse import browse

        return browse(self.call, wanted, cursor)

    def explain(self, memory: Memory, assume: Mapping[str, bool] | None) -> Json:
        from memwarden.memory.beliefs.explanation import explain

        return explain(self.call, memory, assume)

    def current(self) -> "Health":
        from memwarden.memory.sleep.health import HealthCache

        cache: HealthCache = self.call.shared(HealthCache)
        return cache.current(self.call)

    def count_live(self) -> int:
        from memwarden.memory.sleep.health import count_live

        return count_live(self.call)


class MemoryParts(EvidenceParts):
    """Each part is built when it is first asked for."""

    @cached_property
    def standings(self) -> "Standings":
        from memwarden.memory.standing import Standings

        return Standings(self)

    @cached_property
    def browser(self) -> _Forwards:
        return _Forwards(self)

    explainer = health = property(_Forwards)
