"""Opening a home, and wiring every module to it."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .lock import lock_home as lock_home
    from .modules import load_modules as load_modules
    from .modules import managers as managers
    from .modules import register_builtins as register_builtins
    from .modules import wire_modules as wire_modules
    from .results import CapabilityPage as CapabilityPage
    from .server import Runtime as Runtime
    from .services import Services as Services
    from .types import Catalogues as Catalogues
    from .types import RuntimeInfo as RuntimeInfo
else:
    __getattr__ = lazy_exports(__name__)
