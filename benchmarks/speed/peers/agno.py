"""An agno agent, which writes to SQLite once a run."""

from contextlib import asynccontextmanager

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.anthropic import Claude
from agno.run.agent import RunContentEvent

from . import INSTRUCTIONS, MODEL, serve, think


@asynccontextmanager
async def open_agent(database):
    async def converse(session_id, request):
        events = agent.arun(request, session_id=session_id, stream=True)
        return "".join([event.content or "" async for event in events if isinstance(event, RunContentEvent)])

    store = SqliteDb(db_file=str(database))
    agent = Agent(model=Claude(id=MODEL), instructions=INSTRUCTIONS, tools=[think], db=store, telemetry=False)
    yield converse


serve("agno", open_agent)
