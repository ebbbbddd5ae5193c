"""Loopback servers that stand for the outside world."""

import json
import select
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes


def echo(seen):
    said = {"path": seen.path, "headers": dict(seen.headers), "body": seen.body.decode(errors="replace")}
    return 200, {"X-Seen": seen.headers.get("Authorization", "")}, json.dumps(said).encode()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(seen := Seen(self.command, self.path, self.headers, body))
        status, headers, content = self.server.routes.get(self.path.partition("?")[0], echo)(seen)
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = answer

    def do_CONNECT(self):
        """As a proxy, which knows every name as this machine."""
        self.server.seen.append(Seen(self.command, self.path, self.headers, b""))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """It repeats each request, except at the paths in `routes`. With an `authority` it speaks HTTPS."""

    def __init__(self, authority=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seen, self.routes = [], {}
        self.port = self.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if authority else 'http'}://{self.host}"
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("127.0.0.1", "localhost", "*.desk.test").configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, content, kind="application/octet-stream"):
        self.routes[path] = lambda _: (200, {"Content-Type": kind}, content)

    def handle_error(self, *_):
        """A client that refuses the certificate is no error of ours."""

    def close(self):
        with suppress(OSError):
            self.shutdown()
        self.server_close()
