"""Inside the sandbox: one instance of an environment, which lasts as long as this process."""

import asyncio
import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agentevolver.capability import Context, InvalidRequest, RegistrationError, User
from agentevolver.environment import Environment, action, actions_of, check_actions
from agentevolver.tool import Signature, channel

from .loading import answer, crash, failure, load

ENTRY = "environment.py"


class _Instance:
    def __init__(self, request: dict[str, Any]) -> None:
        self._environment = _find(request["files"], request["name"])
        self._actions = actions_of(self._environment)
        self._ctx = Context(Path.cwd(), request["session_id"], User(*request["user"]))
        # One loop throughout, since what `start` opens may belong to it.
        self._loop = asyncio.Runner()

    def describe(self) -> dict[str, Any]:
        check_actions(self._environment)
        interface = {
            name: {
                "description": tool.description,
                "parameters": Signature(tool.implementation).schema,
                "mutates": tool.mutates,
            }
            for name, tool in self._actions.items()
        }
        return {"description": self._environment.description, "interface": interface}

    def start(self) -> None:
        self._awaited(self._environment.start(self._ctx))

    def close(self) -> None:
        self._awaited(self._environment.close())

    def act(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if name not in self._actions:
            return {"outcome": "rejected", "message": f"Its actions are {', '.join(self._actions)}."}
        function = self._actions[name].implementation
        signature = Signature(function)
        try:
            arguments = signature.bind(arguments) | ({"ctx": self._ctx} if signature.takes_ctx else {})
        except InvalidRequest as error:
            return {"outcome": "rejected", "message": error.message}
        try:
            return answer(self._awaited(function(**arguments)))
        except (Exception, SystemExit) as error:
            return failure(error)

    def _awaited(self, returned: Any) -> Any:
        return self._loop.run(returned) if inspect.iscoroutine(returned) else returned


_instance: _Instance | None = None


def handle(request: dict[str, Any]) -> dict[str, Any]:
    """Load `files` if they are given. Then describe the environment, or take `steps` and perhaps `close`."""
    with channel.listening():
        return _handle(request)


def _handle(request: dict[str, Any]) -> dict[str, Any]:
    global _instance
    try:
        if "files" in request:
            _instance = _Instance(request)
            if "steps" not in request:
                return {"outcome": "answered", "data": _instance.describe()}
            _instance.start()
        assert _instance is not None
        answers = [_instance.act(*step) for step in request["steps"]]
        if request.get("close"):
            _instance.close()
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return crash(error)
    return {"outcome": "answered", "data": answers}


def _find(files: dict[str, str], name: str) -> Environment:
    classes = [
        each
        for each in vars(load(files, ENTRY, Environment=Environment, action=action)).values()
        if isinstance(each, type) and issubclass(each, Environment) and each is not Environment
    ]
    for each in classes:
        if each.model_fields["name"].default == name:
            # An `__init__` that sets up the state seldom calls pydantic's, without which nothing can be set.
            environment = each.__new__(each)
            with suppress(ValidationError):
                Environment.__init__(environment)
            each.__init__(environment)
            return environment
    raise RegistrationError(
        f'The source must define an Environment class with the field name: str = "{name}".'
    )
