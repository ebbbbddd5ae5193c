"""What an adapter for one chat service is."""

import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, ClassVar

from agentevolver.capability import Capability, Manager
from agentevolver.config import Config

from .history import MissedMessages
from .types import ChannelSettings, Incoming
from .waiting import describe

logger = logging.getLogger(__name__)


def is_refusal(error: Exception) -> bool:
    """Say whether a channel's error means that trying again will not help."""
    # A certificate's error is both kinds, and ends once the certificate is renewed.
    return isinstance(error, ValueError) and not isinstance(error, OSError)


class Channel(Capability, ABC):
    """An adapter for one service. Each run gets its own copy, which may keep state in `_attributes`.

    Its `description` says how to get an account for it, and `onboard` shows that.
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
    _config: Config
    """Set before `connect` is called."""
    _history: MissedMessages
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

    def address(self, chat: str, subject: str) -> str:
        """Return the `to` of a message that answers none, or raise `ValueError` if no chat has such an id."""
        return chat

    async def typing(self, to: str) -> None:
        """Show that the agent is at work."""

    def measure(self, text: str) -> int:
        """Return the length that the service will count for this Markdown, or more."""
        return len(text)


channel_manager = Manager("channel", Channel, described=False)  # type: ignore[type-abstract]


def read_or_skip(channel: str, read: Callable[[Any], Incoming | None], event: Any) -> Incoming | None:
    """Read an event, or log and skip one of an unknown shape, which could otherwise block all later ones."""
    try:
        return read(event)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        logger.warning("An event from %s could not be read. %s", channel, describe(error))
        return None
