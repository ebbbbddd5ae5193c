"""Removing known secrets from text."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

REDACTED = "[redacted]"

MIN_SECRET_CHARS = 8
"""Shorter values are placeholders such as `ollama` or `none`, and hiding them would mangle prose."""

TOKEN_PREFIX = "aev_"
"""Starts every token the gateway issues. Only their hashes are kept, so they are known by shape."""

_ISSUED_TOKEN = re.compile(TOKEN_PREFIX + r"[0-9a-f]{48}")


class Redactor:
    """Replaces each secret it was told of, as written or escaped for JSON or a URL."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._forms: tuple[str, ...] = ()
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        """Hide `value` from now on. A secret stays hidden after it is replaced or deleted."""
        value = value.strip()
        if len(value) < MIN_SECRET_CHARS or value in self._forms:
            return
        escaped = {json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
        # A tool's arguments are JSON inside an event's JSON, so they are escaped twice.
        twice = {json.dumps(form, ensure_ascii=False)[1:-1] for form in escaped}
        forms = {value, quote(value, safe="", errors="replace"), *escaped, *twice, *self._forms}
        # Longest first, so that a secret which contains another goes whole.
        self._forms = tuple(sorted(forms, key=len, reverse=True))

    def redact(self, text: str) -> str:
        for form in self._forms:
            if form in text:
                text = text.replace(form, REDACTED)
        return _ISSUED_TOKEN.sub(REDACTED, text) if TOKEN_PREFIX in text else text

    def redact_data(self, data: Any) -> Any:
        """Return a copy of JSON-like data with every string, keys included, redacted."""
        if isinstance(data, str):
            return self.redact(data)
        if isinstance(data, dict):
            return {self.redact_data(key): self.redact_data(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.redact_data(item) for item in data]
        return data

    def split(self, text: str) -> tuple[str, str]:
        """Redact a piece of a stream, and return what is safe to send and what must wait.

        The second part could be the start of a secret. Put it before the next piece, or send it
        when the stream ends.
        """
        text = self.redact(text)
        cut = len(text)
        for form in self._forms:
            start = text.find(form[0], max(0, len(text) - len(form) + 1), cut)
            while start != -1 and not form.startswith(text[start:]):
                start = text.find(form[0], start + 1, cut)
            if start != -1:
                cut = start
        return text[:cut], text[cut:]
