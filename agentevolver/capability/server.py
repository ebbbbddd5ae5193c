"""The manager of one family of capabilities."""

import builtins
import importlib
import inspect
import pkgutil
import warnings
from collections.abc import Iterator
from typing import Generic, TypeVar

from .errors import NotFound, RegistrationError
from .types import Capability

C = TypeVar("C", bound=Capability)


class Manager(Generic[C]):
    """Holds built-in and plugin definitions for the whole process, and never any run state."""

    def __init__(self, kind: str, base: type[C], *, described: bool = True) -> None:
        """`described` says that a model chooses these by their descriptions."""
        self.kind = kind
        self.base = base
        self._described = described
        self._items: dict[str, C] = {}
        self._sources: dict[str, str] = {}
        self._discovered: set[str] = set()

    def register(self, capability: C | type[C], *, source: str = "application") -> C:
        """Add a class or an instance under its name, and return the instance."""
        item = capability() if isinstance(capability, type) else capability
        if not isinstance(item, self.base):
            other = ", or put @function_tool above it" if self.kind == "tool" else ""
            raise RegistrationError(
                f"{capability!r} is no {self.kind}. Derive it from {self.base.__name__}{other}."
            )
        if item.name in self._items:
            raise RegistrationError(
                f"A {self.kind} named {item.name!r} is already registered, by "
                f"{type(self._items[item.name]).__qualname__}. Rename one, or unregister that one first."
            )
        # The built-ins are checked by the tests, which saves building their schemas at every start.
        if source != "builtin":
            self.check(item)
            _check_async(type(item), self.base)
        if self._described and _normalized(item.description) in ("", _normalized(item.name)):
            warnings.warn(
                f"The {self.kind} {item.name!r} has no description beyond its name. "
                "The model chooses by it: say when to reach for it.",
                stacklevel=2,
            )
        self._items[item.name] = item
        self._sources[item.name] = source
        return item

    def check(self, item: C) -> None:
        """Raise `RegistrationError` if the item breaks its family's contract."""

    def get(self, name: str) -> C:
        if name not in self._items:
            known = ", ".join(sorted(self._items)) or "none"
            raise NotFound(f"There is no {self.kind} named {name!r}. Registered: {known}.")
        return self._items[name]

    def list(self) -> builtins.list[C]:
        return [self._items[name] for name in sorted(self._items)]

    def unregister(self, name: str) -> None:
        self.get(name)
        del self._items[name], self._sources[name]

    def source_of(self, name: str) -> str:
        return self._sources[name]

    def __contains__(self, name: str) -> bool:
        return name in self._items

    def discover(self, package_name: str) -> None:
        """Register, once, the built-ins of this family that a `default` package exports."""
        if package_name in self._discovered:
            return
        package = importlib.import_module(package_name)
        exported = [getattr(package, name) for name in getattr(package, "__all__", ())]
        for module in pkgutil.walk_packages(package.__path__, f"{package_name}."):
            for name, found in self._defined_in(module.name):
                if not any(found is each for each in exported):
                    raise RegistrationError(
                        f"{module.name}.{name} is not exported, so it would never be registered. "
                        f"Import it in {package_name}/__init__.py and add it to __all__."
                    )
        for each in exported:
            if self._is_member(each):
                self.register(each, source="builtin")
        self._discovered.add(package_name)

    def _defined_in(self, module_name: str) -> Iterator[tuple[str, object]]:
        for name, found in vars(importlib.import_module(module_name)).items():
            if not name.startswith("_") and self._is_member(found) and found.__module__ == module_name:
                yield name, found

    def _is_member(self, candidate: object) -> bool:
        if isinstance(candidate, type):
            return issubclass(candidate, self.base) and not inspect.isabstract(candidate)
        return isinstance(candidate, self.base)


def _check_async(kind: type, base: type) -> None:
    """A plain method in place of an async one would do its work, and only then fail to be awaited."""
    # A copy, since on Python 3.13 looking at a member can add one to the class.
    for name, declared in dict(vars(base)).items():
        if inspect.iscoroutinefunction(declared):
            written = getattr(kind, name)
            if not any(map(inspect.iscoroutinefunction, (written, inspect.unwrap(written)))):
                raise RegistrationError(f"{kind.__name__}.{name} is awaited. Write `async def {name}`.")


def _normalized(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
