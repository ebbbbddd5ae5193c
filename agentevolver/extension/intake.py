"""From what an author hands in to a stored version. Nothing is stored unless all of it is well formed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agentevolver.capability import Conflict, Context, InvalidRequest, TooLarge, compute_in_thread
from agentevolver.component import (
    MAX_DESCRIPTION_CHARS,
    MAX_REASON_CHARS,
    Author,
    Case,
    Components,
    ExtensionProposed,
    Json,
    Permits,
    Proposal,
    Submission,
    Version,
    VersionContent,
    announce,
    canonical,
    checked_grants,
    checked_version_files,
    clip,
    complete_case_id,
    inherited_cases,
    is_metadata,
    live_digest,
    mark_quoted_calls,
    read_version_files,
    save_cases,
    submit,
)
from agentevolver.config import Config, Redactor
from agentevolver.event import Log
from agentevolver.gate import MAX_CASES, Family, naming_case, parse_cases
from agentevolver.store import Transaction
from agentevolver.workspace import EnvSecrets, Workspace

from .attachments import Attachments


class Intake:
    def __init__(
        self, components: Components, log: Log, config: Config, secrets: EnvSecrets, permits: Permits
    ) -> None:
        self._permits = permits
        self._components = components
        self._log = log
        self._config = config
        self._secrets = secrets

    async def accept(
        self, family: Family, proposal: Proposal, author: Author, ctx: Context
    ) -> tuple[Version, Submission]:
        key = proposal.key
        family.check_name(key.name)
        content = await self._content(family, proposal, ctx)
        cases = await self.cases(family, proposal.cases, ctx)
        canonical(proposal.reason)
        reason = clip(self._config.redactor.redact(proposal.reason), MAX_REASON_CHARS)

        def write(tx: Transaction) -> tuple[Version, Submission]:
            live = live_digest(tx, key)
            if proposal.base not in (None, live):
                raise Conflict(
                    f"The version that was edited is no longer live. Read the {key} again.", live=live
                )
            inherited = inherited_cases(tx, key) if proposal.retire else []
            retire = {complete_case_id(each, inherited, "an inherited case") for each in proposal.retire}
            submission = Submission(
                author=author,
                reason=reason,
                cases=tuple(case.id for case in cases),
                retire=tuple(sorted(retire)),
            )
            save_cases(tx, cases)
            mark_quoted_calls(tx, key, cases, author.name)
            version = submit(tx, key, content, submission)
            announce(self._log, tx, ExtensionProposed(**version.ref, author=author, reason=reason), author)
            return version, submission

        return await self._components.change(write)

    async def cases(self, family: Family, given: Sequence[Json], ctx: Context) -> list[Case]:
        attachments, taken = await self.attachments(ctx), []
        for number, each in enumerate(given[:MAX_CASES], 1):
            with naming_case(number):
                taken.append(await attachments.taken_in(each))
        cases = await compute_in_thread(
            parse_cases, family, [*taken, *given[MAX_CASES:]], self._workspace(ctx)
        )
        await self._refuse_secrets([case.body for case in cases], "A case", ctx)
        return [await attachments.identified(case) for case in cases]

    async def attachments(self, ctx: Context) -> Attachments:
        return Attachments(self._components.files, ctx.user, self._workspace(ctx), await self._redactor(ctx))

    async def _content(self, family: Family, proposal: Proposal, ctx: Context) -> VersionContent:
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
            if not is_metadata(name)
        }
        content = await family.read(proposal.model_copy(update={"files": files}))
        if len(content.description) > MAX_DESCRIPTION_CHARS:
            raise TooLarge(f"A description may have at most {MAX_DESCRIPTION_CHARS:,} characters.")
        await self._refuse_secrets([content.files, content.description], "The source", ctx)
        grants = checked_grants(content.grants | proposal.grants)
        return replace(content, grants=self._permits.as_enforced(grants))

    def _workspace(self, ctx: Context) -> Workspace | None:
        return Workspace(ctx.workspace, self._config.home) if ctx.session_id else None

    async def _redactor(self, ctx: Context) -> Redactor:
        return await self._secrets.redactor(ctx.workspace) if ctx.session_id else self._config.redactor

    async def _refuse_secrets(self, content: object, what: str, ctx: Context) -> None:
        text, redactor = canonical(content), await self._redactor(ctx)
        if redactor.redact(text) != text:
            raise InvalidRequest(f"{what} holds the value of a secret. Ask for the secret by name instead.")
