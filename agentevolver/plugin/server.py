"""Finding plugins, and keeping those that are loaded equal to those that are wanted."""

import asyncio
import importlib
import inspect
import logging
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points

from agentevolver.capability import NotFound, RegistrationError, Scope
from agentevolver.config import Config

from .sources import SourceFinder
from .types import (
    ENTRY_POINTS,
    EVERY_PLUGIN,
    Installer,
    Plugin,
    PluginSettings,
    PluginStatus,
    check_contract,
    class_of,
    label,
)

logger = logging.getLogger(__name__)

IMPORT_TIMEOUT_S = 30
MAX_ERROR_CHARS = 1_000


@dataclass(slots=True)
class _Installed:
    """One entry point, and how far this runtime has taken it."""

    entry: EntryPoint
    package: str
    version: str
    scope: Scope
    plugin: Plugin | None = None
    """Set while it is on."""
    failed: bool = False
    error: str | None = None
    in_use: dict[int, str] = field(default_factory=dict)


class Plugins:
    def __init__(self, config: Config, installers: Mapping[type, Installer]) -> None:
        """`installers` says, by base class, what to do with each thing that a plugin provides."""
        self._config = config
        self._installers = dict(installers)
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

    async def refresh(self, retry: str | None = None) -> None:
        """Look for packages again and apply the settings. One that failed is tried again only if named."""
        async with self._changing:
            found = await asyncio.to_thread(_scan)
            await asyncio.to_thread(self._sources.refresh, [each.entry for each in found.values()])
            for name in self._installed.keys() - found.keys():
                await self._unload(self._installed.pop(name))
            if retry in self._installed and self._installed[retry].failed:
                del self._installed[retry]
            self._installed |= {name: each for name, each in found.items() if name not in self._installed}
        await self.apply_settings()

    @property
    def disabled(self) -> set[str]:
        """The names that the settings switch off."""
        names = set(self._config.section(PluginSettings).disabled)
        return names - {EVERY_PLUGIN} | self._installed.keys() if EVERY_PLUGIN in names else names

    def list(self) -> list[PluginStatus]:
        return [self.get(name) for name in sorted(self._installed)]

    def get(self, name: str) -> PluginStatus:
        if name not in self._installed:
            known = ", ".join(sorted(self._installed)) or "none"
            raise NotFound(f"There is no plugin named {name!r}. Installed: {known}.")
        each = self._installed[name]
        return PluginStatus(
            name=name,
            package=each.package,
            version=each.version,
            state="on" if each.plugin else "failed" if each.failed else "off",
            description=each.plugin.description if each.plugin else "",
            provides=[*each.in_use.values()],
            error=each.error and self._config.redactor.redact(each.error)[:MAX_ERROR_CHARS],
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
        try:
            async with asyncio.timeout(IMPORT_TIMEOUT_S):
                each.plugin, each.error = await asyncio.to_thread(_import, each.entry), None
        except TimeoutError:
            await self._fail(each, RegistrationError(f"Importing it took over {IMPORT_TIMEOUT_S} s."))
        except Exception as error:
            await self._fail(each, error)
        await self._install(each, self._installers)

    async def _install(self, each: _Installed, installers: Mapping[type, Installer]) -> None:
        try:
            for index, item in enumerate(each.plugin.provides if each.plugin else ()):
                for base, installer in installers.items():
                    if issubclass(class_of(item), base):
                        if inspect.isawaitable(installing := installer(item, each.scope)):
                            await installing
                        each.in_use[index] = f"{base.__name__} {label(item)}"
        except Exception as error:
            await self._fail(each, error)

    async def _fail(self, each: _Installed, error: Exception) -> None:
        each.error = None
        await self._unload(each)
        reason = str(error) if isinstance(error, RegistrationError) else f"{type(error).__name__}: {error}"
        each.failed, each.error = True, f"{reason} {each.error or ''}".strip()
        logger.warning("The plugin %s is left out. %s", each.entry.name, self.get(each.entry.name).error)

    async def _unload(self, each: _Installed) -> None:
        each.plugin, each.in_use = None, {}
        if left := await each.scope.close():
            each.error = " ".join(f"Could not remove {what}: {error}." for what, error in left.items())


def _scan() -> dict[str, _Installed]:
    importlib.invalidate_caches()
    found: dict[str, _Installed] = {}
    try:
        entries = sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: (entry.name, entry.value))
    except Exception as error:
        # The standard library reads every package's entry points, and gives up at one that is malformed.
        logger.warning("No plugins are loaded, because some package's metadata is broken: %r", error)
        return found
    for entry in entries:
        package, version = (entry.dist.name, entry.dist.version) if entry.dist else ("", "")
        each = found.setdefault(
            entry.name, _Installed(entry, package, version, Scope(f"plugin:{entry.name}"))
        )
        if each.entry is not entry:
            each.failed, each.error = (
                True,
                f"Both {each.package} and {package} have this name. Uninstall one.",
            )
    return found


def _import(entry: EntryPoint) -> Plugin:
    try:
        return check_contract(entry.load())
    except SystemExit as error:
        raise RegistrationError(f"It tried to exit the process: {error}") from None
