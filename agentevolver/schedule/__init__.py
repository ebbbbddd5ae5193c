"""Work that runs by the clock or by a webhook, and the delivery of its results."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .server import Schedules as Schedules
    from .tables import has_schedules as has_schedules
    from .times import in_words as in_words
    from .times import local_time as local_time
    from .times import local_zone as local_zone
    from .types import Definition as Definition
    from .types import Fields as Fields
else:
    __getattr__ = lazy_exports(__name__)
