"""A model request in the terms of OpenTelemetry's GenAI conventions. No I/O."""

import json
from collections.abc import Callable
from typing import Any

from agentevolver.meter import Measurement
from agentevolver.model import Message, ModelError, Part, Reply, Text, Thinking, ToolCall, ToolResult

Attributes = dict[str, Any]
Mask = Callable[[str], str]

MAX_TEXT_CHARS = 16_000
MAX_MESSAGES = 50
"""How many of a request's latest messages a span holds. Earlier spans have the rest."""
_PROVIDERS = {
    "openai-chat": "openai",
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "vertex": "gcp.vertex_ai",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}
_FINISH_REASONS = {
    "end": "stop",
    "tool_use": "tool_call",
    "max_tokens": "length",
    "refusal": "content_filter",
}


def provider_name(spec: str) -> str:
    provider = spec.partition(":")[0]
    return _PROVIDERS.get(provider, provider)


def request_attributes(measured: Measurement) -> Attributes:
    """Return the attributes that hold no content. The conventions have no name for a cost or a purpose."""
    charge, usage, outcome = measured.charge, measured.charge.usage, measured.outcome
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider_name(charge.model),
        "gen_ai.request.model": charge.model.partition(":")[2],
        "gen_ai.request.max_tokens": measured.request.settings.max_tokens,
        "gen_ai.response.finish_reasons": [_finish_reason(outcome)] if isinstance(outcome, Reply) else None,
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
        "user.name": charge.account.user.name,
        "agentevolver.purpose": charge.account.purpose,
        "agentevolver.cost_usd": usage.cost_usd,
    }
    return {name: value for name, value in attributes.items() if value is not None}


def error_type(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return error.kind
    return type(error).__name__ if isinstance(error, Exception) else "cancelled"


def content_attributes(measured: Measurement, mask: Mask) -> Attributes:
    request, reply = measured.request, measured.outcome
    content = {
        "gen_ai.system_instructions": [{"type": "text", "content": _shown(request.system, mask)}],
        "gen_ai.input.messages": [_message(each, mask) for each in request.messages[-MAX_MESSAGES:]],
    }
    if isinstance(reply, Reply):
        answer = _message(reply.message, mask) | {"finish_reason": _finish_reason(reply)}
        content["gen_ai.output.messages"] = [answer]
    return {name: json.dumps(value) for name, value in content.items()}


def _finish_reason(reply: Reply) -> str:
    return _FINISH_REASONS.get(reply.stop.value, reply.stop.value)


def _message(message: Message, mask: Mask) -> Attributes:
    return {"role": message.role, "parts": [_part(each, mask) for each in message.parts]}


def _part(part: Part, mask: Mask) -> Attributes:
    match part:
        case Text():
            return {"type": "text", "content": _shown(part.text, mask)}
        case Thinking():
            return {"type": "reasoning", "content": _shown(part.text, mask)}
        case ToolCall():
            arguments = _shown(json.dumps(part.arguments, ensure_ascii=False), mask)
            return {"type": "tool_call", "id": part.id, "name": part.name, "arguments": arguments}
        case ToolResult():
            return {"type": "tool_call_response", "id": part.call_id, "response": _shown(part.content, mask)}
    return {"type": part.type}


def _shown(text: str, mask: Mask) -> str:
    return mask(text)[:MAX_TEXT_CHARS]  # Masked first, since a secret that is cut would not be found.
