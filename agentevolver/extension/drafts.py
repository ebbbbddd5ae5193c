"""Asking a session's person before a draft answers in place of an operator's own version."""

from agentevolver.approval import Approvals, Ask
from agentevolver.capability import Context, Forbidden
from agentevolver.component import Components, LiveVersions, ProposalReport, latest_generation, live_digest
from agentevolver.gate import make_draft
from agentevolver.store import Transaction

from .requests import OpenRequests


class DraftConsent:
    def __init__(
        self,
        components: Components,
        live_versions: LiveVersions,
        approvals: Approvals,
        requests: OpenRequests,
    ) -> None:
        self._components = components
        self._live_versions = live_versions
        self._approvals = approvals
        self._requests = requests

    async def obtain(self, report: ProposalReport, ctx: Context) -> ProposalReport:
        """Make the draft if the person allows it. A tool's call waits for the answer; a command only asks."""
        if ctx.call_id is not None:
            return await self._ask(report, ctx)
        outcomes = []

        async def ask(ctx: Context) -> None:
            outcomes.append(await self._ask(report, ctx))

        subject = f"{ctx.session_id}/{report.verification_id}"
        approval_id = await self._requests.begin(subject, ask, ctx)
        note = "An operator wrote the live version, so this becomes a draft only once that is approved."
        waiting = report.model_copy(update={"approval_id": approval_id, "notes": (*report.notes, note)})
        return outcomes[0] if outcomes else waiting

    async def _ask(self, report: ProposalReport, ctx: Context) -> ProposalReport:
        key = report.key
        ask = Ask(
            kind="tool",
            prompt=f"An operator wrote the {key}. Version {report.version}, which nobody has reviewed, "
            "would answer in its place in this session.",
            name=f"propose_{key.kind}",
            arguments=report.ref,
            scope=f"drafts of {key.name}",
            mutates=True,
        )

        def write(tx: Transaction) -> bool:
            tx.after_commit(self._live_versions.forget_sessions)
            # The answer may be an hour old, and was about the version that was live then.
            return live_digest(tx, key) == report.base and make_draft(
                tx, report, latest_generation(tx), by_author=True
            )

        try:
            refusal = "An operator wrote the live version, and that one still answers in this session."
            await self._approvals.require(ask, f"draft:{key.id}", ctx, refusal)
        except Forbidden as error:
            return report.model_copy(update={"notes": (*report.notes, error.message)})
        return report.model_copy(update={"draft": await self._components.change(write)})
