"""The rows of a list."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from rich.text import Text

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Row(Generic[T]):
    key: str
    """Keeps the highlight on this row when the list is read again."""
    label: "Text"
    subject: T
