"""What each path answers."""

import asyncio
import json
import logging
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from pydantic_core import to_jsonable_python
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from agentevolver.capability import (
    AgentEvolverError,
    Forbidden,
    InvalidRequest,
    NotFound,
    TooLarge,
)
from agentevolver.gateway import SECURITY_HEADERS, Gateway, GatewaySettings, check_source
from agentevolver.protocol import (
    MAX_INCOMING_BYTES,
    PROTOCOL_VERSION,
    InvalidCommand,
    Unauthorized,
    find_token,
    parse_json,
)

from .openapi import openapi_document
from .stream import TaskStream
from .table import HttpRequest, Match, RouteTable
from .types import JSON, NDJSON, SSE, StreamPosition, error_frame, framed, retry_headers, status_of

logger = logging.getLogger(__name__)

BODY_TIMEOUT_S = 60
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, Last-Event-ID",
}


class Routes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            response = await self._answer(Request(scope, receive))
            await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        settings = self._gateway.runtime.config.section(GatewaySettings)
        headers = {"Cache-Control": "no-store", "Vary": "Origin"} | SECURITY_HEADERS
        host, origin = _header(request, "Host") or "", _header(request, "Origin")
        added = self._gateway.services.require(RouteTable).find(_path(request))
        try:
            # A webhook proves itself by its own secret, and often comes through a tunnel with another name.
            # A browser gives each POST an `Origin`, so no page can pass for one.
            hook = added.get(request.method) if request.method == "POST" else None
            if origin or not (hook and hook.route.role == "anyone"):
                check_source(host, origin, bound_to=settings.host, allowed=settings.allow_origins)
            if origin:
                headers["Access-Control-Allow-Origin"] = origin
            response = await self._route(request, added)
        except AgentEvolverError as error:
            response = self._refusal(request, error)
        response.headers.update(headers)
        return response

    async def _route(self, request: Request, added: dict[str, Match]) -> Response:
        root = request.scope.get("root_path", "")
        match request.method, _path(request):
            case "OPTIONS", _:
                return Response(status_code=HTTPStatus.NO_CONTENT, headers=_PREFLIGHT)
            case "GET" | "HEAD", ["health"]:
                return JSONResponse({"ok": True, "protocol_version": PROTOCOL_VERSION})
            case "GET", ["openapi.json"]:
                document = await asyncio.to_thread(openapi_document)
                return JSONResponse(document | {"servers": [{"url": root or "/"}]})
            case "POST", ["commands", method]:
                user = await self._gateway.tokens.authenticate(_token(request))
                result = await self._gateway.dispatcher.execute(user, method, await _params(request))
                return Response(result + b"\n", media_type=JSON)
            case "GET" | "POST", ["stream"]:
                return await self._stream(request)
            case method, _ if method in added:
                return await self._call(added[method], request)
            case _, path if added or path[:-1] == ["commands"]:
                allowed = ", ".join(added) or "POST"
                refusal = self._refusal(request, InvalidRequest(f"Send it by {allowed}."))
                return Response(refusal.body, HTTPStatus.METHOD_NOT_ALLOWED, {"Allow": allowed}, JSON)
            case _:
                raise NotFound("There is nothing at this path. GET /openapi.json lists what there is.")

    async def _call(self, match: Match, request: Request) -> Response:
        gateway, user = self._gateway, None
        gateway.dispatcher.require_open()
        if match.route.role != "anyone":
            user = await gateway.tokens.authenticate(_token(request))
            await gateway.limits.admit_command(user)
            if match.route.role == "operator" and not user.is_operator:
                raise Forbidden("Only an operator may use this path.")
        body = await _body(request, match.group.max_body_bytes)
        given = HttpRequest(user, match.named, request.query_params, request.headers, body)
        try:
            answer = await match.handler(given)
            if isinstance(answer, Response):
                return answer
            shown = gateway.runtime.config.redactor.redact_data(to_jsonable_python(answer))
            return JSONResponse(shown, match.route.status)
        except AgentEvolverError:
            raise
        except (Exception, SystemExit) as error:
            logger.exception("A route of %s failed", type(match.group).__name__)
            raise AgentEvolverError(f"The request failed with {type(error).__name__}. See the log.") from None

    async def _stream(self, request: Request) -> Response:
        token = _token(request)
        user = await self._gateway.tokens.authenticate(token)
        await self._gateway.limits.admit_connection(user, (peer.user for peer in self._gateway.peers))
        stream = TaskStream(self._gateway, user, token, SSE if _wants_sse(request) else NDJSON)
        if last_id := _header(request, "Last-Event-ID"):
            return await stream.resume(StreamPosition.parse(last_id))
        if request.method == "POST":
            return await stream.submit(await _params(request))
        if task_id := request.query_params.get("task_id"):
            return await stream.resume(StreamPosition(task_id, 0))
        raise InvalidRequest("Name a task with ?task_id=… or Last-Event-ID, or start one by POST.")

    def _refusal(self, request: Request, error: AgentEvolverError) -> Response:
        """The body is the frame that would end a stream, so a client reads every error in one way."""
        headers = retry_headers(error)
        if isinstance(error, Unauthorized):
            headers["WWW-Authenticate"] = "Bearer"
        media_type = SSE if _wants_sse(request) else JSON
        body = framed(media_type, error_frame(self._gateway.dispatcher.encode_error(error)))
        return Response(body, status_of(error), headers, media_type)


def _path(request: Request) -> list[str]:
    path: str = request.scope["path"]
    return path.removeprefix(request.scope.get("root_path", "")).strip("/").split("/")


async def _body(request: Request, max_bytes: int) -> bytes:
    too_large = TooLarge(f"A request's body may be at most {max_bytes:,} bytes.")
    declared = request.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > max_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise too_large
    except TimeoutError:
        raise InvalidRequest(f"The request's body did not arrive within {BODY_TIMEOUT_S} s.") from None
    return bytes(body)


async def _params(request: Request) -> dict[str, Any]:
    """Read the body as JSON whatever its `Content-Type`, which `curl -d` gets wrong."""
    body = await _body(request, MAX_INCOMING_BYTES)
    params = parse_json(_as_utf8(body).strip() or b"{}")
    if not isinstance(params, dict):
        raise InvalidCommand("The body must be a JSON object of the command's parameters.")
    if key := _header(request, "Idempotency-Key"):
        params.setdefault("idempotency_key", key)
    return params


def _as_utf8(body: bytes) -> bytes:
    """`curl -d @file` sends a file as it was saved, and Windows saves with a byte order mark."""
    try:
        return body.decode(json.detect_encoding(body)).encode()
    except UnicodeError:
        raise InvalidCommand("The body must be JSON in UTF-8, UTF-16 or UTF-32.") from None


def _header(request: Request, name: str) -> str | None:
    # Repeated values are joined, which no check accepts.
    return ", ".join(values) if (values := request.headers.getlist(name)) else None


def _token(request: Request) -> str | None:
    return find_token(_header(request, "Authorization"), request.scope["query_string"].decode("latin-1"))


def _wants_sse(request: Request) -> bool:
    return SSE in request.headers.get("Accept", "").lower()
