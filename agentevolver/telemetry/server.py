"""`Traces`: a span for each agent, call and model request, each within the one that caused it."""

import asyncio
import json
import time
from collections import OrderedDict
from dataclasses import dataclass

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import NonRecordingSpan, Span, SpanKind, StatusCode, set_span_in_context

from agentevolver.config import Config
from agentevolver.event import Event
from agentevolver.meter import Measurement

from .conventions import (
    MAX_TEXT_CHARS,
    Attributes,
    content_attributes,
    error_type,
    provider_name,
    request_attributes,
)

EXPORT_TIMEOUT_S = 5
MAX_KEPT = 10_000
MAX_NAME_CHARS = 128
_NS_PER_MS = 1_000_000

_Key = tuple[str, str | None, str | None]
"""A task, or else a stream; a branch; and a call, or `None` for the branch's agent."""


@dataclass(slots=True)
class _Kept:
    span: Span
    session_id: str
    named: bool = True


class Traces:
    def __init__(self, address: str, config: Config, *, content: bool) -> None:
        self._address = address
        self._content = content
        service = config.variable("OTEL_SERVICE_NAME") or "agentevolver"
        self._provider = TracerProvider(
            resource=Resource.create({"service.name": service}), shutdown_on_exit=False
        )
        self._tracer = self._provider.get_tracer("agentevolver")
        self._kept: OrderedDict[_Key, _Kept] = OrderedDict()
        """Open spans, and the places of tasks that have ended, for the requests that follow them."""

    async def start(self) -> None:
        exporter = OTLPSpanExporter(self._address, timeout=EXPORT_TIMEOUT_S)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))

    async def close(self) -> None:
        while self._kept:
            self._forget_oldest()
        await asyncio.to_thread(self._provider.shutdown)

    def note_event(self, event: Event) -> None:
        """Begin or end the span that an event stands for. The log has already masked its payload."""
        task = event.task_id or event.stream
        agent: _Key = (task, event.branch, None)
        match event.type:
            case "task.started" | "task.resumed":
                self._begin(event, agent, None, "invoke_agent", {}).named = False
            case "agent.started":
                payload = event.payload
                caller = self._find((task, payload["parent_branch"], payload["call_id"]))
                name = payload["agent"]
                self._begin(event, agent, caller, f"invoke_agent {name}", {"gen_ai.agent.name": name})
            case "tool.started":
                payload = event.payload
                name = payload["name"][:MAX_NAME_CHARS]
                attributes = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": payload["call_id"]}
                attributes |= self._content_attribute("gen_ai.tool.call.arguments", payload["arguments"])
                caller = self._find((task, event.branch, payload.get("parent_call_id")))
                self._begin(
                    event,
                    (task, event.branch, payload["call_id"]),
                    caller,
                    f"execute_tool {name}",
                    attributes,
                )
            case "tool.completed":
                payload = event.payload
                if call := self._kept.pop((task, event.branch, payload["call_id"]), None):
                    result = payload["message"] or payload["data"]
                    call.span.set_attributes(self._content_attribute("gen_ai.tool.call.result", result))
                    self._end(
                        call.span, event, None if payload["success"] else "tool_error", payload["message"]
                    )
            case "agent.completed" if kept := self._kept.pop(agent, None):
                payload = event.payload
                self._end(kept.span, event, None if payload["success"] else "failed", payload["text"])
            case "task.completed" | "task.failed" | "task.cancelled" if kept := self._kept.get(agent):
                ending = event.type.removeprefix("task.")
                self._end(
                    kept.span, event, None if ending == "completed" else ending, event.payload.get("error")
                )
                kept.span = NonRecordingSpan(kept.span.get_span_context())

    def note_request(self, measured: Measurement) -> None:
        account, attributes = measured.charge.account, request_attributes(measured)
        if agent := self._find((account.task_id, measured.branch, None)):
            attributes["gen_ai.conversation.id"] = agent.session_id
            agent.span.set_attribute("gen_ai.provider.name", provider_name(measured.charge.model))
            if not agent.named:  # In a cluster, the event that names it was committed by another process.
                agent.span.update_name(f"invoke_agent {account.agent}")
                agent.span.set_attribute("gen_ai.agent.name", account.agent)
                agent.named = True
        name = f"chat {attributes['gen_ai.request.model']}"
        span = self._tracer.start_span(
            name, _within(agent), SpanKind.CLIENT, attributes, start_time=measured.started_ns
        )
        mask = measured.redactor.redact
        if self._content:
            span.set_attributes(content_attributes(measured, mask))
        if isinstance(measured.outcome, BaseException):
            self._fail(span, error_type(measured.outcome), mask(str(measured.outcome)))
        span.end(time.time_ns())

    def _find(self, key: _Key) -> _Kept | None:
        """Return this span, or else its agent's, or else its task's."""
        task, branch, _ = key
        return (
            self._kept.get(key) or self._kept.get((task, branch, None)) or self._kept.get((task, None, None))
        )

    def _begin(
        self, event: Event, key: _Key, parent: _Kept | None, name: str, attributes: Attributes
    ) -> _Kept:
        attributes |= {
            "gen_ai.operation.name": name.partition(" ")[0],
            "gen_ai.conversation.id": event.stream,
        }
        if event.task_id:
            attributes["agentevolver.task_id"] = event.task_id
        span = self._tracer.start_span(
            name, _within(parent), attributes=attributes, start_time=event.time_ms * _NS_PER_MS
        )
        if earlier := self._kept.pop(key, None):
            self._abandon(earlier.span)
        kept = self._kept[key] = _Kept(span, event.stream)
        if len(self._kept) > MAX_KEPT:
            self._forget_oldest()
        return kept

    def _end(self, span: Span, event: Event, error: str | None, words: str | None) -> None:
        if error:
            self._fail(span, error, words)
        span.end((event.time_ms + 1) * _NS_PER_MS)  # Rounded up, so that it ends after those within it.

    def _fail(self, span: Span, error: str, words: str | None) -> None:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR, _encodable(words) if words and self._content else None)

    def _forget_oldest(self) -> None:
        self._abandon(self._kept.popitem(last=False)[1].span)

    def _abandon(self, span: Span) -> None:
        if span.is_recording():
            self._fail(span, "interrupted", None)
            span.end()

    def _content_attribute(self, name: str, value: object) -> Attributes:
        if not self._content:
            return {}
        return {name: _encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))}


def _within(parent: _Kept | None) -> Context:
    return set_span_in_context(parent.span, Context()) if parent else Context()


def _encodable(text: str) -> str:
    """Cut the text, and replace any lone surrogate, which would make the export of its batch fail."""
    return text[:MAX_TEXT_CHARS].encode(errors="replace").decode()
