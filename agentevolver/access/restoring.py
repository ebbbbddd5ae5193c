"""Keeping a restored backup from reviving the tokens that were revoked since it was taken."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from agentevolver.capability import AgentEvolverError
from agentevolver.session import bar, barred_users
from agentevolver.store import RESTORED_FROM, Store, Transaction, reading

logger = logging.getLogger(__name__)


async def check_restored_tokens(store: Store, home: Path) -> None:
    """At a backup's first start, follow the original home, and hold each token that it cannot vouch for."""
    record = home / RESTORED_FROM
    try:
        origin = record.read_text(encoding="utf-8").strip()
    except FileNotFoundError:
        return
    digests, barred = await asyncio.to_thread(_known_at, home / origin)

    def write(tx: Transaction) -> int:
        held = 0
        for name, digest in [(row["name"], row["digest"]) for row in tx.all("SELECT * FROM tokens")]:
            if name in barred or digests.get(name, digest) != digest:
                tx.execute("DELETE FROM tokens WHERE name = ?", (name,))
            elif name not in digests:
                held += tx.execute("UPDATE tokens SET held = 1 WHERE name = ?", (name,))
        for name in barred:  # A plugin's users are among them, and have no token here.
            bar(tx, name)
        return held

    if held := await store.write(write):
        logger.warning("This home was restored, so %d tokens wait for `agentevolver token confirm`.", held)
    record.unlink(missing_ok=True)


def _known_at(origin: Path) -> tuple[dict[str, str], set[str]]:
    """Return the digest of each token that works there, and who was shut out."""
    # A backup that has not been started knows no more than this one, which may even stand in its place.
    with suppress(AgentEvolverError, OSError):
        if not (origin / RESTORED_FROM).exists():
            with reading(origin) as tx:
                # A home of an earlier release has no `held`.
                rows = [dict(cast("Mapping[str, Any]", row)) for row in tx.all("SELECT * FROM tokens")]
                return {row["name"]: row["digest"] for row in rows if not row.get("held")}, {
                    *barred_users(tx)
                }
    return {}, set()
