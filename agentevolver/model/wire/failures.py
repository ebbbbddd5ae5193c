"""What a provider's error means for the caller.

Statuses alone mislead: a spent quota is a 429 or a 400, an error inside a stream has no status, and
no API has a code for everything. So codes and wording are read first.
"""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ..types import ErrorKind, Json, ModelError

MAX_MESSAGE_CHARS = 2000

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|spend_limit|billing_(error|hard_limit|not_active)"
    r"|credit balance|usage limits|余额不足"
)
_AUTH = re.compile(r"authentication_error|permission_error|invalid_api_key|api key not valid|valid api key")
_RATE = re.compile(r"rate[_ ]limit|overloaded")
_OVERFLOW = re.compile(
    r"(prompt|input) (is )?too long|context_length_exceeded|exceed_context_size|request_too_large"
    r"|maximum (context|prompt) length|exceeds? (the )?(\w+ )?context|longer than the model's context"
    r"|input token count.{0,40}exceeds|prompt exceeds max length"
    r"|context[_ ](window|length|size|limit)[_ ](is |was |has been )?(exceed|overflow|too)"
    r"|exceeded model token limit|range of input length|too many input tokens|reduce the length of"
)
_REPLAY = re.compile(
    r"signature|thinking`? blocks?|redacted_thinking|encrypted[_ ]content|reasoning_content"
    r"|reasoning'? item|type 'reasoning'|item with id 'rs_"
)
_NO_IMAGES = re.compile(
    r"image inputs? (is|are) not supported|not support (image|vision|multi-?modal)|that support image input"
    r"|image_url is only supported|unknown variant .image_url|not a (multimodal|vlm)"
)
_BAD_IMAGE = re.compile(
    r"\.image\.source|image_(parse_error|too_large|format)|invalid_(image|base64)|too many images"
    r"|(invalid|unsupported|process|decode|load) (input )?image\b|\bimage (dimensions|exceeds|does not match)"
)
_OUTPUT_LIMIT = re.compile(r"max_(completion_|output_)?tokens|maxoutputtokens")
_TOKEN_COUNT = re.compile(r"(?<![\w.(-])\d{4,6}(?![\w-])")
_INVALID = re.compile(r"invalid_(request|prompt)|not_found|_policy")


def failure(body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> ModelError:
    """Classify an error, from a response with this status or, with none, from inside a stream."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        error = error.get("error") or error
    message = error
    if isinstance(error, dict):
        message = error.get("message") or error.get("detail") or json.dumps(error)
        if cause := _relayed_cause(error):
            message = f"{message}: {cause}"
        if status is None and isinstance(error.get("code"), int) and 400 <= error["code"] < 600:
            status = error["code"]
    headers = headers or {}
    kind = _kind(str(error)[: 2 * MAX_MESSAGE_CHARS].lower(), status, headers.get("x-should-retry"))
    words = " ".join(str(message or "no reason was given")[:MAX_MESSAGE_CHARS].split())
    wait_s = _retry_after_s(headers)
    wait_s = _retry_delay_s(error) if wait_s is None else wait_s
    return ModelError(f"HTTP {status}: {words}" if status else words, kind, wait_s)


def refuses_images(error: ModelError) -> bool:
    """Say whether the model reads only text."""
    return bool(_NO_IMAGES.search(error.message.lower()))


def output_limit(error: ModelError, asked: int) -> int | None:
    """Return the model's output limit, if it refused `asked` tokens as too many and names one."""
    words = error.message.lower()
    if error.kind != "invalid" or "budget" in words or not _OUTPUT_LIMIT.search(words):
        return None
    return max((count for count in map(int, _TOKEN_COUNT.findall(words)) if count < asked), default=None)


def _kind(evidence: str, status: int | None, should_retry: str | None) -> ErrorKind:
    if status == 402 or _QUOTA.search(evidence):
        return "quota"
    if status in (401, 403) or _AUTH.search(evidence):
        return "auth"
    if status == 429 or _RATE.search(evidence):
        return "transient"
    if status == 413 or _OVERFLOW.search(evidence):
        return "overflow"
    if status in (None, 400, 404, 422) and _REPLAY.search(evidence):
        return "replay"
    if _BAD_IMAGE.search(evidence):
        return "image"
    if should_retry is not None:
        return "transient" if should_retry == "true" else "invalid"
    if status is None:
        return "invalid" if _INVALID.search(evidence) else "transient"
    return "transient" if status in (408, 409) or status >= 500 else "invalid"


def _relayed_cause(error: Json) -> object:
    """Return what OpenRouter was told by the model's vendor. Its own message says only that it failed."""
    match error:
        case {"metadata": {"raw": raw}}:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                inner = json.loads(raw) if isinstance(raw, str) else raw
                return inner.get("error", inner)["message"]
            return raw
    return None


def _retry_delay_s(error: object) -> float | None:
    """Return the wait that Google's services give in the body, as in `"retryDelay": "17s"`."""
    match error:
        case {"details": [*details]}:
            for detail in details:
                match detail:
                    case {"retryDelay": str(delay)} if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?s", delay):
                        return float(delay[:-1])
    return None


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait_s := float(headers[name]) * unit_s):
                return max(wait_s, 0)
    with suppress(KeyError, ValueError, TypeError):
        return max((parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds(), 0)
    return None
