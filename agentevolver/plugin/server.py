"""Finding plugins, and keeping those that are loaded equal to those that are wanted."""

import asyncio
import inspect
import logging
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from agentevolver.capability import AgentEvolverError, NotFound, RegistrationError, Scope
from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.store import Store, add_tables, read_migrations
from agentevolver.terminal import command_owners

from .finding import Found, find_plugins
from .results import PluginStatus
from .settings import declare
from .sources import SourceFinder
from .types import Installer, Plugin, PluginSwitches, check_contract, class_of, label

logger = logging.getLogger(__name__)

LOAD_TIMEOUT_S = 30
MAX_ERROR_CHARS = 1_000


@dataclass(slots=True)
class _Installed:
    """One entry point, and how far this runtime has taken it."""

    found: Found
    scope: Scope
    plugin: Plugin | None = None
    """Set while it is on."""
    failed: bool = False
    error: str | None = None
    in_use: dict[int, str] = field(default_factory=dict)
    services: dict[type, object] = field(default_factory=dict)
    """What its `wire` has provided."""


class Plugins:
    def __init__(
        self, config: Config, installers: Mapping[type, Installer], services: Services | None = None
    ) -> None:
        """`installers` says, by base class, what to do with each thing that a plugin provides.

        Without a runtime's `services`, as in `doctor`, no table is made and no `wire` is called.
        """
        self._services = services or Services()
        self._config = config
        self._installers = dict(installers)
        self._built_from: dict[type, Services] = {}
        self._installed: dict[str, _Installed] = {}
        self._sources = SourceFinder(config.home)
        self._changing = asyncio.Lock()
        self._following: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        sys.meta_path.append(self._sources)
        await self.refresh()
        self._stop_listening = self._config.on_change(self._on_change)

    async def close(self) -> None:
        self._stop_listening()
        await asyncio.gather(*self._following)
        async with self._changing:
            for each in reversed(self._installed.values()):
                await self._unload(each)
        sys.meta_path.remove(self._sources)

    async def accept(self, base: type, installer: Installer) -> None:
        """Take what derives from `base`, from the plugins that are on now and from later ones."""
        async with self._changing:
            self._installers[base] = installer
            for each in self._installed.values():
                await self._install(each, {base: installer})

    def accept_parts(self, base: type, installer: Installer, services: Services) -> None:
        """As `accept`, for classes that are built from `services`. It waits until every module is wired."""
        self._built_from[base] = services
        services.when_wired(partial(self.accept, base, installer))

    async def refresh(self, retry: str | None = None) -> None:
        """Look for packages again and apply the settings. One that failed is tried again only if named."""
        async with self._changing:
            found = await asyncio.to_thread(find_plugins)
            await asyncio.to_thread(self._sources.refresh, [each.entry for each in found.values()])
            for name, each in self._installed.copy().items():
                if (
                    name not in found
                    or found[name].clash != each.found.clash
                    or (name == retry and each.failed)
                ):
                    await self._unload(self._installed.pop(name))
            for name, new in found.items():
                self._installed.setdefault(name, _Installed(new, Scope(f"plugin:{name}")))
        await self.apply_settings()

    @property
    def disabled(self) -> set[str]:
        """The names that the settings switch off."""
        return self._config.section(PluginSwitches).off_among(self._installed)

    def list(self) -> list[PluginStatus]:
        return [self.get(name) for name in sorted(self._installed)]

    def get(self, name: str) -> PluginStatus:
        if name not in self._installed:
            known = ", ".join(sorted(self._installed)) or "none"
            raise NotFound(f"There is no plugin named {name!r}. Installed: {known}.")
        each = self._installed[name]
        error = each.found.clash or each.error
        return PluginStatus(
            name=name,
            package=each.found.package,
            version=each.found.version,
            state="on" if each.plugin else "failed" if each.failed else "off",
            description=each.plugin.description if each.plugin else "",
            provides=[*each.in_use.values(), *[f"CLI {name}"] * bool(each.plugin and each.found.cli)],
            error=error and self._config.redactor.redact(error)[:MAX_ERROR_CHARS],
        )

    def _on_change(self) -> None:
        task = asyncio.create_task(self.apply_settings())
        self._following.add(task)
        task.add_done_callback(self._following.discard)

    async def apply_settings(self) -> None:
        """Unload what `config.toml` switches off, and load the rest."""
        async with self._changing:
            disabled = self.disabled
            # Those that go are first, since one that comes may want their names.
            for name, each in sorted(self._installed.items(), key=lambda item: item[0] not in disabled):
                if name in disabled:
                    if each.failed:
                        each.failed, each.error = False, None
                    await self._unload(each)
                elif each.plugin is None and not each.failed:
                    await self._load(each)

    async def _load(self, each: _Installed) -> None:
        async with self._whole_or_not_at_all(each):
            plugin = await asyncio.to_thread(_import, each.found)
            if plugin.settings:
                declare(plugin.settings, each.found.entry.name, self._config, each.scope)
            if plugin.migrations and Store in self._services:
                await self._migrate(each.scope.name, Path(plugin.migrations))
            if plugin.wire and Store in self._services:
                await self._call(each, plugin.wire, self._services)
            each.plugin, each.error = plugin, None
        await self._install(each, self._installers)

    async def _migrate(self, name: str, folder: Path) -> None:
        if not (wanted := [*read_migrations(name, folder)]):
            raise RegistrationError(f"There are no migrations in {folder}. Does its package include them?")
        await self._services.require(Store).write(lambda tx: add_tables(tx, wanted))  # type: ignore[type-abstract]

    async def _install(self, each: _Installed, installers: Mapping[type, Installer]) -> None:
        async with self._whole_or_not_at_all(each):
            for index, item in enumerate(each.plugin.provides if each.plugin else ()):
                for base, installer in installers.items():
                    if issubclass(class_of(item), base):
                        part = item
                        if base in self._built_from and isinstance(item, type):
                            part = await self._call(each, item, self._built_from[base])
                        if inspect.isawaitable(installing := installer(part, each.scope)):
                            await installing
                        each.in_use[index] = f"{base.__name__} {label(item)}"

    async def _call(self, each: _Installed, function: Callable[..., object], outer: Services) -> object:
        """Call a function or a class as a module's is called. What it starts ends with the plugin."""
        services = Services({**outer, **each.services})
        each.scope.defer("what it started", services.close)
        given = set(services)
        if inspect.isawaitable(result := services.call(function)):
            result = await result
        await services.finish_wiring()
        for kind in services.keys() - given:
            each.services[kind] = self._services[kind] = services[kind]  # Where tools find it.
            each.scope.defer(kind.__name__, partial(self._services.pop, kind))
        return result

    @asynccontextmanager
    async def _whole_or_not_at_all(self, each: _Installed) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(LOAD_TIMEOUT_S) as limit:
                yield
        except (Exception, SystemExit) as error:
            is_ours = isinstance(error, RegistrationError | AgentEvolverError)
            reason = str(error) if is_ours else f"{type(error).__name__}: {error}"
            await self._fail(each, f"Loading it took over {LOAD_TIMEOUT_S} s." if limit.expired() else reason)

    async def _fail(self, each: _Installed, reason: str) -> None:
        name, each.error = each.found.entry.name, None
        await self._unload(each)
        each.failed, each.error = True, f"{reason} {each.error or ''}".strip()
        shown = self._config.redactor.redact(each.error)[:MAX_ERROR_CHARS]
        logger.warning("The plugin %s is left out. %s", name, shown)

    async def _unload(self, each: _Installed) -> None:
        each.plugin, each.in_use, each.services = None, {}, {}
        if left := await each.scope.close():
            each.error = " ".join(f"Could not remove {what}: {error}." for what, error in left.items())


def _import(found: Found) -> Plugin:
    if found.clash:
        raise RegistrationError(found.clash)
    if found.cli and found.cli.name in command_owners():
        raise RegistrationError(f"`agentevolver {found.cli.name}` is taken. Give the plugin another name.")
    try:
        return check_contract(found.entry.load())
    except SystemExit as error:
        raise RegistrationError(f"It tried to exit the process: {error}") from None
