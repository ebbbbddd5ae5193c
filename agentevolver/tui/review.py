"""The review inbox and the live components: evidence, diff, Promote and Roll back."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from agentevolver.extension import (
    Component,
    ComponentPage,
    Inbox,
    RolledBack,
    VersionReview,
    render_review,
)
from agentevolver.terminal import ask, one_line, pages, plain

from .browser import Browser
from .dialogs import AskLine
from .types import Row


@dataclass(frozen=True, slots=True)
class Version:
    kind: str
    name: str
    number: int
    digest: str
    live_version: int | None
    """It is here so that the evidence is read again when another version goes live."""

    @property
    def key(self) -> dict[str, str]:
        return {"kind": self.kind, "name": self.name}

    @property
    def params(self) -> dict[str, str]:
        return self.key | {"digest": self.digest}

    def __str__(self) -> str:
        return f"{self.kind} {self.name} v{self.number}"


class ReviewView(Browser[Version]):
    TITLE = "Review"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "promote", "Promote"),
        Binding("a", "grant", "Grant"),
        Binding("x", "reject", "Reject"),
        Binding("v", "verify", "Check again"),
        Binding("b", "roll_back", "Roll back"),
    ]

    _review: VersionReview
    """That of the version which is shown."""

    async def read_rows(self) -> list[Row[Version]]:
        self.empty = "Nothing waits for review, and nothing is live."
        rows: dict[str, Row[Version]] = {}

        def add(version: Version, state: Text, description: str) -> None:
            label = one_line(state, str(version), plain(description, "dim"))
            key = f"{version.kind}/{version.name}/{version.digest}"
            rows.setdefault(key, Row(key, label, version))

        for entry in (await ask(self.client, Inbox, "extension.inbox")).entries:
            version = Version(entry.kind, entry.name, entry.version, entry.digest, entry.live_version)
            add(version, Text(f"needs {entry.needs}", "yellow"), entry.description)
        async for page in pages(self.client, ComponentPage, "extension.list"):
            for each in page.components:
                if each.live and (number := each.live_version):
                    add(
                        Version(each.kind, each.name, number, each.live, number),
                        Text("live", "green"),
                        each.description,
                    )
        return [*rows.values()]

    async def describe(self, subject: Version) -> None:
        component = await Component.find(self.client, f"{subject.kind}/{subject.name}")
        self._review = await component.review(subject.digest)
        self.details.clear()
        if (flag := component.detail.flag) and flag.version == subject.number:
            self.details.add(plain(f"It is flagged. {flag.reason}", "yellow"))
        if component.detail.hidden:
            self.details.add(plain(component.detail.hidden, "yellow"))
        self.details.add(render_review(self._review), gap=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("promote", "grant", "reject", "verify", "roll_back"):
            return True
        if not self.highlighted or self.highlighted.subject != self.shown:
            return False  # Its evidence is not on the screen yet.
        summary = self._review.summary
        if action == "grant":
            return summary.verdict == "needs_grant"
        return (action == "roll_back") == (summary.state == "live")

    def action_promote(self) -> None:
        review = self._review

        async def promote(version: Version) -> str | None:
            over = f", in place of v{review.live_version}" if review.live else ""
            if not await self.confirm(f"Make {version} live{over}?", *_sentences(review.cautions)):
                return None
            await self.client.call("extension.promote", version.params)
            return f"Promoted {version}."

        self.act(promote)

    def action_grant(self) -> None:
        review = self._review

        async def grant(version: Version) -> str | None:
            if not await self.confirm(f"Grant this to {version}?", *_sentences(review.asks)):
                return None
            for name in review.unset_secrets:
                asking = AskLine(f"{name} is not set. Type its value, which is not shown:", hidden=True)
                if not (value := await self.app.push_screen_wait(asking)):
                    return None
                await self.client.call("secret.set", name=name, value=value)
            self.report(one_line(f"Checking {version}…"))
            await self.client.call("extension.grant", version.params)
            return f"Granted it to {version}."

        self.act(grant)

    def action_reject(self) -> None:
        async def reject(version: Version) -> str | None:
            if not (reason := await self.app.push_screen_wait(AskLine(f"Why do you reject {version}?"))):
                return None
            await self.client.call("extension.reject", version.params, reason=reason)
            return f"Rejected {version}."

        self.act(reject)

    def action_verify(self) -> None:
        async def verify(version: Version) -> str:
            self.report(one_line(f"Checking {version}…"))
            await self.client.call("extension.verify", version.params)
            return f"Checked {version} again."

        self.act(verify)

    def action_roll_back(self) -> None:
        async def roll_back(version: Version) -> str | None:
            detail = (await Component.find(self.client, f"{version.kind}/{version.name}")).detail
            below = detail.stack[-2:-1]
            notes = [f"v{below[0]} becomes live." if below else "No version will be live."]
            notes += [f"It is used by {', '.join(map(str, detail.used_by))}."] * bool(detail.used_by)
            if not await self.confirm(f"Roll back {version}?", *notes):
                return None
            now = await ask(
                self.client, RolledBack, "extension.rollback", **version.key, expected_live=version.digest
            )
            state = f"at v{now.live_version}" if now.live else "withdrawn"
            return f"{version.name} is now {state}. {now.in_words()}".strip()

        self.act(roll_back)


def _sentences(texts: list[str]) -> list[str]:
    return [f"{text.removesuffix('.')}." for text in texts]
