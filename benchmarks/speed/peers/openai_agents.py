"""An openai-agents agent on the Responses API, with a SQLite session."""

from contextlib import asynccontextmanager, closing

from agents import Agent, Runner, SQLiteSession, function_tool

from . import INSTRUCTIONS, MAX_STEPS, serve, think


@asynccontextmanager
async def open_agent(database):
    async def converse(session_id, request):
        with closing(SQLiteSession(session_id, database)) as session:
            run = Runner.run_streamed(agent, request, session=session, max_turns=MAX_STEPS)
            events = [event.data async for event in run.stream_events() if event.type == "raw_response_event"]
        return "".join(event.delta for event in events if event.type == "response.output_text.delta")

    agent = Agent(name="bench", model="gpt-6-sol", instructions=INSTRUCTIONS, tools=[function_tool(think)])
    yield converse


serve("openai-agents", open_agent)
