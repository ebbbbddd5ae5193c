"""From what an author hands in to a stored version. Nothing is stored unless all of it is well formed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agentevolver.capability import Conflict, Context, InvalidRequest, TooLarge
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.store import Transaction
from agentevolver.workspace import EnvSecrets, Workspace

from . import casebook, stack
from .canonical import canonical, clip
from .events import ExtensionProposed, announce
from .family import Blueprint, Family
from .files import checked_version_files, is_evidence, read_version_files
from .ledger import Ledger, submit
from .permits import checked_grants
from .privacy import mark_quoted_calls
from .types import MAX_DESCRIPTION_CHARS, MAX_REASON_CHARS, Author, Case, Json, Proposal, Submission, Version


class Intake:
    def __init__(self, ledger: Ledger, log: Log, config: Config) -> None:
        self._ledger = ledger
        self._log = log
        self._config = config

    async def accept(
        self, family: Family, proposal: Proposal, author: Author, ctx: Context
    ) -> tuple[Version, Submission]:
        key = proposal.key
        family.check_name(key.name)
        blueprint = await self._blueprint(family, proposal, ctx)
        cases = await self.cases(family, proposal.cases, ctx)
        canonical(proposal.reason)
        reason = clip(self._config.redactor.redact(proposal.reason), MAX_REASON_CHARS)

        def write(tx: Transaction) -> tuple[Version, Submission]:
            live = stack.live_digest(tx, key)
            if proposal.base not in (None, live):
                raise Conflict(
                    f"The version that was edited is no longer live. Read the {key} again.", live=live
                )
            inherited = casebook.inherited(tx, key) if proposal.retire else []
            retire = {casebook.complete_id(each, inherited, "an inherited case") for each in proposal.retire}
            submission = Submission(
                author=author,
                reason=reason,
                cases=tuple(case.id for case in cases),
                retire=tuple(sorted(retire)),
            )
            casebook.save(tx, cases)
            mark_quoted_calls(tx, key, cases, author.name)
            version = submit(tx, key, blueprint, submission)
            announce(self._log, tx, ExtensionProposed(**version.ref, author=author, reason=reason), author)
            return version, submission

        return await self._ledger.change(write)

    async def cases(self, family: Family, given: Sequence[Json], ctx: Context) -> list[Case]:
        cases = await asyncio.to_thread(casebook.parse_cases, family, given, self._workspace(ctx))
        await self._refuse_secrets([case.body for case in cases], "A case", ctx)
        return cases

    async def _blueprint(self, family: Family, proposal: Proposal, ctx: Context) -> Blueprint:
        files = proposal.files
        if proposal.path is not None:
            workspace = self._workspace(ctx)
            if workspace is None:
                raise InvalidRequest("A path can be proposed only from a session.")
            files = await asyncio.to_thread(read_version_files, workspace, proposal.path, family.entry)
        # A version can read its own files when it is tried, so the answers must not be among them.
        files = {
            name: text
            for name, text in checked_version_files(files, family.entry).items()
            if not is_evidence(name)
        }
        blueprint = family.read(replace(proposal, files=files))
        if len(blueprint.description) > MAX_DESCRIPTION_CHARS:
            raise TooLarge(f"A description may have at most {MAX_DESCRIPTION_CHARS:,} characters.")
        await self._refuse_secrets([blueprint.files, blueprint.description], "The source", ctx)
        return replace(blueprint, grants=checked_grants(blueprint.grants | proposal.grants))

    def _workspace(self, ctx: Context) -> Workspace | None:
        return Workspace(ctx.workspace, self._config.home) if ctx.session_id else None

    async def _refuse_secrets(self, content: object, what: str, ctx: Context) -> None:
        text, redactor = canonical(content), self._config.redactor
        if ctx.session_id:
            redactor = await ctx.require(EnvSecrets).redactor(ctx.workspace)
        if redactor.redact(text) != text:
            raise InvalidRequest(f"{what} holds the value of a secret. Ask for the secret by name instead.")
