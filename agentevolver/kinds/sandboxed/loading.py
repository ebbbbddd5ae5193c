"""Inside the sandbox: running a version's files, and saying how they failed."""

import asyncio
import dataclasses
import inspect
import linecache
import sys
import tempfile
import traceback
from collections.abc import AsyncIterator, ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from agentevolver.capability import AgentEvolverError, Response, ResponseType
from agentevolver.tool import as_response

MAX_FRAMES = 3
MAX_LINE_CHARS = 160
_FOLDER_PREFIX = "component-"
_BAD_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError)
_NETWORK_LIBRARIES = frozenset({"http", "httpx", "httpx2", "httpcore", "httpcore2", "urllib3", "aiohttp"})


def load(files: Mapping[str, str], entry: str, **given: object) -> ModuleType:
    """Run the entry file as a module, which may use the `given` names without importing them."""
    module = sys.modules[Path(entry).stem] = ModuleType(Path(entry).stem)
    vars(module).update(given, Field=Field, Path=Path, Response=Response, ResponseType=ResponseType)
    module.__file__ = entry
    if len(files) > 1:
        folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX))
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        sys.path.insert(0, str(folder))
        module.__file__ = str(folder / entry)
        # As a package, so that `from .helper import f` works as well as `from helper import f`.
        module.__package__, module.__path__ = module.__name__, [str(folder)]
    linecache.cache[entry] = (0, None, files[entry].splitlines(keepends=True), entry)
    exec(compile(files[entry], entry, "exec", dont_inherit=True), vars(module))
    return module


def answer(returned: Any) -> dict[str, Any]:
    """Describe what a call returned, awaiting it if need be."""
    if inspect.isasyncgen(returned):
        returned = _collected(returned)
    response = as_response(_plain(asyncio.run(returned) if inspect.iscoroutine(returned) else returned))
    return {
        "outcome": "answered" if response.success else "refused",
        "message": response.message,
        "data": to_jsonable_python(response.data),
        "images": [dict(image) for image in response.images],
    }


async def _collected(items: AsyncIterator[Any]) -> list[Any]:
    return [each async for each in items]


def _plain(value: Any) -> Any:
    """Make lists of what pydantic cannot write as JSON, or would write in another order in each process."""
    match value:
        case None | str() | int() | float():
            return value
        case Response():
            return value.model_copy(update={"data": _plain(value.data)})
        case BaseModel() if _holds_a_set(value):  # Any other is best written by its own rules for JSON.
            try:
                return _plain(value.model_dump(by_alias=True))
            except TypeError:  # Pydantic cannot dump a set of models.
                return _plain(dict(value))
        case Mapping():
            return {key: _plain(each) for key, each in value.items()}
        case set() | frozenset():
            items = to_jsonable_python([_plain(each) for each in value])
            return sorted(items, key=lambda each: (0, each) if type(each) in (int, float) else (1, str(each)))
        case bytes() | bytearray():
            try:
                return value.decode()
            except UnicodeDecodeError:
                # Left to itself this is a ValueError, which would pass for a refusal.
                raise TypeError("The result holds bytes that are not text. Return them as base64.") from None
        case Sequence() | Iterator() | KeysView() | ValuesView() | ItemsView():
            return [_plain(each) for each in value]
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    # The numbers, arrays and series of numpy and pandas.
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _holds_a_set(value: Any) -> bool:
    match value:
        case BaseModel():
            return _holds_a_set(dict(value))
        case dict():
            return any(map(_holds_a_set, value.values()))
        case list() | tuple():
            return any(map(_holds_a_set, value))
    if dataclasses.is_dataclass(value):
        return any(_holds_a_set(getattr(value, field.name)) for field in dataclasses.fields(value))
    return isinstance(value, set | frozenset)


def failure(error: Exception | SystemExit) -> dict[str, Any]:
    """Describe what a call raised. Only a `crashed` outcome is held against the code."""
    if isinstance(error, MemoryError):
        raise error
    name = type(error).__name__
    if isinstance(error, _BAD_PATH):
        return {"outcome": "rejected", "message": f"{error.strerror or error}: {error.filename or name}"}
    if isinstance(error, OSError) or type(error).__module__.partition(".")[0] in _NETWORK_LIBRARIES:
        return {"outcome": "blocked", "message": f"{name}: {error}"}
    # Pydantic reports a result that is not JSON as a ValueError, but the code did not mean to refuse.
    if isinstance(error, ValueError | AgentEvolverError) and name != "PydanticSerializationError":
        return {"outcome": "refused", "message": str(error) or "It refused these arguments."}
    return crash(error)


def crash(error: Exception | SystemExit) -> dict[str, Any]:
    name = type(error).__name__
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_its_own(frame.filename)]
    trace = "".join(
        f'  File "{Path(frame.filename).name}", line {frame.lineno}, in {frame.name}\n'
        f"    {(frame.line or '')[:MAX_LINE_CHARS]}\n"
        for frame in frames[-MAX_FRAMES:]
    )
    if isinstance(error, SyntaxError):
        trace += f"    {(error.text or '').strip()}\n"
    return {"outcome": "crashed", "message": f"{name}: {error}", "crash": name, "trace": trace}


def _is_its_own(filename: str) -> bool:
    """Whether a frame is the component's. A library's frames would crowd out the line that can be fixed."""
    path = Path(filename)
    is_entry = path.suffix == ".py" and path.name == filename
    return is_entry or any(part.startswith(_FOLDER_PREFIX) for part in path.parts)
