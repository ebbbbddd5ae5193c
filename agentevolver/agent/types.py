"""What an agent is, what may wrap its calls, and how its task can end."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import IntEnum
from inspect import isroutine
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationInfo, field_validator

from agentevolver.capability import Capability, Context, Response
from agentevolver.config import Section
from agentevolver.model import ModelSettings, Reply, Request, ToolCall, Usage
from agentevolver.tool import Tool

from .output import check_schema
from .templates import check_template

DELEGATE = "delegate"
SKILL_TOOL = "skill"


Briefing = Callable[[Context], Awaitable[str]]
"""Gives a paragraph for the model, or nothing."""


class AgentSettings(Section):
    table = "agents"

    max_total_tokens: int | None = Field(None, gt=0, description="Tokens in and out that any task may use.")
    max_cost_usd: float | None = Field(None, gt=0, description="What any task may cost, in US dollars.")
    max_time_s: float | None = Field(None, gt=0, description="How long any task may work.")
    max_depth: int = Field(2, ge=0, le=8, description="How many levels of sub-agents a task may have.")
    max_parallel_calls: int = Field(8, ge=1, description="How many calls of one reply run at once.")
    max_attempts: int = Field(5, ge=1, description="How often one model is tried after passing faults.")
    backoff_s: float = Field(1, ge=0, description="The first wait between attempts, which then doubles.")
    compact_at: float = Field(0.8, gt=0, le=1, description="How full the window gets before a summary.")


class Middleware(Capability):
    """Wraps an agent's calls. Override either method, and await `proceed` to let the call go on."""

    always: bool = False
    """Whether it wraps every agent, and not only those that name it."""

    async def call_model(
        self, request: Request, proceed: Callable[[Request], Awaitable[Reply]], ctx: Context
    ) -> Reply:
        """Wrap one attempt at a reply. What it returns is logged; what it raises fails the task."""
        return await proceed(request)

    async def call_tool(
        self, call: ToolCall, proceed: Callable[[ToolCall], Awaitable[Response]], ctx: Context
    ) -> Response:
        """Wrap one call. What it passes on is still checked and approved; what it raises fails the call."""
        return await proceed(call)


class Agent(Capability):
    """A prompt, the capabilities that go with it, and its limits."""

    model_config = ConfigDict(validate_default=True, allow_inf_nan=False)

    prompt: str = ""
    short_prompt: bool = False
    """Leave out the surroundings and the guidance on tools, which distract a small model."""
    model: str | None = None
    """`provider:model`. A model named in the session wins; with neither, the configured one answers."""
    settings: ModelSettings = Field(default_factory=ModelSettings)

    tools: list[str | InstanceOf[Tool]] | None = None
    """Names or globs. `None` is every tool that the caller may use; the same holds for the next three."""
    skills: list[str] | None = None
    memories: list[str] | None = None
    agents: list[str] | None = None
    """Those that it may delegate to."""
    deferred_tools: list[str] = Field(default_factory=list)
    """Names or globs of tools that the model is told of only by name, until it loads or calls them."""
    middleware: list[str | InstanceOf[Middleware]] = Field(default_factory=list)
    """Outermost first. Its sub-agents are wrapped too."""

    input_template: str | None = None
    """Jinja2, given `input`: how the request is worded for the model."""
    output_schema: type[BaseModel] | dict[str, Any] | None = None
    """A pydantic model or a JSON Schema that the answer must fit."""
    output_template: str | None = None
    """Jinja2, given `text` and `output`: how the answer is worded for whoever asked."""

    max_steps: int = Field(default=100, ge=1)
    max_total_tokens: int | None = Field(default=None, gt=0)
    max_cost_usd: float | None = Field(default=None, gt=0)
    max_time_s: float | None = Field(default=None, gt=0)

    @property
    def tool_names(self) -> list[str] | None:
        if self.tools is None:
            return None
        return [tool if isinstance(tool, str) else tool.name for tool in self.tools]

    # A subclass that writes `tools: list` has replaced the field's type, but not its validators.
    @field_validator("tools", "middleware", mode="before")
    @classmethod
    def _holds_names_and_instances(cls, given: object, field: ValidationInfo) -> object:
        if not isinstance(given, list | tuple):
            return given
        base = Tool if field.field_name == "tools" else Middleware
        items = [each() if isinstance(each, type) and issubclass(each, base) else each for each in given]
        for item in items:
            if not isinstance(item, str | base):
                hint = " Put @function_tool above it." if base is Tool and isroutine(item) else ""
                raise ValueError(f"{item!r:.100} is neither a name nor a {base.__name__}.{hint}".rstrip("."))
        return items

    @field_validator("settings")
    @classmethod
    def _are_settings(cls, settings: object) -> ModelSettings:
        return ModelSettings.model_validate(settings)

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str | None) -> str | None:
        if model is not None and not all(model.partition(":")):
            raise ValueError("write it as provider:model, such as anthropic:claude-sonnet-5-6")
        return model

    @field_validator("input_template")
    @classmethod
    def _words_a_request(cls, template: str | None) -> str | None:
        return template and check_template(template, "input")

    @field_validator("output_template")
    @classmethod
    def _words_an_answer(cls, template: str | None) -> str | None:
        return template and check_template(template, "text", "output")

    @field_validator("output_schema")
    @classmethod
    def _is_a_schema(cls, schema: object) -> object:
        if isinstance(schema, dict):
            return check_schema(schema)
        if schema is not None and BaseModel not in getattr(schema, "__mro__", ()):
            raise ValueError("give a pydantic model or a JSON Schema. For a list, use RootModel[list[…]]")
        return schema


@dataclass(frozen=True, slots=True)
class Outcome:
    """An agent's answer, and what it cost."""

    text: str
    usage: Usage
    """Of every reply, summaries and sub-agents included."""
    output: Any = None
    """The answer as its `output_schema` reads it: a pydantic model, or JSON data."""
    workspace: Path | None = None
    """The folder that holds the task's files. `None` if it was temporary and nothing was written."""
    cut_short: bool = False
    """Whether the answer reached the model's output limit, so that its end is missing."""


class TaskError(Exception):
    """The task cannot go on. The message is for the person who asked."""

    workspace: Path | None = None
    """From `run_agent` or an `AgentNode`, as `Outcome.workspace` is."""


class BriefingOrder(IntEnum):
    """Where a module's paragraph stands in the system prompt."""

    SURROUNDINGS = 4
    GUIDANCE = 7
    """How to use a tool well. This and the surroundings are left out of a `short_prompt`."""
    SKILLS = 10
    MEMORY = 20
    MODE = 30
    NOTICES = 40
