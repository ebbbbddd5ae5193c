"""Any order of proposing, adding cases, promoting, rolling back and restarting, against a plain model."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from agentevolver.capability import Conflict, NotVerified
from tests.support.gateway import serving

from .support import Evolved, double, doubles

pytestmark = [pytest.mark.slow, pytest.mark.release]

# Version `flaw` is wrong for that one argument. Own cases use 1 to 3, and held-out ones 4 and 5.
flaws = st.sampled_from([6, 7, 8, 4, 5, 3])


@dataclass(frozen=True)
class Evidence:
    passed: bool
    base: str | None
    held_out: frozenset


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop = asyncio.new_event_loop()
        self.home = tempfile.TemporaryDirectory()
        self.server = AsyncExitStack()
        self.evidence, self.stack, self.history, self.held_out = {}, [], [], frozenset()
        self.restart()

    def run(self, work):
        return self.loop.run_until_complete(work)

    @property
    def live(self):
        return self.stack[-1] if self.stack else None

    def refusal(self, digest):
        evidence = self.evidence[digest]
        if digest == self.live:
            return None
        if evidence.passed and evidence.base != self.live:
            return Conflict
        return None if evidence.passed and evidence.held_out == self.held_out else NotVerified

    @initialize(race_at_once=st.sampled_from([True, False]))
    def begin_with_two_rivals(self, race_at_once):
        self.propose(6)
        self.propose(7)
        if race_at_once:
            self.race()

    @rule(flaw=flaws)
    def propose(self, flaw):
        report = self.run(self.tool.propose(double(f"return x * 2 + (x == {flaw})")))
        passed = flaw not in {3, *self.held_out}
        assert report["verdict"] == ("passed" if passed else "failed")
        self.evidence[report["digest"]] = Evidence(passed, self.live, self.held_out)

    @rule(x=st.sampled_from([4, 5]))
    def add_case(self, x):
        assert self.run(self.tool.ask("cases.add", cases=doubles(x)))["added"] == (x not in self.held_out)
        self.held_out |= {x}

    @rule(data=st.data())
    def promote(self, data):
        digest = data.draw(st.sampled_from(list(self.evidence)[::-1]))
        if refusal := self.refusal(digest):
            with pytest.raises(refusal):
                self.run(self.tool.ask("promote", digest=digest))
        elif self.run(self.tool.ask("promote", digest=digest))["live"] != self.live:
            self.stack.append(digest)

    def rivals(self):
        return [digest for digest in self.evidence if digest != self.live and not self.refusal(digest)]

    @precondition(lambda self: len(self.rivals()) >= 2)
    @rule()
    def race(self):
        async def both():
            promotions = [self.tool.ask("promote", digest=digest) for digest in self.rivals()[:2]]
            return await asyncio.gather(*promotions, return_exceptions=True)

        winner, loser = sorted(self.run(both()), key=lambda outcome: isinstance(outcome, Exception))
        assert isinstance(loser, Conflict)
        self.stack.append(winner["live"])

    @precondition(lambda self: self.stack)
    @rule()
    def roll_back(self):
        self.run(self.tool.ask("rollback"))
        self.stack.pop()

    @rule()
    def restart(self):
        self.run(self.server.aclose())
        self.tool = Evolved(self.run(self.server.enter_async_context(serving(Path(self.home.name)))).client)

    @invariant()
    def what_is_live_is_what_the_rules_allow_and_history_only_grows(self):
        detail = self.run(self.tool.ask("get"))
        listed = self.run(self.tool.client.call("extension.tools"))["tools"]
        assert detail["live"] == self.live == (listed[0]["digest"] if listed else None)
        assert detail["history"][: len(self.history)] == self.history
        self.history = detail["history"]
        assert self.live == (self.history[-1]["live"] if self.history else None)

    def teardown(self):
        self.run(self.server.aclose())
        self.run(self.loop.shutdown_default_executor())
        self.loop.close()
        self.home.cleanup()


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=4, stateful_step_count=18, phases=[Phase.generate])
