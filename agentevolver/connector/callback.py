"""The loopback page that a browser comes back to once a person has signed in from a terminal."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from agentevolver.capability import Unavailable

WAIT_S = 600


class CallbackServer(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.state: str | None = None
        """The OAuth `state` of the awaited visit. A visit without it gets 404, and the wait goes on."""
        self.visits: queue.Queue[str] = queue.Queue()

    def wait(self) -> str:
        """Return the address that the browser came back to."""
        try:
            return self.origin + self.visits.get(timeout=WAIT_S)
        except queue.Empty:
            raise Unavailable(f"Nobody signed in within {WAIT_S // 60} minutes.") from None


@contextmanager
def listening(port: int) -> Iterator[CallbackServer]:
    try:
        server = CallbackServer(port)
    except OSError as error:
        raise Unavailable(f"Cannot listen on port {port}: {error.strerror}.") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: CallbackServer

    def do_GET(self) -> None:
        if parse_qs(urlsplit(self.path).query).get("state") != [self.server.state]:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.server.visits.put(self.path)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(b"You can close this page. The terminal says how signing in went.\n")

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, since the address holds the code."""
