"""JSON replies, and the refusals that the server gives before the gate is asked."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.responses import JSONResponse


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        # ASCII, as a refusal may quote a lone surrogate, which UTF-8 cannot carry.
        return json.dumps(content, separators=(",", ":"), default=str).encode()


class Problem(BaseModel):
    """Why the server refused a request."""

    error: str
    reason: str
    remedy: str


class Refused(Exception):
    def __init__(
        self,
        status: int,
        error: str,
        reason: str,
        remedy: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(error)
        self.status = status
        self.problem = Problem(error=error, reason=reason, remedy=remedy)
        self.headers = dict(headers or {})
        if status == 401:
            self.headers["WWW-Authenticate"] = 'Bearer realm="memwarden"'

    def reply(self) -> JsonReply:
        return JsonReply(self.problem.model_dump(), self.status, self.headers)


def no_credential() -> Refused:
    return Refused(
        401,
        "unauthenticated",
        "The token is missing, unknown or revoked.",
        "Send `Authorization: Bearer TOKEN`. The operator makes one with `memwarden token create`.",
    )


def store_unavailable() -> Refused:
    """For callers who are not known, and so are not told where the store is."""
    reason = "The store does not answer."
    return Refused(503, "store_unavailable", reason, "Try again, or see the server's log.")


def operator_only() -> Refused:
    remedy = "An agent reads through the tools, at /api/tools/NAME or /mcp."
    return Refused(403, "operator_only", "This needs an operator's token.", remedy)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """OpenAPI's list of a route's refusals."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


_MEANINGS = {
    401: "No valid token",
    403: "A foreign Origin, or an agent's token on an operator's route",
    404: "Nothing has that id",
    409: "A file of the project cannot be read",
    413: "The body is too large",
    421: "A foreign Host",
    422: "A parameter is not valid",
    429: "This token's rate limit is spent",
    503: "The store cannot be reached",
}
