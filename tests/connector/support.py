import json
import sys
from pathlib import Path


def plain(mood="", extra=(), **settings):
    script = str(Path(__file__).with_name("plain_server.py"))
    return {"command": sys.executable, "args": ["-S", script, mood, json.dumps(extra)], **settings}


def configure(home, **servers):
    home.mkdir(exist_ok=True)
    draft = home / "mcp.json.new"
    draft.write_text(json.dumps({"mcpServers": servers}))
    draft.replace(home / "mcp.json")
    return home


async def connect(served, **servers):
    """Configure these servers, and return their statuses once each has connected or failed."""
    configure(served.runtime.config.home, **servers)
    return {each["name"]: each for each in (await served.client.call("mcp.list", wait=True))["servers"]}


async def call(served, name, **arguments):
    return await served.client.call("tool.call", name=name, arguments=arguments)
