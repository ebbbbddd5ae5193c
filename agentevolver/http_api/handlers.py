"""Wrapping an application's handler, so that FastAPI and Starlette can both call it."""

import asyncio
import inspect
import operator
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from contextlib import suppress
from functools import reduce, wraps
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from agentevolver.agent import TaskError
from agentevolver.capability import AgentEvolverError

from .text_stream import TextStream, as_json, leaving, shown_error
from .types import JSON, retry_headers

_STREAMS = (AsyncIterable, Iterator)
_ADDED_REQUEST = "agentevolver_request"
_CLIENT_LEFT = 499
MAX_READ_AHEAD_BYTES = 16 * 1024 * 1024


def as_endpoint(handler: Callable[..., Any], *, heartbeat_s: float, only_streams: bool) -> Callable[..., Any]:
    @wraps(handler)
    async def endpoint(*args: Any, **kwargs: Any) -> Any:
        given = (*args, *kwargs.values())
        request = next((each for each in given if isinstance(each, Request)), None)
        kwargs.pop(_ADDED_REQUEST, None)
        try:
            result = await _call(handler, args, kwargs, request)
        except ClientDisconnect:
            return Response(status_code=_CLIENT_LEFT)
        except (AgentEvolverError, TaskError) as error:
            status, shown = shown_error(error)
            headers = retry_headers(error) if isinstance(error, AgentEvolverError) else None
            return Response(as_json({"error": shown}), status, headers, JSON)
        if isinstance(result, Response):
            return result
        if isinstance(result, _STREAMS):
            await _read_bodies(*args, *kwargs.values())
            return TextStream(result, heartbeat_s)
        if only_streams:
            raise TypeError(
                f"{endpoint.__name__} returned a {type(result).__name__}, and web.stream takes only an "
                "iterator. Use web.chat for a route that may also answer in JSON."
            )
        # Only Starlette passes the request by position. FastAPI applies the route's `response_model` itself.
        if any(isinstance(each, Request) for each in args):
            return Response(as_json(result), media_type=JSON)
        return result

    # FastAPI would follow this to a generator function, and then iterate over our coroutine.
    del endpoint.__wrapped__
    vars(endpoint)["__signature__"] = _with_request(_signature(handler))
    return endpoint


async def _call(
    handler: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], request: Request | None
) -> Any:
    if inspect.iscoroutinefunction(handler) or inspect.isasyncgenfunction(handler):
        result = handler(*args, **kwargs)
    else:
        result = await run_in_threadpool(handler, *args, **kwargs)
    if not inspect.isawaitable(result):
        return result
    return await (_unless_left(request, result) if request and _can_read_ahead(request) else result)


def _can_read_ahead(request: Request) -> bool:
    """Watching for the client to leave takes the body, and a large upload is the handler's to stream."""
    length = request.headers.get("content-length", "0")
    is_small = length.isdecimal() and int(length) <= MAX_READ_AHEAD_BYTES
    return is_small and "transfer-encoding" not in request.headers


async def _unless_left(request: Request, work: Awaitable[Any]) -> Any:
    """Return the work's result, or cancel it and raise `ClientDisconnect` once the client has left."""
    try:
        await _read_bodies(request)
    except BaseException:
        if inspect.iscoroutine(work):
            work.close()
        raise

    async def watch() -> None:
        await leaving(request.receive)
        limit.reschedule(0)

    try:
        # A time-out cancels the work in this task, so the handler keeps its context variables.
        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch())
            try:
                return await work
            finally:
                watching.cancel()
    except TimeoutError:
        if limit.expired():
            raise ClientDisconnect from None
        raise


async def _read_bodies(*arguments: object) -> None:
    """Keep each request's body for the handler, since waiting for the client to leave would discard it."""
    for request in (each for each in arguments if isinstance(each, Request)):
        with suppress(RuntimeError):  # It has been read as a form.
            await request.body()


def _signature(handler: Callable[..., Any]) -> inspect.Signature:
    """Return the handler's, with its annotations looked up in its own module."""
    signature, names = inspect.signature(handler), getattr(inspect.unwrap(handler), "__globals__", {})

    def resolved(annotation: object, otherwise: object) -> Any:
        try:
            holder = SimpleNamespace(__annotations__={"it": annotation})
            return get_type_hints(holder, names, include_extras=True)["it"]
        except NameError:  # It is imported only for type checkers.
            return otherwise

    return signature.replace(
        parameters=[
            each.replace(annotation=resolved(each.annotation, each.annotation))
            for each in signature.parameters.values()
        ],
        return_annotation=_sent_as_json(resolved(signature.return_annotation, signature.empty)),
    )


def _with_request(signature: inspect.Signature) -> inspect.Signature:
    """Have FastAPI pass the request. It fills only one such parameter, so a handler's own is used."""
    parameters = [*signature.parameters.values()]
    for each in parameters:
        kind = get_args(each.annotation)[0] if get_origin(each.annotation) is Annotated else each.annotation
        if isinstance(kind := get_origin(kind) or kind, type) and issubclass(kind, Request):
            return signature
    added = inspect.Parameter(_ADDED_REQUEST, inspect.Parameter.KEYWORD_ONLY, annotation=Request)
    return signature.replace(parameters=sorted([*parameters, added], key=lambda each: each.kind))


def _sent_as_json(returned: Any) -> Any:
    """Leave out streams and responses, of which FastAPI can make no response model."""
    choices = get_args(returned) if get_origin(returned) in (Union, UnionType) else (returned,)
    kept = [each for each in choices if not _is_sent_as_it_is(get_origin(each) or each)]
    return reduce(operator.or_, kept) if kept else inspect.Signature.empty


def _is_sent_as_it_is(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, (*_STREAMS, Response))
