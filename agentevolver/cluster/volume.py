"""Knowing that this node's workspaces are the ones that every other node sees."""

from pathlib import Path

from agentevolver.capability import Unavailable
from agentevolver.session import WORKSPACES
from agentevolver.store import Store, Transaction, new_id


async def join(store: Store, home: Path) -> str:
    """Return the cluster's id. The first node makes one and marks the volume; the rest must see the mark."""
    fresh = new_id("c")

    def find_or_create(tx: Transaction) -> str:
        tx.lock("cluster")
        if row := tx.one("SELECT id FROM cluster"):
            return str(row["id"])
        # Before the commit, so that no crash can leave a cluster whose mark nobody has.
        _mark(home, fresh).parent.mkdir(exist_ok=True)
        _mark(home, fresh).touch()
        tx.execute("INSERT INTO cluster (id) VALUES (?)", (fresh,))
        return fresh

    try:
        cluster_id = await store.write(find_or_create)
    except OSError as error:
        raise Unavailable(f"Cannot write to {home / WORKSPACES}: {error.strerror}.") from None
    await check_volume(store, home)
    return cluster_id


async def check_volume(store: Store, home: Path) -> str | None:
    """Return the cluster's id, if a node has ever started. Raises unless this home has its volume."""
    row = await store.one("SELECT id FROM cluster")
    if row is not None and not (mark := _mark(home, row["id"])).exists():
        raise Unavailable(
            f"{mark.parent} is not the cluster's shared volume: it lacks the file {mark.name}. "
            "Mount that volume. If you have replaced it on every node, create that file, empty."
        )
    return None if row is None else str(row["id"])


def _mark(home: Path, cluster_id: str) -> Path:
    return home / WORKSPACES / f".cluster-{cluster_id}"
