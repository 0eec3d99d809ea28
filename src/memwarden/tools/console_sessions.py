"""The operator's browser sessions. They are kept in the store, so that replicas share them."""

import hmac
import secrets
from datetime import timedelta
from typing import ClassVar

from memwarden.call import Apply, Call, Caller
from memwarden.enforcement import Role
from memwarden.ledger.change import Change
from memwarden.store.models import Json, Record
from memwarden.text.canonical import sha256, timestamp
from memwarden.tools.contract import OPERATOR, Id, NoArguments
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import handles
from memwarden.tools.tokens import Token

LIFETIME = timedelta(days=7)
_FROM_TOKEN = "token:"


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


@handles(Tool("console_sign_in", NoArguments, OPERATOR))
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


@handles(Tool("console_sign_out", SignOutArguments, OPERATOR))
def sign_out(call: Call, args: SignOutArguments) -> Apply:
    def apply(change: Change) -> Json:
        if session := change.record(ConsoleSession, args.id):
            change.delete(session)
        return {}

    return apply
