"""Answering a request from exchanges that were written or recorded earlier."""

from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from .hosts import WEB_PORTS
from .types import Exchange, HttpReply, HttpRequest


class Answers:
    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        self._unused = [each for each in exchanges if each.reply and not each.reply.truncated]
        self._used: list[Exchange] = []

    def take(self, request: HttpRequest) -> HttpReply | None:
        """A read's last answer is given again. A write's is not, so that sending it twice shows."""
        again = [] if request.is_write else self._used[::-1]
        found = [each for each in (*self._unused, *again) if matches(each.request, request)]
        if not found:
            return None
        place = _parts(request.url)
        best = min(
            found, key=lambda each: (_parts(each.request.url) != place, each.request.body != request.body)
        )
        if best in self._unused:
            self._unused.remove(best)
            self._used.append(best)
        return best.reply


def matches(prepared: HttpRequest, request: HttpRequest) -> bool:
    """By method and address. An address without a query stands for any query."""
    (place, query), (wanted_place, wanted_query) = _parts(prepared.url), _parts(request.url)
    return prepared.method.upper() == request.method and place == wanted_place and query in ([], wanted_query)


def _parts(url: str) -> tuple[object, list[tuple[str, str]]]:
    try:
        parts = urlsplit(url)
        place = (parts.scheme, parts.hostname, parts.port or WEB_PORTS.get(parts.scheme))
    except ValueError:
        return url, []
    return (*place, unquote(parts.path) or "/"), sorted(parse_qsl(parts.query, keep_blank_values=True))
