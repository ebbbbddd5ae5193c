"""Reasoning that a model writes into its text, between tags that its server did not take out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..types import DeltaPart, Json, OnDelta, Part, Reply, Text, Thinking

_FROM_TEXT: Json = {"from_text": True}
_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}
_OPENING, _CLOSING = ("|".join(map(re.escape, tags)) for tags in (_TAGS, _TAGS.values()))
_AFTER_CLOSING = "|".join(f"(?<={re.escape(tag)})" for tag in _TAGS.values())
# A tag in code, or in the middle of a sentence, is being shown or spoken of.
_MARK = re.compile(
    rf"^[ ]{{0,3}}(?P<fence>```|~~~)|(?:^|\A\s+|{_AFTER_CLOSING})(?P<opening>{_OPENING})"
    rf"|^(?:{_CLOSING})|(?<=[^\s`])(?:{_CLOSING})(?=[\nA-Z])",
    re.MULTILINE,
)
_MAX_HELD_CHARS = 64


def without_markup(reply: Reply) -> Reply:
    """Return the reply with any reasoning in its text moved to a part of its own."""
    parts: list[Part] = []
    for part in reply.message.parts:
        if isinstance(part, Text) and (pieces := [*_split(part.text)]) != [("text", part.text)]:
            thinking, text = ("".join(s for kind, s in pieces if kind == k) for k in ("thinking", "text"))
            parts += [Thinking(text=thinking.strip(), issued=_FROM_TEXT)] if thinking.strip() else []
            parts += [part.model_copy(update={"text": text.strip()})] if text.strip() else []
        else:
            parts.append(part)
    return replace(reply, message=reply.message.model_copy(update={"parts": tuple(parts)}))


def is_from_text(part: Part) -> bool:
    """Whether this is thinking that no provider issued, and so none would take back."""
    return isinstance(part, Thinking) and part.issued == _FROM_TEXT


def _split(text: str) -> Iterator[tuple[DeltaPart, str]]:
    start, fence = 0, None
    mark = _MARK.search(text)
    while mark:
        end = mark.end()
        if mark["fence"]:
            fence = None if fence == mark["fence"] else fence or mark["fence"]
        elif fence is None and mark["opening"]:
            closing = _TAGS[mark["opening"]]
            close = text.find(closing, end)
            if close < 0 and text[start : mark.start()].strip() and text[end : end + 1] == " ":
                break  # A sentence that begins with the tag's name.
            close = len(text) if close < 0 else close
            yield "text", text[start : mark.start()]
            yield "thinking", text[end:close]
            start = end = close + len(closing)
        elif fence is None and not start:
            if any(tag in text[:end] for tag in _TAGS):
                break
            # Some chat templates write the opening tag themselves, as the end of the prompt.
            yield "thinking", text[: mark.start()]
            start = end
        mark = _MARK.search(text, end)
    yield "text", text[start:]


class ReasoningStream:
    """Passes deltas on, those between a reply's opening pair of tags as thinking."""

    def __init__(self, on_delta: OnDelta) -> None:
        self._on_delta = on_delta
        self._held = ""
        self._closing: str | None = None
        self._answering = False

    def add(self, part: DeltaPart, text: str) -> None:
        if self._answering or part != "text":
            self._on_delta(part, text)
            return
        self._held += text
        if self._closing is None:
            begun = self._held.lstrip()
            if opening := next(filter(begun.startswith, _TAGS), None):
                self._held, self._closing = begun.removeprefix(opening), _TAGS[opening]
            else:
                if len(self._held) > _MAX_HELD_CHARS or not any(tag.startswith(begun) for tag in _TAGS):
                    self.flush()
                return
        thinking, closed, rest = self._held.partition(self._closing)
        if closed:
            self._held, self._closing = "", None
        else:  # Its end may be the start of the closing tag.
            thinking, self._held = thinking[: -len(self._closing)], thinking[-len(self._closing) :]
        if thinking:
            self._on_delta("thinking", thinking)
        if rest:
            self.add("text", rest)

    def flush(self) -> None:
        """Pass on what was held back in case it began a tag."""
        if self._held:
            self._on_delta("thinking" if self._closing else "text", self._held)
        self._held, self._answering = "", True
