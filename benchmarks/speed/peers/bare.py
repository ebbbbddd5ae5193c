"""A loop around the anthropic SDK's streaming helper, which stores nothing."""

from contextlib import asynccontextmanager

from anthropic import AsyncAnthropic

from . import INSTRUCTIONS, MODEL, serve, think

SCHEMA = {"type": "object", "properties": {"thought": {"type": "string"}}, "required": ["thought"]}
TOOLS = [{"name": "think", "description": think.__doc__, "input_schema": SCHEMA}]


@asynccontextmanager
async def open_agent(_database):
    async def converse(_session_id, request):
        messages, pieces = [{"role": "user", "content": request}], []
        while True:
            async with client.messages.stream(
                model=MODEL, max_tokens=4096, system=INSTRUCTIONS, tools=TOOLS, messages=messages
            ) as stream:
                pieces += [text async for text in stream.text_stream]
                reply = await stream.get_final_message()
            if reply.stop_reason != "tool_use":
                return "".join(pieces)
            results = [
                {"type": "tool_result", "tool_use_id": block.id, "content": await think(**block.input)}
                for block in reply.content
                if block.type == "tool_use"
            ]
            messages.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
            messages.append({"role": "user", "content": results})

    async with AsyncAnthropic() as client:
        yield converse


serve("anthropic", open_agent)
