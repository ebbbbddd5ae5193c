"""A small stdio MCP server, which can misbehave: `plain_server.py [hang|stubborn|dies] [TOOLS_JSON]`."""

import json
import os
import signal
import subprocess
import sys
import time

MOOD = sys.argv[1] if len(sys.argv) > 1 else ""
READS = {"readOnlyHint": True}
ANYTHING = {"type": "object"}
TOOLS = [
    *(
        {"name": name, "inputSchema": ANYTHING, "annotations": READS}
        for name in ("echo", "about", "fail", "stall", "crash", "grow", "picture")
    ),
    {"name": "write", "description": "Change something.", "inputSchema": ANYTHING},
    *json.loads(sys.argv[2] if len(sys.argv) > 2 else "[]"),
]
PAGE = 3


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    match name:
        case "about":
            data = {"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ)}
        case "fail":
            return {"content": [{"type": "text", "text": "No such ticket."}], "isError": True}
        case "picture":
            return {"content": [{"type": "image", "mimeType": "image/png", "data": "aGk="}]}
        case "stall":
            return None
        case "crash":
            os._exit(3)
        case "grow":
            TOOLS.append({"name": "grown", "inputSchema": ANYTHING})
            send(method="notifications/tools/list_changed")
            data = {}
        case _:
            data = {"tool": name, "arguments": arguments}
    return {"content": [{"type": "text", "text": json.dumps(data)}], "structuredContent": data}


def answer(method, params):
    match method:
        case "initialize":
            return {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {"listChanged": True}},
                "serverInfo": {"name": "plain", "version": "1"},
            }
        case "tools/list":
            start = int(params.get("cursor") or 0)
            more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(TOOLS) else {}
            return {"tools": TOOLS[start : start + PAGE], **more}
    return call(params["name"], params.get("arguments"))


def main():
    if MOOD == "dies":
        sys.exit(f"The key {os.environ.get('SERVICE_KEY')} was refused")
    if MOOD in ("stubborn", "hang"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        daemon = subprocess.Popen(["sleep", "600"], start_new_session=True, stdin=subprocess.DEVNULL)
        with open("pids", "a") as file:
            print(os.getpid(), daemon.pid, file=file)
    for line in () if MOOD == "hang" else sys.stdin:
        request = json.loads(line)
        if request["method"] == "server/discover":
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        elif "id" in request and (result := answer(request["method"], request.get("params") or {})):
            send(id=request["id"], result=result)
    if MOOD in ("stubborn", "hang"):
        time.sleep(600)


if __name__ == "__main__":
    main()
