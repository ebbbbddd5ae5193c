"""The database, its transactions and its migrations."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .backup import RESTORED_FROM as RESTORED_FROM
    from .backup import back_up as back_up
    from .backup import check_database as check_database
    from .backup import reading as reading
    from .schema import add_tables as add_tables
    from .schema import read_migrations as read_migrations
    from .server import DATABASE_FILE as DATABASE_FILE
    from .server import copy_to_postgres as copy_to_postgres
    from .server import open_store as open_store
    from .types import Disconnected as Disconnected
    from .types import Outage as Outage
    from .types import Row as Row
    from .types import Store as Store
    from .types import Transaction as Transaction
    from .types import new_id as new_id
    from .types import now_ms as now_ms
    from .types import placeholders as placeholders
else:
    __getattr__ = lazy_exports(__name__)
