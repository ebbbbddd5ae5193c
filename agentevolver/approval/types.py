"""Requests to a person, and their answers."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agentevolver.config import Section
from agentevolver.event import Payload

Mode = Literal["plan", "ask", "auto"]
Decision = Literal["allow_once", "allow_prefix", "allow_session", "allow_always", "reject"]


class ApprovalSettings(Section):
    table = "approval"

    mode: Mode = Field("auto", description="The mode of sessions that have not chosen one.")
    timeout_s: float = Field(3600, gt=0, description="How long an approval or a question waits for a person.")


class Ask(BaseModel):
    """What a person is asked."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: Literal["tool", "plan", "question", "grant"]
    prompt: str
    """Why the call needs approval, the plan, or the question."""
    name: str = ""
    """The tool or component concerned."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    options: tuple[str, ...] = ()
    """Suggested answers to a question."""
    operator_only: bool = False
    # A resumed call finds its request by a hash of this repr, so the fields below are left out of it.
    scope: str = Field(default="", repr=False)
    """What `allow_session` would cover, if that is not the tool: a host, for example."""
    prefix: str = Field(default="", repr=False)
    """What `allow_prefix` would cover: the commands that begin so. Empty where that is not offered."""
    host: str = Field(default="", repr=False)
    """The host that it asks for, which `allow_always` would cover. Empty where that is not offered."""
    diff: str = Field(default="", repr=False)
    """What the call would change in a file, as a unified diff."""
    mutates: bool = Field(default=False, repr=False)
    """A yes leads to an effect, so a switch to `plan` withdraws the request."""


class ApprovalRequested(Ask, Payload):
    """A task waits for `approval.respond`. A question is answered in that command's `comment`."""

    type = "approval.requested"

    approval_id: str
    call_id: str | None
    expires_at: str


class ApprovalResolved(Payload):
    """A person answered, nobody did in time, or the task ended or was put in plan mode first."""

    type = "approval.resolved"

    approval_id: str
    decision: Decision | Literal["expired", "cancelled"]
    comment: str = ""
    by: str | None = None

    @property
    def allowed(self) -> bool:
        return self.decision.startswith("allow_")

    @property
    def refusal(self) -> str:
        """Why the answer is not a yes, in words for the model."""
        if self.decision == "reject":
            return f"The user said no{': ' + self.comment if self.comment else '.'}"
        return self.comment or "Nobody was there to answer."


class ModeChanged(Payload):
    """The session's mode is now this."""

    type = "session.mode_changed"

    mode: Mode


class AllowedHost(BaseModel):
    """A host that commands and `fetch_page` reach without asking."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    host: str
    scope: Literal["server", "user", "session"]
    """`server`: it is in `network.allow_hosts`. `user`: it is allowed in all of one person's sessions."""
    user: str | None = None


class Waiting(BaseModel):
    """A request that nobody has answered."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    session_id: str | None
    task_id: str | None
    seq_no: int
    """Where its `approval.requested` is."""
    request: ApprovalRequested
