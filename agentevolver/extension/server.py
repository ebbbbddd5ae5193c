"""`Proposals`: taking a version in, asking for what it needs, and having it checked."""

from dataclasses import replace

from agentevolver.approval import ApprovalResolved, Approvals, Ask
from agentevolver.capability import OPERATOR, Conflict, Context, User
from agentevolver.component import (
    MAX_REASON_CHARS,
    Author,
    Components,
    Json,
    Key,
    Permits,
    Proposal,
    ProposalReport,
    Submission,
    Version,
    clip,
    version_status,
)
from agentevolver.gate import Verifier
from agentevolver.kinds import Families

from .actions import OperatorActions
from .drafts import DraftConsent
from .feedback import offline_evidence
from .history import last_refusal
from .intake import Intake
from .requests import OpenRequests


class Proposals:
    def __init__(
        self,
        families: Families,
        components: Components,
        permits: Permits,
        verifier: Verifier,
        intake: Intake,
        actions: OperatorActions,
        approvals: Approvals,
        requests: OpenRequests,
        consent: DraftConsent,
    ) -> None:
        self._families = families
        self._components = components
        self._permits = permits
        self._verifier = verifier
        self._intake = intake
        self._actions = actions
        self._approvals = approvals
        self._requests = requests
        self._consent = consent

    async def propose(
        self, proposal: Proposal, author: Author, ctx: Context, *, examine: bool = False
    ) -> ProposalReport:
        """Store a version and check it. In a task, wait for any grant; elsewhere, only ask for it."""
        family = self._families[proposal.key.kind]
        if family.runs_code:
            self._permits.admit(ctx.user)
        if ctx.call_id is not None:  # The executor does not look at the mode again when it resumes a call.
            await self._approvals.refuse_in_plan(f"propose_{family.kind}", ctx)
        version, submission = await self._intake.accept(family, proposal, author, ctx)
        examine = examine or author.kind == "agent"
        if version.grants.network and await self._permits.permitted(version):
            await self._authorize_network(version, proposal.cases, ctx)
        report = await self._check(version, submission, ctx, examine=examine, by_author=True)
        if report.verdict != "needs_grant" or await self._rejection(version) is not None:
            return report
        if ctx.task_id is None:
            return await self._ask_later(version, report, ctx, examine)
        request = (await self._grant_request(version, report)).model_copy(update={"mutates": True})
        answer = await self._approvals.ask(request, ctx)
        if not answer.allowed:
            await self._refused(version, answer)
            return report.model_copy(update={"notes": (*report.notes, f"Not granted. {answer.refusal}")})
        await self._permits.grant(version, answer.by or ctx.user.name)
        await self._approvals.refuse_in_plan(f"propose_{family.kind}", ctx)
        paid = report.contract is not None
        return await self._check(version, submission, ctx, examine=examine, by_author=True, paid=paid)

    async def verify(
        self, key: Key, digest: str, ctx: Context, *, examine: bool = False, resend: bool = False
    ) -> ProposalReport:
        """Check a version again for an operator, with the cases that it last came with."""
        version = await self._components.version(key, digest)
        await self._requests.answered(digest)
        await self._actions.reopen(key, digest, ctx.user.name)
        report = await self._check_again(version, ctx, examine, resend)
        if report.verdict == "needs_grant":
            return await self._ask_later(version, report, ctx, examine)
        return report

    async def grant(self, key: Key, digest: str, ctx: Context) -> ProposalReport:
        version = await self._components.version(key, digest)
        await self._requests.answered(digest)
        if (rejection := await self._rejection(version)) is not None:
            raise Conflict(
                f"Version {version.version} of the {key} was rejected: {rejection} To reopen it, verify it."
            )
        await self._permits.grant(version, ctx.user.name)
        try:
            return await self._check_again(version, ctx, examine=False)
        finally:
            await self._requests.respond(digest, "allow_once", "", ctx.user)

    async def grant_if_asked(self, key: Key, digest: str, ctx: Context) -> None:
        """Grant a version that waits for nothing but that, on its way to being promoted."""
        status = await self._components.store.read(lambda tx: version_status(tx, key, digest))
        if status.verdict == "needs_grant" and status.rejection is None:
            await self.grant(key, digest, ctx)

    async def reject(self, key: Key, digest: str, reason: str, user: User) -> None:
        await self._actions.reject(key, digest, reason, user.name)
        await self._requests.respond(digest, "reject", reason, user)

    async def _refused(self, version: Version, answer: ApprovalResolved) -> None:
        """An operator's no rejects the version. A request that only lapsed leaves it in the inbox."""
        if answer.decision == "reject" and answer.by:
            reason = clip(f"{answer.by} refused its grant. {answer.comment}".strip(), MAX_REASON_CHARS)
            await self._actions.reject(version.key, version.digest, reason, answer.by, grant=True)
            await self._requests.respond(version.digest, "reject", reason, User(answer.by, "operator"))

    async def _rejection(self, version: Version) -> str | None:
        status = await self._components.store.read(lambda tx: version_status(tx, version.key, version.digest))
        return status.rejection

    async def _grant_request(self, version: Version, report: ProposalReport) -> Ask:
        ask = self._permits.request(version, offline_evidence(report))
        refusal = await self._components.store.read(lambda tx: last_refusal(tx, version.key, version.digest))
        if refusal is None:
            return ask
        before = f"{refusal.by} turned down version {refusal.version} before. The history says why."
        return ask.model_copy(update={"prompt": f"{ask.prompt}\n{before}"})

    async def _authorize_network(self, version: Version, cases: list[Json], ctx: Context) -> None:
        """Ask as the session's mode requires, since a granted version's cases use the network for real."""
        if await self._approvals.refuse_in_plan(version.name, ctx) == "ask":
            ask = Ask(
                kind="tool",
                prompt=f"The {version.key} has the whole network, and its own cases will use it for real.",
                name=f"propose_{version.kind}",
                arguments=version.ref | {"cases": cases},
                scope=f"checks of {version.name} v{version.version}",
                mutates=True,
            )
            refusal = f"Checking {version.name} needs approval, and was not done."
            await self._approvals.require(ask, f"gate:{version.digest}", ctx, refusal)

    async def _ask_later(
        self, version: Version, report: ProposalReport, ctx: Context, examine: bool
    ) -> ProposalReport:
        async def answered(answer: ApprovalResolved) -> None:
            by = answer.by or OPERATOR.name
            if not answer.allowed:
                await self._refused(version, answer)
            elif not await self._permits.permitted(version):
                await self._permits.grant(version, by)
                await self._check_again(version, replace(ctx, user=User(by, "operator")), examine)

        approval_id = await self._requests.raise_for(
            version.digest, await self._grant_request(version, report), ctx, answered
        )
        return report.model_copy(update={"approval_id": approval_id})

    async def _check_again(
        self, version: Version, ctx: Context, examine: bool, resend: bool = False
    ) -> ProposalReport:
        status = await self._components.store.read(lambda tx: version_status(tx, version.key, version.digest))
        submission = status.submission
        examine = examine or submission.author.kind == "agent"
        return await self._check(version, submission, ctx, examine=examine, by_author=False, resend=resend)

    async def _check(
        self,
        version: Version,
        submission: Submission,
        ctx: Context,
        *,
        examine: bool,
        by_author: bool,
        resend: bool = False,
        paid: bool = False,
    ) -> ProposalReport:
        report, needs_consent = await self._verifier.verify(
            self._families[version.kind],
            version,
            submission,
            ctx,
            examine=examine,
            by_author=by_author,
            resend=resend,
            paid=paid,
        )
        if report.verdict != "needs_grant" and (unset := self._permits.unset_secrets(version)):
            notes = (
                f"{name} is not set. An operator sets it: agentevolver secret set {name}" for name in unset
            )
            report = report.model_copy(update={"notes": (*report.notes, *notes)})
        if version.grants.network and not self._permits.enforces_hosts:
            note = "The sandbox here cannot hold code to chosen hosts, so any host means the whole network."
            report = report.model_copy(update={"notes": (*report.notes, note)})
        return await self._consent.obtain(report, ctx) if needs_consent and by_author else report
