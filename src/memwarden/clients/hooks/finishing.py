"""Let the check at the end of a turn go on after its hook has answered.

In a server that takes only a thread. With no server, the client waits for the hook's process to
end. So that process hands a stop to a second one, which answers it and then lives on.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from memwarden.clients.hooks.events import read_event
from memwarden.clients.hooks.wire import Reply, Request
from memwarden.project.caller import Caller

if TYPE_CHECKING:
    from memwarden.warden import Warden

_THREAD = "finish the turn's check"


def finish_later(warden: "Warden", unfinished: dict[str, Any], caller: Caller) -> None:
    threading.Thread(
        target=warden.call,
        args=("hook_finish", unfinished),
        kwargs={"caller": replace(caller, waits=True)},
        name=_THREAD,
        daemon=True,
    ).start()


def unfinished_checks() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == _THREAD]


def respond_apart(request: Request) -> Reply | None:
    """None for any event but a stop, and if the second process gives no answer."""
    with suppress(OSError, ValueError, RecursionError):
        if read_event(request.stdin, request.client).moment == "stop":
            second = subprocess.Popen(
                # -P keeps the project's own files from standing in for modules.
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert second.stdin is not None
            assert second.stdout is not None
            with second.stdin:
                second.stdin.write(request.pack())
            with second.stdout:
                return Reply.unpack(second.stdout.read())
    return None


def _answer_and_go_on() -> None:
    from memwarden.clients.hooks.respond import find_project, respond_with
    from memwarden.warden import Warden

    request = Request.unpack(sys.stdin.buffer.read())
    event = read_event(request.stdin, request.client)
    project = find_project(request, event)
    with Warden(project.root) as warden:
        sys.stdout.buffer.write(respond_with(lambda: warden, project, request, event).pack())
        sys.stdout.flush()
        if going_on := unfinished_checks():
            # The end of this output is what lets the first process go.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        for thread in going_on:
            thread.join()


if __name__ == "__main__":
    _answer_and_go_on()
