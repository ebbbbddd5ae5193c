"""Counting what a gateway or a worker does, for Prometheus."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, cast

from agentevolver.event import Event

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


@dataclass(frozen=True, slots=True)
class Tally:
    """A counter that another module keeps, by the values of its labels."""

    name: str
    description: str
    labels: tuple[str, ...]
    values: defaultdict[tuple[str, ...], float] = field(default_factory=lambda: defaultdict(float))


class Metrics:
    """Plain counters. The Prometheus library loads at the first scrape, and no label holds user text."""

    def __init__(self) -> None:
        self.tallies: list[Tally] = []
        self._commands: Counter[tuple[str, str]] = Counter()
        self._events: Counter[str] = Counter()
        self._durations = [0] * (len(BUCKETS_S) + 1)
        self._total_s = 0.0

    @property
    def commands_answered(self) -> int:
        return sum(self._durations)

    def count_command(self, method: str, outcome: str, duration_s: float) -> None:
        self._commands[method, outcome] += 1
        self._durations[bisect_left(BUCKETS_S, duration_s)] += 1
        self._total_s += duration_s

    def count_event(self, event: Event) -> None:
        self._events[event.type] += 1

    def render(self, gauges: Mapping[str, tuple[str, float]]) -> bytes:
        """Return the exposition text. `gauges` maps a name to its help and its value now."""
        from prometheus_client import generate_latest

        return generate_latest(cast(Any, SimpleNamespace(collect=lambda: self._families(gauges))))

    def _families(self, gauges: Mapping[str, tuple[str, float]]) -> Iterator[object]:
        from prometheus_client import PROCESS_COLLECTOR
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        commands = CounterMetricFamily(
            "agentevolver_commands", "Commands answered.", labels=["method", "outcome"]
        )
        for labels, count in self._commands.items():
            commands.add_metric(labels, count)
        events = CounterMetricFamily("agentevolver_events", "Events committed.", labels=["type"])
        for kind, count in self._events.items():
            events.add_metric([kind], count)
        buckets = list(zip([*map(str, BUCKETS_S), "+Inf"], accumulate(self._durations), strict=True))
        yield from (commands, events, *PROCESS_COLLECTOR.collect())
        yield HistogramMetricFamily(
            "agentevolver_command_seconds", "Time to answer.", buckets=buckets, sum_value=self._total_s
        )
        for tally in self.tallies:
            family = CounterMetricFamily(f"agentevolver_{tally.name}", tally.description, labels=tally.labels)
            for values, total in tally.values.items():
                family.add_metric(values, total)
            yield family
        for name, (description, value) in gauges.items():
            yield GaugeMetricFamily(f"agentevolver_{name}", description, value)
