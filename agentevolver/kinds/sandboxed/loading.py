"""Inside the sandbox: running a version's files, and saying how they failed."""

import asyncio
import inspect
import linecache
import sys
import tempfile
import traceback
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import Field

from agentevolver.capability import AgentEvolverError, Response, ResponseType
from agentevolver.tool import ToolError, as_response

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
    if inspect.iscoroutine(returned):
        returned = asyncio.run(returned)
    response = as_response(returned)
    return {
        "outcome": "answered" if response.success else "refused",
        "message": response.message,
        "data": as_response(response.data).data if response is returned else response.data,
        "images": [dict(image) for image in response.images],
    }


async def _collected(items: AsyncIterator[Any]) -> list[Any]:
    return [each async for each in items]


def failure(error: Exception | SystemExit) -> dict[str, Any]:
    """Describe what a call raised. Only a `crashed` outcome is held against the code."""
    if isinstance(error, MemoryError):
        raise error
    name = type(error).__name__
    if isinstance(error, ToolError):
        # The server knows if the other tool crashed, and then does not take this for a refusal.
        return {"outcome": "refused", "message": f"{error.name}: {error}" if error.name else str(error)}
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
