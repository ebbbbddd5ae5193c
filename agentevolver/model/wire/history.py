"""The one place where a history is made fit to send.

Whatever the log holds, every API is given the same shape: the user speaks first, nothing is empty,
call ids are unique and plain, and each call is followed at once by exactly one result.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..types import Image, Json, Message, Part, Text, Thinking, ToolCall, ToolResult
from ..updates import with_direct_calls
from .reasoning import is_from_text
from .text import encode
from .wire_format import TargetModel

FAILURE_PREFIX = "Error: "
MAX_ID_LENGTH = 40
MAX_NAME_LENGTH = 64
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
NO_IMAGE = "(An image was left out, because this model cannot read it.)"

_PLAIN_ID = re.compile(rf"[a-zA-Z0-9_-]{{1,{MAX_ID_LENGTH}}}")
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_NO_RESULT = "No result was recorded, so the outcome of this call is unknown."
_NO_OUTPUT = "(no output)"
_NO_TEXT = "(empty message)"


@dataclass(frozen=True, slots=True)
class Round:
    """A user's message, or an assistant's with the result of each of its calls in call order."""

    message: Message
    results: tuple[ToolResult, ...] = ()


_OPENING = Round(Message.user(_NO_TEXT))

Writer: TypeAlias = Callable[[Round, TargetModel], Iterator[Json]]


class _Encoded(NamedTuple):
    answers: Sequence[Message]
    own_ids: tuple[str, ...]
    sent_ids: tuple[str, ...]
    data: bytes


class _EncodedPrefix(NamedTuple):
    """A history up to its last reply, whose encoding nothing said later can change."""

    messages: list[Message]
    """All but the first, which holds this and would otherwise hold itself."""
    runs: list[bytes]
    taken: set[str]

    def is_prefix_of(self, messages: Sequence[Message]) -> bool:
        """Say whether this is how a history goes on after its first message, up to one of its replies."""
        end = 1 + len(self.messages)
        return (
            end < len(messages) and messages[end].role == "assistant" and [*messages[1:end]] == self.messages
        )


def encode_history(messages: Sequence[Message], target: TargetModel, write: Writer) -> list[bytes]:
    """Return the history's entries as runs of JSON to be joined with commas.

    A round is remembered by its message, and all that is settled by the first message, so a step pays only
    for what is new. A round never depends on a later one, which keeps the prefix stable for the provider's
    cache.
    """
    cut = next((at for at in reversed(range(len(messages))) if messages[at].role == "assistant"), 0)
    memo, key = messages[0].memo() if cut else {}, (_EncodedPrefix, *_encoding_key(write, target))
    known: _EncodedPrefix | None = memo.pop(key, None)
    if known and known.is_prefix_of(messages):
        start, runs, taken = 1 + len(known.messages), known.runs, known.taken
    else:
        start, runs, taken = 0, [], set()
    _add_rounds(runs, taken, messages[start:cut], target, write)
    memo[key] = _EncodedPrefix([*messages[1:cut]], runs.copy(), taken.copy())
    _add_rounds(runs, taken, messages[cut:], target, write)
    return runs or [encode(entry) for entry in write(_OPENING, target)]


def result_text(result: ToolResult) -> str:
    """Return a result for an API that has no flag for failure."""
    return result.content if result.success else FAILURE_PREFIX + result.content


def data_url(image: Image) -> str:
    """Return an image in the form that both OpenAI APIs take."""
    return f"data:{image.media_type};base64,{image.data}"


def _encoding_key(write: Writer, target: TargetModel) -> tuple[object, ...]:
    return write, target.id, target.sees_images, target.adds_tools


def _add_rounds(
    runs: list[bytes], taken: set[str], messages: Sequence[Message], target: TargetModel, write: Writer
) -> None:
    key = _encoding_key(write, target)
    for message, answers in _pair(messages):
        memo = message.memo()
        known: _Encoded | None = memo.get(key)
        own_ids = known.own_ids if known else tuple(call.id for call in message.calls)
        if known and known.sent_ids == own_ids and taken.isdisjoint(own_ids):
            sent_ids = own_ids
            taken.update(own_ids)
        else:
            sent_ids = tuple(_claim(call_id, taken) for call_id in own_ids)
        if known is None or known.sent_ids != sent_ids or known.answers != answers:
            repaired = _repair(message, answers, sent_ids, target)
            data = b",".join(map(encode, write(repaired, target))) if repaired.message.parts else b""
            known = memo[key] = _Encoded(answers, own_ids, sent_ids, data)
        if known.data:
            if not runs and message.role == "assistant":
                runs.extend(map(encode, write(_OPENING, target)))
            runs.append(known.data)


def _pair(messages: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    """Give each tool message to the assistant message before it, even across a user's."""
    pairs: list[tuple[Message, list[Message]]] = []
    answers: list[Message] = []
    for message in messages:
        if message.role == "tool":
            answers.append(message)
        elif message.role == "assistant":
            answers = []
            pairs.append((message, answers))
        else:
            pairs.append((message, []))
    return pairs


def _claim(call_id: str, taken: set[str]) -> str:
    """Keep an id that every API accepts; derive another from one that is odd or already used."""
    while call_id in taken or not _PLAIN_ID.fullmatch(call_id):
        call_id = "call_" + hashlib.sha256(f"{len(taken)} {call_id!a}".encode()).hexdigest()[:24]
    taken.add(call_id)
    return call_id


def _repair(message: Message, answers: Sequence[Message], ids: Sequence[str], target: TargetModel) -> Round:
    if message.added_tools and target.adds_tools:
        return Round(with_direct_calls(message))
    if message.role == "user":
        said = tuple(
            Text(text=NO_IMAGE) if isinstance(part, Image) and not _can_see(target, part) else part
            for part in message.parts
            if isinstance(part, Text | Image) and not _is_blank(part)
        )
        return Round(Message(role="user", parts=said or (Text(text=_NO_TEXT),)))

    if message.issuer != target.id:
        message = message.portable()
    unclaimed = [result for answer in answers for result in answer.results]
    sent_ids = iter(ids)
    parts: list[Part] = []
    results: list[ToolResult] = []
    for part in message.parts:
        if isinstance(part, ToolCall):
            # A model can invent any name, and the APIs check the names in a history too.
            name = _NOT_IN_A_NAME.sub("_", part.name)[:MAX_NAME_LENGTH] or "unnamed"
            call_id = next(sent_ids)
            parts.append(part.model_copy(update={"id": call_id, "name": name}))
            results.append(_take_result(part, unclaimed, call_id, target))
        elif not (isinstance(part, Image | ToolResult) or _is_blank(part) or is_from_text(part)):
            parts.append(part)
    # Reasoning that led to nothing is left by a cut reply, and is refused when sent back.
    while parts and _is_reasoning(parts[-1]):
        parts.pop()
    return Round(Message(role="assistant", parts=tuple(parts), issuer=message.issuer), tuple(results))


def _take_result(
    call: ToolCall, unclaimed: list[ToolResult], sent_id: str, target: TargetModel
) -> ToolResult:
    for index, result in enumerate(unclaimed):
        if result.call_id == call.id:
            del unclaimed[index]
            content = result.content if result.content.strip() else _NO_OUTPUT
            images = tuple(image for image in result.images if _can_see(target, image))
            if len(images) < len(result.images):
                content += f"\n{NO_IMAGE}"
            return result.model_copy(update={"call_id": sent_id, "content": content, "images": images})
    return ToolResult(call_id=sent_id, name=call.name, content=_NO_RESULT, success=False)


def _can_see(target: TargetModel, image: Image) -> bool:
    return target.sees_images and image.media_type in IMAGE_TYPES


def _is_blank(part: Part) -> bool:
    return isinstance(part, Text) and not part.text.strip()


def _is_reasoning(part: Part) -> bool:
    if part.type == "opaque":
        return part.block.get("type") in ("redacted_thinking", "reasoning")
    return isinstance(part, Thinking)
