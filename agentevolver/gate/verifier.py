"""From a stored version to a recorded verdict, and the report for its author."""

from agentevolver.capability import Context
from agentevolver.component import (
    MAX_SIMILAR,
    Components,
    LiveVersions,
    Permits,
    ProposalReport,
    Submission,
    Verification,
    Version,
    counted,
    described_alike,
    digests_of_same_shape,
    ever_inherited_cases,
    live_digest,
    read_component,
    version_status,
)
from agentevolver.config import Config
from agentevolver.sandbox import Sandbox
from agentevolver.store import Transaction

from .checks import verdict_of
from .differences import save_differences
from .privacy import without_private
from .server import Findings, Gate
from .types import Family
from .verdicts import Verdicts, is_fit_for_draft, make_draft, replaces_operators_version


class Verifier:
    def __init__(
        self,
        components: Components,
        live_versions: LiveVersions,
        permits: Permits,
        gate: Gate,
        verdicts: Verdicts,
        config: Config,
        sandbox: Sandbox,
    ) -> None:
        self._components = components
        self._live_versions = live_versions
        self._permits = permits
        self._gate = gate
        self._verdicts = verdicts
        self._config = config
        self._sandbox = sandbox

    async def verify(
        self,
        family: Family,
        version: Version,
        submission: Submission,
        ctx: Context,
        *,
        examine: bool,
        by_author: bool,
        resend: bool = False,
        paid: bool = False,
    ) -> tuple[ProposalReport, bool]:
        """Run the gate and act on its verdict. Return the report, and whether a draft needs consent.

        `paid` says that the offline run before the grant has already taken one of the author's tries.
        """
        await self._permits.carry_over(version)
        waits = bool(family.runs_code or version.grants) and not await self._permits.permitted(version)
        if waits and not await self._permits.may_be_tried(version):
            inputs = await self._gate.inputs(version, submission, ctx.user)
            findings = Findings(inputs).stop("Nothing runs until an operator grants what it asks for.")
        else:
            # An operator can read the held-out cases, so counting their tries would protect nothing.
            costs_try = by_author and not paid and submission.author.kind != "operator"
            findings = await self._gate.run(
                family,
                version,
                submission,
                ctx,
                examine=examine,
                costs_try=costs_try,
                resend=resend,
                granted=not waits,
            )
        live = findings.inputs.live
        unnumbered = Verification(
            **version.ref,
            verification_id=0,
            verdict="needs_grant" if waits and not findings.failed else verdict_of(findings.checks),
            checks=self._config.redactor.redact_data([check.model_dump() for check in findings.checks]),
            base=live.digest if live else None,
            contract=findings.contract,
            sandbox=self._sandbox.level,
            packages=self._permits.pins(version),
            author=submission.author,
            reason=submission.reason,
            retire=submission.retire,
            similar=() if live else await self._similar(version, findings, ctx),
            used=findings.used,
            dependents=findings.dependents,
            created_at="",
        )

        def conclude(tx: Transaction) -> tuple[ProposalReport, bool]:
            verification = self._verdicts.record(tx, unnumbered, submission.cases, findings.statuses)
            save_differences(tx, version.key, version.digest, findings.differences)
            asks = is_fit_for_draft(tx, verification) and replaces_operators_version(tx, verification)
            draft = not asks and make_draft(tx, verification, findings.inputs.generation, by_author=by_author)
            objection = self._verdicts.apply_policy(
                tx, version, verification, findings.statuses, findings.doubt
            )
            report = ProposalReport(
                **dict(without_private(tx, verification.without_secrets(), ctx.user)),
                live=live_digest(tx, version.key),
                draft=draft,
                notes=_notes(tx, verification, submission, objection),
            )
            return report, asks

        return await self._components.change(conclude)

    async def _similar(self, version: Version, findings: Findings, ctx: Context) -> tuple[str, ...]:
        others = [
            each for each in await self._live_versions.available(version.kind, ctx) if each.key != version.key
        ]
        digests = await self._components.store.read(lambda tx: digests_of_same_shape(tx, version.digest))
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
    if is_live and (new := set(submission.cases).difference(ever_inherited_cases(tx, verification.key))):
        notes.append(
            f"Later versions will not inherit {counted(len(new), 'new case')}: "
            "only an operator adds cases to a version that is live."
        )
    if rejection := version_status(tx, verification.key, verification.digest).rejection:
        notes.append(f"An operator rejected this very version, so it cannot be used: {rejection}")
    is_fit = verification.verdict in ("passed", "disputed") and not is_live
    if is_fit and submission.author.session_id and read_component(tx, verification.key).locked:
        notes.append(
            f"The {verification.key} is locked, so this version cannot be used until it is promoted."
        )
    if verification.similar:
        names = ", ".join(verification.similar)
        notes.append(f"It seems to repeat {names}. Use that, or revise it by proposing under its name.")
    if objection:
        notes.append(f"It was not promoted automatically, because {objection}.")
    return tuple(notes)
