"""Whether a file's times can be trusted to show its next change."""

import os
import time

_SECOND_NS = 10**9
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS
"""For a volume that keeps only whole seconds, or even ones."""


def has_settled(status: os.stat_result) -> bool:
    """Times on disk advance in ticks, so a second change within the tick of the last would go unseen."""
    tick_ns = _TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
    return abs(time.time_ns() - status.st_ctime_ns) > tick_ns
