"""Giving the gate a suggestion's earlier runs as held-out cases, for each interface that is proposed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.component import (
    RUNS,
    Case,
    Components,
    Contract,
    Submission,
    add_held_out,
    ever_held_out_cases,
    interface_hash,
)
from agentevolver.extension import Intake
from agentevolver.gate import Candidate
from agentevolver.kinds import Families
from agentevolver.store import Transaction

from . import tables
from .cases import Example, NoAnalogy, case_for
from .runs import Runs
from .types import FinishedTask

MAX_EXAMPLES = 12


@dataclass
class Proofs:
    components: Components
    families: Families
    intake: Intake
    runs: Runs

    async def add_cases(
        self, candidate: Candidate, contract: Contract, submission: Submission, own: Sequence[Case]
    ) -> str | None:
        key, author = candidate.version.key, submission.author

        def begin(tx: Transaction) -> list[tuple[FinishedTask, bool]]:
            if decision := tables.accepted_in(tx, author.session_id):
                tables.note_component(tx, decision, key, author.task_id or decision.task_id)
            decision = decision or tables.origin_of(tx, key)
            # Cases are made once for an interface, or an author could shape them to its mistake.
            is_proven = "hidden_run" in ever_held_out_cases(tx, key, contract).values()
            if decision is None or decision.owner != author.name or key.kind != "tool" or is_proven:
                return []
            return tables.runs_of(tx, decision)

        tasks = await self.components.store.write(begin)
        runs = [(run, hidden) for task, hidden in tasks if (run := await self.runs.read(task))]
        if not runs:
            return None
        shown, read = [run for run, hidden in runs if not hidden], self.components.files.read
        examples = [
            Example(body, await read(body.get("files", {})), await read(body.get("expect_files", {})))
            for body in [each.body for each in own if "expect_failure" not in each.body][:MAX_EXAMPLES]
        ]
        cases: dict[str, Case] = {}
        lack = (
            None if any(hidden for _, hidden in runs) else "No earlier run could be hidden from its author."
        )
        for run, hidden in runs:
            try:
                if not run.can_be_a_case:
                    raise NoAnalogy("its files are not kept")
                given = await asyncio.to_thread(case_for, run, examples, shown)
                (case,) = await self.intake.cases(self.families["tool"], [given], candidate.ctx)
                cases.setdefault(case.id, replace(case, origin=RUNS[hidden]))
            except (NoAnalogy, InvalidRequest, TooLarge) as error:
                why = error if isinstance(error, NoAnalogy) else "its files cannot go in a case"
                lack = f"The hidden run was not tried, since {why}." if hidden else lack
        await self.components.change(
            lambda tx: add_held_out(tx, key, [*cases.values()], interface_hash(contract))
        )
        return lack
