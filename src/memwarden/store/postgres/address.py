"""A database URL, read so that no message can show its password."""

import re
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memwarden.enforcement.failures import StoreUnavailable
from memwarden.project.membership import DATABASE_VARIABLE

_SCHEME = re.compile(r"postgres(?:ql)?(?:\+psycopg2?)?://", re.IGNORECASE)
_DEFAULTS = {
    "application_name": "memwarden",
    "connect_timeout": "5",
    # So that a server which has vanished is a failed call, and not one that hangs.
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


class Address:
    def __init__(self, url: str) -> None:
        self._parameters = _parse(url)

    def __str__(self) -> str:
        host, port, name = (self._parameters.get(key, "") for key in ("host", "port", "dbname"))
        return f"postgresql://{quote(host, safe=',:')}{f':{port}' if port else ''}/{name}"

    def connect(self) -> psycopg.Connection[Any]:
        parameters: dict[str, Any] = _DEFAULTS | self._parameters | {"client_encoding": "UTF8"}
        return psycopg.connect(autocommit=True, **parameters)


def _parse(url: str) -> dict[str, str]:
    malformed = StoreUnavailable(
        f"{DATABASE_VARIABLE} is not a PostgreSQL URL. It is not shown: it may hold a password.",
        "Ask the person to set it to postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of "
        "@ / % ? and spaces in the password percent-encoded, or to unset it for SQLite.",
    )
    if (scheme := _SCHEME.match(url)) is None:
        raise malformed
    try:
        parsed = conninfo_to_dict(f"postgresql://{url[scheme.end() :]}")
    except (psycopg.Error, ValueError):  # the driver's message quotes the URL
        raise malformed from None
    found = {name: str(value) for name, value in parsed.items()}
    # A bare @ or / in a password leaves the rest of it in the parts that messages show.
    spilt = "@" in found.get("host", "") + found.get("dbname", "")
    if spilt or not re.fullmatch(r"[\d,]*", found.get("port", "")):
        raise malformed
    return found
