"""/healthz and /metrics."""

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.responses import Response

from memwarden.ledger.timeline import last_entry
from memwarden.server.http.service import Serving

router = APIRouter(tags=["monitoring"])


class Health(BaseModel):
    status: str


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", openapi_extra={"security": []})
async def health(service: Serving) -> Health:
    """Whether the store answers. It needs no token, so it says no more."""
    await service.glance(lambda call: last_entry(call.read.connection))
    return Health(status="ok")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: Serving) -> Response:
    """Prometheus metrics. Counters are this process's; gauges are the store's."""
    await service.glance(service.metrics.measure_store)
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
