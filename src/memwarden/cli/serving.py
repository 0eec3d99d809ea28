"""Start the HTTP server, and say where it is."""

import os
import sys
import threading
import webbrowser

from memwarden.cli.actor import Actor
from memwarden.cli.output import fail, say
from memwarden.evidence.tree import commit_of
from memwarden.server.http.console import SIGN_IN
from memwarden.server.http.running import address_of, listen, run
from memwarden.server.http.service import LINK_MINUTES, Service
from memwarden.server.http.settings import Settings, is_loopback


def serve_until_interrupted(actor: Actor, settings: Settings, browse: bool = False) -> None:
    service = Service(actor.warden, settings)
    with actor.warden.reading() as call:
        commands = call.policy.serve.commands
    try:
        listener = listen(settings)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        fail(f"Cannot listen on {settings.host}:{settings.port}: {cause}. Try --port or --host.")
    with listener:
        address, project = address_of(listener), actor.warden.project
        commit = commit_of(project)
        say(f"memwarden is serving {project.root} on {address}")
        say(f"  Evidence  checked in this checkout, {f'at {commit}' if commit else 'no commit'}")
        say(f"  Commands  {'run here' if commands else 'off ([serve] commands turns them on)'}")
        say(f"  MCP       {address}/mcp")
        say(f"  REST      {address}/api/tools/NAME, described at /openapi.json")
        say("  Tokens    memwarden token create --role agent NAME")
        if actor.caller.is_operator:
            say(f"  Console   {_sign_in_link(address, service, actor)}")
            say(f"            The link works once, within {LINK_MINUTES} minutes.")
            if browse:
                _open_browser(_sign_in_link(address, service, actor))
        else:
            say("  Console   no link, as no operator started this. An operator's token opens it.")
        if not is_loopback(settings.host):
            say("Tokens cross the network in the clear: put a TLS proxy in front.", error=True)
        run(service, listener)


def _sign_in_link(address: str, service: Service, actor: Actor) -> str:
    return f"{address}{SIGN_IN}?code={service.links.issue(actor.caller)}"


def _open_browser(link: str) -> None:
    """With no display, `webbrowser` would give this terminal to a text browser."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
