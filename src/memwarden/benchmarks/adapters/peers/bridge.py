"""Serve a library over MCP: `python bridge.py FILE` offers the methods of FILE's `Store` as tools.

It runs in a peer's environment, so it uses the standard library alone.
"""

import json
import runpy
import sys
from typing import Any


def serve(path: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # a library may print
    store = runpy.run_path(path)["Store"]()
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = _call(store, request["params"]) if request["method"] == "tools/call" else {}
            replies.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}))
            replies.write("\n")
            replies.flush()
    store.close()


def _call(store: object, params: dict[str, Any]) -> dict[str, Any]:
    try:
        text, failed = json.dumps(getattr(store, params["name"])(**params["arguments"])), False
    except Exception as error:
        text, failed = f"{type(error).__name__}: {error}", True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


if __name__ == "__main__":
    serve(sys.argv[1])
