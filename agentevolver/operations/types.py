"""What a check reports."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: str
    fix: str | None = None


Findings = AsyncIterator[Finding]
