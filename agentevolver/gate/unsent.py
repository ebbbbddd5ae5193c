"""Inherited cases of a version that has the whole network, where each run could change something for real."""

from collections.abc import Sequence
from dataclasses import replace

from agentevolver.component import Broken, Case, CaseResult, counted

from .types import Candidate, Family

NOT_SENT = "It needs the network, and was not sent again."


async def run_unsent(family: Family, candidate: Candidate, cases: Sequence[Case]) -> dict[str, CaseResult]:
    """Run cases without the network. A failure counts only where the live version passes without it too."""
    async with family.bench(candidate, secret=True) as bench:
        results = {case.id: await bench.run(case) for case in cases}
    if candidate.live is None:
        return results
    async with family.bench(replace(candidate, version=candidate.live), secret=True) as bench:
        for case in cases:
            if results[case.id].status != "failed":
                continue
            try:
                needs_network = (await bench.run(case)).status != "passed"
            except Broken:
                continue
            if needs_network and candidate.live.grants.reaches_out:
                update = {"status": "skipped", "actual": "", "detail": NOT_SENT}
                results[case.id] = results[case.id].model_copy(update=update)
    return results


def unsent_summary(results: Sequence[CaseResult]) -> str:
    count = sum(each.status == "skipped" and each.detail == NOT_SENT for each in results)
    words = f"{counted(count, 'case')} would use the network for real, which only an operator can ask for."
    return words if count else ""
