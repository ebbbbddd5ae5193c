"""`web.chat` and `web.stream`, in FastAPI and in Starlette, over a real socket."""

from __future__ import annotations

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import pytest
from fastapi import BackgroundTasks, Depends, FastAPI, HTTPException, Request
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from agentevolver import web
from agentevolver.capability import RateLimited
from tests.support.docs import code_blocks

from .applications import served_app

if TYPE_CHECKING:
    from collections.abc import Iterator

DONE = "event: done\ndata: [DONE]\n\n"
SECRET = "sk-live-8Hq2Lm9Xv4Tz7Bn1Kc6R"


class Order(BaseModel):
    part: str


def signed_in() -> str:
    return "ann"


def as_a_browser_reads(body):
    """Return each event's name and data, by the rules of the HTML standard."""
    events, name, data = [], "message", []
    for line in re.split(r"\r\n|\r|\n", body):
        field, _, value = line.partition(":")
        if not line and data:
            events.append((name, "\n".join(data)))
            name, data = "message", []
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")
    return events


def starlette_app(*endpoints):
    return Starlette(routes=[Route(f"/{each.__name__}", each, methods=["POST"]) for each in endpoints])


async def test_fastapi_sees_the_handlers_signature_and_applies_its_response_model():
    app, afterwards = FastAPI(), asyncio.Event()

    @app.post("/either", status_code=201)
    @web.chat
    def either(
        order: Order, user: Annotated[str, Depends(signed_in)], live: bool = False
    ) -> Order | AsyncIterator[str]:
        """Order a part."""
        assert threading.current_thread() is not threading.main_thread()
        return iter([user]) if live else {"part": order.part, "margin": "not for clients"}

    @app.post("/pieces")
    @web.stream
    async def pieces(order: Order, later: BackgroundTasks) -> AsyncIterator[Order]:
        async def note():
            afterwards.set()

        later.add_task(note)
        yield order

    @app.post("/counted")
    @web.stream
    def counted(up_to: int) -> Iterator[int]:
        yield from range(up_to)

    async with served_app(app) as http:
        whole, live, invalid, streamed, numbers = [
            await http.post(path, json=body)
            for path, body in [
                ("/either", {"part": "nut"}),
                ("/either?live=1", {"part": "nut"}),
                ("/either", {}),
                ("/pieces", {"part": "nut"}),
                ("/counted?up_to=2", None),
            ]
        ]
        await afterwards.wait()

    assert (whole.status_code, whole.json(), invalid.status_code) == (201, {"part": "nut"}, 422)
    assert live.text == f"data: ann\n\n{DONE}" and live.headers["content-type"].startswith(
        "text/event-stream"
    )
    assert streamed.text == f'data: {{"part":"nut"}}\n\n{DONE}'
    assert numbers.text == f"data: 0\n\ndata: 1\n\n{DONE}"
    described = app.openapi()["paths"]["/either"]["post"]
    assert described["description"] == "Order a part." and described["parameters"][0]["name"] == "live"


async def test_starlette_gets_json_a_response_as_it_is_and_a_refusal_with_its_status():
    @web.chat
    async def data(request):
        return Order(**await request.json())

    @web.stream
    def plain(request):
        return PlainTextResponse("As it is.", 418)

    @web.chat
    async def busy(request):
        raise RateLimited("Wait.", retry_after_s=1.5)

    @web.stream
    async def listed(request):
        return ["not", "an", "iterator"]

    async with served_app(starlette_app(data, plain, busy)) as http:
        ordered, passed, refused = [
            await http.post(path, json={"part": "é"}) for path in ("/data", "/plain", "/busy")
        ]

    assert ordered.json() == {"part": "é"} and (passed.status_code, passed.text) == (418, "As it is.")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert refused.json() == {"error": {"code": "rate_limited", "message": "Wait."}}
    with pytest.raises(TypeError, match="listed returned a list"):
        await listed(None)


async def test_any_text_arrives_as_it_was_yielded_and_cannot_forge_an_event():
    kept = [
        "a\nb",
        "\n",
        "",
        "  indented ",
        "end\n\n",
        "[DONE]",
        f"\n\n{DONE}",
        ": no comment",
        "\u2028\x0b\x85中",
    ]

    @web.stream
    async def echo(request):
        for text in await request.json():
            yield text

    async with served_app(starlette_app(echo)) as http:
        response = await http.post("/echo", content=json.dumps([*kept, "a\r\nb\rc\r", "\nd", "\ud800"]))

    texts = [*kept, "a\nb\nc\n", "d", "?"]
    assert as_a_browser_reads(response.text) == [*(("message", text) for text in texts), ("done", "[DONE]")]


async def test_a_failure_is_an_event_that_holds_no_secret(monkeypatch, caplog):
    monkeypatch.setenv("PAYMENTS_API_KEY", SECRET)
    errors = [
        KeyError("an unknown secret"),
        HTTPException(402, f"{SECRET} at db://me:hunter2@host has no credit."),
    ]

    @web.stream
    async def failing(request):
        yield "one\ntwo"
        raise errors.pop(0)

    async with served_app(starlette_app(failing)) as http:
        crashed, refused = [(await http.post("/failing")).text for _ in range(2)]

    assert crashed == code_blocks("docs/web.md", "text")[0] + "\n" and "an unknown secret" in caplog.text
    message = "[redacted] at db://me:[redacted]@host has no credit."
    assert json.loads(as_a_browser_reads(refused)[1][1]) == {"code": "http_402", "message": message}


@pytest.mark.parametrize("waits", [True, False])
async def test_a_stream_has_heartbeats_and_is_closed_when_the_client_leaves(waits):
    app, closed = FastAPI(), asyncio.Event()

    @app.middleware("http")
    async def passing_on(request: Request, proceed):
        return await proceed(request)

    @app.post("/endless")
    @web.stream(heartbeat_s=0.01)
    async def endless():
        try:
            while True:
                yield "More."
                if waits:
                    await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)  # Cleaning up may wait too.
            closed.set()

    async with served_app(app) as http:
        async with http.stream("POST", "/endless") as response:
            async for line in response.aiter_lines():
                if line == ": heartbeat":
                    break
        await closed.wait()

    assert line == ": heartbeat"


@pytest.mark.parametrize("path", ["/typed", "/raw", "/plain/raw"])
async def test_a_json_handler_is_cancelled_when_the_client_leaves(path):
    app, parts, cancelled = FastAPI(), asyncio.Queue(), asyncio.Event()

    @app.post("/typed")
    @web.chat
    async def typed(order: Order):
        parts.put_nowait(order.part)
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    @app.post("/raw")
    @web.chat
    async def raw(request: Request):
        await asyncio.sleep(0)  # The body is still there once the client is being watched.
        return await typed(Order(**await request.json()))

    app.mount("/plain", starlette_app(raw))
    async with served_app(app) as http:
        asking = asyncio.create_task(http.post(path, json={"part": "nut"}))
        assert await parts.get() == "nut"
        asking.cancel()
        await cancelled.wait()
