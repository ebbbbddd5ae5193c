"""An operator's promotion, which first asks them about an earlier rollback or answers that changed."""

from agentevolver.capability import Conflict, Context, NotVerified
from agentevolver.component import (
    Components,
    HistoryEntry,
    Key,
    Promotions,
    VersionRef,
    counted,
    last_rollback,
    obstacle,
)
from agentevolver.gate import LaterChecks
from agentevolver.kinds import Families
from agentevolver.store import Transaction


class Promoter:
    def __init__(
        self, families: Families, components: Components, later: LaterChecks, promotions: Promotions
    ) -> None:
        self._families = families
        self._components = components
        self._later = later
        self._promotions = promotions

    async def promote(
        self, key: Key, digest: str, ctx: Context, *, bring_back: bool, accept_changes: bool, note: str = ""
    ) -> VersionRef:
        """An error whose `details["confirm"]` names one of the two flags is a question for the operator."""
        version = await self._components.version(key, digest)
        label = f"Version {version.version} of the {key}"

        def ask_before_return(tx: Transaction) -> None:
            rollback = last_rollback(tx, key, digest)
            if rollback and not bring_back and not obstacle(tx, key, digest):
                raise Conflict(f"{label} was {_in_words(rollback)}", confirm="bring_back")

        await self._components.store.read(ask_before_return)
        statuses = [
            each.status for each in await self._later.replay_new_calls(self._families[key.kind], version, ctx)
        ]
        unseen = statuses.count("changed") + statuses.count("unfixed")
        if unseen and "failed" not in statuses and not accept_changes:
            raise NotVerified(
                f"{label} was given the calls that were recorded while it waited, and answers differently "
                f"or crashes on {counted(unseen, 'call')}. Read its replay, and then promote it again.",
                confirm="accept_changes",
            )

        def write(tx: Transaction) -> VersionRef:
            ask_before_return(tx)
            return self._promotions.push(tx, key, digest, ctx.user.name, note)

        return await self._components.change(write)


def _in_words(rollback: HistoryEntry) -> str:
    who = f"by {rollback.by}" if rollback.by else "automatically"
    return (
        f"rolled back {who}: {rollback.reason}" if rollback.reason else f"rolled back {who}, with no reason."
    )
