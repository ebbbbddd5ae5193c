"""Ollama's window, against a server that answers its own API as well as the list of models."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def ollama():
    running = [{"name": "other:latest", "context_length": 131_072}]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer({"models": running} if self.path == "/api/ps" else {"data": [{"id": "qwen3:latest"}]})

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (self.path, asked["model"], asked.get("prompt")) == ("/api/generate", "qwen3", None):
                running.append({"name": "qwen3:latest", "context_length": 4096})
            self.answer({"done": True})

        def answer(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {"OLLAMA_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1"}
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "window"), [("other:latest", 131_072), ("qwen3", 4096), ("in-the-cloud", None)]
)
async def test_the_window_is_the_one_that_the_model_is_loaded_with(ollama, open_models, name, window):
    model = await open_models(ollama).get(f"ollama:{name}")

    assert await model.context_window() == window
