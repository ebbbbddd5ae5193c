"""`agentevolver onboard --channel`. What it asks comes from the channel's own settings and secrets."""

import json
import sys
from contextlib import suppress
from typing import Any

import typer

from agentevolver.channel import ChannelInfo, ChannelList, ChannelSaved
from agentevolver.config import Setting, decode_text
from agentevolver.terminal import remark, request, say

MAX_SECRETS_BYTES = 64 * 1024
_NOT_ASKED = ("enabled", "agent", "messages_per_hour")


def set_up_channel(name: str, assignments: list[str]) -> None:
    channels = {each.name: each for each in request(ChannelList, "channel.list").channels}
    if not (channel := channels.get(name) or channels.get(name.lower())):
        raise typer.BadParameter(f"There is no channel {name!r}. Choose from: {', '.join(channels)}.")
    keys = {each.key.rpartition(".")[2]: each for each in channel.settings}
    values = {}
    for assignment in assignments:
        key, sign, text = assignment.partition("=")
        if not sign or key not in keys:
            raise typer.BadParameter(f"--set takes KEY=VALUE, with one of these keys: {', '.join(keys)}.")
        values[key] = _parsed(keys[key], text)
    if channel.description:
        remark(channel.description)
    if sys.stdin.isatty():
        for key in sorted(keys, key=lambda key: key == "allow"):
            if key not in (*values, *_NOT_ASKED) and (text := _ask(key, keys[key])):
                values[key] = _parsed(keys[key], text)
    secrets = _read_secrets(channel)
    remark(f"Signing in to {channel.name}…")
    saved = request(ChannelSaved, "channel.save", name=channel.name, settings=values, secrets=secrets)
    if secrets:
        say(f"Saved {' and '.join(secrets)}, in a file that only you can read.")
    for hidden in saved.overridden:
        remark(f"{hidden} is also set by a variable or a flag, which wins over what was saved.")
    say(f"Saved the {channel.name} channel. It answers while `agentevolver serve` runs.")
    if not saved.allow:
        say("Nobody may write to it yet. Send it a message, find your id in the server's log, and run:")
        say(f"  agentevolver config set channels.{channel.name}.allow '[\"YOUR-ID\"]'")


def _ask(key: str, setting: Setting) -> str:
    """Return what was typed, which is nothing if the setting is to stay as it is."""
    if setting.secret:
        remark(f"Set {key} with the variable AGENTEVOLVER_{setting.key.replace('.', '__').upper()}.")
        return ""
    value = setting.value
    present = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    say(setting.description + " Separate them with commas." * isinstance(value, list))
    return str(typer.prompt(f"{key} [{present}]" if present else key, "", show_default=False)).strip()


def _parsed(setting: Setting, text: str) -> Any:
    """A key that takes text keeps it as typed, since an id can look like a number."""
    kinds = {each.get("type") for each in setting.json_schema.get("anyOf", [setting.json_schema])}
    if "array" in kinds and not text.startswith("["):
        return [each.strip() for each in text.split(",") if each.strip()]
    if "string" not in kinds:
        with suppress(ValueError):
            return json.loads(text)
    return text


def _read_secrets(channel: ChannelInfo) -> dict[str, str]:
    if not channel.secrets:
        return {}
    if sys.stdin.isatty():
        typed = [
            typer.prompt(
                name + " (Enter leaves it as it is)" * is_set,
                "" if is_set else None,
                hide_input=True,
                show_default=False,
            )
            for name, is_set in channel.secrets.items()
        ]
    else:
        typed = decode_text(sys.stdin.buffer.read(MAX_SECRETS_BYTES)).rstrip().splitlines()
        if len(typed) > len(channel.secrets):
            raise typer.BadParameter(
                f"Give one line for each of these, and no more: {', '.join(channel.secrets)}."
            )
    return {name: value.strip() for name, value in zip(channel.secrets, typed, strict=False) if value.strip()}
