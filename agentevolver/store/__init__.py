"""The database, its transactions and its migrations."""

from .backup import back_up, check_database
from .server import DATABASE_FILE, open_store
from .types import Row, Store, Transaction, new_id, now_ms

__all__ = [
    "DATABASE_FILE",
    "Row",
    "Store",
    "Transaction",
    "back_up",
    "check_database",
    "new_id",
    "now_ms",
    "open_store",
]
