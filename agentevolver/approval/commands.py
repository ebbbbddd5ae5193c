"""Answering what agents ask, and choosing how much they must ask."""

from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field
from pydantic_core import to_json

from agentevolver.broker import MAX_HOSTS, checked_hosts
from agentevolver.capability import Contexts, Forbidden, InvalidRequest, NotFound
from agentevolver.protocol import Call, Commands, Id, Params, command

from .hosts import HostApprovals
from .results import AllowedHosts, ChangedHosts, WaitingApprovals
from .server import Approvals
from .types import Decision, Mode

MAX_PAGE_BYTES = 800_000


class RespondParams(Params):
    approval_id: Id
    decision: Decision
    """`allow_session` allows that tool, or the request's `scope`, for the rest of this session.
    `allow_prefix` allows only the commands that begin with the request's `prefix`.
    `allow_always` allows the request's `host` in every session of this one's owner."""
    comment: str | None = Field(None, max_length=20_000)
    """Passed to the model. For a question, this is the answer."""


class ListApprovalsParams(Params):
    session_id: Id | None = None


class ModeParams(Params):
    session_id: Id
    mode: Mode


class ListHostsParams(Params):
    session_id: Id | None = None


class HostsParams(Params):
    hosts: list[str] = Field(min_length=1, max_length=MAX_HOSTS)
    """Such as `pypi.org`, `*.npmjs.org` or `127.0.0.1:8080`."""
    session_id: Id | None = None
    """For this session alone. Without it, for all of a person's."""
    user: str | None = Field(None, max_length=400, pattern=r"^[^\x00]+$")
    """That person, if it is not you; operators only."""


@dataclass
class ApprovalCommands(Commands):
    contexts: Contexts
    approvals: Approvals
    hosts: HostApprovals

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

    @command(role="user")
    async def _command_network_list(self, params: ListHostsParams, call: Call) -> AllowedHosts:
        """List the hosts that are reached without asking. An operator sees every person's."""
        if params.session_id is not None:
            await self.contexts.check_access(call.user, params.session_id)
        owner = None if call.user.is_operator else call.user.name
        return AllowedHosts(hosts=await self.hosts.allowed(owner, params.session_id))

    @command(role="user", changes=True, repeatable=True)
    async def _command_network_allow(self, params: HostsParams, call: Call) -> ChangedHosts:
        """Let commands and `fetch_page` reach hosts without asking."""
        owner, hosts = await self._owner(params, call), checked_hosts(params.hosts)
        if params.session_id is None:
            await self.hosts.allow_always(owner, hosts)
        else:
            await self.approvals.modes.allow_hosts(params.session_id, hosts)
        return ChangedHosts(hosts=list(hosts))

    @command(role="user", changes=True)
    async def _command_network_withdraw(self, params: HostsParams, call: Call) -> ChangedHosts:
        """Have hosts ask again. A running command keeps those that it has reached."""
        owner, hosts = await self._owner(params, call), checked_hosts(params.hosts)
        scope = "user" if params.session_id is None else "session"
        listed = {
            each.host for each in await self.hosts.allowed(owner, params.session_id) if each.scope == scope
        }
        if missing := [host for host in hosts if host not in listed]:
            raise NotFound(f"{missing[0]} is not on that {scope}'s own list, so nothing was withdrawn.")
        if params.session_id is None:
            await self.hosts.withdraw(owner, hosts)
        else:
            await self.approvals.modes.withdraw_hosts(params.session_id, hosts)
        return ChangedHosts(hosts=list(hosts))

    async def _owner(self, params: HostsParams, call: Call) -> str:
        if params.session_id is not None:
            await self.contexts.check_access(call.user, params.session_id)
            if params.user is not None:
                raise InvalidRequest("Name a session or a user, not both.")
        if params.user not in (None, call.user.name) and not call.user.is_operator:
            raise Forbidden("Only an operator can choose another person's hosts.")
        return params.user or call.user.name
