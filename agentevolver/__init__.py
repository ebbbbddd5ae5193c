"""AgentEvolver: an agent runtime whose agents write their own capabilities.

The names in `__all__`, the CLI and the protocol are the public surface; the modules are not.
Each name loads on first use, so that importing `Tool` in a sandbox costs little more than pydantic.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentevolver.agent import Agent, Middleware, Outcome, TaskError, agent_manager, middleware_manager
    from agentevolver.capability import AgentEvolverError, Context, Response, ResponseType
    from agentevolver.channel import Channel, Incoming, IncomingFile
    from agentevolver.config import Config
    from agentevolver.environment import Environment, action, environment_manager
    from agentevolver.gateway import (
        Call,
        Client,
        Commands,
        Gateway,
        HttpApp,
        Params,
        Result,
        command,
    )
    from agentevolver.memory import (
        Fact,
        MemoryFilter,
        MemoryScope,
        MemoryStore,
        check_memory_store,
        memory_manager,
    )
    from agentevolver.model import (
        Endpoint,
        Image,
        Message,
        ModelError,
        ModelSettings,
        Opaque,
        Provider,
        Reply,
        Request,
        Stop,
        Text,
        Thinking,
        ToolCall,
        ToolResult,
        Usage,
        provider_manager,
    )
    from agentevolver.plugin import Plugin
    from agentevolver.runtime import AgentNode, Runtime, UserNode, run_agent
    from agentevolver.tool import Tool, function_tool, tool_manager

__all__ = [
    "Agent",
    "AgentEvolverError",
    "AgentNode",
    "Call",
    "Channel",
    "Client",
    "Commands",
    "Config",
    "Context",
    "Endpoint",
    "Environment",
    "Fact",
    "Gateway",
    "HttpApp",
    "Image",
    "Incoming",
    "IncomingFile",
    "MemoryFilter",
    "MemoryScope",
    "MemoryStore",
    "Message",
    "Middleware",
    "ModelError",
    "ModelSettings",
    "Opaque",
    "Outcome",
    "Params",
    "Plugin",
    "Provider",
    "Reply",
    "Request",
    "Response",
    "ResponseType",
    "Result",
    "Runtime",
    "Stop",
    "TaskError",
    "Text",
    "Thinking",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Usage",
    "UserNode",
    "action",
    "agent_manager",
    "check_memory_store",
    "command",
    "environment_manager",
    "function_tool",
    "memory_manager",
    "middleware_manager",
    "provider_manager",
    "run_agent",
    "tool_manager",
]

_MODULES = {
    "agent": ("Agent", "Middleware", "Outcome", "TaskError", "agent_manager", "middleware_manager"),
    "capability": ("AgentEvolverError", "Context", "Response", "ResponseType"),
    "channel": ("Channel", "Incoming", "IncomingFile"),
    "config": ("Config",),
    "environment": ("Environment", "action", "environment_manager"),
    "gateway": (
        "Call",
        "Client",
        "Commands",
        "Gateway",
        "HttpApp",
        "Params",
        "Result",
        "command",
    ),
    "memory": ("Fact", "MemoryFilter", "MemoryScope", "MemoryStore", "check_memory_store", "memory_manager"),
    "model": (
        "Endpoint",
        "Image",
        "Message",
        "ModelError",
        "ModelSettings",
        "Opaque",
        "Provider",
        "Reply",
        "Request",
        "Stop",
        "Text",
        "Thinking",
        "ToolCall",
        "ToolResult",
        "Usage",
        "provider_manager",
    ),
    "plugin": ("Plugin",),
    "runtime": ("AgentNode", "Runtime", "UserNode", "run_agent"),
    "tool": ("Tool", "function_tool", "tool_manager"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
