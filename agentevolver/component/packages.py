"""Installing the packages that a version was granted."""

import asyncio
import importlib.metadata
import shutil
import sysconfig
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentevolver.capability import InvalidRequest
from agentevolver.sandbox import Policy, ResourceLimits, Sandbox

from .text import fingerprint
from .types import Broken

MAX_REQUIREMENTS = 32
MAX_REQUIREMENT_CHARS = 200
INSTALL_TIMEOUT_S = 600
_INSTALL_LIMITS = ResourceLimits(memory_bytes=16 * 1024**3, file_bytes=4 * 1024**3, processes=512)
_SHOWN_CHARS = 600


def parse_requirement(text: str) -> str:
    """Return a requirement in its usual spelling. Only what the package index serves can be asked for."""
    from packaging.requirements import InvalidRequirement, Requirement

    with suppress(InvalidRequirement):
        requirement = Requirement(text if len(text) <= MAX_REQUIREMENT_CHARS else "")
        # uv would read a name such as `x.whl` as a path.
        if requirement.url is None and not requirement.name.endswith((".whl", ".zip", ".gz")):
            return str(requirement)
    raise InvalidRequest(f"{text[:80]!r} is not a package name with an optional version, such as pandas>=2.")


class Packages:
    """Folders of installed wheels, named after the exact versions in them and shared by all who ask."""

    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        self._folder = folder
        self._sandbox = sandbox
        self._turn = asyncio.Lock()

    async def resolve(self, requirements: Sequence[str]) -> tuple[str, ...]:
        """Install the newest wheels that meet the requirements, and return them all as `name==version`."""
        async with self._turn:
            return await self._install(requirements, None)

    async def folder_of(self, pins: Sequence[str]) -> Path:
        """Return the folder that holds exactly these versions, installing them if this machine has not."""
        folder = self._place(pins)
        if not folder.is_dir():
            async with self._turn:
                if not folder.is_dir():
                    await self._install(["--no-deps", *pins], folder)
        return folder

    def _place(self, pins: Sequence[str]) -> Path:
        python = (sysconfig.get_python_version(), sysconfig.get_platform())
        return self._folder / fingerprint([*python, *pins])[:24]

    async def _install(self, arguments: Sequence[str], folder: Path | None) -> tuple[str, ...]:
        self._folder.mkdir(exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=self._folder, prefix="staging-"))
        # Wheels only: building a source package would run its code, with the network.
        command = ["uv", "pip", "install", "--quiet", "--only-binary", ":all:", "--compile-bytecode"]
        policy = Policy(staging, writable=True, network=True, development=True, limits=_INSTALL_LIMITS)
        try:
            outcome = await self._sandbox.run(
                [*command, "--target", "site", *arguments], policy, timeout_s=INSTALL_TIMEOUT_S
            )
            if not outcome.ok:
                said = " ".join(outcome.output.split())[-_SHOWN_CHARS:] or f"uv was stopped: {outcome.fault}."
                raise Broken(f"Its packages could not be installed from wheels. {said}")
            return await asyncio.to_thread(self._keep, staging / "site", folder)
        finally:
            await self._sandbox.forget(staging)
            await asyncio.to_thread(shutil.rmtree, staging, ignore_errors=True)

    def _keep(self, site: Path, folder: Path | None) -> tuple[str, ...]:
        site.mkdir(exist_ok=True)
        found = importlib.metadata.distributions(path=[str(site)])
        pins = tuple(sorted(f"{each.name.lower()}=={each.version}" for each in found))
        folder = folder or self._place(pins)
        if not folder.is_dir():
            site.rename(folder)
        return pins
