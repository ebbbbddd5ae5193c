"""Settings, secrets and the choice of model."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import Field, JsonValue

from agentevolver.capability import NotFound, Unavailable
from agentevolver.config import Setting
from agentevolver.event import timestamp
from agentevolver.model import Probe, ProviderInfo

from ..dispatch import Call, Commands, command
from ..types import MAX_INTEGER, Id, Params, Result

MAX_PAGE_CHARS = 200_000


class Configuration(Result):
    path: str
    settings: list[Setting]
    problem: str | None
    """Why the file on disk is not in force, with the line."""
    unknown_tables: list[str]
    """Tables of the file that nothing reads."""


_SECRETS = "secrets.json"
"""Held while editing it, since the file's own lock does not reach other machines."""


class ConfigGetParams(Params):
    key: Id
    """Dotted, as in `limits.tasks_per_hour`."""


class ConfigSetParams(ConfigGetParams):
    value: JsonValue
    """Null removes the key from the file."""


class ConfigChange(Result):
    version: int
    """The snapshot that this change appended."""
    restart_required: list[str]
    """Keys whose new values apply at the next start."""
    overridden: list[str]
    """Keys whose new values are hidden by a flag or a variable."""


class ConfigHistoryParams(Params):
    before_version: int = Field(MAX_INTEGER, ge=1)
    limit: int = Field(20, ge=1, le=100)


class ConfigSnapshot(Result):
    version: int
    author: str
    """A user's name, or `file` for an edit made by hand."""
    reason: str
    created_at: str
    content: str
    """The file, without its secrets."""


class ConfigHistory(Result):
    snapshots: list[ConfigSnapshot]
    """Newest first."""
    has_more: bool


class ConfigRollbackParams(Params):
    version: int = Field(ge=1)


class SecretParams(Params):
    name: Id


class SecretSetParams(SecretParams):
    value: str = Field(repr=False)


class SecretEntry(Result):
    name: str
    overridden: bool
    """A variable of the same name is used instead."""


class SecretList(Result):
    secrets: list[SecretEntry]


class ProviderList(Result):
    model: str
    """The default model."""
    configured: bool
    """Whether its provider has what it needs."""
    providers: list[ProviderInfo]


class ModelTestParams(Params):
    model: Id | None = None
    """By default, the default model."""
    key: str | None = Field(None, max_length=16_384, repr=False)
    """A key to try in place of the saved one. It is not saved."""


class ConfigCommands(Commands):
    @command(role="operator")
    async def _command_config_show(self, params: Params, call: Call) -> Configuration:
        """List every setting in force, with where it came from. Secrets are hidden."""
        config = self.runtime.config
        config.reload()
        return Configuration(
            path=str(config.path),
            settings=config.describe(),
            problem=config.problem,
            unknown_tables=config.unknown_tables(),
        )

    @command(role="operator")
    async def _command_config_get(self, params: ConfigGetParams, call: Call) -> Setting:
        """Read one setting."""
        self.runtime.config.reload()
        for setting in self.runtime.config.describe():
            if setting.key == params.key:
                return setting
            if params.key.startswith(f"{setting.key}."):  # A part of a table, as `config.set` takes.
                value = setting.value
                for part in params.key.removeprefix(f"{setting.key}.").split("."):
                    value = value.get(part) if isinstance(value, dict) else None
                if value is not None:
                    return setting.model_copy(update={"key": params.key, "value": value, "json_schema": {}})
        raise NotFound(f"There is no setting {params.key!r}. `agentevolver config show` lists them.")

    @command(role="operator", changes=True, repeatable=True)
    async def _command_config_set(self, params: ConfigSetParams, call: Call) -> ConfigChange:
        """Write one key to `config.toml`, keeping its comments, and append a snapshot."""
        with _writing_files():
            version = await self.gateway.history.set(params.key, params.value, call.user.name)
        return self._change(version, params.key)

    @command(role="operator")
    async def _command_config_history(self, params: ConfigHistoryParams, call: Call) -> ConfigHistory:
        """List the states that `config.toml` has been in."""
        rows = await self.gateway.history.before(params.before_version, params.limit + 1)
        snapshots: list[ConfigSnapshot] = []
        for row in rows[: params.limit]:
            if snapshots and sum(len(each.content) for each in snapshots) > MAX_PAGE_CHARS:
                break
            fields = {name: row[name] for name in ("version", "author", "reason", "content")}
            snapshots.append(ConfigSnapshot(**fields, created_at=timestamp(row["created_ms"])))
        return ConfigHistory(snapshots=snapshots, has_more=len(snapshots) < len(rows))

    @command(role="operator", changes=True, repeatable=True)
    async def _command_config_rollback(self, params: ConfigRollbackParams, call: Call) -> ConfigChange:
        """Restore an earlier `config.toml`, as a new snapshot. Secrets stay as they are now."""
        with _writing_files():
            version = await self.gateway.history.roll_back(params.version, call.user.name)
        return self._change(version, None)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_secret_set(self, params: SecretSetParams, call: Call) -> SecretEntry:
        """Save a secret, such as a provider's key. No command ever returns its value."""
        async with self.runtime.store.exclusive(_SECRETS):
            with _writing_files():
                self.runtime.config.secrets.set(params.name, params.value)
        return self._secret(params.name)

    @command(role="operator")
    async def _command_secret_list(self, params: Params, call: Call) -> SecretList:
        """List the names of the saved secrets."""
        return SecretList(secrets=[self._secret(name) for name in self.runtime.config.secrets.names()])

    @command(role="operator", changes=True)
    async def _command_secret_delete(self, params: SecretParams, call: Call) -> None:
        """Delete a saved secret."""
        async with self.runtime.store.exclusive(_SECRETS):
            with _writing_files():
                if not self.runtime.config.secrets.delete(params.name):
                    raise NotFound(f"There is no saved secret named {params.name!r}.")

    @command(role="user")
    async def _command_model_providers(self, params: Params, call: Call) -> ProviderList:
        """List the providers, and say whether the default model is set up. Nobody is contacted."""
        model, providers = self.runtime.config.settings.model, self.runtime.models.providers()
        configured = any(each.configured and each.name == model.partition(":")[0] for each in providers)
        return ProviderList(model=model, configured=configured, providers=providers)

    @command(role="operator")
    async def _command_model_test(self, params: ModelTestParams, call: Call) -> Probe:
        """Ask a model for one word, which costs a few tokens, and report what happened."""
        return await self.runtime.models.probe(params.model, params.key)

    def _secret(self, name: str) -> SecretEntry:
        return SecretEntry(name=name, overridden=self.runtime.config.variable(name) is not None)

    def _change(self, version: int, key: str | None) -> ConfigChange:
        settings = self.runtime.config.describe()
        return ConfigChange(
            version=version,
            restart_required=[each.key for each in settings if each.restart_required],
            overridden=[
                each.key
                for each in settings
                if each.key == key and each.source not in ("config.toml", "default")
            ],
        )


@contextmanager
def _writing_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
        raise Unavailable(f"Nothing was changed, because the home cannot be written: {reason}.") from None
