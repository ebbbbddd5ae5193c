"""The built-in adapters, each of which imports its SDK on use, and the tool that sends a file."""

from .dingtalk import DingTalkChannel
from .discord import DiscordChannel
from .email import EmailChannel
from .feishu import FeishuChannel
from .imessage import IMessageChannel
from .qq import QQChannel
from .sending import SendFileTool
from .signal import SignalChannel
from .slack import SlackChannel
from .telegram import TelegramChannel
from .wecom import WeComChannel

__all__ = [
    "DingTalkChannel",
    "DiscordChannel",
    "EmailChannel",
    "FeishuChannel",
    "IMessageChannel",
    "QQChannel",
    "SendFileTool",
    "SignalChannel",
    "SlackChannel",
    "TelegramChannel",
    "WeComChannel",
]
