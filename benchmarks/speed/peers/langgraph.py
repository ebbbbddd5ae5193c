"""LangGraph's standard agent, with a SQLite checkpoint at each step."""

from contextlib import asynccontextmanager

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessageChunk
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from . import INSTRUCTIONS, MAX_STEPS, MODEL, serve, think


@asynccontextmanager
async def open_agent(database):
    async def converse(session_id, request):
        config = {"configurable": {"thread_id": session_id}, "recursion_limit": MAX_STEPS}
        stream = agent.astream({"messages": [("user", request)]}, config, stream_mode="messages")
        return "".join([chunk.text async for chunk, _ in stream if isinstance(chunk, AIMessageChunk)])

    async with AsyncSqliteSaver.from_conn_string(str(database)) as saver:
        model = ChatAnthropic(model=MODEL, max_tokens=4096)
        agent = create_agent(model, [think], system_prompt=INSTRUCTIONS, checkpointer=saver)
        yield converse


serve("langgraph", open_agent)
