"""The built dashboard, as files to serve."""

import gzip
import re
from dataclasses import dataclass, field
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).parent / "static"
NOT_BUILT = "This install has no dashboard, because it was not built. Everything else works."
HOW_TO_BUILD = "Install Node.js 20.19 or later, then install AgentEvolver again. In a checkout: make run"

SECURITY_HEADERS = {
    # Model output is rendered on this page, so it may run no script and fetch nothing from elsewhere.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}

# Not `mimetypes`, which believes whatever the machine's own tables say about `.js`.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".ico": "image/x-icon",
    ".woff2": "font/woff2",
}
_PACKED_ALREADY = (".png", ".woff2")
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class HttpReply:
    """An answer to a plain HTTP request."""

    status: HTTPStatus
    body: bytes
    content_type: str = _TYPES[".txt"]
    headers: dict[str, str] = field(default_factory=dict)


def missing_dashboard() -> tuple[str, str] | None:
    """Return the problem and its fix if there is no build. Installers hide what the build step prints."""
    return None if (ROOT / "index.html").is_file() else (NOT_BUILT, HOW_TO_BUILD)


def dashboard_file(url_path: str, root: Path = ROOT, accept_encoding: str = "") -> HttpReply:
    """Return a file of the build. Any path that is not a file's is a view of the one page."""
    # Only names that the build holds are opened, so no path can lead out of it.
    files = {f"/{file.relative_to(root).as_posix()}": file for file in root.rglob("*") if file.is_file()}
    name = unquote(url_path)
    if name not in files:
        if name.startswith("/assets/") or Path(name).suffix in _TYPES or ".." in name:
            return HttpReply(HTTPStatus.NOT_FOUND, b"Not found.\n")
        name = "/index.html"
    if name not in files:
        return HttpReply(HTTPStatus.NOT_FOUND, f"{NOT_BUILT}\n{HOW_TO_BUILD}\n".encode())
    # An asset's name holds a hash of its content.
    caching = "max-age=31536000, immutable" if name.startswith("/assets/") else "no-cache"
    content_type = _TYPES.get(files[name].suffix, "application/octet-stream")
    body, headers = files[name].read_bytes(), {"Cache-Control": caching, "Vary": "Accept-Encoding"}
    if files[name].suffix not in _PACKED_ALREADY and _TAKES_GZIP.search(accept_encoding):
        body, headers["Content-Encoding"] = _gzipped(body), "gzip"
    return HttpReply(HTTPStatus.OK, body, content_type, headers)


@lru_cache(128)
def _gzipped(body: bytes) -> bytes:
    # Anyone may ask for these files, so asking again must not cost the compression again.
    return gzip.compress(body, mtime=0)
