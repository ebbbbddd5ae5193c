"""Sending commands to the home's one gateway, and starting it if none is running."""

import functools
import hashlib
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from .types import target

if TYPE_CHECKING:
    from agentevolver.client import Client, Link
    from agentevolver.config import Config

    from .reading import Paged, Readable

START_TIMEOUT_S = 90
RECONNECT_S = 90
REMOTE_RECONNECT_S = 300
RESTART_WAIT_S = 60
POLL_S = 0.02
LOG_FILE = "gateway.log"
MAX_LOG_BYTES = 4 * 1024 * 1024
_SETTINGS = ("AGENTEVOLVER_", "ANTHROPIC_", "OPENAI_")
_CREDENTIALS = ("_KEY", "_TOKEN", "_BASE_URL")
_started: list[subprocess.Popen[bytes]] = []
"""They are meant to outlive this command, and a `Popen` that is dropped while it runs draws a warning."""

P = ParamSpec("P")
T = TypeVar("T")
Answer = TypeVar("Answer", bound="Readable")
Page = TypeVar("Page", bound="Paged")


def asynchronous(command: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Let an `async def` be a command. It goes below `@app.command()`."""

    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        import asyncio

        return asyncio.run(command(*args, **kwargs))

    return run


def load_config(**flags: Any) -> "Config":
    """Return the settings of the home that the command line names."""
    from agentevolver.config import Config

    return Config.load(target.home, target.env_file, **flags)


@asynccontextmanager
async def connect(*, reconnect_s: float | None = None) -> AsyncIterator["Client"]:
    """Yield a client of the gateway at `--url`, or else of the home's. It outlasts an outage this long."""
    from agentevolver.client import Client

    if target.url:
        token = None if "token=" in target.url else os.environ.get("AGENTEVOLVER_GATEWAY_TOKEN")
        client = await Client(target.url, token, reconnect_s=reconnect_s or REMOTE_RECONNECT_S).open()
    else:
        client = await _reach_home(reconnect_s or RECONNECT_S)
    try:
        yield client
    finally:
        await client.close()


async def ask(client: "Client", answer: type[Answer], method: str, /, **params: Any) -> Answer:
    """Send a command, and return its result as the model that the command declares."""
    from agentevolver.capability import AgentEvolverError

    from .reading import read_as, read_refusal

    try:
        sent = await client.call(method, params)
    except AgentEvolverError as error:
        raise read_refusal(error, method, params) from None
    return read_as(answer, sent, f"answer to {method}")


async def pages(client: "Client", page: type[Page], method: str, /, **params: Any) -> AsyncIterator[Page]:
    """Yield each page of a paged result. The next is asked for only when it is wanted."""
    yield (last := await ask(client, page, method, **params))
    while last.next_cursor:
        yield (last := await ask(client, page, method, **params | {"cursor": last.next_cursor}))


def request(answer: type[Answer], method: str, /, **params: Any) -> Answer:
    """Connect and `ask`, for a command that needs no more than that."""

    async def send() -> Answer:
        async with connect() as client:
            return await ask(client, answer, method, **params)

    return asynchronous(send)()


async def retire_idle_gateway(
    home: Path, *, unless_started_for: str | None = None, handover: bool = False
) -> bool:
    """Ask a gateway that an earlier command started to exit, and say whether it is doing so."""
    from agentevolver.capability import Unavailable
    from agentevolver.client import Address, Retired

    address = Address.find(home)
    if address is None or address.started_for in (None, unless_started_for):
        return False
    with suppress(Unavailable):
        async with Address.client(home, reconnect_s=0) as client:
            return (await ask(client, Retired, "gateway.retire", handover=handover)).retired
    return True


async def _reach_home(reconnect_s: float) -> "Client":
    from agentevolver.client import Address, Client
    from agentevolver.config import find_home

    home, purpose = find_home(target.home), _settings_digest()
    # One that lingers from a command with other variables would answer with the wrong model or key.
    await retire_idle_gateway(home, unless_started_for=purpose)
    wait_s, lost_at = 0, None

    async def dial() -> "Link":
        nonlocal wait_s, lost_at
        try:
            link = await Address.dial(home)
        except ConnectionError:
            lost_at = lost_at or time.monotonic()
            if time.monotonic() - lost_at < wait_s:
                raise
            link = await _start_and_dial(home, purpose)
        # An operator who is restarting their own server must not find its tasks taken up by another.
        address = Address.find(home)
        wait_s, lost_at = RESTART_WAIT_S if address and address.started_for is None else 0, None
        return link

    return await Client(dial, reconnect_s=reconnect_s).open()


async def _start_and_dial(home: Path, purpose: str) -> "Link":
    import asyncio

    from agentevolver.capability import Unavailable
    from agentevolver.client import Address

    child = _start_gateway(purpose)
    deadline = time.monotonic() + START_TIMEOUT_S
    while time.monotonic() < deadline:
        await asyncio.sleep(POLL_S)
        with suppress(ConnectionError):
            link = await Address.dial(home)
            if (address := Address.find(home)) and address.pid != child.pid:
                child.terminate()  # Another command's gateway got there first.
            return link
        if child.poll() is not None:
            lines = (home / LOG_FILE).read_text(errors="replace").splitlines() or ["it gave no reason."]
            raise Unavailable(f"The gateway did not start: {lines[-1].removeprefix('error: ')}")
    raise Unavailable(f"The gateway did not start within {START_TIMEOUT_S} s. See {home / LOG_FILE}.")


def _start_gateway(purpose: str) -> subprocess.Popen[bytes]:
    config = load_config()
    log = config.home / LOG_FILE
    if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
        log.replace(log.with_suffix(".log.1"))
    arguments = ["serve", "--on-demand", purpose, "--home", str(config.home)]
    if target.env_file:
        arguments += ["--env-file", str(config.env_file)]
    # Not `os.posix_spawn`, which cannot start a session in a Python built for an old libc, as conda's is.
    with open(log, "ab", opener=functools.partial(os.open, mode=0o600)) as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "agentevolver.cli", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # So that Ctrl-C in this terminal stops the command and not its tasks.
        )
    _started.append(child)
    return child


def _settings_digest() -> str:
    from importlib.metadata import version

    variables = sorted(
        (name, value)
        for name, value in os.environ.items()
        if (name.startswith(_SETTINGS) or name.endswith(_CREDENTIALS)) and name != "AGENTEVOLVER_HOME"
    )
    env_file = target.env_file and target.env_file.absolute()
    program = (sys.executable, version("agentevolver"))
    return hashlib.sha256(ascii((variables, env_file, program)).encode()).hexdigest()[:16]
