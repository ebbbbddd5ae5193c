"""Which live components use which."""

import json
from collections import deque

from agentevolver.store import Transaction

from ..types import Key, Version
from ..views import Dependent
from .versions import version_outline


def live_users(tx: Transaction, key: Key) -> list[tuple[Version, Dependent]]:
    """Return the live versions that use a component, and then those that use these. They have no files."""
    rows = tx.all(
        "SELECT record FROM stack JOIN versions USING (digest) WHERE popped IS NULL AND record LIKE ? "
        "AND pushed = (SELECT MAX(pushed) FROM stack AS higher "
        "WHERE higher.component = stack.component AND higher.popped IS NULL) ORDER BY stack.component",
        ('%"uses":["%',),
    )
    others = [version for version in map(version_outline, rows) if version.key != key]
    found, waiting = [], deque([key])
    while others and waiting:
        used = waiting.popleft()
        names, through = _ever_called(tx, used), None if used == key else used.name
        users = [each for each in others if not names.isdisjoint(each.uses)]
        others = [each for each in others if names.isdisjoint(each.uses)]
        found += [(each, Dependent(kind=each.kind, name=each.name, through=through)) for each in users]
        waiting += [each.key for each in users]
    return found


def _ever_called(tx: Transaction, key: Key) -> set[str]:
    if key.kind != "environment":
        return {key.name} if key.kind == "tool" else set()
    rows = tx.all(
        "SELECT contract FROM stack JOIN verifications ON verifications.id = verification "
        "WHERE component = ?",
        (key.id,),
    )
    return {f"{key.name}_{action}" for row in rows for action in json.loads(row["contract"])["interface"]}
