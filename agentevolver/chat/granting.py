"""Asking for the secrets that a grant needs and that are not set."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from agentevolver.client import Client
from agentevolver.extension import VersionReview
from agentevolver.terminal import ask

from .types import Request


@dataclass(slots=True)
class WaitingGrant:
    """A yes that takes effect once each of the `secrets` has been typed."""

    secrets: list[str]
    finish: Callable[[], Awaitable[None]]

    @property
    def request(self) -> Request:
        return Request.for_secret(self.secrets[0])


async def unset_secrets(client: Client, version: dict[str, Any]) -> list[str]:
    named = {key: version[key] for key in ("kind", "name", "digest")}
    return [*(await ask(client, VersionReview, "extension.review", **named)).unset_secrets]
