"""What each API refuses, written apart from the code that builds requests.

`check_request(api, body)` raises `AssertionError` for a body that the real service would answer with a 400.
`build_request(api, request)` gives the body that would be sent, with no server.
"""

import json
import re

from agentevolver.model.wire import WIRE_FORMATS, TargetModel

APIS = ("anthropic", "chat", "responses")
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
CALL_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")


def build_request(api, request, model="test:model"):
    return json.loads(WIRE_FORMATS[api].build(request, TargetModel(*model.split(":", 1))).decode())


def check_request(api, body):
    assert body["model"] and body["stream"] is True
    {"anthropic": _check_anthropic, "chat": _check_chat, "responses": _check_responses}[api](body)


class _OpenCalls:
    """The calls that still lack a result."""

    def __init__(self):
        self.seen = set()
        self.owed = []

    def call(self, call_id, name, arguments):
        assert CALL_ID.fullmatch(call_id), f"bad call id {call_id!r}"
        assert call_id not in self.seen, f"repeated call id {call_id!r}"
        assert NAME.fullmatch(name), f"bad tool name {name!r}"
        assert isinstance(arguments, dict), "arguments are not an object"
        self.seen.add(call_id)
        self.owed.append(call_id)

    def result(self, call_id):
        assert call_id in self.owed, f"result {call_id!r} does not follow its call"
        self.owed.remove(call_id)

    def require_none(self):
        assert not self.owed, f"calls {self.owed} have no result in place"


def _check_tools(tools, schema_key):
    assert len({tool["name"] for tool in tools}) == len(tools), "repeated tool name"
    for tool in tools:
        assert NAME.fullmatch(tool["name"]), f"bad tool name {tool['name']!r}"
        assert tool[schema_key]["type"] == "object"
        assert not {"oneOf", "anyOf", "allOf"} & tool[schema_key].keys(), "a combinator at the root"


def _check_content(content):
    assert content, "empty content"
    for block in [{"text": content}] if isinstance(content, str) else content:
        assert block.get("text", "no text").strip(), "blank text"


def _check_anthropic(body):
    assert body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0)
    assert "temperature" not in body
    assert body["messages"][0]["role"] == "user", "the user does not speak first"
    _check_tools(body.get("tools", []), "input_schema")
    if "system" in body:
        _check_content(body["system"])
    open_calls = _OpenCalls()
    roles = [*(message["role"] for message in body["messages"]), "assistant"]
    for at, message in enumerate(body["messages"]):
        blocks = message["content"]
        _check_content(blocks)
        if message["role"] == "system":
            assert (roles[at - 1], roles[at + 1]) == ("user", "assistant"), "a misplaced system message"
            _check_tools([*body["tools"], *(block["tool"]["definition"] for block in blocks)], "input_schema")
            continue
        if message["role"] == "assistant":
            open_calls.require_none()
            assert "thinking" not in blocks[-1]["type"], "a message ends in thinking"
            for block in blocks:
                assert block["type"] not in ("image", "tool_result", "reasoning")
                assert block["type"] != "thinking" or block.get("signature"), "unsigned thinking"
                if block["type"] == "tool_use":
                    open_calls.call(block["id"], block["name"], block["input"])
            continue
        assert message["role"] == "user"
        for block in blocks:
            if block["type"] == "tool_result":
                open_calls.result(block["tool_use_id"])
                _check_content(block["content"])
            else:
                assert block["type"] in ("text", "image")
                open_calls.require_none()
        open_calls.require_none()
    open_calls.require_none()


def _check_chat(body):
    assert body.get("tools") != [], "an empty list of tools"
    _check_tools([tool["function"] for tool in body.get("tools", [])], "parameters")
    assert any(message["role"] == "user" for message in body["messages"])
    # As a strict chat template has it, which passes over calls and their results.
    sides = [
        m["role"] for m in body["messages"] if m["role"] not in ("system", "tool") and "tool_calls" not in m
    ]
    assert all(side == ("user", "assistant")[at % 2] for at, side in enumerate(sides)), (
        "roles do not alternate"
    )
    open_calls = _OpenCalls()
    for position, message in enumerate(body["messages"]):
        if message["role"] == "tool":
            assert isinstance(message["content"], str)
            open_calls.result(message["tool_call_id"])
            continue
        open_calls.require_none()
        assert message["role"] in ("user", "assistant") or (message["role"], position) == ("system", 0)
        assert message.get("tool_calls") != [], "an empty list of calls"
        if "tool_calls" not in message:
            _check_content(message["content"])
        for call in message.get("tool_calls", []):
            assert message["role"] == "assistant"
            open_calls.call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
    open_calls.require_none()


def _check_responses(body):
    assert body["store"] is False
    assert all("strict" in tool for tool in body.get("tools", []))
    _check_tools(body.get("tools", []), "parameters")
    open_calls = _OpenCalls()
    items = body["input"]
    assert items, "no input"
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        match item["type"]:
            case "message":
                _check_content(item["content"])
                allowed = {"output_text"} if item["role"] == "assistant" else {"input_text", "input_image"}
                assert {block["type"] for block in item["content"]} <= allowed
                if item["role"] == "user":
                    open_calls.require_none()
            case "additional_tools":
                assert item["role"] == "developer"
                open_calls.require_none()
                _check_tools([*body["tools"], *item["tools"]], "parameters")
            case "function_call":
                open_calls.call(item["call_id"], item["name"], json.loads(item["arguments"]))
            case "function_call_output":
                open_calls.result(item["call_id"])
                if following.get("type") != "function_call_output":
                    open_calls.require_none()
            case kind:
                assert kind == "reasoning", f"unknown item {kind!r}"
                assert item.get("encrypted_content"), "reasoning that was not stored and is not carried"
                assert all(isinstance(entry["text"], str) for entry in item["summary"])
                assert following.get("role") != "user" and "output" not in following, (
                    "reasoning leads nowhere"
                )
    open_calls.require_none()
