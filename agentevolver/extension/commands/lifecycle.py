"""Changing components: proposing, promoting and rolling back."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from agentevolver.agent import DEFAULT_AGENT, TaskSubmitted
from agentevolver.capability import Contexts, InvalidRequest
from agentevolver.component import (
    Author,
    AuthorKind,
    ComponentParams,
    Components,
    Dependents,
    Permits,
    Promotions,
    Proposal,
    ProposalReport,
    Reason,
    UsageMeter,
)
from agentevolver.event import Log
from agentevolver.kinds import ToolRunner
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.session import Sessions, Tasks

from ..actions import OperatorActions
from ..intake import Intake
from ..promoting import Promoter
from ..repair import plan_repair
from ..results import LiveVersion, RepairTask, RolledBack, TryResult
from ..server import Proposals
from ..trying import try_version


class VersionParams(ComponentParams):
    digest: Id


class ProposeParams(Proposal):
    as_agent: bool = False
    """A model wrote it. It is then examined, costs a try, and is never an operator's own."""
    examine: bool = False
    """Ask the examiner for cases although an operator wrote it."""


class VerifyParams(VersionParams):
    examine: bool = False
    resend: bool = False
    """If it has the whole network, let its inherited cases use that for real too."""


class PromoteParams(VersionParams):
    grant: bool = False
    """If it waits for a grant, give that first, as `extension.grant` does."""
    bring_back: bool = True
    """Give false to be refused a version that was rolled back, with who did so and why, and ask your user."""
    accept_changes: bool = False
    """Promote it although it changes the answers to calls that were recorded since it was checked."""
    note: Reason = ""
    """For the history."""


class RollbackParams(ComponentParams):
    to: Id | None = None
    """A digest lower on the stack. Default: the one below the live version."""
    expected_live: Id | None = None
    """`conflict` if this is not the live digest."""
    reason: Reason = ""


class WithdrawParams(ComponentParams):
    expected_live: Id | None = None
    reason: Reason = ""


class RejectParams(VersionParams):
    reason: Reason = Field(min_length=1)


class LockParams(ComponentParams):
    locked: bool = True


class TryParams(VersionParams):
    arguments: dict[str, Any]
    files: dict[str, Any] = Field(default_factory=dict)
    """What the scratch workspace holds, written as in a case."""
    http: list[dict[str, Any]] = Field(default_factory=list)
    """Answers to its requests, written as in a case."""


class RepairParams(Params):
    session_id: Id | None = None
    """Where the call was made. Null for a call without a session."""
    call_id: Id
    model: Id | None = None


@dataclass
class ExtensionCommands(Commands):
    contexts: Contexts
    sessions: Sessions
    tasks: Tasks
    log: Log
    components: Components
    permits: Permits
    intake: Intake
    proposals: Proposals
    promotions: Promotions
    promoter: Promoter
    dependents: Dependents
    actions: OperatorActions
    meter: UsageMeter
    runner: ToolRunner

    @command(role="user", changes=True, repeatable=True, spends=True)
    async def _command_extension_propose(self, params: ProposeParams, call: Call) -> ProposalReport:
        """Store a version and run the gate on it. Of held-out and recorded cases, only counts come back."""
        if bool(params.files) == (params.path is not None) or not (params.path is None or params.session_id):
            raise InvalidRequest("Give either `files`, or `session_id` and `path`.")
        kind: AuthorKind = "agent" if params.as_agent else call.user.role
        author = Author(name=call.user.name, kind=kind, session_id=params.session_id)
        async with self.contexts.for_work(call.user, params.session_id) as ctx:
            return await self.proposals.propose(params, author, ctx, examine=params.examine)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_verify(self, params: VerifyParams, call: Call) -> ProposalReport:
        """Check a version again, on top of what is live now. It costs no try, and lifts a rejection."""
        async with self.contexts.for_work(call.user) as ctx:
            return await self.proposals.verify(
                params.key, params.digest, ctx, examine=params.examine, resend=params.resend
            )

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_grant(self, params: VersionParams, call: Call) -> ProposalReport:
        """Give one digest what it asks for, and run the gate on it."""
        async with self.contexts.for_work(call.user) as ctx:
            return await self.proposals.grant(params.key, params.digest, ctx)

    @command(role="operator", changes=True)
    async def _command_extension_promote(self, params: PromoteParams, call: Call) -> LiveVersion:
        """Make a version live, after replaying the calls that were recorded while it waited.

        `not_verified` unless it passed every case now in force; `conflict` if its base is no longer live.
        An error whose details have `confirm` names the parameter that would let it go ahead.
        """
        async with self.contexts.for_work(call.user) as ctx:
            if params.grant:
                await self.proposals.grant_if_asked(params.key, params.digest, ctx)
            live = await self.promoter.promote(
                params.key,
                params.digest,
                ctx,
                bring_back=params.bring_back,
                accept_changes=params.accept_changes,
                note=params.note,
            )
        return LiveVersion(live=live.digest, live_version=live.version)

    @command(role="operator", changes=True)
    async def _command_extension_rollback(self, params: RollbackParams, call: Call) -> RolledBack:
        """Go back to an earlier version. Rolling back the only one withdraws the component."""
        move = await self.promotions.roll_back(
            params.key, call.user.name, to=params.to, expected_live=params.expected_live, reason=params.reason
        )
        affected = await self.dependents.of(params.key, call.user)
        return RolledBack(live=move.live, live_version=move.live_version, affected=affected)

    @command(role="operator", changes=True)
    async def _command_extension_withdraw(self, params: WithdrawParams, call: Call) -> RolledBack:
        """Roll back every version, so that none is live. Nothing is deleted."""
        move = await self.promotions.withdraw(
            params.key, call.user.name, expected_live=params.expected_live, reason=params.reason
        )
        affected = await self.dependents.of(params.key, call.user)
        return RolledBack(live=move.live, live_version=move.live_version, affected=affected)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_reject(self, params: RejectParams, call: Call) -> None:
        """Turn a version down, with a reason that its author sees. Its drafts stop answering."""
        await self.proposals.reject(params.key, params.digest, params.reason, call.user)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_lock(self, params: LockParams, call: Call) -> None:
        """Keep drafts and the `auto` policy away from a component, or allow them again."""
        await self.actions.lock(params.key, params.locked, call.user.name)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_unflag(self, params: ComponentParams, call: Call) -> None:
        """Clear the flag that a crash or a failed case left on a component."""
        await self.actions.unflag(params.key, call.user.name)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_tries_reset(self, params: ComponentParams, call: Call) -> None:
        """Give a component's authors their day's tries at the held-out cases again."""
        await self.actions.reset_tries(params.key, call.user.name)

    @command(role="operator", changes=True)
    async def _command_extension_try(self, params: TryParams, call: Call) -> TryResult:
        """Call any version of a tool in a scratch workspace. It counts for nothing and is not recorded.

        One with hosts sends no write, and reads only once it is granted. One with the whole network uses
        it for real, unless it is given `http`.
        """
        if params.kind != "tool":
            raise InvalidRequest("Only a tool can be tried with arguments.")
        version = await self.components.version(params.key, params.digest)
        async with self.contexts.for_work(call.user) as ctx:
            files = await (await self.intake.attachments(ctx)).files(params.files)
        return await try_version(
            self.runner, version, params.arguments, files, self.components.files, params.http
        )

    @command(role="operator", changes=True, spends=True)
    async def _command_extension_repair(self, params: RepairParams, call: Call) -> RepairTask:
        """Start a session whose task is to fix the tool or environment behind a failed call."""
        await self.meter.flush()
        repair = await plan_repair(self.log, self.components, self.permits, params.session_id, params.call_id)
        session = await self.sessions.create(call.user, name=repair.title)
        await repair.lay_out(session.workspace)
        request = TaskSubmitted(
            content=repair.request, agent=DEFAULT_AGENT, model=params.model, generated=True
        )
        return RepairTask(session_id=session.id, task_id=await self.tasks.submit(session, request))
