"""What a sandboxed run came to. Its reply cannot be trusted, so it is checked here."""

import builtins
from http import HTTPStatus
from typing import Any

from pydantic import Field, InstanceOf, ValidationError

from agentevolver.capability import Attachment, Response
from agentevolver.component import CallResult, Requests, clip, show

CRASHES = {"timeout": "a time-out", "memory": "a lack of memory", "flood": "too much output"}
_NOT_ITS_FAULT = ("unreachable", "secret")


class Answer(CallResult):
    """A call's result, with what the gate and probation need besides."""

    images: tuple[Attachment, ...] = ()
    crash: str = ""
    """The kind of crash, in words that quote nothing of the call."""
    trace: str = ""
    wrote: bool = False
    files: dict[str, bytes] = Field(default_factory=dict)
    requests: InstanceOf[Requests] = Requests()

    @property
    def success(self) -> bool:
        return self.outcome == "answered"

    @property
    def timed_out(self) -> bool:
        return self.crash == CRASHES["timeout"]

    @property
    def value(self) -> object:
        """What two versions must agree on to have given the same answer."""
        return [self.outcome, self.message if self.success and self.data is None else self.data]

    @property
    def summary(self) -> str:
        if not self.success:
            return clip(f"{self.outcome}: {self.message}")
        return show(self.message if self.data is None and self.message != "null" else self.data)

    def response(self, name: str) -> Response:
        crashed = f"{name} crashed. {self.message}\n{clip(self.trace)}".rstrip()
        message = crashed if self.outcome == "crashed" else self.message
        if not self.success:
            message = "\n".join([message, *self.requests.after_a_failure()])
        return Response(success=self.success, message=message, data=self.data, images=self.images)


UNREADABLE = Answer(outcome="crashed", message="Its reply could not be read.", crash="a garbled reply")


def parse_answer(value: Any, files: dict[str, bytes]) -> Answer:
    """Read what sandboxed code says of a run."""
    try:
        # The kind of crash goes in a history that everyone reads, so the code may not word it.
        crash = value.get("crash", "")
        crash = crash if not crash or crash in vars(builtins) else "an exception"
        return Answer.model_validate({**value, "crash": crash, "files": files, "requests": Requests()})
    except (ValidationError, TypeError, AttributeError):
        return UNREADABLE


def with_requests(answer: Answer, requests: Requests) -> Answer:
    """Add what the broker saw. That can show that a failure was the server's, and not the code's."""
    outcome = answer.outcome
    last = requests.exchanges[-1].reply if requests.exchanges else None
    if outcome in ("crashed", "refused") and any(each.reason in _NOT_ITS_FAULT for each in requests.refusals):
        outcome = "blocked"
    elif outcome == "blocked" and last and last.status >= HTTPStatus.BAD_REQUEST and not requests.refusals:
        outcome = "refused"
    return answer.model_copy(update={"requests": requests, "outcome": outcome})
