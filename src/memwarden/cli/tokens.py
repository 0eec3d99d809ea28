"""memwarden token."""

from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.output import (
    JsonOption,
    ProjectOption,
    YesOption,
    report,
    require_allowed,
    say,
    say_json,
    table,
)
from memwarden.enforcement import Mode, Role

NameArgument = Annotated[str, typer.Argument(help="The name that the ledger shows for it.")]


def create(
    name: NameArgument,
    role: Annotated[Role, typer.Option(help="What its holder may do.")] = Role.AGENT,
    ceiling: Annotated[
        Mode, typer.Option(case_sensitive=False, help="The highest mode that it may declare.")
    ] = Mode.STRICT,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Create a token. It is shown once. Operator only.

    Example: memwarden token create --role agent ci-bot
    """
    with acting(project) as actor:
        result = actor.call("token_create", name=name, role=role.value, ceiling=ceiling.value)
    require_allowed(result, json)
    if json:
        say_json(result.data)
    else:
        say(f"Token for {name} ({role}, ceiling {ceiling}). It is not shown again:", error=True)
        say(result["token"])


def revoke(
    name: NameArgument,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Revoke a token at once. Operator only.

    Example: memwarden token revoke ci-bot
    """
    with acting(project) as actor:
        report(actor.call("token_revoke", name=name), json)


def list_tokens(project: ProjectOption = None, json: JsonOption = False) -> None:
    """List the tokens in force. Operator only.

    Example: memwarden token list
    """
    with acting(project) as actor:
        result = require_allowed(actor.call("token_list"), json)
    if json:
        say_json(result.data)
    else:
        columns = ("name", "role", "ceiling", "created_at")
        table(columns, ([token[name] for name in columns] for token in result["tokens"]))
