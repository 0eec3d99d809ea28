"""memwarden serve."""

from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import ProjectOption
from memwarden.enforcement.limits import MIB
from memwarden.server.http.addresses import parse
from memwarden.server.http.settings import Settings

_DEFAULT = Settings()


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 takes a free one.")
    ] = _DEFAULT.port,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _DEFAULT.host,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[:PORT]", help="A name that clients use for it. Repeatable."),
    ] = None,
    rate_limit: Annotated[
        int, typer.Option(min=0, help="Requests a minute for each token. 0: no limit.")
    ] = _DEFAULT.requests_a_minute,
    max_body: Annotated[
        int, typer.Option(min=1, help="The largest request, in MiB.")
    ] = _DEFAULT.body_bytes // MIB,
    project: ProjectOption = None,
) -> None:
    """Serve MCP over HTTP, the REST API and the console.

    Example: memwarden serve --port 8377
    """
    from memwarden.cli.serving import serve_until_interrupted

    if not host.strip():
        raise typer.BadParameter("--host needs an address, such as 127.0.0.1")
    for name in allow_host or []:
        if parse(name) is None:
            raise typer.BadParameter(f"--allow-host takes NAME or NAME:PORT, not {name!r}")
    settings = Settings(
        host=host,
        port=port,
        names=tuple(allow_host or ()),
        requests_a_minute=rate_limit,
        body_bytes=max_body * MIB,
    )
    with acting(project) as actor:
        serve_until_interrupted(actor, settings)
