"""The cases that a component's later versions must pass."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from agentevolver.capability import Contexts
from agentevolver.component import ComponentParams, Reason
from agentevolver.protocol import Call, Commands, Id, command

from ..actions import OperatorActions
from ..held_out import HeldOut
from ..reports import Reports
from ..results import CasePage, CasesAdded


class CasesAddParams(ComponentParams):
    cases: list[dict[str, Any]] = Field(min_length=1)
    session_id: Id | None = None
    """The session whose workspace `{"from": …}` files are copied from."""


class CasesListParams(ComponentParams):
    cursor: Id | None = None


class CaseRetireParams(ComponentParams):
    case_id: Id
    """An inherited, held-out or recorded case. The first 8 characters are enough."""
    reason: Reason = ""


class CaseRestoreParams(ComponentParams):
    case_id: Id


class CaseSaveParams(ComponentParams):
    recorded_call: Id
    """From `extension.calls`. The first 8 characters are enough."""
    expectation: dict[str, Any] = Field(default_factory=lambda: {"expect_failure": True})
    """Such as `{"expect": 0}`. By default the call must be refused."""


class CaseSettleParams(ComponentParams):
    case_id: Id
    ruling: Literal["uphold", "dismiss"]
    """`uphold`: the independent sources are right. `dismiss`: the version is. Where second authors were
    asked, the right answer is the operator's case from now on."""
    digest: Id | None = None
    """The version that is right. Needed only if several dispute the case with different answers."""


@dataclass
class ExtensionCaseCommands(Commands):
    contexts: Contexts
    held_out: HeldOut
    reports: Reports
    actions: OperatorActions

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_cases_add(self, params: CasesAddParams, call: Call) -> CasesAdded:
        """Add held-out cases. They may come before the first version, and may not contradict each other."""
        async with self.contexts.for_work(call.user, params.session_id) as ctx:
            return await self.held_out.add(params.key, params.cases, ctx)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_cases_save(self, params: CaseSaveParams, call: Call) -> CasesAdded:
        """Hold out a recorded call, such as one that crashed, with its files."""
        async with self.contexts.for_work(call.user) as ctx:
            return await self.held_out.save_call(params.key, params.recorded_call, params.expectation, ctx)

    @command(role="operator", changes=True)
    async def _command_extension_cases_restore(self, params: CaseRestoreParams, call: Call) -> CasesAdded:
        """Put a retired case back in force."""
        async with self.contexts.for_work(call.user) as ctx:
            return await self.held_out.restore(params.key, params.case_id, ctx)

    @command(role="operator")
    async def _command_extension_cases_list(self, params: CasesListParams, call: Call) -> CasePage:
        """List a component's inherited and held-out cases, retired ones included."""
        cases, cursor = await self.reports.cases(params.key, params.cursor)
        return CasePage(cases=cases, next_cursor=cursor)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_cases_retire(self, params: CaseRetireParams, call: Call) -> None:
        """Take a case out of force. A version that failed it must then be verified again."""
        await self.actions.retire(params.key, params.case_id, params.reason, call.user.name)

    @command(role="operator", changes=True)
    async def _command_extension_cases_settle(self, params: CaseSettleParams, call: Call) -> None:
        """Rule on a dispute or an examiner's case. Versions concerned get a new verdict, with no run."""
        gained = await self.actions.settle(
            params.key, params.case_id, params.ruling == "uphold", params.digest, call.user.name
        )
        async with self.contexts.for_work(call.user) as ctx:
            await self.held_out.try_live(params.key, gained, ctx)
