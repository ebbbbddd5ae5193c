"""The protocol's commands and a task's events, over plain HTTP."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .decorators import web as web
    from .listener import HttpListener as HttpListener
    from .server import HttpApp as HttpApp
    from .table import HttpRequest as HttpRequest
    from .table import HttpRoutes as HttpRoutes
    from .table import RouteTable as RouteTable
    from .table import route as route
else:
    __getattr__ = lazy_exports(__name__)
