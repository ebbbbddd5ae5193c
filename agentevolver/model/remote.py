"""A model behind one of the APIs in `wire/`.

Bodies travel as bytes in both directions, because building an SDK's objects costs more than all the
rest of a step.
"""

import asyncio
import json
import threading
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from .client import SdkClient
from .prices import Prices
from .types import Endpoint, Json, ModelError, OnDelta, Progress, Reply, Request
from .wire import TargetModel, WireFormat
from .wire.anthropic import DEFAULT_MAX_TOKENS
from .wire.failures import MAX_MESSAGE_CHARS, failure, output_limit, refuses_images
from .wire.options import refused_in
from .wire.reading import StreamReader, count
from .wire.sse import EventDecoder, is_ping

REPLY_TIMEOUT_S = 3600
LINGER_S = 3
"""How long a complete stream may stay open. Reading to its end lets the connection be used again."""
LOOKUP_TIMEOUT_S = 3
LOOKUP_RETRY_S = 600

_WINDOW_FIELDS = (
    "max_input_tokens",
    "inputTokenLimit",
    "context_length",
    "context_window",
    "max_model_len",
    "n_ctx",
)
# Two threads that import packages with shared, circular dependencies can each see half a module.
_importing = threading.Lock()


class RemoteModel:
    """Making one imports its SDK, which takes seconds, so do it off the event loop."""

    def __init__(
        self,
        wire_format: WireFormat,
        target: TargetModel,
        endpoint: Endpoint,
        priced_as: str | None,
        *,
        own_sdk: bool,
        client: type[SdkClient],
    ) -> None:
        """`own_sdk` says that the SDK's variables in the environment are meant for this provider."""
        self.id = target.id
        self._wire_format = wire_format
        self._target = target
        self._base_url = endpoint.base_url
        self._silence_timeout_s = endpoint.silence_timeout_s
        self._output_limit: int | None = None
        self._window: asyncio.Task[int | None] | None = None
        self._next_lookup = 0.0
        with _importing:
            self._client = client(wire_format.sdk, endpoint, own_sdk=own_sdk)
            self.prices = Prices(priced_as, target.name)

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        target = self._target
        asked = request.settings.max_tokens or DEFAULT_MAX_TOKENS
        if self._output_limit and asked > self._output_limit:
            asked = self._output_limit
            request = replace(request, settings=request.settings.model_copy(update={"max_tokens": asked}))
        body = self._wire_format.build(request, target)
        try:
            return await self._ask(body, target, on_delta, request.progress)
        except ModelError as error:
            if refused := refused_in(error) - target.refused:
                self._target = replace(self._target, refused=self._target.refused | refused)
                if self._wire_format.build(request, self._target) != body:
                    return await self.reply(request, on_delta)
            if limit := output_limit(error, asked):
                self._output_limit = limit
                raise ModelError(f"{error.message} It will be asked for {limit:,}.", "transient", 0) from None
            if self._may_refuse_added_tools(error, request, target, body):
                return await self._reply_without_added_tools(request, on_delta)
            if not (target.sees_images and refuses_images(error)):
                raise
            # The image stays in the history, so without this the session could never go on.
            self._target = replace(self._target, sees_images=False)
            raise ModelError(f"{error.message} Images will be left out.", "transient", 0) from None

    def _may_refuse_added_tools(
        self, error: ModelError, request: Request, target: TargetModel, body: bytes
    ) -> bool:
        # A proxy can word this in any way, so only a second request can tell.
        if not (target.adds_tools and error.kind == "invalid") or refuses_images(error):
            return False
        plain_body = self._wire_format.build(request, replace(target, adds_tools=False))
        return plain_body != body or "beta" in error.message.lower()

    async def _reply_without_added_tools(self, request: Request, on_delta: OnDelta) -> Reply:
        target = replace(self._target, adds_tools=False)
        reply = await self._ask(self._wire_format.build(request, target), target, on_delta, request.progress)
        self._target = replace(self._target, adds_tools=False)
        return reply

    async def _ask(
        self, body: bytes, target: TargetModel, on_delta: OnDelta, progress: Progress | None
    ) -> Reply:
        reader = self._wire_format.reader()
        try:
            return await self._read(body, target, on_delta, reader)
        except BaseException:
            if progress is not None:
                progress.accepted, progress.reported = reader.accepted, reader.used()
            raise
        finally:
            if progress is not None:
                progress.written_chars += reader.argument_chars + sum(len(text) for _, text in reader.deltas)

    async def _read(self, body: bytes, target: TargetModel, on_delta: OnDelta, reader: StreamReader) -> Reply:
        now = asyncio.get_running_loop().time
        latest = now() + REPLY_TIMEOUT_S
        beta = self._wire_format.added_tools_beta if target.adds_tools else None
        async with aclosing(self._stream(body, beta, reader)) as progress:
            try:
                async with asyncio.timeout(min(self._silence_timeout_s, REPLY_TIMEOUT_S)) as deadline:
                    async for _ in progress:
                        for part, text in reader.deltas:
                            on_delta(part, text)
                        reader.deltas.clear()
                        wait_s = LINGER_S if reader.complete else self._silence_timeout_s
                        deadline.reschedule(min(now() + wait_s, latest))
            except TimeoutError:
                if not reader.complete:
                    silent = f"The model sent nothing for {self._silence_timeout_s:g} s."
                    slow = f"The reply took more than {REPLY_TIMEOUT_S} s."
                    raise ModelError(slow if now() >= latest else silent, "transient") from None
        if not reader.complete:
            raise ModelError("The stream ended before the reply did.", "transient")
        with _reporting_malformed_events():
            reply = reader.finish(self.id)
        return replace(reply, usage=self.prices.add_cost(reply.usage))

    async def _stream(self, body: bytes, beta: str | None, reader: StreamReader) -> AsyncGenerator[None]:
        """Send a request and feed the reader, yielding whenever it has had more than pings."""
        try:
            async with (
                self._client.request(self._wire_format.path, body, beta) as response,
                aclosing(response.aiter_bytes()) as chunks,
                aclosing(_read_events(chunks)) as batches,
            ):
                reader.accepted = True
                async for events in batches:
                    only_pings = all(map(is_ping, events))
                    with _reporting_malformed_events():
                        for event in events:
                            reader.feed(event)
                    if not only_pings:
                        yield
        except ModelError:  # A refusal can also come inside a stream.
            reader.accepted = False
            raise
        except ConnectionError as error:
            if not reader.complete:
                problem = f"The connection to {self._base_url} failed: {error}"
                raise ModelError(problem, "transient") from None

    async def context_window(self) -> int | None:
        lookup = self._window
        if lookup is None or (lookup.done() and not lookup.result() and time.monotonic() > self._next_lookup):
            lookup = self._window = asyncio.create_task(self._look_up_window())
            self._next_lookup = time.monotonic() + LOOKUP_RETRY_S
        return await asyncio.shield(lookup)

    async def _look_up_window(self) -> int | None:
        path = self._wire_format.models_path.format(name=quote(self._target.name, safe=""))
        # A server need only stream, so whatever it does with this question is no failure.
        with suppress(Exception):
            async with asyncio.timeout(LOOKUP_TIMEOUT_S), self._client.request(path) as response:
                listing = json.loads(await response.aread())
            if window := _window_in(listing, self._target.name):
                return window
        return self.prices.context_window

    async def close(self) -> None:
        if self._window is not None:
            self._window.cancel()
            await asyncio.wait([self._window])
        await self._client.close()


async def _read_events(chunks: AsyncGenerator[bytes]) -> AsyncGenerator[list[Json]]:
    decoder = EventDecoder()
    opening: bytes | None = b""
    async for chunk in chunks:
        if events := decoder.feed(chunk):
            opening = None
            yield events
        elif opening is not None:
            opening = (opening + chunk)[:MAX_MESSAGE_CHARS]
    if opening and opening.lstrip().startswith((b"{", b"<")):
        text = opening.decode(errors="replace")
        if '"error"' in text:
            raise failure(text)
        raise ModelError(
            f"The answer is not an event stream. Check the base URL. It begins {text[:200]!r}", "invalid"
        )
    # A last line may lack its line end.
    yield decoder.feed(b"\n")


@contextmanager
def _reporting_malformed_events() -> Iterator[None]:
    """Report an event of the wrong shape as the provider's failure."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"The stream held a malformed event: {error!r:.200}", "transient") from error


def _window_in(listing: Any, name: str) -> int | None:
    """Find a model's window in a description of it, or in a list, under any server's name for it."""
    entries = listing.get("data", [listing])
    for entry in entries:
        if len(entries) == 1 or entry.get("id") == name:
            sizes = (count(place, field) for place in (entry, entry.get("meta")) for field in _WINDOW_FIELDS)
            return next(filter(None, sizes), None)
    return None
