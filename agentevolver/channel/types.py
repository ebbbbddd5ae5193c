"""What an adapter's author writes."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import ConfigDict, Field

from agentevolver.capability import Capability, Manager, User
from agentevolver.config import Section

if TYPE_CHECKING:
    from .history import History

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
    read: Callable[[], Awaitable[bytes]]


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
    reply_to: str = ""
    """What `send` is given as `to`. By default, `chat`."""
    position: int = 0
    """For an adapter that catches up from the service's history: a number that grows with each message."""


def owner_of(message: Incoming, channel: str) -> User:
    """A group is a user of its own, so that no member's sessions or memory are within its reach."""
    return User(f"{channel}:group:{message.chat}" if message.group else f"{channel}:{message.sender}")


def is_group(owner: User) -> bool:
    return owner.name.partition(":")[2].startswith("group:")


class Channel(Capability, ABC):
    """An adapter for one service. Each run gets its own copy, which may keep state in `_attributes`.

    To say that the service has refused something for good, raise `ValueError`. Any other error is retried.
    """

    Settings: ClassVar[type[ChannelSettings]] = ChannelSettings
    """The table `[channels.<name>]`. Derive from `Channel.Settings` to add keys."""
    secrets: ClassVar[tuple[str, ...]] = ()
    """The names of the secrets that `connect` is given."""
    max_length: ClassVar[int] = 4000
    """Of one message, by `measure`."""
    max_file_bytes: ClassVar[int] = 0
    """The largest file that `send_file` takes. 0 if it takes none."""
    typing_every_s: ClassVar[float | None] = None
    """How often to call `typing` while a task runs, if at all."""
    command_prefix: ClassVar[str] = "!"

    _sdk: ClassVar[tuple[str, ...]] = ()
    """What a built-in imports from the extra of its own name."""
    _history: "History"
    """Set before `messages` is called."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if name := cls.model_fields["name"].default:
            declared = {"table": f"channels.{name}", "__module__": cls.__module__}
            cls.Settings = type(f"{cls.__name__}Settings", (cls.Settings,), declared)

    @asynccontextmanager
    async def connect(self, settings: Any, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        """Sign in, yield, and close. The other methods are called only meanwhile."""
        yield

    @abstractmethod
    def messages(self) -> AsyncGenerator[Incoming, None]:
        """Yield what people send, leaving out bots. Acknowledge a message only after its `yield`.

        If it raises or ends, it is called again after a pause.
        """

    @abstractmethod
    async def send(self, to: str, text: str) -> None:
        """Send Markdown that fits `max_length`. A model wrote it, so let it mention no crowd."""

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        raise ValueError(f"{self.name} takes no files")

    async def typing(self, to: str) -> None:
        """Show that the agent is at work."""

    def measure(self, text: str) -> int:
        """Return the length that the service will count for this Markdown, or more."""
        return len(text)


channel_manager = Manager("channel", Channel, described=False)  # type: ignore[type-abstract]
