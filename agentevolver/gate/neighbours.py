"""The components around a candidate: those that it uses, and those that use it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from agentevolver.capability import Kind, User
from agentevolver.component import (
    Broken,
    Case,
    CaseResult,
    Check,
    Components,
    Composition,
    Contract,
    EvolutionSettings,
    Key,
    Version,
    counted,
    held_out_cases,
    hidden_from,
    inherited_cases,
    listed,
    live_users,
    load_case,
    load_version,
    with_kept_reads,
)
from agentevolver.config import Config
from agentevolver.store import Transaction
from agentevolver.tool import MAX_DEPTH

from .benches import hidden_bench
from .checks import skipped, tally
from .types import Candidate, Family, Viewpoint

FAILS_ANYWAY = "It fails without this version too."


@dataclass(frozen=True, slots=True)
class _Dependent:
    version: Version
    cases: list[Case]
    held_out: list[Case]
    private: bool
    """Whether the candidate's author may not see some of the cases."""


@dataclass(slots=True)
class DependentResults:
    """How the cases of a component's live users went with its revision."""

    digests: tuple[str, ...]
    results: list[CaseResult] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    summary: str = ""

    @property
    def check(self) -> Check:
        if not self.digests:
            return skipped("dependents", "No live component uses it.")
        check = tally("dependents", self.results, self.lacks)
        return check.model_copy(update={"detail": f"{check.detail} {self.summary}".strip()})


class Neighbours:
    def __init__(self, components: Components, composition: Composition, config: Config) -> None:
        self._components = components
        self._composition = composition
        self._config = config
        self.families: dict[Kind, Family] = {}
        """`kinds` fills this in, since it is wired after the gate."""

    async def placed(self, candidate: Candidate, author_session: str | None) -> Candidate:
        """Choose the session whose drafts it is tried with: the caller's, or its author's if need be."""
        session_id = candidate.ctx.session_id
        below = await self._composition.below(candidate.version.uses, replace(candidate.ctx, generation=None))
        if session_id is None and not all(each.exists for each in below):
            session_id = author_session
        return replace(candidate, viewpoint=Viewpoint(session_id))

    async def check_declared(self, candidate: Candidate) -> dict[str, str]:
        """Return the digest of each component below it. Raises `Broken` for what cannot be had."""
        version, most_s = candidate.version, self._config.section(EvolutionSettings).max_timeout_s
        if (version.timeout_s or 0) > most_s:
            raise Broken(f"timeout_s may be at most {most_s:g}, which is evolution.max_timeout_s.")
        ctx = replace(candidate.ctx, session_id=candidate.viewpoint.session_id, generation=None)
        below = await self._composition.below(version.uses, ctx)
        for used in below:
            path = " -> ".join((version.name, *used.path))
            if (used.entry.key if used.entry else Key("tool", used.name)) == version.key:
                raise Broken(f"It would use itself, and such a cycle is refused: {path}.")
            if not used.exists:
                raise Broken(f"It uses {used.name}, and there is no such tool: {path}. Propose that first.")
            if len(used.path) > MAX_DEPTH:
                raise Broken(f"Calls may be nested {MAX_DEPTH} deep, and this is deeper: {path}.")
        return {used.entry.key.id: used.entry.digest for used in below if used.entry}

    async def run_dependents(
        self, candidate: Candidate, contract: Contract, spend_try: Callable[[], Awaitable[str | None]]
    ) -> DependentResults:
        """Run the cases of every live user with the candidate in place, and without the network."""
        revision, ctx = candidate.version, candidate.ctx
        users = await self._components.store.read(lambda tx: _dependents(tx, revision.key, ctx.user))
        found = DependentResults(tuple(each.version.digest for each in users))
        # Whether a case passed says something of its data, and the candidate's code is given that data.
        if any(each.private for each in users) and (spent := await spend_try()):
            found.lacks.append(spent)
            return found
        broken = []
        for user in users:
            as_it_is = Candidate(user.version, user.version, ctx)
            results = await self._compare(user, as_it_is, Viewpoint(revision=(revision, contract)))
            shown, secret = results[: len(user.cases)], results[len(user.cases) :]
            name = user.version.name
            found.results += [each.model_copy(update={"given": f"{name} {each.given}"}) for each in shown]
            if failures := sum(each.status == "failed" for each in secret):
                found.lacks.append(f"{counted(failures, 'held-out case')} of {name} failed.")
            broken += [name] * any(each.status == "failed" for each in results)
        if broken:
            found.summary = f"It breaks {listed(broken)}."
        elif users:
            found.summary = _all_well(revision, [each.version.name for each in users])
        return found

    async def _compare(self, user: _Dependent, as_it_is: Candidate, revised: Viewpoint) -> list[CaseResult]:
        """Run a dependent's cases. A failure counts only if the case passes without the revision."""
        family, results = self.families[user.version.kind], []
        async with (
            hidden_bench(family, replace(as_it_is, viewpoint=revised)) as after,
            hidden_bench(family, as_it_is) as before,
        ):
            for case in (*user.cases, *user.held_out):
                try:
                    result = await after.run(case)
                    if result.status == "failed" and (await before.run(case)).status != "passed":
                        result = result.model_copy(update={"status": "skipped", "detail": FAILS_ANYWAY})
                except Broken as error:
                    result = CaseResult(case_id=case.id, status="skipped", detail=str(error))
                results.append(result)
        return results


def _dependents(tx: Transaction, key: Key, user: User) -> list[_Dependent]:
    found = []
    for outline, _ in live_users(tx, key):
        inherited = inherited_cases(tx, outline.key)
        held_out = held_out_cases(tx, outline.key, None)
        secret = [load_case(tx, each, origin) for each, origin in held_out.items() if origin == "operator"]
        found.append(
            _Dependent(
                load_version(tx, outline.key, outline.digest),
                [
                    with_kept_reads(tx, outline.key, load_case(tx, each), user.name, own=False)
                    for each in inherited
                ],
                secret,
                private=bool(secret or hidden_from(tx, outline.key, inherited, user)),
            )
        )
    return found


def _all_well(revision: Version, users: list[str]) -> str:
    said = f"It is used by {listed(users)}."
    if revision.runs_in_cases:
        return said
    return f"{said} Their cases answer for it, so only the arguments that they give it were checked."
