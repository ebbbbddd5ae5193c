"""What comes before a grant in the terminal: saying what it allows, and asking for its secrets."""

import sys

import typer

from agentevolver.terminal import remark

from .component import Component


async def prepare_grant(component: Component, digest: str) -> None:
    from ..types import VersionReview

    review = await component.ask(VersionReview, "extension.review", digest=digest)
    for sentence in review.asks:
        remark(f"{sentence}.")
    for name in review.unset_secrets if sys.stdin.isatty() else ():
        value = typer.prompt(f"{name} is not set. Its value", hide_input=True, err=True)
        await component.client.call("secret.set", name=name, value=value)
