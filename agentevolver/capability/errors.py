"""Errors that a caller can act on. Each `code` is the one that the protocol reports."""

from typing import Any, ClassVar

from pydantic import ValidationError


class AgentEvolverError(Exception):
    """A refusal whose message is written for the person or model that asked."""

    code: ClassVar[str] = "internal_error"

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details


class InvalidRequest(AgentEvolverError):
    """The request can never succeed as written."""

    code = "invalid_request"


class NotFound(AgentEvolverError):
    """There is no such thing, or it belongs to someone else."""

    code = "not_found"


class Forbidden(AgentEvolverError):
    """The caller lacks the right."""

    code = "forbidden"


class Conflict(AgentEvolverError):
    """The state is no longer the one that the request assumed."""

    code = "conflict"


class NotVerified(AgentEvolverError):
    """The version has not passed every case now in force."""

    code = "not_verified"


class TooLarge(AgentEvolverError):
    """The input is past a stated limit."""

    code = "too_large"


class RateLimited(AgentEvolverError):
    """The caller must wait; `details["retry_after_s"]` says how long."""

    code = "rate_limited"


class Unavailable(AgentEvolverError):
    """Something that the request needs is down or not set up."""

    code = "unavailable"


class RegistrationError(TypeError):
    """A programmer declared or registered a capability wrongly. The message gives the fix."""


def describe_invalid(error: ValidationError) -> str:
    """Put pydantic's findings on one line, without the input, which may be huge or secret."""
    findings = [
        (".".join(map(str, finding["loc"])), _plainly(finding["msg"]))
        for finding in error.errors(include_url=False, include_input=False)[:8]
    ]
    return "; ".join(f"{place}: {problem}" if place else problem for place, problem in findings)


def _plainly(finding: str) -> str:
    is_blank = finding == r"String should match pattern '\S'"
    return "It must not be blank" if is_blank else finding.removeprefix("Value error, ")
