"""The database, its transactions and its migrations."""

from .server import DATABASE_FILE, open_store
from .types import Row, Store, Transaction, new_id, now_ms

__all__ = ["DATABASE_FILE", "Row", "Store", "Transaction", "new_id", "now_ms", "open_store"]
