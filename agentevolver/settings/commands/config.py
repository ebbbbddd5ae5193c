"""Reading, changing and rolling back settings."""

from dataclasses import dataclass

from pydantic import Field, JsonValue

from agentevolver.capability import NotFound
from agentevolver.config import Config, Setting, split_key
from agentevolver.model import check_model_setting
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Id, Params, command

from ..server import ConfigVersions, value_at, writing_files
from ..types import ConfigChange, ConfigHistory, Configuration


class ConfigGetParams(Params):
    key: Id
    """Dotted, as in `limits.tasks_per_hour`. A part that has a dot of its own goes in double quotes."""


class ConfigSetParams(ConfigGetParams):
    value: JsonValue
    """Null removes the key from the file."""
    also: dict[Id, JsonValue] = Field(default_factory=dict, max_length=100)
    """More keys and values for the same write, such as a certificate's key."""
    expected_version: int | None = Field(None, ge=1, le=MAX_INTEGER)
    """`conflict` if one of the keys has changed since this version."""


class ConfigHistoryParams(Params):
    before_version: int = Field(MAX_INTEGER, ge=1)
    limit: int = Field(20, ge=1, le=100)


class ConfigRollbackParams(Params):
    version: int = Field(ge=1)
    expected_version: int | None = Field(None, ge=1, le=MAX_INTEGER)
    """`conflict` if any of the settings has changed since this version."""


@dataclass
class ConfigCommands(Commands):
    config: Config
    versions: ConfigVersions

    @command(role="operator")
    async def _command_config_show(self, params: Params, call: Call) -> Configuration:
        """List every setting in force, with where it came from. Secrets are hidden."""
        config = self.config
        config.reload()
        return Configuration(
            path=str(config.path),
            version=await self.versions.latest(),
            settings=config.describe(),
            problem=config.problem,
            unknown_tables=config.unknown_tables(),
        )

    @command(role="operator")
    async def _command_config_get(self, params: ConfigGetParams, call: Call) -> Setting:
        """Read one setting."""
        self.config.reload()
        for setting in self.config.describe():
            if setting.key == params.key:
                return setting
            if params.key.startswith(f"{setting.key}."):  # A part of a table, as `config.set` takes.
                value = value_at(setting.value, params.key.removeprefix(f"{setting.key}."))
                if value is not None:
                    return setting.model_copy(update={"key": params.key, "value": value, "json_schema": {}})
        raise NotFound(f"There is no setting {params.key!r}. `agentevolver config show` lists them.")

    @command(role="operator", changes=True, repeatable=True)
    async def _command_config_set(self, params: ConfigSetParams, call: Call) -> ConfigChange:
        """Write a key to `config.toml`, keeping its comments, and append a snapshot."""
        values = {params.key: params.value} | params.also
        for key, value in values.items():
            check_model_setting(split_key(key), value)
        with writing_files():
            version = await self.versions.set_all(values, call.user.name, params.expected_version)
        return self.versions.describe_change(version, *values)

    @command(role="operator")
    async def _command_config_history(self, params: ConfigHistoryParams, call: Call) -> ConfigHistory:
        """List the states that `config.toml` has been in."""
        return await self.versions.history(params.before_version, params.limit)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_config_rollback(self, params: ConfigRollbackParams, call: Call) -> ConfigChange:
        """Restore an earlier `config.toml`, as a new snapshot. Secrets stay as they are now."""
        with writing_files():
            version = await self.versions.roll_back(params.version, call.user.name, params.expected_version)
        return self.versions.describe_change(version)
