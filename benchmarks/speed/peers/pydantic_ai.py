"""A pydantic-ai agent, which stores nothing."""

from contextlib import asynccontextmanager

from pydantic_ai import Agent, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta, UsageLimits

from . import INSTRUCTIONS, MAX_STEPS, MODEL, serve, think


@asynccontextmanager
async def open_agent(_database):
    async def converse(_session_id, request):
        pieces = []

        async def collect(_ctx, events):
            async for event in events:
                match event:
                    case PartStartEvent(part=TextPart(content=text)):
                        pieces.append(text)
                    case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
                        pieces.append(text)

        limits = UsageLimits(request_limit=MAX_STEPS)
        await agent.run(request, event_stream_handler=collect, usage_limits=limits)
        return "".join(pieces)

    agent = Agent(f"anthropic:{MODEL}", instructions=INSTRUCTIONS, tools=[think])
    yield converse


serve("pydantic-ai-slim", open_agent)
