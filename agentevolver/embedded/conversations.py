"""An application's users and their conversations, as the runtime's users and sessions."""

import hashlib
import json
from urllib.parse import quote

from agentevolver.capability import InvalidRequest, User
from agentevolver.runtime import Runtime
from agentevolver.session import Session, Sessions

SOURCE = "app"
MAX_ID_CHARS = 200


def user_of(tenant: str, user: str) -> User:
    """Sessions and caps go by name alone, so it holds the tenant. No token's name has a colon."""
    _check_id("user", user)
    if tenant != "":
        _check_id("tenant", tenant)
    return User(f"{SOURCE}:{quote(tenant, safe='')}:{user}", "user", tenant)


async def session_of(runtime: Runtime, owner: User, conversation: str | None) -> Session:
    """Return the session that this user calls `conversation`, which its first use makes."""
    sessions = runtime.require(Sessions)
    if conversation is None:
        return await sessions.create(owner, source=SOURCE)
    _check_id("conversation", conversation)
    named = (owner.name, conversation)
    if row := await runtime.store.one(
        "SELECT session_id FROM embedded_conversations WHERE owner = ? AND conversation = ?", named
    ):
        return await sessions.get(row["session_id"], owner)
    # With the key, two first requests at once are given the same session.
    key = hashlib.sha256(json.dumps([SOURCE, *named]).encode()).hexdigest()
    session = await sessions.create(owner, source=SOURCE, key=key)
    await runtime.store.execute(
        "INSERT INTO embedded_conversations VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (*named, session.id)
    )
    return session


def _check_id(name: str, value: object) -> None:
    if not (isinstance(value, str) and 0 < len(value) <= MAX_ID_CHARS and value.isprintable()):
        raise InvalidRequest(f"{name}: give a string of 1 to {MAX_ID_CHARS} printable characters.")
