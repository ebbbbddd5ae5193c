"""Which addresses a session was given. The model made up any other, which could carry data out."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

from agentevolver.event import Event, Journal

from ..events import ToolCompleted, ToolStarted
from .download import parse_address

if TYPE_CHECKING:
    import httpx2

SEARCH, FETCH = "web_search", "fetch_page"
# A sub-agent's request is none of these: a model wrote it.
_PERSONS_WORDS = {"task.submitted": "content", "task.steered": "content", "approval.resolved": "comment"}
_MODELS_WORDS = ("message.delta", "message.completed")
_ADDRESS = re.compile(
    r"(?:https?://|(?<![a-z0-9@./_-])(?=(?:[a-z0-9-]+\.)+[a-z]{2}))"
    r"""(?:[^\s<>"`()\[\]]|\([^\s<>"`()]*\)|\[[^\s<>"`\[\]]*\])+""",
    re.IGNORECASE,
)
_ASCII = re.compile(r"[!-~]*")
_PUNCTUATION = ".,;:!?'*_"


class GivenAddresses:
    """What a person wrote in one session, and what its searches and pages showed.

    It is read from the log, so it outlasts a restart and a summary, and a fork has what its origin had.
    """

    def __init__(self) -> None:
        self._addresses: set[str] = set()
        self._queries: dict[tuple[str | None, str], str] = {}
        self._read_seq = 0
        self._reading = asyncio.Lock()

    def __contains__(self, url: "httpx2.URL") -> bool:
        return _exact(url) in self._addresses

    async def catch_up(self, journal: Journal) -> None:
        await journal.flush()
        async with self._reading:
            events = await journal.log.read(journal.stream, after_seq=self._read_seq, skip=_MODELS_WORDS)
            if events:
                await asyncio.to_thread(self._read, events)
                self._read_seq = events[-1].seq_no

    def _read(self, events: list[Event]) -> None:
        for event in events:
            payload = event.payload
            if (field := _PERSONS_WORDS.get(event.type)) and not payload.get("generated"):
                self._add(*_mentioned(payload[field]))
            elif event.type == ToolStarted.type and payload["name"] in (SEARCH, FETCH):
                query = payload["arguments"].get("query" if payload["name"] == SEARCH else "url")
                self._queries[event.branch, payload["call_id"]] = str(query).strip()
            elif event.type == ToolCompleted.type and payload["name"] in (SEARCH, FETCH):
                query = self._queries.pop((event.branch, payload["call_id"]), "")
                if payload["success"]:
                    self._read_result(event.parse(ToolCompleted), query)

    def _read_result(self, result: ToolCompleted, query: str) -> None:
        data = result.data if isinstance(result.data, dict) else {}  # Middleware may have answered.
        if result.name == SEARCH:
            self._add(*(each["url"] for each in data.get("results", ())))
        else:
            self._add(query, data.get("url", query))
            query = query.split("://", 1)[-1].partition("/")[2]
        # A page that repeats what it was asked would otherwise vouch for any address that the model likes.
        asked = unquote_plus(query).lower()
        for address in _mentioned(result.message):
            if unquote_plus(address.rstrip(_PUNCTUATION).split("://", 1)[-1]).lower() not in asked:
                self._add(address)

    def _add(self, *addresses: str) -> None:
        import httpx2

        for address in addresses:
            with suppress(httpx2.InvalidURL, UnicodeError):
                url = parse_address(address, default_scheme="http")
                self._addresses |= {_exact(url), _exact(url.copy_with(scheme="https"))}


def _mentioned(text: str) -> Iterator[str]:
    """Yield each address in prose or Markdown, with and without what may be the sentence around it."""
    for address in set(_ADDRESS.findall(text)):
        ascii_part = match[0] if (match := _ASCII.match(address)) else ""
        yield from {address, address.rstrip(_PUNCTUATION), ascii_part.rstrip(_PUNCTUATION)} - {""}


def _exact(url: "httpx2.URL") -> str:
    """Return all that a request would send. A choice between two spellings could itself carry data."""
    return str(url.copy_with(raw_path=url.raw_path))
