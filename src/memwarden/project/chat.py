"""One request to an OpenAI-compatible chat endpoint."""

import json
from collections.abc import Mapping
from typing import Any

from memwarden.enforcement import limits

_REPLY_BYTES = limits.MIB


def chat(base_url: str, key: str | None, request: Mapping[str, Any], timeout: float) -> Any:
    """The parsed reply. Raises httpx2's errors, or ValueError for a reply that is no use."""
    import httpx2

    url = httpx2.URL(base_url.rstrip("/") + "/chat/completions")
    body = bytearray()
    with httpx2.stream(
        "POST",
        url,
        json=request,
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=timeout,
        # Text meant for a local model must not go through a proxy.
        trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),
    ) as response:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _REPLY_BYTES:
                raise ValueError("the reply is over 1 MiB")
    return json.loads(body)
