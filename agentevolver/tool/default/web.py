"""`web_search` and `fetch_page`."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from agentevolver.broker import WEB_PORTS, Host
from agentevolver.capability import Context, InvalidRequest, Response, Unavailable
from agentevolver.config import Config, Section, decode_text
from agentevolver.event import Journal
from agentevolver.sandbox import MIB, Fault, Policy, ResourceLimits, Sandbox
from agentevolver.workspace import is_binary

from ..handle import HostApprover, HostRequest
from ..types import Tool
from . import markdown
from .download import MAX_BYTES, Download, download, open_client
from .provenance import FETCH, SEARCH, GivenAddresses

if TYPE_CHECKING:
    import httpx2

SEARCH_KEY = "TAVILY_API_KEY"
SEARCH_RESULTS = 5
MAX_SNIPPET_CHARS = 1000
PAGE_CHARS = 30_000
MAX_REMEMBERED_SESSIONS = 64
_CONVERTING = Policy(limits=ResourceLimits(reply_bytes=32 * MIB))
_DECLARED_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_ADVICE = {
    401: f"Check {SEARCH_KEY}.",
    429: "Too many searches; try again shortly.",
    432: "The plan's limit is spent.",
    433: "The spending limit is reached.",
}


class WebSettings(Section):
    table = "web"

    allow_private: tuple[str, ...] = Field(
        (), description="Private host names, addresses and networks that fetch_page may reach."
    )
    timeout_s: float = Field(30, gt=0, description="For one search, or one page with its redirects.")
    search_url: str = Field("https://api.tavily.com/search", description="Tavily's search endpoint.")


class _Result(BaseModel):
    model_config = ConfigDict(defer_build=True)

    url: str
    title: str | None = None
    content: str | None = None


class _Results(BaseModel):
    model_config = ConfigDict(defer_build=True)

    results: list[_Result]


class WebSearchTool(Tool):
    name: str = SEARCH
    description: str = "Search the web for current facts and sources."
    mutates: bool = False

    async def is_available(self, ctx: Context) -> bool:
        return bool(ctx.require(Config).secrets.get(SEARCH_KEY))

    async def __call__(self, query: str, ctx: Context) -> Response:
        if not query.strip():
            raise InvalidRequest("The query is empty.")
        results = [
            {
                "title": each.title or each.url,
                "url": each.url,
                "content": (each.content or "")[:MAX_SNIPPET_CHARS],
            }
            for each in (await _search(query, ctx.require(Config)))[:SEARCH_RESULTS]
        ]
        text = "\n\n".join("{title}\n{url}\n{content}".format_map(each) for each in results)
        return Response(message=text or "Nothing was found.", data={"results": results})


class FetchPageTool(Tool):
    name: str = FETCH
    description: str = "Read a web page as Markdown."
    mutates: bool = False

    _given: dict[str, GivenAddresses] = PrivateAttr(default_factory=dict)

    async def __call__(self, url: str, ctx: Context, offset: int | None = None) -> Response:
        settings = ctx.require(Config).section(WebSettings)
        given = await self._given_to(ctx)
        try:
            async with asyncio.timeout(settings.timeout_s) as limit:
                checks = _AddressChecks(given, limit, ctx)
                page = await download(url.strip(), settings.allow_private, checks.admit)
        except TimeoutError:
            raise Unavailable(f"{url} did not answer in full within {settings.timeout_s:g} s.") from None
        title, text = await _readable(page, ctx)
        start = offset or 0
        if not 0 <= start <= len(text):
            raise InvalidRequest(f"offset must be from 0 to {len(text)}, the page's length in characters.")
        following = start + PAGE_CHARS if start + PAGE_CHARS < len(text) else None
        message = text[start:following] or "[The page has no text.]"
        if following:
            message += f"\n[{len(text):,} characters in all. Continue with offset={following}.]"
        elif not page.complete:
            message += f"\n[Only the first {MAX_BYTES:,} bytes were fetched.]"
        return Response(message=message, data={"url": page.url, "title": title, "next_offset": following})

    async def _given_to(self, ctx: Context) -> GivenAddresses | None:
        """Return the addresses that a model may fetch unasked, or `None` if a person made this call."""
        journal = ctx.require(Journal)
        if ctx.task_id is None and journal.branch is None:
            return None
        if ctx.session_id is None:  # The runtime's stream is everyone's.
            return GivenAddresses()
        given = self._given[ctx.session_id] = self._given.pop(ctx.session_id, GivenAddresses())
        if len(self._given) > MAX_REMEMBERED_SESSIONS:
            del self._given[next(iter(self._given))]
        await given.catch_up(journal)
        return given


class _AddressChecks:
    """Checks each address of one fetch, since a redirect can pass on what the model wrote into the first."""

    def __init__(self, given: GivenAddresses | None, limit: asyncio.Timeout, ctx: Context) -> None:
        self._given = given
        self._limit = limit
        self._ctx = ctx
        self._hosts = ctx.require(HostApprover)  # type: ignore[type-abstract]
        self._admitted: list[str] = []

    async def admit(self, url: "httpx2.URL") -> bool:
        """Return, once the address may be fetched, whether an operator has named it as a private one."""
        private = False
        with suppress(InvalidRequest):  # Nobody has named one that is spelt like `127.1`.
            if (host := _host_of(url)).is_address or host.is_loopback:
                private = await self._hosts.allows(host, self._ctx, by_an_operator=True)
        if self._given is None or url in self._given:
            self._given = None  # From here on, no address has anything of the model's in it.
        elif (host := _host_of(url)).as_granted not in self._admitted:
            await self._ask(host, str(url))
        return private

    async def _ask(self, target: Host, url: str) -> None:
        host = target.as_granted
        reason = (
            f"{self._admitted[-1]} redirects to {host}, and may pass on what the agent put in the address."
            if self._admitted
            else f"This address is not from you, a search or a page, so it could carry data to {host}."
        )
        clock = asyncio.get_running_loop().time
        left_s = (self._limit.when() or 0) - clock()
        self._limit.reschedule(None)  # The time that a person takes to answer is not counted.
        await self._hosts.admit(HostRequest(target, FETCH, reason, {"url": url}), self._ctx)
        self._limit.reschedule(clock() + left_s)
        self._admitted.append(host)


def _host_of(url: "httpx2.URL") -> Host:
    return replace(Host.parse(url.netloc.decode()), port=url.port or WEB_PORTS[url.scheme])


async def _search(query: str, config: Config) -> list[_Result]:
    settings = config.section(WebSettings)
    async with await open_client(trust_env=True) as client:
        import httpx2

        try:
            async with asyncio.timeout(settings.timeout_s):
                response = await client.post(
                    settings.search_url,
                    headers={"Authorization": f"Bearer {config.secrets.get(SEARCH_KEY)}"},
                    json={"query": query, "max_results": SEARCH_RESULTS},
                )
        except (httpx2.HTTPError, TimeoutError) as error:
            raise Unavailable(f"The search service could not be reached ({type(error).__name__}).") from None
    if not response.is_success:
        advice = _ADVICE.get(response.status_code, response.text[:200])
        raise Unavailable(f"The search service answered {response.status_code}. {advice}")
    try:
        return _Results.model_validate_json(response.content).results
    except ValidationError:
        raise Unavailable("The search service's answer was not a list of results.") from None


async def _readable(page: Download, ctx: Context) -> tuple[str, str]:
    if page.media_type == "application/pdf" or is_binary(page.body):
        raise InvalidRequest(
            f"{page.url} is {page.media_type or 'binary'}, not text. Download it with the shell."
        )
    text = _decoded(page)
    if "html" not in (page.media_type or text[:1000].lower()):
        return "", text
    try:
        reply = await ctx.require(Sandbox).call(
            markdown.HANDLER, {"html": text, "url": page.url}, _CONVERTING, session_id=ctx.session_id or ""
        )
    except Fault as fault:
        raise Unavailable(f"{page.url} could not be converted. {fault.message}") from None
    return reply.value["title"], reply.value["text"]


def _decoded(page: Download) -> str:
    declared = _DECLARED_CHARSET.search(page.body[:4096])
    charset = page.charset or (declared[1].decode() if declared else None)
    with suppress(LookupError, UnicodeError):  # A page may declare a charset that does not exist.
        return decode_text(page.body, charset)
    return decode_text(page.body)
