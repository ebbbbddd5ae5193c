"""Serving every module's commands."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .dashboard import SECURITY_HEADERS as SECURITY_HEADERS
    from .dashboard import missing_dashboard as missing_dashboard
    from .guard import check_source as check_source
    from .limits import UsageLimits as UsageLimits
    from .metrics import Metrics as Metrics
    from .metrics import Tally as Tally
    from .metrics_port import serving_metrics as serving_metrics
    from .peer import Transport as Transport
    from .process import run_server as run_server
    from .process import stop_on_signals as stop_on_signals
    from .results import Hello as Hello
    from .server import Gateway as Gateway
    from .stdio import serve_stdio as serve_stdio
    from .tokens import digest_of as digest_of
    from .tokens import new_token as new_token
    from .types import GatewaySettings as GatewaySettings
    from .types import Hosting as Hosting
    from .types import LimitSettings as LimitSettings
    from .types import RateLimiter as RateLimiter
    from .websocket import Listener as Listener
    from .websocket import tls_context as tls_context
else:
    __getattr__ = lazy_exports(__name__)
