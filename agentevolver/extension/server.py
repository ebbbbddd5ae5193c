"""`Extensions`: the lifecycle of everything that agents and people write at run time."""

import json
from collections.abc import Sequence
from dataclasses import replace

from agentevolver.approval import Approvals, Ask
from agentevolver.capability import Context, Kind, User
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.model import Models
from agentevolver.sandbox import Sandbox
from agentevolver.store import Transaction

from .canonical import clip, counted
from .casebook import ever_inherited
from .checks import verdict_of
from .controls import Controls
from .drafts import DraftConsent
from .examiner import Charge, Examiner
from .family import Family
from .gate import Findings, Gate
from .intake import Intake
from .kinds.tool.calling import EvolvedTools
from .kinds.tool.family import ToolFamily
from .kinds.tool.runner import ToolRunner
from .ledger import Ledger, component_row, version_row
from .meter import Meter
from .permits import Permits
from .privacy import without_private
from .probation import Probation
from .reports import Reports
from .requests import OpenRequests
from .reviews import Reviews
from .search import MAX_SIMILAR, described_alike
from .shelf import Shelf
from .stack import Stacks, live_digest
from .types import Author, Json, Key, Proposal, ProposalReport, Submission, Verification, Version
from .verdicts import Verdicts, displaces_an_operators, is_fit_for_draft, make_draft

MAX_BRIEFED_REJECTIONS = 3
MAX_BRIEFED_CHARS = 400


class Extensions:
    def __init__(
        self, log: Log, config: Config, sandbox: Sandbox, models: Models, approvals: Approvals, charge: Charge
    ) -> None:
        self._sandbox = sandbox
        self._approvals = approvals
        self._config = config
        self.charge = charge
        self.ledger = ledger = Ledger(log.store)
        self.shelf = Shelf(ledger, log, config)
        self.stacks = Stacks(ledger, log)
        self.meter = Meter(ledger)
        self.probation = Probation(ledger, log, self.stacks, self.meter)
        self.permits = Permits(ledger, log, config, sandbox)
        self.reports = Reports(ledger, config, self.meter)
        self.reviews = Reviews(ledger)
        self._intake = Intake(ledger, log, config)
        self._gate = Gate(ledger, config, Examiner(ledger, log, config, models, charge), self.meter)
        self._verdicts = Verdicts(log, config, self.stacks)
        self._requests = OpenRequests(log, approvals)
        self._consent = DraftConsent(ledger, self.shelf, approvals, self._requests)
        self.controls = Controls(ledger, log, self._verdicts)

        self.runner = runner = ToolRunner(sandbox, self.permits, ledger, config)
        self.tools = EvolvedTools(runner, self.shelf, self.meter, self.probation, log)
        """The source to add to the runtime's catalogue of tools."""
        self.families: dict[Kind, Family] = {"tool": ToolFamily(runner)}
        """`add_kinds` adds the other three, given the catalogues that they join."""

    async def start(self) -> None:
        """Nothing is loaded, and no process started, until a component is used."""

    async def close(self) -> None:
        await self._requests.close()
        await self.meter.close()

    async def generation(self) -> int:
        """Return the number that pins a task to the versions that are live now."""
        return await self.shelf.generation()

    async def briefing(self, ctx: Context) -> str:
        """Return what an agent should know at the start of a task. Usually that is nothing."""
        rejected = await self.ledger.store.all(
            "SELECT component, number, rejection FROM versions WHERE author_stream = ? "
            "AND rejection IS NOT NULL ORDER BY verification DESC LIMIT ?",
            (ctx.session_id, MAX_BRIEFED_REJECTIONS),
        )
        lines = [
            f"An operator rejected your version {row['number']} of the {Key.parse(row['component'])}: "
            f"{clip(json.loads(row['rejection']), MAX_BRIEFED_CHARS)}"
            for row in rejected
        ]
        unlisted = sum([await self.shelf.unlisted(kind, ctx) for kind in self.families])
        if unlisted and ctx.rights.allows("tool", "find_component"):
            lines.append(f"{unlisted} more components are not listed. Use find_component before writing one.")
        return "\n".join(lines)

    async def propose(
        self, proposal: Proposal, author: Author, ctx: Context, *, examine: bool = False
    ) -> ProposalReport:
        """Store a version and check it. In a task, wait for any grant; elsewhere, only ask for it."""
        family = self.families[proposal.key.kind]
        if family.runs_code:
            self.permits.admit(ctx.user)
        if ctx.call_id is not None:  # The executor does not look at the mode again when it resumes a call.
            await self._approvals.refuse_in_plan(f"propose_{family.kind}", ctx)
        version, submission = await self._intake.accept(family, proposal, author, ctx)
        examine = examine or author.kind == "agent"
        if version.grants.network and await self.permits.permitted(version):
            await self._authorize_network(version, proposal.cases, ctx)
        report = await self._check(version, submission, ctx, examine=examine, by_author=True)
        if report.verdict != "needs_grant":
            return report
        if ctx.task_id is None:
            return await self._ask_later(version, report, ctx, examine)
        request = self.permits.request(version).model_copy(update={"mutates": True})
        answer = await self._approvals.ask(request, ctx)
        if not answer.allowed:
            return report.model_copy(update={"notes": (*report.notes, f"Not granted. {answer.refusal}")})
        await self.permits.grant(version, answer.by or ctx.user.name)
        await self._approvals.refuse_in_plan(f"propose_{family.kind}", ctx)
        return await self._check(version, submission, ctx, examine=examine, by_author=True)

    async def verify(self, key: Key, digest: str, ctx: Context, *, examine: bool = False) -> ProposalReport:
        """Check a version again for an operator, with the cases that it last came with."""
        version = await self.ledger.version(key, digest)
        await self._requests.answered(digest)
        await self.ledger.change(
            lambda tx: tx.execute("UPDATE versions SET rejection = NULL WHERE digest = ?", (digest,))
        )
        report = await self._check_again(version, ctx, examine)
        if report.verdict == "needs_grant":
            return await self._ask_later(version, report, ctx, examine)
        return report

    async def grant(self, key: Key, digest: str, ctx: Context) -> ProposalReport:
        version = await self.ledger.version(key, digest)
        await self.permits.grant(version, ctx.user.name)
        try:
            return await self._check_again(version, ctx, examine=False)
        finally:
            await self._requests.respond(digest, "allow_once", "", ctx.user)

    async def reject(self, key: Key, digest: str, reason: str, user: User) -> None:
        await self.controls.reject(key, digest, reason, user.name)
        await self._requests.respond(digest, "reject", reason, user)

    async def hold_out(self, key: Key, cases: Sequence[Json], ctx: Context) -> int:
        family = self.families[key.kind]
        family.check_name(key.name)
        return await self.controls.hold_out(key, await self._intake.cases(family, cases, ctx), ctx.user.name)

    async def _authorize_network(self, version: Version, cases: list[Json], ctx: Context) -> None:
        """Hold the gate to the session's mode. With an earlier grant, a proposal's cases are real calls."""
        if await self._approvals.refuse_in_plan(version.name, ctx) == "ask":
            ask = Ask(
                kind="tool",
                prompt=f"The {version.key} has the whole network, and its own and inherited cases will use "
                "it for real.",
                name=f"propose_{version.kind}",
                arguments=version.ref | {"cases": cases},
                scope=f"checks of {version.name} v{version.version}",
                mutates=True,
            )
            refusal = f"Checking {version.name} needs approval, and was not done."
            await self._approvals.require(ask, f"gate:{version.digest}", ctx, refusal)

    async def _ask_later(
        self, version: Version, report: ProposalReport, ctx: Context, examine: bool
    ) -> ProposalReport:
        async def granted(by: str) -> None:
            if not await self.permits.permitted(version):
                await self.permits.grant(version, by)
                await self._check_again(version, replace(ctx, user=User(by, "operator")), examine)

        approval_id = await self._requests.raise_for(
            version.digest, self.permits.request(version), ctx, granted
        )
        return report.model_copy(update={"approval_id": approval_id})

    async def _check_again(self, version: Version, ctx: Context, examine: bool) -> ProposalReport:
        row = await self.ledger.store.read(lambda tx: version_row(tx, version.key, version.digest))
        submission = Submission.model_validate_json(row["submission"])
        examine = examine or submission.author.kind == "agent"
        return await self._check(version, submission, ctx, examine=examine, by_author=False)

    async def _check(
        self, version: Version, submission: Submission, ctx: Context, *, examine: bool, by_author: bool
    ) -> ProposalReport:
        family = self.families[version.kind]
        waits = bool(family.runs_code or version.grants) and not await self.permits.permitted(version)
        if waits:
            footing = await self._gate.footing(version.key, submission, ctx.user)
            findings = Findings(footing).stop("Nothing runs until an operator grants what it asks for.")
        else:
            # An operator can read the held-out cases, so counting their tries would protect nothing.
            costs_try = by_author and submission.author.kind != "operator"
            findings = await self._gate.run(
                family, version, submission, ctx, examine=examine, costs_try=costs_try
            )
        live = findings.footing.live
        unnumbered = Verification(
            **version.ref,
            verification_id=0,
            verdict="needs_grant" if waits else verdict_of(findings.checks),
            checks=self._config.redactor.redact_data([check.model_dump() for check in findings.checks]),
            base=live.digest if live else None,
            contract=findings.contract,
            sandbox=self._sandbox.level,
            packages=self.permits.pins(version),
            author=submission.author,
            reason=submission.reason,
            retire=submission.retire,
            similar=() if live else await self._similar(version, findings, ctx),
            created_at="",
        )

        def conclude(tx: Transaction) -> tuple[ProposalReport, bool]:
            verification = self._verdicts.record(tx, unnumbered, submission.cases, findings.statuses)
            asks = is_fit_for_draft(tx, verification) and displaces_an_operators(tx, verification)
            draft = not asks and make_draft(
                tx, verification, findings.footing.generation, by_author=by_author
            )
            objection = self._verdicts.apply_policy(tx, version, verification, findings.statuses)
            report = ProposalReport(
                **dict(without_private(tx, verification.without_secrets(), ctx.user)),
                live=live_digest(tx, version.key),
                draft=draft,
                notes=_notes(tx, verification, submission, objection),
            )
            return report, asks

        report, asks = await self.ledger.change(conclude)
        return await self._consent.obtain(report, ctx) if asks and by_author else report

    async def _similar(self, version: Version, findings: Findings, ctx: Context) -> tuple[str, ...]:
        others = [each for each in await self.shelf.available(version.kind, ctx) if each.key != version.key]
        twins = await self.ledger.store.all(
            "SELECT digest FROM versions WHERE shape = (SELECT shape FROM versions WHERE digest = ?)",
            (version.digest,),
        )
        digests = {row["digest"] for row in twins}
        description = findings.contract.description if findings.contract else version.description
        names = [
            *(each.key.name for each in others if each.digest in digests),
            *described_alike(description, others),
        ]
        return tuple(dict.fromkeys(names))[:MAX_SIMILAR]


def _notes(
    tx: Transaction, verification: Verification, submission: Submission, objection: str | None
) -> tuple[str, ...]:
    notes = []
    is_live = verification.base == verification.digest and verification.verdict == "passed"
    if is_live and (new := set(submission.cases).difference(ever_inherited(tx, verification.key))):
        notes.append(
            f"Later versions will not inherit {counted(len(new), 'new case')}: "
            "only an operator adds cases to a version that is live."
        )
    if rejection := version_row(tx, verification.key, verification.digest)["rejection"]:
        notes.append(f"An operator rejected this very version, so it cannot be used: {json.loads(rejection)}")
    is_fit = verification.verdict in ("passed", "disputed") and not is_live
    if is_fit and submission.author.session_id and component_row(tx, verification.key)["locked"]:
        notes.append(
            f"The {verification.key} is locked, so this version cannot be used until it is promoted."
        )
    if verification.similar:
        names = ", ".join(verification.similar)
        notes.append(f"It seems to repeat {names}. Use that, or revise it by proposing under its name.")
    if objection:
        notes.append(f"It was not promoted automatically, because {objection}.")
    return tuple(notes)
