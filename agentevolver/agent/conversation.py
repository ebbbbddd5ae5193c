"""The messages that a model is shown, and where they may be cut. No I/O."""

import json
from bisect import bisect_right
from collections.abc import Sequence

from agentevolver.model import (
    Image,
    Message,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSchema,
    Usage,
    update_message,
)

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 1_600
_REFUSED_IMAGE = "(An image was left out, because the provider refused one in this conversation.)"
_WITHHELD = "(This was left out, because the model refused to answer it.)"
_SUMMARY_HEADING = "The earlier part of this conversation was replaced by this summary.\n\n"


class Conversation:
    """Messages, each filed under the event that began its round.

    A reply and its results share one number, so no cut by number can part them.
    """

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.summary: Message | None = None
        self._seqs: list[int] = []
        self._sizes: list[int] = []
        self._update_seqs: set[int] = set()
        self._estimate = 0
        self._uncounted = 0

    @property
    def tokens(self) -> int:
        """About how much of the window is in use."""
        return self._estimate + self._uncounted

    def add(self, message: Message, seq_no: int) -> None:
        self.messages.append(message)
        self._seqs.append(seq_no)
        self._sizes.append(size := tokens_in(message))
        self._estimate += size

    def add_update(self, text: str, added_tools: tuple[ToolSchema, ...], seq_no: int) -> None:
        self.add(update_message(text, added_tools), seq_no)
        self._update_seqs.add(seq_no)

    def start_afresh(self) -> None:
        """Drop what belonged to the last system prompt: its updates, and the thinking that is bound to it."""
        for at in reversed(range(len(self.messages))):
            if self._seqs[at] in self._update_seqs:
                del self.messages[at], self._seqs[at]
                self._estimate -= self._sizes.pop(at)
        self._update_seqs.clear()
        self.make_portable()

    def calibrate(self, usage: Usage) -> None:
        """Learn from a reply's count what the estimate misses: the prompt, the tools, dense text."""
        self._uncounted = max(0, usage.input_tokens + usage.output_tokens - self._estimate)

    def reword_last(self, message: Message) -> None:
        self.messages.pop()
        self._estimate -= self._sizes.pop()
        self.add(message, self._seqs.pop())

    def make_portable(self) -> None:
        """Drop all that a provider issued, because it no longer accepts it."""
        self.messages = [message.portable() for message in self.messages]

    def drop_images(self) -> None:
        """Drop every image, and the thinking bound to them: a provider refused one without saying which."""
        self.messages = [without_images(message).portable() for message in self.messages]
        self._sizes = [tokens_in(message) for message in self.messages]
        self._estimate = sum(self._sizes)

    def withhold_unanswered(self) -> None:
        """Put a note in place of each request and result that has come since the last reply."""
        for at in reversed(range(len(self.messages))):
            message = self.messages[at]
            if message.role == "assistant" or message is self.summary:
                return
            if self._seqs[at] not in self._update_seqs:
                self.messages[at] = _withheld(message)
                self._estimate -= self._sizes[at]
                self._sizes[at] = tokens_in(self.messages[at])
                self._estimate += self._sizes[at]

    def through(self, seq_no: int) -> list[Message]:
        return self.messages[: bisect_right(self._seqs, seq_no)]

    def cut(self, keep_tokens: float) -> int | None:
        """Return the earliest cut that keeps no more than this, or `None` if that is all there is."""
        kept = 0
        for seq_no, size in zip(reversed(self._seqs), reversed(self._sizes), strict=True):
            kept += size
            if kept > keep_tokens:
                return seq_no
        return None

    def replace(self, through_seq: int, summary: str, pinned: Sequence[Message]) -> None:
        """Put a summary, and then the pinned messages, in place of every round begun by `through_seq`."""
        count = bisect_right(self._seqs, through_seq)
        kept = list(zip(self.messages[count:], self._seqs[count:], strict=True))
        self.messages, self._seqs, self._sizes, self._estimate, self._uncounted = [], [], [], 0, 0
        self._update_seqs.discard(through_seq)  # The summary takes this number.
        self.summary = Message.user(_SUMMARY_HEADING + summary)
        for message in (self.summary, *pinned):
            self.add(message, through_seq)
        for message, seq_no in kept:
            self.add(message, seq_no)


def without_images(message: Message) -> Message:
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, Image):
            part = Text(text=_REFUSED_IMAGE)
        elif isinstance(part, ToolResult) and part.images:
            part = part.model_copy(update={"content": f"{part.content}\n{_REFUSED_IMAGE}", "images": ()})
        parts.append(part)
    return message.model_copy(update={"parts": tuple(parts)})


def _withheld(message: Message) -> Message:
    if message.role == "user":
        return Message.user(_WITHHELD)
    results = (each.model_copy(update={"content": _WITHHELD, "images": ()}) for each in message.results)
    return Message(role="tool", parts=tuple(results))


def tokens_in(message: Message) -> int:
    return sum(map(_tokens, message.parts))


def _tokens(part: Part) -> int:
    match part:
        case Text() | Thinking():
            return _text_tokens(part.text)
        case ToolCall():
            return _text_tokens(part.name + json.dumps(part.arguments, ensure_ascii=False))
        case ToolResult():
            return _text_tokens(part.content) + IMAGE_TOKENS * len(part.images)
        case Image():
            return IMAGE_TOKENS
    return 0


def _text_tokens(text: str) -> int:
    # Bytes, since a character of most other scripts costs several times what an English one does.
    return 1 + len(text.encode(errors="replace")) // BYTES_PER_TOKEN
