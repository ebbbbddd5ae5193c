"""A conversation with a model, in words that belong to no provider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, Literal, Protocol, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from agentevolver.capability import Attachment, Unavailable

Json: TypeAlias = dict[str, Any]
Api: TypeAlias = Literal["anthropic", "chat", "responses"]
DeltaPart: TypeAlias = Literal["text", "thinking"]
OnDelta: TypeAlias = Callable[[DeltaPart, str], None]
ErrorKind: TypeAlias = Literal[
    "transient", "auth", "quota", "overflow", "replay", "image", "invalid", "unconfigured"
]
FILLER = "(I have read the results.)"
"""Stands as the model's turn where an API needs one that it never took. Small models repeat it."""


def _absent(value: object) -> bool:
    return value is None or value == ()


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Issued(_Frozen):
    issued: Json | None = Field(default=None, exclude_if=_absent)
    """What the provider attached to this part and wants back, such as a signature."""


class Text(_Issued):
    """Words for the reader."""

    type: Literal["text"] = "text"
    text: str


class Thinking(_Issued):
    """The model's reasoning, or a summary of it. Only its issuer is ever shown it again."""

    type: Literal["thinking"] = "thinking"
    text: str


class Image(Attachment):
    """A picture, with `data` in base64."""

    type: Literal["image"] = "image"


class ToolCall(_Issued):
    """A request to run a tool. Its `id` is unique within its message."""

    type: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: Json
    error: str | None = Field(default=None, exclude_if=_absent)
    """Why the arguments could not be read. Such a call must not run, and `arguments` is empty."""
    raw: str | None = Field(default=None, exclude_if=_absent)
    """The unreadable arguments, for audit. They are never sent back."""


class ToolResult(_Frozen):
    """The answer to one call."""

    type: Literal["tool_result"] = "tool_result"
    call_id: str
    name: str
    content: str
    success: bool
    images: tuple[Image, ...] = Field(default=(), exclude_if=_absent)


class Opaque(_Frozen):
    """A block that only its issuer understands, such as redacted thinking."""

    type: Literal["opaque"] = "opaque"
    block: Json


Part: TypeAlias = Annotated[
    Text | Thinking | Image | ToolCall | ToolResult | Opaque, Field(discriminator="type")
]


class _Memoized(_Frozen):
    # A slot, unlike a private attribute, is left out of comparisons and of `model_copy`.
    __slots__ = ("_memo",)

    def memo(self) -> dict[object, Any]:
        """Return the place where adapters keep this value's encodings for as long as it lives."""
        try:
            memo: dict[object, Any] = object.__getattribute__(self, "_memo")
        except AttributeError:
            memo = {}
            object.__setattr__(self, "_memo", memo)
        return memo


class ToolSchema(_Memoized):
    """A tool as the model sees it. `parameters` is JSON Schema with an object at the root."""

    name: str
    description: str
    parameters: Json


class Message(_Memoized):
    """One turn. A `tool` message holds the results of the assistant message before it."""

    role: Literal["user", "assistant", "tool"]
    parts: tuple[Part, ...]
    issuer: str | None = Field(default=None, exclude_if=_absent)
    """The `provider:model` that wrote it."""
    added_tools: tuple[ToolSchema, ...] = Field(default=(), exclude_if=_absent)
    """The tools that its text announces, for an API that can add one in the middle of a conversation."""

    @classmethod
    def user(cls, text: str, *images: Image) -> Self:
        """Return what a person says."""
        return cls(role="user", parts=(Text(text=text), *images))

    @property
    def text(self) -> str:
        """The words for the reader, without thinking."""
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """The tool calls, in order."""
        return tuple(part for part in self.parts if isinstance(part, ToolCall))

    @property
    def results(self) -> tuple[ToolResult, ...]:
        """The tool results, in order."""
        return tuple(part for part in self.parts if isinstance(part, ToolResult))

    def portable(self) -> "Message":
        """Return the message without anything that only its issuer accepts.

        This is what other models are sent, and the cure for a `replay` error.
        """
        parts = tuple(
            part.model_copy(update={"issued": None}) if isinstance(part, _Issued) else part
            for part in self.parts
            if not isinstance(part, Thinking | Opaque)
        )
        return Message(role=self.role, parts=parts)


class ModelSettings(BaseModel):
    """How a model should answer. Whatever is left unset is the provider's choice."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_tokens: int | None = Field(default=None, gt=0)
    thinking: bool | Annotated[int, Field(ge=1024)] | None = None
    """On, off, or a budget in tokens where the API takes one."""
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    temperature: float | None = Field(default=None, ge=0)
    """Not sent to the Anthropic API, which no longer takes it."""
    extra: Json = Field(default_factory=dict)
    """Fields added to the request body as they are."""


@dataclass(frozen=True, slots=True)
class Request:
    """One question. Pass the same messages and tools again, and they are not encoded again."""

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSchema] = ()
    settings: ModelSettings = field(default_factory=ModelSettings)
    may_call: bool = True
    """False asks for words alone. The tools are still sent, since thinking is bound to them."""
    progress: "Progress | None" = field(default=None, compare=False, repr=False)
    """Where the meter is told how far the request got."""


class Usage(_Frozen):
    """What replies consumed. `input_tokens` includes the cached ones."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None
    """The cost of the replies whose price is known, or None if there were none."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            cost_usd=sum(costs) if costs else None,
        )


Pricing: TypeAlias = Callable[[Usage], Usage]
"""Adds the cost to a count of tokens, if the model's price is known."""


@dataclass(slots=True)
class Progress:
    """What is known of a request that may never give a reply."""

    price: Pricing | None = None
    """Set as the request is sent."""
    accepted: bool = False
    """Whether the provider took the request on. It is then paid for, even if none of the reply was read."""
    reported: Usage = field(default_factory=Usage)
    """The provider's own count, as far as it came."""
    written_chars: int = 0


class Stop(StrEnum):
    """Why a reply ended. Only `TOOL_USE` allows its calls to run."""

    END = "end"
    TOOL_USE = "tool_use"
    PAUSE = "pause"
    MAX_TOKENS = "max_tokens"
    CONTEXT_FULL = "context_full"
    REFUSAL = "refusal"


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's whole answer. `detail` explains a refusal or a cut, if the provider did."""

    message: Message
    stop: Stop
    usage: Usage
    detail: str | None = None


class ModelError(Unavailable):
    """A request that gave no reply. `kind` says what might help.

    `transient`: try again, after `retry_after_s` if it is set. `overflow`: shorten the history.
    `replay`: send `Message.portable()` copies. `image`: send the history without its images.
    `auth`, `quota`, `invalid`, `unconfigured`: tell a person.
    """

    def __init__(self, message: str, kind: ErrorKind, retry_after_s: float | None = None) -> None:
        super().__init__(message, kind=kind)
        self.kind = kind
        self.retry_after_s = retry_after_s


class Model(Protocol):
    """One model of one provider."""

    @property
    def id(self) -> str:
        """`provider:model`."""

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        """Ask, reporting text as it arrives. Every failure is a `ModelError`, for the caller to retry."""

    async def context_window(self) -> int | None:
        """Return how many input tokens fit, or None if nobody knows. Never fails."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where a provider is reached, as configured at this moment."""

    base_url: str
    key: str | None = field(repr=False)
    silence_timeout_s: float
    from_settings: bool = True
    """False for an address that a person entered in place of the settings'. Nothing else is meant for it."""
    variables: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    """Those of the provider's `variables` that are set."""
    machine_credentials: bool = False
    """Whether a cloud's metadata service may be asked for credentials."""


class ProviderInfo(_Frozen):
    """One line of the list of providers. Making it contacts nobody."""

    name: str
    description: str
    api: Api
    key_variable: str | None
    """The variable or saved secret that holds its key, if it needs one."""
    key_required: bool = True
    """False if it can work without that key."""
    base_url_variable: str | None
    address: str | None = None
    """Where its requests go, without any password. Only operators are told."""
    default_model: str | None
    configured: bool


class Probe(_Frozen):
    """The outcome of asking a model for a word."""

    model: str
    ok: bool
    message: str
    kind: ErrorKind | None = None
    latency_s: float
    priced: bool = False
    """Whether the cost of its replies is known."""
    usage: Usage = Usage()
