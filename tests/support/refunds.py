"""A tool that calls a help desk's API, and its cases. `desk` is anything with a `host` and a `url`."""

HEADER = """
# /// script
# [tool.agentevolver]
# hosts = ["HOST"]
# writes = true
# secrets = ["DESK_TOKEN"]
# ///
import json, os, urllib.request, uuid

def ask(path, body=None):
    headers = {"Authorization": "Bearer " + os.environ["DESK_TOKEN"], "Idempotency-Key": str(uuid.uuid4())}
    request = urllib.request.Request("https://HOST" + path, body and json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)
"""


def refund(desk, body='return ask("/refunds", {"order": order})["id"]'):
    return (
        HEADER.replace("HOST", desk.host) + f'\ndef refund(order: int):\n    "Refund an order."\n    {body}\n'
    )


def state(desk, body='return ask(f"/orders?n={order}")["state"]'):
    return refund(desk, body).replace("# writes = true\n", "").replace("def refund", "def state")


def refunds(desk, *orders, expecting=False):
    post = {"method": "POST", "url": f"{desk.url}/refunds"}
    return [
        {
            "arguments": {"order": n},
            "http": [post | {"status": 201, "json": {"id": f"r{n}"}}],
            "expect": f"r{n}",
        }
        | ({"expect_requests": [post | {"json": {"order": n}}]} if expecting else {})
        for n in orders
    ]
