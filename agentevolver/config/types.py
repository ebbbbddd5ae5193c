"""What a setting is, and how a module declares its own."""

from functools import cache
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationInfo, field_validator

from agentevolver.capability import InvalidRequest

Origin = Literal["flag", "environment", ".env", "config.toml", "default"]

SECTIONS: dict[str, type["Section"]] = {}
"""Every table that an imported module has declared, by name."""


class ConfigError(InvalidRequest):
    """A setting cannot be used. The message says where it came from."""


class Section(BaseModel):
    """One table of `config.toml`. Declaring a subclass is all it takes to add one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    table: ClassVar[str]
    """Its name in the file. It may be dotted, as in `channels.slack`."""
    restart_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys that are read once, so that an edit waits for the next start."""
    secret_keys: ClassVar[frozenset[str]] = frozenset()
    """Keys whose values are never shown, written by `config set` or kept in the history."""
    holds_tables: ClassVar[bool] = False
    """Whether a table inside it may be one that nothing has declared yet, such as a plugin's."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "table" in vars(cls):
            SECTIONS[cls.table] = cls

    @classmethod
    @cache
    def key_schemas(cls) -> dict[str, dict[str, Any]]:
        """Return the JSON Schema of each key, with the definitions that it refers to."""
        schema = cls.model_json_schema()
        shared = {"$defs": schema.get("$defs")}
        return {
            key: each | (shared if "$ref" in str(each) else {}) for key, each in schema["properties"].items()
        }


class Settings(Section):
    """The keys at the top of `config.toml`."""

    table = ""
    holds_tables = True
    restart_keys = frozenset({"sandbox", "database_url", "temporal_address", "gateway_token"})
    secret_keys = frozenset({"database_url", "gateway_token"})

    model: str = Field("anthropic:claude-sonnet-5-6", description="The default model, as provider:model.")
    fallback_model: str | None = Field(None, description="The model to try when the first keeps failing.")
    examiner: str | None = Field(None, description="The examiner's model, or off. Default: the session's.")
    second_author: str | None = Field(
        None, description="The model of second authors, or off. Default: the examiner's."
    )
    sandbox: Literal["bubblewrap", "landlock", "process"] | None = Field(
        None, description="Forces a sandbox level. Default: the best one that works."
    )
    database_url: str | None = Field(None, repr=False, description="PostgreSQL, in place of SQLite.")
    temporal_address: str | None = Field(None, description="Temporal, in place of the embedded queue.")
    gateway_token: str | None = Field(None, repr=False, description="The operator's token.")

    @field_validator("model", "fallback_model", "examiner", "second_author")
    @classmethod
    def _names_a_provider(cls, value: str | None, info: ValidationInfo) -> str | None:
        is_off = value == "off" and info.field_name in ("examiner", "second_author")
        if value is not None and not all(value.partition(":")) and not is_off:
            raise ValueError("write it as provider:model, such as anthropic:claude-sonnet-5-6")
        return value


class Setting(BaseModel):
    """One value in force, and where it came from."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: str
    value: JsonValue
    source: Origin
    description: str
    json_schema: dict[str, Any] = Field(description="What the value may be.")
    secret: bool
    restart_required: bool = Field(description="It was edited, and the edit applies at the next start.")
    pending_value: JsonValue = Field(None, description="With `restart_required`, the value from then on.")
    pending_source: Origin | None = Field(None, description="Where that comes from.")
