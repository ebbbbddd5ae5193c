"""Commands that review, promote and roll back versions."""

from agentevolver.capability import InvalidRequest
from agentevolver.component import VersionRef
from agentevolver.extension import (
    Component,
    ComponentPage,
    Inbox,
    RolledBack,
    VersionReview,
    render_review,
    title_of,
)
from agentevolver.terminal import ask, pages, plain

from ..conversation import Conversation
from .registry import command, show_rows


async def _component_names(chat: Conversation) -> dict[str, str]:
    found = pages(chat.client, ComponentPage, "extension.list")
    return {each.name: each.description async for page in found for each in page.components}


def _reviewed(chat: Conversation) -> VersionRef:
    if chat.reviewed is None:
        raise InvalidRequest("Look at a version first, with /review NAME.")
    return chat.reviewed


def _params(version: VersionRef) -> dict[str, str]:
    return {"kind": version.kind, "name": version.name, "digest": version.digest}


@command("[NAME [VERSION]]", _component_names)
async def _review(chat: Conversation, argument: str) -> None:
    """List what waits for review, or show a version's evidence and diff."""
    if not argument:
        entries = (await ask(chat.client, Inbox, "extension.inbox")).entries
        rows = ((title_of(each), f"needs {each.needs}", each.description) for each in entries)
        return show_rows(chat, rows, "Nothing waits for review.")
    name, _, number = argument.partition(" ")
    component = await Component.find(chat.client, name)
    version = await component.version(number.strip() or None)
    return await _show_review(chat, component.key | {"digest": version.digest})


async def _show_review(chat: Conversation, version: dict[str, str]) -> None:
    review = await ask(chat.client, VersionReview, "extension.review", **version)
    chat.reviewed = review.verification
    chat.canvas.print(render_review(review))
    if review.summary.state != "live":
        forward = "/verify or " if review.stale else "" if review.obstacle else "/promote or "
        if review.summary.verdict == "needs_grant":
            forward = "/grant, /grant promote or "
        chat.canvas.print(plain(f"{forward}/reject REASON", "dim"), gap=True)


def _is_given(word: str, argument: str, name: str) -> bool:
    if argument not in ("", word):
        raise InvalidRequest(f"Write it as: {name} [{word}]")
    return bool(argument)


@command("[resend]")
async def _verify(chat: Conversation, argument: str) -> None:
    """Run the gate again on the version just reviewed. resend lets inherited cases use the network."""
    version = _params(_reviewed(chat))
    await chat.client.call("extension.verify", version, resend=_is_given("resend", argument, "/verify"))
    await _show_review(chat, version)


@command("[promote]")
async def _grant(chat: Conversation, argument: str) -> None:
    """Give the version just reviewed what it asks for, and with promote also make it live."""
    version, promotes = _params(_reviewed(chat)), _is_given("promote", argument, "/grant")

    async def finish() -> None:
        await chat.client.call("extension.grant", version)
        await (_promote(chat, "") if promotes else _show_review(chat, version))

    await chat.grant(version, finish)


@command()
async def _promote(chat: Conversation, _: str) -> None:
    """Make the version just reviewed live."""
    version = _reviewed(chat)
    await chat.client.call("extension.promote", _params(version))
    chat.canvas.print(
        plain(f"Promoted {title_of(version)}. /rollback {version.name} takes it back.", "green")
    )


@command("REASON")
async def _reject(chat: Conversation, reason: str) -> None:
    """Turn down the version just reviewed."""
    version = _reviewed(chat)
    await chat.client.call("extension.reject", _params(version), reason=reason)
    chat.canvas.print(plain(f"Rejected {title_of(version)}."))


@command("NAME", _component_names)
async def _rollback(chat: Conversation, name: str) -> None:
    """Take a component's live version back."""
    component = await Component.find(chat.client, name)
    now = await component.ask(RolledBack, "extension.rollback", expected_live=component.detail.live)
    state = f"at v{now.live_version}" if now.live else "withdrawn"
    chat.canvas.print(plain(f"{name} is now {state}. {now.in_words()}".strip()))
