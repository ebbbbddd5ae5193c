"""The agents that every home has."""

from typing import Any

from pydantic import Field

from agentevolver.agent import DEFAULT_AGENT, Agent

_RARE_TOOLS = (
    *("think", "job", "fetch_page", "python_run", "python_state", "install_skill", "remove_skill"),
    *("search_sessions", "search_skill_sources"),
    *("propose_skill", "propose_agent", "propose_environment"),
    *("schedule", "list_schedules", "change_schedule"),
)


class DefaultAgent(Agent):
    name: str = Field(default=DEFAULT_AGENT)
    description: str = Field(default="Does general work in the workspace, with every tool.")
    prompt: str = Field(
        default="You work in a workspace folder; use relative paths. Act with tools, check your work, then "
        "answer briefly. Write a tool with propose_tool when a capability is missing or the work "
        "will recur, not for a one-off. Revise an existing tool rather than copy it. To call a tool "
        "on more than a few inputs, or to chain calls, use python_run: `from agentevolver import "
        "tools`, then `tools.call(name, **arguments)` for its data, or `tools.map(name, [arguments, "
        "...])` for a list of data with a `tools.ToolError` for each failure. Print only the result "
        "and the failures."
    )
    deferred_tools: list[str] = Field(default=[*_RARE_TOOLS])


class SmallAgent(Agent):
    name: str = Field(default="small")
    description: str = Field(default="Does general work with a short prompt, for small and local models.")
    prompt: str = Field(
        default="You work in a workspace folder; use relative paths. Act with tools, then answer briefly."
    )
    short_prompt: bool = Field(default=True)
    # Deferred and not left out, since a list of tools could not name those that it has yet to write.
    deferred_tools: list[str] = Field(
        default=[
            *_RARE_TOOLS,
            *("todo", "glob", "grep", "remember", "ask_user", "web_search", "find_component"),
            *("read_component", "*__*"),
        ]
    )
    skills: list[str] | None = Field(default=[])
    agents: list[str] | None = Field(default=[])
    max_steps: int = Field(default=25)


class ToolsmithAgent(Agent):
    name: str = Field(default="toolsmith")
    description: str = Field(default="Writes one tool with its cases, and does nothing else.")
    prompt: str = Field(
        default="You write tools. Call propose_tool with one Python function that has type hints and a "
        "docstring, and three cases with different arguments. If it fails, fix what the result says and "
        "call it again. When it passes, say so and stop."
    )
    short_prompt: bool = Field(default=True)
    tools: list[Any] | None = Field(default=["propose_tool"])
    skills: list[str] | None = Field(default=[])
    memories: list[str] | None = Field(default=[])
    max_steps: int = Field(default=12)
