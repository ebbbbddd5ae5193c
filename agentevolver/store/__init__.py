"""The database, its transactions and its migrations."""

from .backup import back_up, check_database
from .server import DATABASE_FILE, copy_to_postgres, open_store
from .types import Disconnected, Outage, Row, Store, Transaction, new_id, now_ms, placeholders

__all__ = [
    "DATABASE_FILE",
    "Disconnected",
    "Outage",
    "Row",
    "Store",
    "Transaction",
    "back_up",
    "check_database",
    "copy_to_postgres",
    "new_id",
    "now_ms",
    "open_store",
    "placeholders",
]
