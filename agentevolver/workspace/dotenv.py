"""The secrets in a workspace's `.env` files. They are never settings; they are only kept out of results."""

import io
import re

from agentevolver.config import decode_text

NAMES = (".env", ".env.local", ".env.development", ".env.production", ".env.test")
MAX_BYTES = 256 * 1024

# Hiding `true`, `8080` or `development` wherever it appears would garble every result and protect nothing.
_MIN_CHARS = 8
_MIN_CHARS_WHEN_NAMED_SECRET = 4
_SECRET_NAME = re.compile(r"KEY|SECRET|TOKEN|PASS|PWD|CREDENTIAL|AUTH", re.IGNORECASE)
_COMMONPLACE = re.compile(
    r"true|false|none|null|development|production|localhost|127\.0\.0\.1|disabled", re.IGNORECASE
)


def secrets_in(data: bytes) -> set[str]:
    """Return the values worth hiding, both as a program would see them and line by line as `cat` would."""
    from dotenv.parser import parse_stream

    found: set[str] = set()
    for binding in parse_stream(io.StringIO(decode_text(data))):
        named = _SECRET_NAME.search(binding.key or "")
        shortest = _MIN_CHARS_WHEN_NAMED_SECRET if named else _MIN_CHARS
        value = binding.value or ""
        written = binding.original.string.partition("=")[2].strip().strip("'\"")
        for candidate in (value, *value.splitlines(), written if binding.error or "\\" in written else ""):
            if len(candidate) >= shortest and not _COMMONPLACE.fullmatch(candidate):
                found.add(candidate)
    return found
