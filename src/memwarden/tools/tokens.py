"""Bearer tokens: stored hashed, each with a role and a mode ceiling."""

import secrets
from typing import Annotated, ClassVar

from pydantic import StringConstraints

from memwarden.call import Apply, Call, Caller
from memwarden.enforcement import Blocked, Code, Mode, Role
from memwarden.ledger.change import Change
from memwarden.project.caller import Channel
from memwarden.store.models import Json, Record
from memwarden.text.canonical import sha256
from memwarden.tools.contract import OPERATOR, NoArguments
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import answer, handles

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$")]


class Token(Record):
    """Its id is the secret's SHA-256."""

    kind: ClassVar[str] = "token"
    grants_authority: ClassVar[bool] = True
    name: str
    role: Role
    ceiling: Mode
    created_at: str

    def describe(self) -> Json:
        return self.model_dump(mode="json", exclude={"id", "scope"})


class CreateArguments(Arguments):
    name: Name
    role: Role
    ceiling: Mode = Mode.STRICT


class RevokeArguments(Arguments):
    name: Name


def caller_for(call: Call, secret: str, channel: Channel) -> Caller | None:
    """Each token is one session, and so has a mode of its own."""
    token = call.read.record(Token, sha256(secret.strip()))
    if token is None:
        return None
    return Caller(
        role=token.role,
        name=token.name,
        session=f"token:{token.id}",
        channel=channel,
        ceiling=token.ceiling,
        waits=channel == "cli",
    )


def _named(change: Change, name: str) -> Token | None:
    return next((token for token in change.records(Token) if token.name == name), None)


@handles(Tool("token_create", CreateArguments, OPERATOR))
def token_create(call: Call, args: CreateArguments) -> Apply:
    if args.role is Role.OPERATOR and args.ceiling is not Mode.STRICT:
        reason = "An operator declares no mode, so a ceiling would not limit this token."
        raise Blocked(Code.INVALID_ARGUMENTS, reason, "For a limited token, use the role agent.")
    secret = f"mwt_{secrets.token_hex(24)}"

    def apply(change: Change) -> Json:
        if _named(change, args.name):
            reason = f"A token named {args.name} exists."
            raise Blocked(Code.WRONG_STATE, reason, "Revoke it first, or choose another name.")
        token = change.put(Token(id=sha256(secret), created_at=call.at, **args.model_dump()))
        return token.describe() | {"token": secret}

    return apply


@handles(Tool("token_revoke", RevokeArguments, OPERATOR), lambda f: f"Revoked {f['name']}.")
def token_revoke(call: Call, args: RevokeArguments) -> Apply:
    def apply(change: Change) -> Json:
        if (token := _named(change, args.name)) is None:
            reason = f"There is no token named {args.name}."
            raise Blocked(Code.NOT_FOUND, reason, "Run `memwarden token list`.")
        change.delete(token)
        return {"name": token.name}

    return apply


@handles(Tool("token_list", NoArguments, OPERATOR, effect="reads"))
def token_list(call: Call, args: NoArguments) -> Apply:
    return answer({"tokens": [token.describe() for token in call.read.records(Token)]})
