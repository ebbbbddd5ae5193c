"""The protocol's schema, rearranged as an OpenAPI document."""

import json
from functools import cache
from typing import Any

from agentevolver.protocol import PROTOCOL_VERSION, Schema, name_of, protocol_schema

from .types import NDJSON, SSE, Accepted

_NEED_A_CONNECTION = ("session.subscribe", "session.unsubscribe")
_TEXT = {"type": "string"}
_KEY = {"name": "Idempotency-Key", "in": "header", "schema": _TEXT}
_LAST_ID = {"name": "Last-Event-ID", "in": "header", "schema": _TEXT, "description": "task_id:seq_no"}


@cache
def openapi_document() -> Schema:
    protocol = json.loads(json.dumps(protocol_schema()).replace('"#/$defs/', '"#/components/schemas/'))
    schemas, commands = protocol["$defs"], protocol["commands"]
    submit = schemas[name_of(commands["task.submit"]["params"])]
    error = _object(code={"enum": list(protocol["errors"])}, message=_TEXT, details={"type": "object"})
    schemas |= {
        "StreamRequest": submit | {"title": "StreamRequest", "required": ["content"]},
        "AcceptedFrame": Accepted.model_json_schema(),
        "HeartbeatFrame": _object(kind={"const": "heartbeat"}),
        "ErrorFrame": _object(kind={"const": "error"}, error=error),
    }
    paths = {
        f"/commands/{method}": {"post": _operation(method, command)}
        for method, command in commands.items()
        if method not in _NEED_A_CONNECTION
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "AgentEvolver", "version": str(PROTOCOL_VERSION)},
        "security": [{"token": []}],
        "paths": {"/stream": _stream(protocol["envelope"])} | paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    }


def _operation(method: str, command: Schema) -> Schema:
    return {
        "operationId": method,
        "tags": [method.partition(".")[0]],
        "summary": command["description"].partition("\n")[0],
        "description": f"{command['description']}\n\nLeast role: {command['role']}.",
        "parameters": [_KEY] if command["changes"] else [],
        "requestBody": {"content": _json(command["params"])},
        "responses": _responses("The result.", _json(command["result"])),
    }


def _stream(envelope: Schema) -> Schema:
    frame = {"oneOf": [_ref("AcceptedFrame"), envelope, _ref("HeartbeatFrame"), _ref("ErrorFrame")]}
    content = {media_type: {"schema": frame} for media_type in (NDJSON, SSE)}
    responses = _responses("Frames, up to the task's last event.", content) | {
        "204": {"description": "The task has ended, and nothing follows Last-Event-ID."}
    }
    return {
        "post": {
            "operationId": "stream",
            "summary": "Run a task, in a new session unless one is named, and stream its events.",
            "parameters": [_KEY, _LAST_ID],
            "requestBody": {"content": _json(_ref("StreamRequest"))},
            "responses": responses,
        },
        "get": {
            "operationId": "stream.resume",
            "summary": "Stream the events of a task that was submitted earlier.",
            "parameters": [{"name": "task_id", "in": "query", "schema": _TEXT}, _LAST_ID],
            "responses": responses,
        },
    }


def _responses(description: str, content: Schema) -> Schema:
    refusal = {"description": "A refusal.", "content": _json(_ref("ErrorFrame"))}
    return {"200": {"description": description, "content": content}, "default": refusal}


def _object(**properties: Any) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
