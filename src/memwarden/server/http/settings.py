"""What the operator chooses for a server, and which addresses are its own. Light to import."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from memwarden.enforcement import limits


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8377
    names: tuple[str, ...] = ()
    """Host names that clients use for this server, beside the loopback ones."""
    requests_a_minute: int = 6000
    """For each token. 0 sets no limit."""
    body_bytes: int = limits.MESSAGE_BYTES


_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::([0-9]{1,5}))?")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    name: str
    port: int | None


def parse(authority: str) -> Address | None:
    """`name`, `name:port` or `[ipv6]:port`."""
    if (match := _AUTHORITY.fullmatch(authority.lower())) is None:
        return None
    return Address(match[1] or match[2], int(match[3]) if match[3] else None)


def is_loopback(name: str) -> bool:
    address = _as_ip(name)
    return address.is_loopback if address else name == "localhost"


def client_of(scope: Mapping[str, Any]) -> str:
    """For the log. A proxy on this host may have passed on any text as the client's address."""
    host, _ = scope.get("client") or ("", 0)
    return str(_as_ip(host.partition("%")[0]) or "unknown")


def _as_ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


class OwnAddresses:
    def __init__(self, settings: Settings) -> None:
        self._named = [address for name in settings.names if (address := parse(name))]
        self._names = {settings.host.lower(), *(address.name for address in self._named)}
        self._on_the_network = not is_loopback(settings.host)

    def has_host(self, header: str) -> bool:
        if (host := parse(header)) is None:
            return False
        # DNS rebinding needs a name, so a bare address is safe, and health probes use one.
        bare = self._on_the_network and _as_ip(host.name) is not None
        return bare or is_loopback(host.name) or host.name in self._names

    def has_origin(self, header: str, host_header: str) -> bool:
        """Another port is another origin: the agent's own dev server may be listening there."""
        scheme, _, authority = header.partition("://")
        origin, host = parse(authority), parse(host_header)
        if origin is None or host is None or scheme not in _DEFAULT_PORTS:
            return False
        default = _DEFAULT_PORTS[scheme]
        own = [host, *self._named]
        if is_loopback(origin.name) and is_loopback(host.name):
            own.append(Address(origin.name, host.port))
        wanted = (origin.name, origin.port or default)
        return any((address.name, address.port or default) == wanted for address in own)
