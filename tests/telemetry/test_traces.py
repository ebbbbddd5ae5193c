"""Traces, as a collector on loopback receives them."""

import json
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agentevolver.capability import Unavailable
from agentevolver.model import Call, HttpError, Turn
from tests.meter.support import PRICED, costing, idle
from tests.session.support import new_session
from tests.support.gateway import run_task, serving

SECRET = "a-very-secret-value-0123"


@pytest.fixture
async def collector():
    received = SimpleNamespace(spans=[], raw=b"", status=200)

    async def take(request):
        assert (request.path, request.content_type) == ("/v1/traces", "application/x-protobuf")
        received.raw += (body := await request.read())
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            received.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return web.Response(status=received.status)

    runner = web.ServerRunner(web.Server(take))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    received.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield received
    await runner.cleanup()


def facts(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def tree(spans, parent=b""):
    within = sorted((s for s in spans if s.parent_span_id == parent), key=lambda s: s.end_time_unix_nano)
    return [(span.name, facts(span).get("error.type"), tree(spans, span.span_id)) for span in within]


async def test_a_task_is_one_trace_with_no_content(tmp_path, collector):
    settings = {"models": PRICED, "memory": {"extract_after": 2}, "agents": {"backoff_s": 0.001}}
    async with serving(tmp_path, telemetry={"endpoint": collector.url}, **settings) as served:
        served.model.play(
            [
                HttpError(500, "PRIVATE trouble"),
                costing(0.1, "PRIVATE", calls=[Call("delegate", {"agent": "coder", "request": "PRIVATE"})]),
                Turn(calls=[Call("read_file", {"path": "PRIVATE.txt"})]),
                *("PRIVATE help", "PRIVATE answer", '{"facts": []}'),
            ]
        )
        await run_task(served.client, session_id := await new_session(served.client), "PRIVATE request")
        await idle(served)

    name = "chat claude-sonnet-5-6"
    chat = (name, None, [])
    coder = ("invoke_agent coder", None, [chat, ("execute_tool read_file", "tool_error", []), chat])
    steps = [(name, "transient", []), chat, ("execute_tool delegate", None, [coder]), chat, chat]
    assert tree(collector.spans) == [("invoke_agent default", None, steps)]
    assert len({span.trace_id for span in collector.spans}) == 1
    assert b"PRIVATE" not in collector.raw
    requests = [facts(span) for span in collector.spans if span.name == name]
    assert [each["agentevolver.purpose"] for each in requests][2:] == ["subagent"] * 2 + ["task", "memory"]
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.conversation.id": session_id,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 100,
        "agentevolver.cost_usd": pytest.approx(0.1),
    }
    assert {key: requests[1][key] for key in expected} == expected


async def test_content_is_sent_when_asked_for_but_never_a_secret(tmp_path, collector):
    environ = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "SOME_API_KEY": SECRET}
    collector.status = 400  # A collector that refuses them harms no task.
    async with serving(tmp_path, environ=environ, telemetry={"content": True}) as served:
        served.model.play([Turn(calls=[Call("read_file", {"path": "notes.txt"})]), f"It is {SECRET}."])
        events = await run_task(served.client, await new_session(served.client), "What is the key?")

    assert events[-1].type == "task.completed"
    _, call, last, _ = map(facts, collector.spans)
    assert json.loads(call["gen_ai.tool.call.arguments"]) == {"path": "notes.txt"}
    asked = json.loads(last["gen_ai.input.messages"])
    assert [each["parts"][-1]["type"] for each in asked] == ["text", "tool_call", "tool_call_response"]
    assert json.loads(last["gen_ai.output.messages"]) == [
        {
            "role": "assistant",
            "parts": [{"type": "text", "content": "It is [redacted]."}],
            "finish_reason": "stop",
        }
    ]
    assert SECRET.encode() not in collector.raw


async def test_a_tasks_own_key_is_masked_in_the_content(tmp_path, collector):
    settings = {
        "telemetry": {"endpoint": collector.url, "content": True},
        "models": {"task_addresses": ["*"]},
    }
    async with serving(tmp_path, **settings) as served:
        served.model.play([f"You sent {SECRET}."])
        own = {"model": "anthropic:claude-sonnet-5-6", "api_key": SECRET, "base_url": served.model.url}
        await run_task(served.client, await new_session(served.client), **own)

    assert SECRET.encode() not in collector.raw and b"You sent [redacted]." in collector.raw


async def test_without_the_extra_only_our_own_setting_stops_a_start(tmp_path, collector, monkeypatch):
    monkeypatch.delitem(sys.modules, "agentevolver.telemetry.server", raising=False)
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)

    async with serving(tmp_path, environ={"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}):
        pass
    with pytest.raises(Unavailable, match=r"\.\[telemetry\]"):
        async with serving(tmp_path, telemetry={"endpoint": collector.url}):
            pass
