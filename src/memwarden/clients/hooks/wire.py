"""How a hook reaches a running server.

This is all that a hook loads when one is running, so it imports built-in modules only:
`json`, `socket` or `pathlib` would each cost about as much as starting Python.
"""

import _socket
import os
import stat
import zlib

ANSWER_SECONDS = 15
WAIT = b"\1"
"""Sent ahead of the answer to a stop, which may run a check."""
_STOP_SECONDS = 590


class Request:
    """What the hook's process knows: its options, its environment and its input."""

    def __init__(
        self, client: str, project: str, launched_in: str, cwd: str, session: str, stdin: bytes
    ) -> None:
        self.client = client
        self.project = project
        self.launched_in = launched_in
        self.cwd = cwd
        self.session = session
        self.stdin = stdin

    def pack(self) -> bytes:
        texts = (self.client, self.project, self.launched_in, self.cwd, self.session)
        return b"\0".join([*map(os.fsencode, texts), self.stdin])

    @classmethod
    def unpack(cls, data: bytes) -> "Request":
        *texts, stdin = data.split(b"\0", 5)
        client, project, launched_in, cwd, session = map(os.fsdecode, texts)
        return cls(client, project, launched_in, cwd, session, stdin)


class Reply:
    def __init__(self, status: int = 0, stdout: str = "", stderr: str = "") -> None:
        self.status = status
        self.stdout = stdout
        self.stderr = stderr

    def pack(self) -> bytes:
        """The status goes last, so that a reply which was cut short does not unpack."""
        return f"{self.stdout}\0{self.stderr}\0{self.status}".encode(errors="replace")

    @classmethod
    def unpack(cls, data: bytes) -> "Reply":
        stdout, stderr, status = data.decode().split("\0")
        return cls(int(status), stdout, stderr)


def socket_folder() -> str | None:
    """Short, as socket paths must be, and free of TMPDIR, which clients set for some children."""
    return f"/tmp/memwarden-{os.getuid()}" if hasattr(os, "getuid") else None


def is_private(folder: str) -> bool:
    try:
        found = os.lstat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def socket_prefix(root: str) -> str:
    """A collision is harmless: a server declines what is not for its own project."""
    return f"{zlib.crc32(os.fsencode(root)):08x}-"


def ask_server(request: Request) -> Reply | None:
    for path in _sockets(request.project or request.launched_in or request.cwd):
        try:
            return Reply.unpack(_exchange(path, request.pack()))
        except TimeoutError:
            return None
        except (OSError, ValueError):
            continue
    return None


def receive(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def _sockets(start: str) -> list[str]:
    """Those of the servers for this folder, then for the folders above it."""
    folder = socket_folder()
    if folder is None or not is_private(folder):
        return []
    names = os.listdir(folder)  # noqa: PTH208
    parts = os.path.realpath(start).split("/")
    prefixes = (socket_prefix("/".join(parts[:n]) or "/") for n in range(len(parts), 0, -1))
    return [f"{folder}/{name}" for prefix in prefixes for name in names if name.startswith(prefix)]


def _exchange(path: str, data: bytes) -> bytes:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(ANSWER_SECONDS)
        connection.connect(path)
        connection.sendall(data)
        connection.shutdown(_socket.SHUT_WR)
        if connection.recv(1, _socket.MSG_PEEK) == WAIT:
            connection.recv(1)
            connection.settimeout(_STOP_SECONDS)
        return receive(connection)
    finally:
        connection.close()
