"""What a version may reach: nothing but the plain sandbox, until an operator grants its digest more."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from agentevolver.approval import Ask
from agentevolver.broker import Access, Broker, Exchange, Sends, checked_hosts
from agentevolver.capability import Context, Forbidden, InvalidRequest, User
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.sandbox import Policy, ResourceLimits, Sandbox
from agentevolver.store import Transaction

from .events import ExtensionUpdated, announce
from .imports import preloadable
from .packages import MAX_REQUIREMENTS, Packages, parse_requirement
from .server import Components
from .tables.stacks import live_digest
from .tables.versions import known_pins, save_pins, set_granted, version_status
from .types import Broken, CatalogueEntry, EvolutionSettings, Grants, Version

MAX_SECRETS = 16
_SECRET_NAME = re.compile(r"(?!AGENTEVOLVER_)[A-Za-z_][A-Za-z0-9_]{0,127}")


def checked_grants(grants: Grants) -> Grants:
    """Return the grants as they are stored, or raise `InvalidRequest`."""
    if len(grants.secrets) > MAX_SECRETS or len(grants.packages) > MAX_REQUIREMENTS:
        raise InvalidRequest(f"Ask for at most {MAX_SECRETS} secrets and {MAX_REQUIREMENTS} packages.")
    for name in grants.secrets:
        if not _SECRET_NAME.fullmatch(name):
            raise InvalidRequest(
                f"{name[:80]!r} is not a secret that can be granted. Write one like API_TOKEN."
            )
    if grants.network and grants.hosts:
        raise InvalidRequest("network = true is the whole network, which hosts cannot limit. Leave it out.")
    if grants.writes and not grants.reaches_out:
        raise InvalidRequest('writes = true needs the hosts to write to, as in hosts = ["api.example.com"].')
    checked = {
        "hosts": checked_hosts(grants.hosts),
        "writes": grants.writes and not grants.network,
        "packages": tuple(parse_requirement(each) for each in grants.packages),
    }
    return Grants() | grants.model_copy(update=checked)


class Permits:
    def __init__(
        self, components: Components, log: Log, config: Config, sandbox: Sandbox, broker: Broker
    ) -> None:
        self._broker = broker
        self._components = components
        self._log = log
        self._config = config
        self._sandbox = sandbox
        self._packages = Packages(config.home / "packages", sandbox)
        # Grants and pinned packages are never taken back, so these caches cannot become stale.
        self._permitted: set[str] = set()
        self._pins: dict[str, tuple[str, ...]] = {}

    @property
    def unconfined(self) -> bool:
        return self._sandbox.level == "process"

    @property
    def enforces_hosts(self) -> bool:
        return self._broker.enforced

    def admit(self, user: User) -> None:
        """Raise `Forbidden` if code may not be run for this user at all."""
        if self.unconfined and not user.is_operator:
            raise Forbidden("The sandbox here confines nothing, so only operators may run evolved code.")

    async def approval_reason(self, entry: CatalogueEntry, ctx: Context) -> str | None:
        """Say why a person must allow a call of this version, if they must."""
        if not self.unconfined:
            writing = Policy(ctx.workspace, writable=True)
            return self._sandbox.approval_reason(writing) if entry.mutates else None
        self.admit(ctx.user)
        version = await self._components.version(entry.key, entry.digest)
        return None if await self.permitted(version) else self.request(version).prompt

    async def permitted(self, version: Version) -> bool:
        """Whether the version's code may run."""
        if version.digest in self._permitted or not (version.grants or self.unconfined):
            return True
        status = await self._components.store.read(lambda tx: version_status(tx, version.key, version.digest))
        # A grant made for a real sandbox does not cover one that confines nothing.
        if status.unconfined if self.unconfined else status.granted:
            self._permitted.add(version.digest)
        return version.digest in self._permitted

    async def may_be_tried(self, version: Version) -> bool:
        """Whether its code may run in the gate. Hosts need no grant for that, since nothing is sent."""
        if await self.permitted(version):
            return True
        has_packages = not version.grants.packages or await self._has_live_packages(version)
        return bool(version.grants.hosts) and self.enforces_hosts and has_packages

    def as_enforced(self, grants: Grants) -> Grants:
        """Return what must be asked for here: the whole network, if code could go round the broker."""
        if self.enforces_hosts or not grants.hosts:
            return grants
        return grants.model_copy(update={"network": True, "hosts": (), "writes": False})

    async def access(
        self, version: Version, answers: Sequence[Exchange] | None, sends: Sends
    ) -> Access | None:
        """Return one run's rights at the broker, or `None` if it does not go through the broker.

        A version with the whole network does when it is given `answers`, and then sends nothing.
        """
        grants, prepared = version.grants, tuple(answers or ())
        if grants.hosts:
            sends = sends if await self.permitted(version) else "nothing"
            return Access(grants.hosts, grants.writes, grants.secrets, prepared, sends)
        if not grants.network or answers is None:
            return None
        hosts = {host for each in prepared for host in checked_hosts([urlsplit(each.request.url).netloc])}
        return Access(tuple(hosts), True, grants.secrets, prepared, "nothing")

    async def carry_over(self, version: Version) -> None:
        """Grant a revision that asks only for the packages that the live version has."""
        only_packages = version.grants == Grants(packages=version.grants.packages)
        if only_packages and not await self.permitted(version) and await self._has_live_packages(version):
            await self._components.change(lambda tx: set_granted(tx, version.digest, unconfined=False))

    def in_words(self, version: Version) -> list[str]:
        """Say what a grant allows this version here, a sentence each."""
        unconfined = ["Runs in a sandbox that confines nothing"] * self.unconfined
        return [*version.grants.in_words(), *unconfined]

    def unset_secrets(self, version: Version) -> list[str]:
        return [name for name in version.grants.secrets if self._config.secrets.get(name) is None]

    def request(self, version: Version, evidence: str = "") -> Ask:
        """Return what an operator is asked. `evidence` says what the gate has found without the grant."""
        grants, unset = version.grants, self.unset_secrets(version)
        lines = [
            f"Version {version.version} of the {version.key} asks for a grant.",
            *(f"{sentence}." for sentence in self.in_words(version)),
            "Its own cases will use the network for real, unless `http` answers them."
            if grants.network
            else evidence,
            *(f"{name} is not set." for name in unset),
        ]
        return Ask(
            kind="grant",
            prompt="\n".join(filter(None, lines)),
            name=version.name,
            arguments=version.ref | grants.model_dump(mode="json") | {"unset_secrets": unset},
            operator_only=True,
        )

    async def grant(self, version: Version, by: str) -> None:
        def write(tx: Transaction) -> None:
            if set_granted(tx, version.digest, unconfined=self.unconfined):
                granted = ExtensionUpdated(**version.ref, change="granted", by=by)
                announce(self._log, tx, granted)

        await self._components.change(write)

    async def policy(
        self,
        version: Version,
        workspace: Path | None = None,
        *,
        offline: bool = False,
        brokered: bool = False,
    ) -> Policy:
        """Return the confinement for a version's code. Raises `Broken` if it cannot have what it needs."""
        if not await (self.permitted(version) if workspace else self.may_be_tried(version)):
            raise Broken(f"Version {version.version} waits for an operator's grant.")
        grants = version.grants
        if grants.hosts and not self.enforces_hosts:
            raise Broken(
                f"The sandbox here cannot hold version {version.version} to its hosts. "
                "Install bubblewrap, or propose it again here, which asks for the whole network."
            )
        memory_bytes = self._config.section(EvolutionSettings).memory_mb * 1024 * 1024
        policy = Policy(
            workspace,
            writable=version.mutates is not False,
            packages=(await self.packages_of(version),) if grants.packages else (),
            preload=await preloadable(version.files) if grants.packages else (),
            limits=ResourceLimits(memory_bytes=memory_bytes),
        )
        if grants.hosts or brokered:
            return await self._broker.confine(policy, grants.secrets)
        secrets = {name: self._secret(name) for name in grants.secrets}
        return replace(policy, network=grants.network and not offline, env=secrets)

    async def packages_of(self, version: Version) -> Path:
        """Return the folder of a version's packages, which must have been granted. Raises `Broken`."""
        return await self._packages.folder_of(await self._resolved(version))

    def pins(self, version: Version) -> tuple[str, ...]:
        """Return the exact packages that `policy` has given this version."""
        return self._pins.get(version.digest, ())

    async def _has_live_packages(self, version: Version) -> bool:
        """Whether it has the live version's requirements, and so the very files that were granted."""
        digest = await self._components.store.read(lambda tx: live_digest(tx, version.key))
        live = await self._components.version(version.key, digest) if digest else None
        return not self.unconfined and live is not None and live.grants.packages == version.grants.packages

    def _secret(self, name: str) -> str:
        value = self._config.secrets.get(name)
        if value is None:
            raise Broken(f"The secret {name} is not set. An operator sets it: agentevolver secret set {name}")
        return value

    async def _resolved(self, version: Version) -> tuple[str, ...]:
        """Resolve a version's requirements once, so that every machine runs what the gate checked."""
        if version.digest not in self._pins:
            pins = await self._components.store.read(lambda tx: known_pins(tx, version))
            if pins is None:
                pins = await self._packages.resolve(version.grants.packages)
            self._pins[version.digest] = await self._components.change(
                lambda tx: save_pins(tx, version.digest, pins)
            )
        return self._pins[version.digest]
