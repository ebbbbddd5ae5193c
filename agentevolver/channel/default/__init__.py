"""The built-in adapters, each of which imports its SDK on use, and the tool that sends a file."""

from .discord import DiscordChannel
from .email import EmailChannel
from .sending import SendFileTool
from .slack import SlackChannel
from .telegram import TelegramChannel

__all__ = ["DiscordChannel", "EmailChannel", "SendFileTool", "SlackChannel", "TelegramChannel"]
