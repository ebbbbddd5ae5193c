"""A worker keeps a version's packages loaded, and each call still has a process of its own."""

import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from agentevolver.sandbox import Sandbox
from tests.extension.support import Evolved
from tests.extension.test_grants import http_server

pytestmark = pytest.mark.slow

LIBRARY = "import os, random\nLOADED_BY, CALLS, CHANCE = os.getpid(), [], random.Random()\n"
LIBRARIES = {
    "plain": LIBRARY,
    "threaded": f"{LIBRARY}from threading import *\nThread(target=Event().wait, daemon=True).start()",
    "caching": f"{LIBRARY}os.makedirs(os.path.expanduser('~/.cache/caching'))",
}
PROBE = '''# /// script
# dependencies = ["libraries"]
# ///
import os

def {0}(x: int) -> dict:
    """Say where the library was loaded."""
    import {0}_library as library
    library.CALLS.append(x)
    warm = library.LOADED_BY != os.getpid()
    return {{"warm": warm, "calls": library.CALLS, "drawn": library.CHANCE.random()}}
'''
CASES = [
    {"arguments": {"x": x}, "expect_schema": {"properties": {"calls": {"const": [x]}}}} for x in range(3)
]


async def test_packages_stay_loaded_unless_a_fork_would_break_or_share_what_they_leave(
    served, session_id, tmp_path, monkeypatch
):
    if served.runtime.require(Sandbox).level != "bubblewrap":
        pytest.skip("Packages stay loaded only under bubblewrap.")
    (index := tmp_path / "index" / "libraries").mkdir(parents=True)
    with zipfile.ZipFile(index / "libraries-1-py3-none-any.whl", "w") as wheel:
        for name, source in LIBRARIES.items():
            wheel.writestr(f"{name}_library.py", source)
        wheel.writestr(
            "libraries-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: libraries\nVersion: 1\n"
        )
        wheel.writestr("libraries-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("libraries-1.dist-info/RECORD", "")

    with http_server(partial(SimpleHTTPRequestHandler, directory=index.parent)) as url:
        for name, value in {"UV_DEFAULT_INDEX": url, "PIP_INDEX_URL": url, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("UV_INDEX_URL", raising=False)
        for name in LIBRARIES:
            tool = Evolved(served.client, name)
            await tool.ask(
                "promote", digest=(await tool.propose(PROBE.format(name), CASES))["digest"], grant=True
            )

            first, second = [(await tool.call(session_id, x=x))["data"] for x in (7, 8)]

            assert (first["warm"], second["warm"], second["calls"]) == (name == "plain", name == "plain", [8])
            assert first["drawn"] != second["drawn"]
