"""What a version may reach: nothing but the plain sandbox, until an operator grants its digest more."""

import json
import re
from pathlib import Path

from agentevolver.approval import Ask
from agentevolver.capability import Forbidden, InvalidRequest, User
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.sandbox import Limits, Policy, Sandbox
from agentevolver.store import Transaction

from .events import ExtensionUpdated, announce
from .family import Broken
from .ledger import Ledger, version_outline
from .packages import MAX_REQUIREMENTS, Packages, parse_requirement
from .types import EvolutionSettings, Grants, Version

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
    packages = tuple(parse_requirement(each) for each in grants.packages)
    return Grants() | grants.model_copy(update={"packages": packages})


class Permits:
    def __init__(self, ledger: Ledger, log: Log, config: Config, sandbox: Sandbox) -> None:
        self._ledger = ledger
        self._log = log
        self._config = config
        self._sandbox = sandbox
        self._packages = Packages(config.home / "packages", sandbox)
        # Neither a grant nor a resolution is ever taken back, so what was read once stays true.
        self._permitted: set[str] = set()
        self._pins: dict[str, tuple[str, ...]] = {}

    @property
    def unconfined(self) -> bool:
        return self._sandbox.level == "process"

    def admit(self, user: User) -> None:
        """Raise `Forbidden` if code may not be run for this user at all."""
        if self.unconfined and not user.is_operator:
            raise Forbidden("The sandbox here confines nothing, so only operators may run evolved code.")

    def writing_reason(self, workspace: Path) -> str | None:
        """Why a person must allow confined code to write in this workspace, if they must."""
        return self._sandbox.approval_reason(Policy(workspace, writable=True))

    async def permitted(self, version: Version) -> bool:
        """Whether the version's code may run."""
        if version.digest in self._permitted or not (version.grants or self.unconfined):
            return True
        (row,) = await self._ledger.store.all(
            "SELECT granted, unconfined FROM versions WHERE digest = ?", (version.digest,)
        )
        if row[self._leave]:
            self._permitted.add(version.digest)
        return version.digest in self._permitted

    def request(self, version: Version) -> Ask:
        """Return what an operator is asked."""
        grants = version.grants
        wants = [
            *(["the network"] if grants.network else []),
            *(f"the secret {name}" for name in grants.secrets),
            *(f"the package {name}" for name in grants.packages),
            *(["its first run, in a sandbox that confines nothing"] if self.unconfined else []),
        ]
        prompt = f"Version {version.version} of the {version.key} asks for {', '.join(wants)}."
        if grants.network:
            prompt += " Its own and inherited cases will use the network for real."
        arguments = version.ref | grants.model_dump(mode="json")
        return Ask(kind="grant", prompt=prompt, name=version.name, arguments=arguments, operator_only=True)

    async def grant(self, version: Version, by: str) -> None:
        def write(tx: Transaction) -> None:
            change = "granted = 1, unconfined = 1" if self.unconfined else "granted = 1"
            sql = f"UPDATE versions SET {change} WHERE digest = ? AND {self._leave} = 0"
            if tx.execute(sql, (version.digest,)):
                granted = ExtensionUpdated(kind=version.kind, name=version.name, change="granted", by=by)
                announce(self._log, tx, granted)

        await self._ledger.change(write)

    async def policy(
        self, version: Version, workspace: Path | None = None, *, offline: bool = False
    ) -> Policy:
        """Return the confinement for a version's code. Raises `Broken` if it cannot have what it needs."""
        if not await self.permitted(version):
            raise Broken(f"Version {version.version} waits for an operator's grant.")
        grants = version.grants
        memory_bytes = self._config.section(EvolutionSettings).memory_mb * 1024 * 1024
        return Policy(
            workspace,
            writable=version.mutates is not False,
            network=grants.network and not offline,
            packages=(await self._packages.folder_of(await self._resolved(version)),)
            if grants.packages
            else (),
            env={name: self._secret(name) for name in grants.secrets},
            limits=Limits(memory_bytes=memory_bytes),
        )

    def pins(self, version: Version) -> tuple[str, ...]:
        """Return the exact packages that `policy` has given this version."""
        return self._pins.get(version.digest, ())

    @property
    def _leave(self) -> str:
        """The column that lets a version run here. A grant made for a real sandbox does not cover none."""
        return "unconfined" if self.unconfined else "granted"

    def _secret(self, name: str) -> str:
        value = self._config.secrets.get(name)
        if value is None:
            raise Broken(f"The secret {name} is not set. An operator sets it: agentevolver secret set {name}")
        return value

    async def _resolved(self, version: Version) -> tuple[str, ...]:
        """Resolve a version's requirements once, so that every machine runs what the gate checked."""
        if version.digest not in self._pins:
            pins = await self._ledger.store.read(lambda tx: _known_pins(tx, version))
            if pins is None:
                pins = await self._packages.resolve(version.grants.packages)
            (row,) = await self._ledger.change(
                lambda tx: tx.all(
                    "UPDATE versions SET packages = COALESCE(packages, ?) WHERE digest = ? "
                    "RETURNING packages",
                    (json.dumps(pins), version.digest),
                )
            )
            self._pins[version.digest] = tuple(json.loads(row["packages"]))
        return self._pins[version.digest]


def _known_pins(tx: Transaction, version: Version) -> tuple[str, ...] | None:
    """Return the version's own pins, or else those of the latest with the same requirements."""
    rows = tx.all(
        "SELECT digest, record, packages FROM versions WHERE component = ? AND packages IS NOT NULL "
        "ORDER BY number DESC",
        (version.key.id,),
    )
    rows.sort(key=lambda row: row["digest"] != version.digest)
    alike = (row for row in rows if version_outline(row).grants.packages == version.grants.packages)
    return next((tuple(json.loads(row["packages"])) for row in alike), None)
