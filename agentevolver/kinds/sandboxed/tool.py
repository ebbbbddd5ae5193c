"""Inside the sandbox: describing or calling one tool. Each request has a freshly forked process."""

import gc
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias, ModuleType
from typing import Any

from pydantic.fields import FieldInfo

from agentevolver.capability import Context, InvalidRequest, RegistrationError, User
from agentevolver.tool import Signature, Tool, channel, function_tool

from .loading import answer, crash, failure, load
from .samples import CLASS_CALL, ENTRY

_SCALARS = (str, int, float, bool)


@dataclass(frozen=True, slots=True)
class Loaded:
    function: Callable[..., Any]
    signature: Signature
    description: str


def handle(request: dict[str, Any]) -> dict[str, Any]:
    """Call the tool if the request has `arguments`, and otherwise describe it."""
    with channel.listening():
        return _handle(request)


def _handle(request: dict[str, Any]) -> dict[str, Any]:
    try:
        tool = find(load(request["files"], ENTRY, Tool=Tool, function_tool=function_tool), request["name"])
        if "arguments" not in request:
            contract = {"description": tool.description, "interface": tool.signature.schema}
            return {"outcome": "answered", "data": contract}
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return crash(error)
    return call(tool, request)


def call(tool: Loaded, request: dict[str, Any]) -> dict[str, Any]:
    try:
        arguments = _bound(tool.signature, request["arguments"])
    except InvalidRequest as error:
        return {"outcome": "rejected", "message": error.message}
    if tool.signature.takes_ctx:
        arguments["ctx"] = Context(Path.cwd(), request["session_id"], User(*request["user"]))
    before = _listing() if request.get("watch_files") else None
    try:
        reply = answer(tool.function(**arguments))
    except (Exception, SystemExit) as error:
        reply = failure(error)
    return reply | {"wrote": before is not None and before != _listing()}


def find(module: ModuleType, name: str) -> Loaded:
    defined = [
        each
        for each in vars(module).values()
        if str(getattr(each, "__module__", None)).partition(".")[0] != "agentevolver"
    ]
    tools = {each.name: each for each in defined if isinstance(each, Tool)}
    classes = {
        each.model_fields["name"].default: each
        for each in defined
        if isinstance(each, type) and issubclass(each, Tool) and not inspect.isabstract(each)
    }
    if name in tools or name in classes:
        tool = tools[name] if name in tools else _instance(classes[name])
        return Loaded(tool.implementation, Signature(tool.implementation), tool.description)
    function = vars(module).get(name.replace("-", "_"))
    if callable(function) and not isinstance(function, type | Tool):
        return Loaded(function, Signature(function), "")
    functions = [
        each.__name__ for each in defined if inspect.isfunction(each) and each.__module__ == module.__name__
    ]
    found = ", ".join(filter(None, map(str, (*tools, *classes, *functions)))) or "nothing with a name"
    raise RegistrationError(
        f"The source must define a function, or a Tool class with __call__, named {name}. It defines {found}."
    )


def _instance(kind: type[Tool]) -> Tool:
    """Spare the building of a validator, a quarter of the cost of a call, where it has nothing to check."""
    hooks = kind.__pydantic_decorators__
    is_plain = (
        kind.__init__ is Tool.__init__
        and not (hooks.model_validators or hooks.root_validators or hooks.validators)
        and not kind.model_config.get("validate_default")
        and not any(each.is_required() or each.validate_default for each in kind.model_fields.values())
    )
    return kind.model_construct() if is_plain else kind()


def _bound(signature: Signature, arguments: dict[str, Any]) -> dict[str, Any]:
    """Spare the building of a validator, which is half the cost of a call, where it could change nothing."""
    hints = {name: each.annotation for name, each in signature.parameters.items()}
    defaults = {name: each.default for name, each in signature.parameters.items() if name not in arguments}
    is_plain = (
        all(_is_exactly(hints.get(name), value) for name, value in arguments.items())
        and all(each is None or type(each) in _SCALARS for each in defaults.values())
        and not any(isinstance(each.default, FieldInfo) for each in signature.parameters.values())
    )
    return dict(arguments) if is_plain else signature.bind(arguments)


def _is_exactly(hint: object, value: object) -> bool:
    if type(hint) is GenericAlias and hint.__origin__ is list and isinstance(value, list):
        return all(_is_exactly(hint.__args__[0], item) for item in value)
    return hint is type(value) and hint in _SCALARS


def _listing() -> set[tuple[str, int, int]]:
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(".") for name in names)
    return {(path, (status := os.lstat(path)).st_size, status.st_mtime_ns) for path in paths}


def _warm_up() -> None:
    """Do once, before any fork, what pydantic and asyncio put off until their first use."""
    _handle({name: value for name, value in CLASS_CALL.items() if name != "arguments"})
    _handle(CLASS_CALL | {"arguments": {"text": "", "sizes": []}})
    # A collection in a child would touch, and so copy, every page that it shares with the worker.
    gc.freeze()


_warm_up()
