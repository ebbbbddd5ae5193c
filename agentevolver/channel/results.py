"""What the `channel.*` commands answer."""

from agentevolver.config import Setting
from agentevolver.protocol import Result


class ChannelInfo(Result):
    name: str
    description: str
    """How to get an account or a bot for it."""
    settings: list[Setting]
    secrets: dict[str, bool]
    """The name of each secret that it needs, and whether that is set."""


class ChannelList(Result):
    channels: list[ChannelInfo]


class ChannelSaved(Result):
    allow: list[str]
    """Who may write to it."""
    overridden: list[str]
    """The secrets and settings that were saved, but for which a variable or a flag is in force."""
