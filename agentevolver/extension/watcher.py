"""`components/` in the home: each folder that a person saves goes through the gate."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path

from pydantic import Field, RootModel, ValidationError

from agentevolver.capability import OPERATOR, AgentEvolverError, Context, Forbidden, Unavailable
from agentevolver.component import Author, Promotions, ProposalReport, fingerprint, read_component
from agentevolver.config import Config, Section, write_private
from agentevolver.event import RUNTIME_STREAM, Journal, Log
from agentevolver.runtime import Services
from agentevolver.workspace import WritableFolders

from .folder import Bundle, in_order_of_use, loose_files, read_bundle, subfolders
from .held_out import HeldOut
from .reviews import Reviews
from .server import Proposals
from .types import FolderState, FolderStatus

logger = logging.getLogger(__name__)


class FolderSettings(Section):
    table = "components"

    promote: bool = Field(True, description="Make a save in components/ live when it passes cleanly.")


class _Statuses(RootModel[dict[str, FolderStatus]], defer_build=True):
    """The statuses, by the names of their folders."""


class ComponentFolder:
    def __init__(
        self,
        proposals: Proposals,
        held_out: HeldOut,
        reviews: Reviews,
        promotions: Promotions,
        log: Log,
        config: Config,
        services: Services,
    ) -> None:
        self.path = config.home / "components"
        self._proposals = proposals
        self._held_out = held_out
        self._reviews = reviews
        self._promotions = promotions
        self._log = log
        self._config = config
        self._services = services
        # Kept on disk, or every start would propose old saves again and undo what has happened since.
        self._statuses_file = config.home / ".components.json"
        self._watcher: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])

    async def scan(self) -> list[FolderStatus]:
        """Check every folder that has changed, and return how they all stand."""
        loose = [
            FolderStatus(path=str(file), state="unchecked", detail="Give it a folder, with its cases.json.")
            for file in await asyncio.to_thread(loose_files, self.path)
        ]
        if not (folders := await asyncio.to_thread(subfolders, self.path)):
            return loose
        # The nodes of a cluster share the home, and only one of them is to check a save.
        async with self._log.store.exclusive("components/"):
            known = await asyncio.to_thread(self._read_statuses)
            for folder in await asyncio.to_thread(in_order_of_use, folders, self._config.home):
                status = await self._check(folder, known.get(folder.name))
                if status != known.get(folder.name):
                    level = logging.INFO if status.state in ("live", "waiting") else logging.WARNING
                    logger.log(level, "%s: %s", folder, status.detail)
                    known[folder.name] = status
                    await asyncio.to_thread(
                        write_private, self._statuses_file, _Statuses(known).model_dump_json()
                    )
            return [*(known[folder.name] for folder in folders), *loose]

    def _read_statuses(self) -> dict[str, FolderStatus]:
        try:
            return _Statuses.model_validate_json(self._statuses_file.read_bytes()).root
        except (OSError, ValidationError):
            return {}

    async def _watch(self) -> None:
        async with aclosing(self._config.watch(self.path)) as changes:
            async for _ in changes:
                try:
                    await self.scan()
                except Exception:
                    logger.exception("%s could not be checked", self.path)

    async def _check(self, folder: Path, before: FolderStatus | None) -> FolderStatus:
        content = None
        try:
            if workspace := await asyncio.to_thread(WritableFolders(self._config.home).holding, folder):
                raise Forbidden(
                    f"It is linked to {workspace}, where agents can write, so a save there may not be "
                    f"yours. Read it, then run `agentevolver ext propose {folder}`."
                )
            bundle = await asyncio.to_thread(read_bundle, folder, self._config.home)
            content = await asyncio.to_thread(_content_hash, bundle)
            if before and content == before.content:
                return before.model_copy(update={"path": str(folder)})
            state, detail = await self._submit(bundle, folder)
        except AgentEvolverError as error:
            # With no model or no sandbox there was no verdict, so the next scan tries again.
            content = None if isinstance(error, Unavailable) else content
            state, detail = "unchecked", self._config.redactor.redact(error.message)
        return FolderStatus(path=str(folder), state=state, detail=detail, content=content)

    async def _submit(self, bundle: Bundle, folder: Path) -> tuple[FolderState, str]:
        ctx = Context(folder, attended=False, services=self._services)
        ctx = ctx.providing(Journal(self._log, RUNTIME_STREAM))
        proposal = bundle.proposal.model_copy(update={"reason": f"Saved in components/{folder.name}."})
        if bundle.held_out:
            await self._held_out.add(proposal.key, bundle.held_out, ctx)
        report = await self._proposals.propose(proposal, Author(name=OPERATOR.name, kind="operator"), ctx)
        title = f"Version {report.version} of the {report.key}"
        if report.verdict == "failed":
            failed = next(check for check in report.checks if check.status == "failed")
            return "failed", f"{title} failed {failed.name}: {failed.detail}"
        if report.live != report.digest:
            if why := await self._objection(report):
                return "waiting", f"{title} waits for an operator, because {why}."
            await self._promotions.promote(report.key, report.digest, OPERATOR.name)
        return "live", f"{title} went live."

    async def _objection(self, report: ProposalReport) -> str | None:
        """Say why a save must wait. It does whenever the operator may not know all that it would change."""
        if report.verdict != "passed":
            return "it needs a grant" if report.verdict == "needs_grant" else "a case is disputed"
        if not self._config.section(FolderSettings).promote:
            return "components.promote is off"
        if any(check.changed for check in report.checks):
            return "some of its results differ from what is live"
        if report.base:
            live = (await self._reviews.review(report.key, report.base, OPERATOR)).verification
            if (live.author, live.reason) != (report.author, report.reason):
                return "the live version did not come from this folder"
        state = (await self._reviews.review(report.key, report.digest, OPERATOR)).summary.state
        if state in ("rolled_back", "rejected"):
            return f"it was {state.replace('_', ' ')} before"
        locked = await self._log.store.read(lambda tx: read_component(tx, report.key).locked)
        return "the component is locked" if locked else None


def _content_hash(bundle: Bundle) -> str:
    """Hash only what a folder says. The hash is stored, so later releases must compute the same one."""
    proposal = bundle.proposal
    declared = [proposal.description, proposal.mutates, proposal.grants.model_dump(exclude_defaults=True)]
    return fingerprint([proposal.key.id, proposal.files, declared, proposal.cases, bundle.held_out])
