"""Credentials: tokens for `serve` and for scripts, and the console's sign-ins."""

import hmac
import secrets
from datetime import timedelta
from typing import Annotated, ClassVar

from pydantic import StringConstraints

from memwarden.enforcement import Mode, Role
from memwarden.enforcement.audit import creating_token, limiting_token
from memwarden.enforcement.failures import NotFound
from memwarden.enforcement.gate import UNWAIVED
from memwarden.ledger.change import Change
from memwarden.project.caller import Caller, Channel
from memwarden.store.models import Json, Record
from memwarden.text.canonical import sha256, timestamp
from memwarden.tools.call import Apply, Call
from memwarden.tools.contract import Id, NoArguments
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import answer

LIFETIME = timedelta(days=7)
_FROM_TOKEN = "token:"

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


def token_create(call: Call, args: CreateArguments) -> Apply:
    for_operator, has_ceiling = args.role is Role.OPERATOR, args.ceiling is not Mode.STRICT
    UNWAIVED.enforce(limiting_token(for_operator=for_operator, has_ceiling=has_ceiling))
    secret = f"mwt_{secrets.token_hex(24)}"

    def apply(change: Change) -> Json:
        call.gate.enforce(creating_token(args.name, taken=_named(change, args.name) is not None))
        token = change.put(Token(id=sha256(secret), created_at=call.at, **args.model_dump()))
        return token.describe() | {"token": secret}

    return apply


def token_revoke(call: Call, args: RevokeArguments) -> Apply:
    def apply(change: Change) -> Json:
        if (token := _named(change, args.name)) is None:
            reason = f"There is no token named {args.name}."
            raise NotFound(reason, "Run `memwarden token list`.")
        change.delete(token)
        return {"name": token.name}

    return apply


def token_list(call: Call, args: NoArguments) -> Apply:
    return answer({"tokens": [token.describe() for token in call.read.records(Token)]})


class ConsoleSession(Record):
    """Its id is the cookie's SHA-256."""

    kind: ClassVar[str] = "console_session"
    grants_authority: ClassVar[bool] = True
    key_hash: str
    name: str
    token: str | None
    """The token that it was opened with. Revoking that ends the session."""
    expires_at: str


class SignOutArguments(Arguments):
    id: Id


def session_caller(call: Call, cookie: str, key: str | None) -> Caller | None:
    """The key is not checked if it is None."""
    session = call.read.record(ConsoleSession, sha256(cookie))
    if session is None or session.expires_at <= call.at:
        return None
    if key is not None and not hmac.compare_digest(sha256(key), session.key_hash):
        return None
    if session.token and call.read.record(Token, session.token) is None:
        return None
    name = f"{_FROM_TOKEN}{session.token}" if session.token else f"console:{session.id}"
    return Caller(role=Role.OPERATOR, name=session.name, session=name, channel="http", waits=False)


def sign_in(call: Call, args: NoArguments) -> Apply:
    cookie, key = secrets.token_hex(24), secrets.token_hex(24)
    _, from_token, token = call.caller.session.partition(_FROM_TOKEN)
    session = ConsoleSession(
        id=sha256(cookie),
        key_hash=sha256(key),
        name=call.caller.name,
        token=token if from_token else None,
        expires_at=timestamp(call.now + LIFETIME),
    )

    def apply(change: Change) -> Json:
        for earlier in change.records(ConsoleSession):
            if earlier.expires_at <= call.at:
                change.delete(earlier)
        change.put(session)
        return {"cookie": cookie, "key": key}

    return apply


def sign_out(call: Call, args: SignOutArguments) -> Apply:
    def apply(change: Change) -> Json:
        if session := change.record(ConsoleSession, args.id):
            change.delete(session)
        return {}

    return apply
