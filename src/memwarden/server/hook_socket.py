"""Answer hooks from inside the running server, which spares each of them a cold start.

The socket carries hook events and nothing else, and every one is decided as an agent's.
"""

import contextlib
import os
import socket
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memwarden.clients.hooks import wire
from memwarden.project.layout import Project

if TYPE_CHECKING:
    from memwarden.warden import Warden


@contextlib.contextmanager
def listening(project: Project, warden: Callable[[], "Warden"]) -> Iterator[None]:
    """Where no private socket can be had, hooks take their slower path."""
    path = _free_path(project)
    listener = _listen(path) if path else None
    if path is None or listener is None:
        yield
        return
    threading.Thread(target=_accept, args=(listener, project, warden), daemon=True).start()
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        listener.close()


def _free_path(project: Project) -> Path | None:
    folder = wire.socket_folder()
    if folder is None:
        return None
    with contextlib.suppress(OSError):
        Path(folder).mkdir(mode=0o700)
    if not wire.is_private(folder):
        return None
    _remove_abandoned(Path(folder))
    prefix = wire.socket_prefix(str(project.root))
    return Path(folder, f"{prefix}{os.urandom(4).hex()}-{os.getpid()}")


def _remove_abandoned(folder: Path) -> None:
    """A server that is killed leaves its socket behind."""
    for path in folder.iterdir():
        try:
            os.kill(int(path.name.rpartition("-")[2]), 0)
        except ProcessLookupError:
            path.unlink(missing_ok=True)
        except (OSError, ValueError):
            continue


def _listen(path: Path) -> socket.socket | None:
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen()
    except OSError:
        listener.close()
        return None
    return listener


def _accept(listener: socket.socket, project: Project, warden: Callable[[], "Warden"]) -> None:
    with contextlib.suppress(OSError):  # the listener was closed
        while True:
            connection, _ = listener.accept()
            arguments = (connection, project, warden)
            threading.Thread(target=_answer, args=arguments, daemon=True).start()


def _answer(connection: socket.socket, project: Project, warden: Callable[[], "Warden"]) -> None:
    """Closing without a reply sends the hook to another server, or down its slower path."""
    from memwarden.clients.hooks.events import read_event
    from memwarden.clients.hooks.respond import find_project, respond_with

    with connection, contextlib.suppress(OSError, ValueError, RecursionError):
        connection.settimeout(wire.ANSWER_SECONDS)
        request = wire.Request.unpack(wire.receive(connection))
        event = read_event(request.stdin, request.client)
        if find_project(request, event).root == project.root:
            if event.moment == "stop":
                connection.sendall(wire.WAIT)
            connection.sendall(respond_with(warden, project, request, event).pack())
