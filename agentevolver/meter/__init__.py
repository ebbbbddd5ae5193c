"""Counting every model request, and holding spending to its caps."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .amounts import dollars as dollars
    from .ledger import TOKEN_COLUMNS as TOKEN_COLUMNS
    from .ledger import add_charge as add_charge
    from .ledger import count_task as count_task
    from .ledger import spent as spent
    from .ledger import spent_by as spent_by
    from .ledger import spent_over_time as spent_over_time
    from .periods import PeriodParams as PeriodParams
    from .server import Meter as Meter
    from .server import MeteredModel as MeteredModel
    from .types import Account as Account
    from .types import CapReached as CapReached
    from .types import Charge as Charge
    from .types import Measurement as Measurement
    from .types import Purpose as Purpose
    from .types import Selection as Selection
    from .types import Spent as Spent
else:
    __getattr__ = lazy_exports(__name__)
