"""An MCP server as it is configured, and as it is doing."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from agentevolver.config import Section

Transport = Literal["stdio", "http", "sse"]
State = Literal["connecting", "connected", "failed", "disabled"]
Login = Literal["needed", "done"]
Offer = Literal["resources", "prompts"]

LOGINS_FOLDER = "mcp-logins"


class NotRun(Exception):
    """The server no longer knows the session, so it ran nothing."""


class OAuthSpec(BaseModel):
    """An entry's `oauth`, for a service where clients are registered by hand."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    issuer: str | None = None
    client_id: str | None = Field(None, validation_alias="clientId")
    client_secret: str | None = Field(None, repr=False, validation_alias="clientSecret")
    scopes: tuple[str, ...] | None = None


class ServerSpec(BaseModel):
    """One entry of `mcp.json`, with its variables filled in. It may hold secrets."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamableHttp", "sse"] | None = (
        Field(None, validation_alias=AliasChoices("type", "transport"))
    )
    command: str = ""
    args: tuple[str, ...] = Field((), repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str = ""
    url: str = Field("", repr=False, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = Field({}, repr=False)
    oauth: OAuthSpec = Field(default_factory=lambda: OAuthSpec.model_validate({}))
    disabled: bool = False
    agents: tuple[str, ...] | None = None
    """This, `tools` and `auto_approve` hold names or globs. `None` allows all."""
    tools: tuple[str, ...] | None = None
    auto_approve: tuple[str, ...] = Field((), validation_alias=AliasChoices("autoApprove", "alwaysAllow"))
    timeout_s: float = Field(120, gt=0)
    start_timeout_s: float = Field(60, gt=0)

    @model_validator(mode="after")
    def _says_how_to_connect(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.type is not None and (self.type == "stdio") != bool(self.command):
            raise ValueError("the type stdio goes with a command, and the others with a url")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("the url must begin http:// or https://")
        try:
            _ = urlsplit(self.url).port
        except ValueError:  # Its text would quote the start of a password that has a slash in it.
            raise ValueError("the url's host or port is not valid. In a password, write / as %2F") from None
        if not all(text.isascii() and text.isprintable() for pair in self.headers.items() for text in pair):
            raise ValueError("headers must be printable ASCII")
        return self

    @property
    def transport(self) -> Transport:
        return "stdio" if self.command else "sse" if self.type == "sse" else "http"

    @property
    def can_log_in(self) -> bool:
        """Whether it has an address, and no credential of its own that a token would replace."""
        has_own = "authorization" in map(str.lower, self.headers) or "@" in urlsplit(self.url).netloc
        return bool(self.url) and not has_own


class ListedTool(BaseModel):
    """A tool as its server lists it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str = Field(min_length=1, max_length=256)
    description: str | None = None
    input_schema: dict[str, Any] = Field({}, validation_alias="inputSchema")
    annotations: dict[str, Any] | None = None

    @property
    def read_only(self) -> bool:
        return (self.annotations or {}).get("readOnlyHint") is True


class ServerStatus(BaseModel):
    """How one server is doing. It holds no secret."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    transport: Transport | None
    """Null if its entry is disabled or cannot be read."""
    state: State
    login: Login | None = None
    """Whether it asks for `mcp.login`, or has had it. Null if neither."""
    error: str | None = None
    tools: list[str] = []
    """By the names that models see."""
    agents: list[str] | None = None
    """The agents that may use it. Null is all."""
    warnings: list[str] = []
    """Keys that were ignored, and tools that were left out."""


class McpSettings(Section):
    table = "mcp"

    wait_s: float = Field(5, ge=0, description="How long, from its start, tasks wait for a server's tools.")
    workspace_folder: str = Field("", description="What ${workspaceFolder} stands for in mcp.json.")


def admits(globs: Sequence[str] | None, name: str) -> bool:
    return globs is None or any(fnmatchcase(name, glob) for glob in globs)
