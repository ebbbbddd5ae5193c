"""AgentEvolver: an agent runtime whose agents write their own capabilities.

The names in `__all__`, the CLI and the protocol are the public surface; the modules are not.
Each name loads on first use, so that importing `Tool` in a sandbox costs little more than pydantic.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentevolver.access import Authenticator
    from agentevolver.agent import Agent, Middleware, Outcome, TaskError, agent_manager, middleware_manager
    from agentevolver.capability import AgentEvolverError, Context, Response, ResponseType, User
    from agentevolver.channel import Channel, Incoming, IncomingFile, Quote
    from agentevolver.client import Client
    from agentevolver.config import Config
    from agentevolver.embedded import AgentNode, EmbeddedAgent, UserNode, run_agent
    from agentevolver.environment import Environment, action, environment_manager
    from agentevolver.gateway import Gateway, RateLimiter
    from agentevolver.http_api import HttpApp, HttpRequest, HttpRoutes, route, web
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
    from agentevolver.plugin import Plugin, PluginSettings
    from agentevolver.protocol import Call, Commands, Params, Result, command
    from agentevolver.runtime import Runtime, Services
    from agentevolver.settings import Sealer
    from agentevolver.store import Store
    from agentevolver.terminal import request
    from agentevolver.tool import Tool, ToolError, function_tool, tool_manager, tools
else:

    def __getattr__(name: str) -> object:
        # Not at the top. This file runs before `cli.main` has taken workspaces off `sys.path`, and
        # `pathlib` tries optional imports that an agent's file could answer.
        from agentevolver.discovery import lazy_exports

        return lazy_exports(__name__)(name)


__all__ = [
    "Agent",
    "AgentEvolverError",
    "AgentNode",
    "Authenticator",
    "Call",
    "Channel",
    "Client",
    "Commands",
    "Config",
    "Context",
    "EmbeddedAgent",
    "Endpoint",
    "Environment",
    "Fact",
    "Gateway",
    "HttpApp",
    "HttpRequest",
    "HttpRoutes",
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
    "PluginSettings",
    "Provider",
    "Quote",
    "RateLimiter",
    "Reply",
    "Request",
    "Response",
    "ResponseType",
    "Result",
    "Runtime",
    "Sealer",
    "Services",
    "Stop",
    "Store",
    "TaskError",
    "Text",
    "Thinking",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "Usage",
    "User",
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
    "request",
    "route",
    "run_agent",
    "tool_manager",
    "tools",
    "web",
]
