"""/healthz and /metrics."""

from contextlib import suppress

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.responses import PlainTextResponse, Response

from memwarden.ledger.timeline import last_entry
from memwarden.server.http.replies import Refused
from memwarden.server.http.service import Serving
from memwarden.warden.failures import logged_as_warning

router = APIRouter(tags=["monitoring"])


class Health(BaseModel):
    status: str


@router.get("/healthz", openapi_extra={"security": []})
def health(service: Serving) -> Health:
    """Whether the store answers. It needs no token, so it says no more."""
    with suppress(Exception), service.warden.reading() as call:
        last_entry(call.read.connection)
        return Health(status="ok")
    raise Refused(503, "store_unavailable", "The store does not answer.", "See the server's log.")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Serving) -> Response:
    """Prometheus metrics. Counters are this process's; gauges are the store's."""
    with logged_as_warning("the store was not measured"), service.warden.reading() as call:
        service.metrics.measure_store(call)
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
