"""This module's settings and events, and what is kept of a finished task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from agentevolver.config import Section
from agentevolver.event import Payload
from agentevolver.model import Usage

MIN_TASKS = 3
MIN_SESSIONS = 2

SuggestionKind = Literal[
    "repeated_work",
    "repeated_correction",
    "crashing_tool",
    "worked_around_tool",
    "unused_component",
    "near_copies",
]
Status = Literal["open", "accepted", "dismissed"]


class LearningSettings(Section):
    table = "learning"

    mode: Literal["suggest", "auto", "off"] = Field(
        "suggest", description="suggest spends nothing unasked; auto accepts within the daily budget."
    )
    daily_budget_usd: float = Field(1, ge=0, description="What auto may spend in a day, for all users.")
    daily_budget_tokens: int = Field(
        500_000, ge=0, description="The same in tokens, which also bounds a model with no price."
    )
    unused_days: float = Field(30, gt=0, le=36_500, description="When a live component counts as unused.")


class SuggestionMade(Payload):
    """The task that has just ended made the third of its kind. `text` quotes no task."""

    type = "suggestion.made"

    suggestion_id: str
    kind: SuggestionKind
    task_id: str
    text: str


class SuggestionsChanged(Payload):
    """Someone's suggestions have changed. It says no more, since every operator reads it."""

    type = "suggestion.changed"


class Terms(NamedTuple):
    """The words that matter in what was asked, and in what was done."""

    asked: frozenset[str] = frozenset()
    done: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """The script's other words, such as the names of its variables."""
    libraries: frozenset[str] = frozenset()
    operations: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class FinishedTask:
    """What a completed task cost."""

    task_id: str
    session_id: str
    owner: str
    seq_no: int
    """Of its `task.submitted`."""
    finished_ms: int
    duration_ms: int
    steps: int
    usage: Usage


@dataclass(frozen=True, slots=True)
class Sign:
    """One task's evidence for a suggestion."""

    task: FinishedTask
    kind: SuggestionKind
    subject: str
    """What the signs of one suggestion share: a group of like tasks, or the digest of a tool's version."""
    said: str
    """How the request or the correction begins."""
    terms: Terms = field(default_factory=Terms)
    script: str = ""
    call_id: str | None = None
    """The call that crashed."""


@dataclass(frozen=True, slots=True)
class Decision:
    """What has become of a suggestion."""

    id: str
    owner: str
    kind: SuggestionKind
    subject: str
    dismissed: bool = False
    accepted_ms: int | None = None
    session_id: str | None = None
    task_id: str | None = None


def are_enough(signs: Sequence[Sign]) -> bool:
    return len(signs) >= MIN_TASKS and len({each.task.session_id for each in signs}) >= MIN_SESSIONS
