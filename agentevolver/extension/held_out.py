"""An operator's cases: none may contradict another, and the live version is tried on each new one."""

from collections.abc import Sequence
from dataclasses import replace

from agentevolver.capability import Conflict, Context, InvalidRequest, Unavailable
from agentevolver.component import (
    MIN_ID_CHARS,
    Case,
    Change,
    Components,
    ExtensionUpdated,
    Json,
    Key,
    Requests,
    UsageMeter,
    add_held_out,
    announce,
    complete_case_id,
    counted,
    ensure_component,
    fitting,
    held_out_cases,
    load_case,
    read_component,
    reinstate_cases,
    retired_cases,
    visible_calls,
)
from agentevolver.event import Log
from agentevolver.gate import LaterChecks
from agentevolver.kinds import Families, as_case_keys, find_contradictions
from agentevolver.store import Transaction

from .intake import Intake
from .results import CasesAdded


class HeldOut:
    def __init__(
        self,
        families: Families,
        components: Components,
        intake: Intake,
        later: LaterChecks,
        meter: UsageMeter,
        log: Log,
    ) -> None:
        self._families = families
        self._components = components
        self._intake = intake
        self._later = later
        self._meter = meter
        self._log = log

    async def add(self, key: Key, given: Sequence[Json], ctx: Context) -> CasesAdded:
        family = self._families[key.kind]
        family.check_name(key.name)
        cases = await self._intake.cases(family, given, ctx)

        def write(tx: Transaction) -> list[Case]:
            ensure_component(tx, key)
            refuse_contradictions(tx, key, cases)
            before = held_out_cases(tx, key, None)
            reinstate_cases(tx, key, (case.id for case in cases))
            add_held_out(tx, key, cases)
            new = {case.id: case for case in cases if before.get(case.id) != "operator"}
            if new:
                self._announce(tx, key, "cases_added", ctx, reason=f"{counted(len(new), 'case')}.")
            return [*new.values()]

        return await self.try_live(key, await self._components.change(write), ctx)

    async def save_call(self, key: Key, start: str, expectation: Json, ctx: Context) -> CasesAdded:
        """Hold out a recorded call, with its files and the replies that it got."""

        def read(tx: Transaction) -> Json:
            known = (each.recorded_call for each in visible_calls(tx, key, ctx.user, None))
            whole_id = complete_case_id(start, known, f"a recorded call of the {key}")
            (call,) = visible_calls(tx, key, ctx.user, whole_id)
            if call.omitted_files:
                raise InvalidRequest(f"{call.omitted_files[0]} was not kept with it. Write the case by hand.")
            return load_case(tx, whole_id, "recorded").body

        await self._meter.flush()
        body = await self._components.store.read(read)
        case = {"arguments": body["arguments"], "files": body["files"]}
        if http := as_case_keys(Requests.recorded(body)).get("http"):
            case["http"] = http
        return await self.add(key, [expectation | case], ctx)

    async def restore(self, key: Key, start: str, ctx: Context) -> CasesAdded:
        def write(tx: Transaction) -> list[Case]:
            read_component(tx, key)
            case_id = complete_case_id(start, retired_cases(tx, key), f"a retired case of the {key}")
            reinstate_cases(tx, key, [case_id])
            self._announce(tx, key, "case_restored", ctx, case=case_id[:MIN_ID_CHARS])
            is_operators = held_out_cases(tx, key, None).get(case_id) == "operator"
            cases = [load_case(tx, case_id)] if is_operators else []
            refuse_contradictions(tx, key, cases)
            return cases

        tried = await self.try_live(key, await self._components.change(write), ctx)
        return tried.model_copy(update={"added": 1})

    async def try_live(self, key: Key, new: Sequence[Case], ctx: Context) -> CasesAdded:
        cases = [replace(case, origin="operator") for case in new]
        try:
            failed = await self._later.try_live(self._families[key.kind], key, cases, ctx)
        except Unavailable:
            raise Unavailable("The cases are saved, but could not be run on the live version.") from None
        return CasesAdded(added=len(new), live_failures=fitting(failed))

    def _announce(
        self,
        tx: Transaction,
        key: Key,
        change: Change,
        ctx: Context,
        case: str | None = None,
        reason: str = "",
    ) -> None:
        event = ExtensionUpdated(
            kind=key.kind, name=key.name, change=change, by=ctx.user.name, case=case, reason=reason
        )
        announce(self._log, tx, event)


def refuse_contradictions(tx: Transaction, key: Key, cases: Sequence[Case]) -> None:
    """Compare with operators' cases only, since an operator may contradict an author or the examiner."""
    held = held_out_cases(tx, key, None)
    known = {each: load_case(tx, each) for each, origin in held.items() if origin == "operator"}
    numbers = {case.id: number for number, case in reversed([*enumerate(cases, 1)])}
    others = [case for case in known.values() if case.id not in numbers]
    for case, other in find_contradictions(cases, others):
        label, why = f"Case {numbers[case.id]}", "they have the same input, and expect different things"
        if other.id in numbers:
            raise InvalidRequest(f"{label} contradicts case {numbers[other.id]}: {why}.")
        raise Conflict(
            f"{label if len(cases) > 1 else 'It'} contradicts the held-out case {other.id[:MIN_ID_CHARS]}: "
            f"{why}. If that one is wrong, retire it first."
        )
