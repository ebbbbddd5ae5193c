"""Reading a list that the gateway gives in pages."""

from collections.abc import AsyncIterator
from typing import Any

from agentevolver.client import Client

MAX_PAGES = 200


async def listed(client: Client, method: str, key: str, **params: Any) -> AsyncIterator[dict[str, Any]]:
    """Yield the entries of a paged list."""
    for _ in range(MAX_PAGES):
        page = await client.call(method, params)
        for entry in page[key]:
            yield entry
        if not page.get("next_cursor"):
            return
        params["cursor"] = page["next_cursor"]
