"""What every command of the CLI builds on - reaching the gateway, and printing."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .canvas import Canvas as Canvas
    from .canvas import Folded as Folded
    from .canvas import columns as columns
    from .canvas import hanging as hanging
    from .canvas import one_line as one_line
    from .canvas import plain as plain
    from .canvas import plural as plural
    from .code import render_diff as render_diff
    from .code import render_source as render_source
    from .groups import command_owners as command_owners
    from .markdown import Blocks as Blocks
    from .markdown import Prose as Prose
    from .options import Agent as Agent
    from .options import Fresh as Fresh
    from .options import Latest as Latest
    from .options import Mode as Mode
    from .options import Model as Model
    from .options import Resume as Resume
    from .options import Workspace as Workspace
    from .output import print_error as print_error
    from .output import print_json as print_json
    from .output import print_table as print_table
    from .output import printable as printable
    from .output import remark as remark
    from .output import say as say
    from .reading import read_payload as read_payload
    from .server import ask as ask
    from .server import asynchronous as asynchronous
    from .server import connect as connect
    from .server import load_config as load_config
    from .server import pages as pages
    from .server import request as request
    from .server import retire_idle_gateway as retire_idle_gateway
    from .types import SOURCE as SOURCE
    from .types import AsJson as AsJson
    from .types import target as target
else:
    __getattr__ = lazy_exports(__name__)
