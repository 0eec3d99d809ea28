"""Find the caller from a bearer token or from a console session."""

from starlette.requests import HTTPConnection

from memwarden.project.caller import Caller
from memwarden.server.http.service import Service
from memwarden.text.canonical import short_hash
from memwarden.tools.tokens import caller_for, session_caller

KEY_HEADER = "Memwarden-Console"


def cookie_name(request: HTTPConnection) -> str:
    """Browsers share cookies between ports, and a person may serve two projects."""
    return f"memwarden_{short_hash(request.headers.get('host', ''))[:8]}"


async def identify(service: Service, request: HTTPConnection) -> Caller | None:
    """The cookie alone opens only the console's own files.

    Any other server on this host is sent the cookie too, and any page can make a browser send
    it. So data and actions also need the key, which only this origin's scripts can read.
    """
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await service.glance(lambda call: caller_for(call, token, channel="http"))
    if not (cookie := request.cookies.get(cookie_name(request))):
        return None
    key = None if is_console_file(request) else request.headers.get(KEY_HEADER, "")
    return await service.glance(lambda call: session_caller(call, cookie, key))


def is_console_file(request: HTTPConnection) -> bool:
    path = request.scope["path"]
    return request.scope["method"] in ("GET", "HEAD") and (
        path == "/" or path.startswith("/static/")
    )
