"""Answering what agents ask, and choosing how much they must ask."""

from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import Contexts
from agentevolver.protocol import Call, Commands, Id, Params, command

from .results import WaitingApprovals
from .server import Approvals
from .types import Decision, Mode

MAX_PAGE_BYTES = 800_000


class RespondParams(Params):
    approval_id: Id
    decision: Decision
    """`allow_session` allows that tool, or the request's `scope`, for the rest of this session.
    `allow_prefix` allows only the commands that begin with the request's `prefix`."""
    comment: str | None = Field(None, max_length=20_000)
    """Passed to the model. For a question, this is the answer."""


class ListApprovalsParams(Params):
    session_id: Id | None = None


class ModeParams(Params):
    session_id: Id
    mode: Mode


@dataclass
class ApprovalCommands(Commands):
    contexts: Contexts
    approvals: Approvals

    @command(role="user", changes=True)
    async def _command_approval_respond(self, params: RespondParams, call: Call) -> None:
        """Answer an `approval.requested`: a call, a plan, a question, or (operators only) a grant."""
        await self.approvals.respond(params.approval_id, params.decision, params.comment or "", call.user)

    @command(role="user")
    async def _command_approval_list(self, params: ListApprovalsParams, call: Call) -> WaitingApprovals:
        """List the requests that wait for an answer."""
        if params.session_id is not None:
            await self.contexts.check_access(call.user, params.session_id)
        waiting = await self.approvals.waiting(call.user, params.session_id)
        totals = accumulate(len(to_json(each)) for each in waiting)
        fitting = [each for each, total in zip(waiting, totals, strict=True) if total <= MAX_PAGE_BYTES]
        return WaitingApprovals(approvals=fitting)

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_mode_set(self, params: ModeParams, call: Call) -> None:
        """Set a session's mode. It holds in a running task too, and `plan` refuses a change that waits."""
        await self.contexts.check_access(call.user, params.session_id)
        await self.approvals.set_mode(params.session_id, params.mode)
