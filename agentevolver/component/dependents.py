"""Who uses a component: other components, and whatever else a module names."""

from collections.abc import Awaitable, Callable, Iterable

from agentevolver.capability import User
from agentevolver.store import Transaction

from .evidence import Verification
from .server import Components
from .tables.stacks import live_digest
from .tables.uses import live_users
from .types import Key
from .views import Dependent

MAX_NAMED = 200

Users = Callable[[Key], Awaitable[Iterable[Dependent]]]
"""Returns those of one module's things, such as schedules, that use a component directly."""


class Dependents:
    def __init__(self, components: Components) -> None:
        self._store = components.store
        self._sources: list[Users] = []

    def add(self, source: Users) -> None:
        self._sources.append(source)

    async def of(self, key: Key, user: User) -> list[Dependent]:
        """Return all that use a component, directly or not, as far as this user may know of them."""
        components = await self._store.read(lambda tx: live_users(tx, key))
        found = [dependent for _, dependent in components]
        for used in (key, *(version.key for version, _ in components)):
            through = {"through": None if used == key else used.name}
            for source in self._sources:
                found += [each.model_copy(update=through) for each in await source(used)]
        return [each for each in found if user.is_operator or each.owner in (None, user.name)][:MAX_NAMED]


def moved_neighbour(tx: Transaction, verification: Verification) -> str | None:
    """Say how the components below and above a version differ from those that it was checked with."""
    for component, digest in verification.used.items():
        if live_digest(tx, key := Key.parse(component)) != digest:
            return f"was checked with a version of the {key} that is not live. Promote that, or verify this"
    for user, _ in live_users(tx, verification.key):
        if user.digest not in verification.dependents:
            return f"has not met the cases of the {user.key}, which uses it. Verify it"
    return None
