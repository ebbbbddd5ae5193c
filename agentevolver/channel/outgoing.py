"""What Feishu, DingTalk, WeCom and QQ have in common in their Markdown and their ids. No I/O."""

import re

_TAG = re.compile(r"<(?=@|at\b|img\b|qqbot-)", re.IGNORECASE)


def defused(markdown: str) -> str:
    """Break the tags that mention people, and turn images, which load unasked, into links."""
    text = _TAG.sub("<\u200b", markdown.encode(errors="replace").decode())
    # An image needs an address, so code such as `vec![1]` can mostly stay as it is.
    return text.replace("![", "!\u200b[") if "](" in text or "]:" in text else text


def checked_chat(chat: str, service: str) -> str:
    """Where a person's id looks like a group's, a chat's id says which it is."""
    if not re.fullmatch(r"(user|group)/\S+", chat):
        raise ValueError(f"{chat!r} is not the id of a {service} chat, which is user/<id> or group/<id>.")
    return chat
