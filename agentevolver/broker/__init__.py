"""The proxy through which confined code reaches the hosts that it was granted."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .addresses import is_allowed as is_allowed
    from .addresses import is_public as is_public
    from .answers import matches as matches
    from .hosts import MAX_HOSTS as MAX_HOSTS
    from .hosts import WEB_PORTS as WEB_PORTS
    from .hosts import Host as Host
    from .hosts import checked_hosts as checked_hosts
    from .hosts import covering as covering
    from .listening import is_listening as is_listening
    from .server import Broker as Broker
    from .traffic import Traffic as Traffic
    from .tunnels import Tunnels as Tunnels
    from .types import READS as READS
    from .types import Access as Access
    from .types import Exchange as Exchange
    from .types import HttpReply as HttpReply
    from .types import HttpRequest as HttpRequest
    from .types import NetworkSettings as NetworkSettings
    from .types import Refusal as Refusal
    from .types import Sends as Sends
    from .types import stand_in as stand_in
else:
    __getattr__ = lazy_exports(__name__)
