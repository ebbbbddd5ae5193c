"""Messages in and out, and the settings that every channel has."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from pydantic import ConfigDict, Field

from agentevolver.capability import User
from agentevolver.config import Section

MB = 1_000_000
MAX_INCOMING_BYTES = 20 * MB
"""Of one message's files together."""
SEND_FILE = "send_file"


class ChannelSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    enabled: bool = Field(False, description="Whether `serve` runs this channel.")
    allow: tuple[str, ...] = Field((), description="The ids of those who may write. Others are ignored.")
    agent: str | None = Field(None, description="The agent that answers. Default: the default agent.")
    messages_per_hour: int = Field(300, gt=0, description="Past this many, a sender is ignored.")

    def admits(self, sender: str) -> bool:
        return sender.lower() in (each.strip().lower() for each in self.allow)


@dataclass(frozen=True, slots=True)
class IncomingFile:
    """A file that came with a message. `read` is called only if its sender is listed."""

    name: str
    size_bytes: int
    read: Callable[[], Awaitable[bytes | tuple[str, bytes]]]
    """If the service tells a file's name only with its bytes, this returns both."""


@dataclass(frozen=True, slots=True)
class Quote:
    """A message that another replies to or forwards. Its author need not be listed."""

    author: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Incoming:
    """A message that a person addressed to the agent."""

    id: str
    """Unique in its chat, and the same if the service delivers it again."""
    chat: str
    """The chat or thread, which has one lasting session."""
    sender: str
    """An id that the service vouches for. It is what `allow` lists."""
    text: str
    sender_name: str = ""
    group: bool = False
    """Whether others can read the chat."""
    files: Sequence[IncomingFile] = ()
    quoted: Quote | None = None
    """The model is shown it below `text`. It is never read as a command or an answer."""
    reply_to: str = ""
    """What `send` is given as `to`. By default, `chat`."""
    position: int = 0
    """For an adapter that catches up from the service's history: a number that grows with each message."""


def owner_of(message: Incoming, channel: str) -> User:
    """A group is a user of its own, so that no member's sessions or memory are within its reach."""
    return User(f"{channel}:group:{message.chat}" if message.group else f"{channel}:{message.sender}")


def is_group(owner: User) -> bool:
    return owner.name.partition(":")[2].startswith("group:")


def checked_chat(chat: str, service: str) -> str:
    """Where a person's id looks like a group's, a chat's id says which it is."""
    if not re.fullmatch(r"(user|group)/\S+", chat):
        raise ValueError(f"{chat!r} is not the id of a {service} chat, which is user/<id> or group/<id>.")
    return chat
