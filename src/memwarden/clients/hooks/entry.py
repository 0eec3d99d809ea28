"""The hook's process: ask a running server, or else decide here."""

import os
import sys

from memwarden.clients.hooks.wire import Request, ask_server

_CLIENTS = ("claude-code", "cursor", "vscode", "codex", "gemini")
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR")
_EVENT_MIB = 32
_USAGE = f"Usage: memwarden hook [--client {'|'.join(_CLIENTS)}] [--project FOLDER] < EVENT.json\n"


def main(argv: list[str]) -> int:
    """`argv` is what follows `hook`."""
    options = _options(argv)
    if options is None or sys.stdin.isatty():
        sys.stderr.write(_USAGE)
        return 2
    stdin = sys.stdin.buffer.read((_EVENT_MIB << 20) + 1)
    if len(stdin) > _EVENT_MIB << 20:
        while sys.stdin.buffer.read(1 << 16):  # the client is still writing
            pass
        sys.stderr.write(
            f"memwarden BLOCK LIMIT_EXCEEDED: An event is limited to {_EVENT_MIB} MiB.\n"
        )
        return 2
    request = Request(
        client=options["--client"],
        project=options["--project"],
        launched_in=next(filter(None, map(os.environ.get, _PROJECT_VARIABLES)), ""),
        cwd=_cwd(),
        session=os.environ.get("CLAUDE_CODE_SESSION_ID", ""),
        stdin=stdin,
    )
    reply = ask_server(request)
    if reply is None:
        from memwarden.clients.hooks.finishing import respond_apart
        from memwarden.clients.hooks.respond import respond

        reply = respond_apart(request) or respond(request)
    sys.stdout.write(reply.stdout)
    sys.stderr.write(reply.stderr)
    return reply.status


def _options(argv: list[str]) -> dict[str, str] | None:
    words = [part for word in argv for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    given = dict(zip(words[::2], words[1::2], strict=False))
    options = {"--client": "", "--project": ""}
    if len(words) % 2 or given.keys() - options or given.get("--client", "") not in ("", *_CLIENTS):
        return None
    return options | given


def _cwd() -> str:
    try:
        return os.getcwd()  # noqa: PTH109
    except OSError:  # the agent deleted the folder that it was in
        return "/"
