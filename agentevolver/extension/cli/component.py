"""From the names and numbers that people type to the keys and digests that the gateway takes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar, get_args

import typer

from agentevolver.terminal import ask, connect

if TYPE_CHECKING:
    from pydantic import BaseModel

    from agentevolver.client import Client
    from agentevolver.component import VersionRef

    from ..types import ComponentDetail, VersionReview, VersionSummary

Answer = TypeVar("Answer", bound="BaseModel")
Kind = Literal["tool", "skill", "agent", "environment"]
Name = Annotated[str, typer.Argument(help="Its name, or KIND/NAME.")]
Version = Annotated[str | None, typer.Argument(help="A number, or a digest's start. Default: the newest.")]
VersionOrLive = Annotated[
    str | None, typer.Argument(help="A number, or a digest's start. Default: the live one.")
]
Reason = Annotated[str, typer.Option(help="Why, for the record.")]

SHORT_ID_CHARS = 8


@dataclass(frozen=True, slots=True)
class Component:
    """One component, as `extension.get` found it."""

    client: "Client"
    detail: "ComponentDetail"

    @classmethod
    async def find(cls, client: "Client", given: str) -> Self:
        from agentevolver.capability import InvalidRequest, NotFound

        from ..types import ComponentDetail

        kind, name = split_name(given)
        found = []
        for each in [kind] if kind else get_args(Kind):
            with suppress(NotFound):
                found.append(await ask(client, ComponentDetail, "extension.get", kind=each, name=name))
        if not found:
            raise NotFound(f"There is no component named {given}.")
        if len(found) > 1:
            raise InvalidRequest(f"Say which: {' or '.join(each.kind + '/' + name for each in found)}.")
        return cls(client, found[0])

    @property
    def key(self) -> dict[str, str]:
        return {"kind": self.detail.kind, "name": self.detail.name}

    def __str__(self) -> str:
        return f"{self.detail.kind} {self.detail.name}"

    async def ask(self, answer: type[Answer], method: str, /, **params: Any) -> Answer:
        """Send a command about this component."""
        return await ask(self.client, answer, method, **self.key, **params)

    async def version(self, given: str | None) -> "VersionSummary":
        """Return the summary of a version, by default the newest."""
        from agentevolver.capability import NotFound

        from ..types import ComponentDetail

        wanted, page = (given or "").removeprefix("v"), self.detail
        while True:
            for each in reversed(page.versions):
                by_digest = len(wanted) >= SHORT_ID_CHARS and each.digest.startswith(wanted)
                if given is None or by_digest or wanted == str(each.version):
                    return each
            if not (page.has_more and page.versions):
                raise NotFound(f"The {self} has no version {'yet' if given is None else given}.")
            page = await self.ask(ComponentDetail, "extension.get", before_version=page.versions[0].version)

    async def review(self, digest: str) -> "VersionReview":
        """Return a version's review for a person. The live version's diff is from the one it replaced."""
        from ..results import VersionDiff
        from ..types import VersionReview

        review = await self.ask(VersionReview, "extension.review", digest=digest)
        if review.summary.state == "live" and review.promotion and (replaced := review.promotion.replaced):
            made = await self.ask(VersionDiff, "extension.diff", digest=digest, against=replaced)
            return review.model_copy(update={"diff": made.diff})
        return review

    async def digest(self, given: str | None) -> str | None:
        """Return a version's digest, or leave the choice to the gateway."""
        return None if given is None else (await self.version(given)).digest

    async def version_to_accept(self, given: str | None) -> "VersionSummary":
        """As `version`, but never guess between two: a newer one may have come since the operator looked."""
        from agentevolver.capability import InvalidRequest

        version = await self.version(given)
        rivals = [
            str(each.version)
            for each in self.detail.versions
            if (self.detail.live_version or 0) < each.version < version.version
            and each.state == "proposed"
            and each.verdict != "failed"
        ]
        if given is None and rivals:
            numbers = f"{', '.join(rivals)} or {version.version}"
            raise InvalidRequest(f"Say which version of the {self} you mean: {numbers}.")
        return version


@asynccontextmanager
async def opened(given: str) -> AsyncIterator[Component]:
    async with connect() as client:
        yield await Component.find(client, given)


def split_name(given: str) -> tuple[str | None, str]:
    kind, slash, name = given.partition("/")
    return (kind, name) if name and kind in get_args(Kind) else (None, given.removesuffix(slash))


def label(named: "VersionRef") -> str:
    """Return the shortest name that later commands take."""
    return named.name if named.kind == "tool" else f"{named.kind}/{named.name}"
