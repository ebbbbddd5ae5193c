"""Asking an agent for changes to a version."""

from dataclasses import dataclass

from pydantic import Field

from agentevolver.component import Components, LineComment, Reason
from agentevolver.event import Log
from agentevolver.protocol import Call, Commands, Id, command
from agentevolver.session import Sessions, Tasks

from ..results import RepairTask
from ..revising import Revisions
from ..types import ChangeRequests
from .lifecycle import VersionParams


class ReviseParams(VersionParams):
    note: Reason = ""
    comments: list[LineComment] = Field(default_factory=list, max_length=50)
    model: Id | None = None


@dataclass
class ExtensionRevisingCommands(Commands):
    components: Components
    log: Log
    sessions: Sessions
    tasks: Tasks

    def __post_init__(self) -> None:
        self._revisions = Revisions(self.components, self.log, self.sessions, self.tasks)

    @command(role="operator", changes=True, spends=True)
    async def _command_extension_revise(self, params: ReviseParams, call: Call) -> RepairTask:
        """Request changes: start a session whose task is to propose a version that meets these comments."""
        version = await self.components.version(params.key, params.digest)
        asked = await self._revisions.request(version, params.note, params.comments, call.user, params.model)
        return RepairTask(session_id=asked.session_id, task_id=asked.task_id)

    @command(role="operator")
    async def _command_extension_revisions(self, params: VersionParams, call: Call) -> ChangeRequests:
        """List the requests for changes that led to a version or were made of it, with what came of each."""
        return ChangeRequests(requests=await self._revisions.requests(params.key, params.digest, call.user))
