"""The cases of a version that has hosts: keeping their reads, and comparing their requests."""

from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from agentevolver.component import (
    Broken,
    Case,
    CaseResult,
    Components,
    Json,
    Requests,
    clip,
    counted,
    keep_reads,
    request_changes,
    show,
)

from .types import Bench, Candidate, Family

EXAMINER_GUIDE = (
    'It calls a web API, and runs offline. Give each case "http": [{"method": ..., "url": ..., '
    '"status": ..., "json": <the reply>}], an answer to each request, modelled on sample_answers.'
)
MAX_SAMPLES = 6
_SAMPLE_CHARS = 1500
_WAITS = "It reads from a host, which it may do once after the grant."
_NEVER_ANSWERED = "It has no answers for its requests, so the live version cannot pass it offline either."
_TOO_LARGE = "A reply was too large to keep, so later versions cannot run this case. Give it a short `http`."
_NEW_REQUEST = (
    "It makes a request that this inherited case cannot answer. If that is a read, give the same case among "
    "your own. If it is a write, retire the case, and give one whose `http` answers it."
)


class ApiCases:
    """Runs cases for one run of the gate. For a version without hosts it adds nothing."""

    def __init__(self, components: Components, family: Family, candidate: Candidate) -> None:
        self._components = components
        self._family = family
        self._candidate = candidate
        self._runs: dict[str, tuple[Case, Requests]] = {}

    async def run(self, bench: Bench, case: Case) -> CaseResult:
        result, requests = await bench.run(case), bench.last_requests()
        if case.reads_for and not self._candidate.granted and _began_with_a_read(requests):
            return result.model_copy(update={"status": "skipped", "actual": "", "detail": _WAITS})
        # An error is kept only if the case expected it. Otherwise a wrong token would fail it for good.
        read = [
            each
            for each in requests.exchanges
            if each.sent
            and each.reply
            and (each.reply.status < HTTPStatus.BAD_REQUEST or result.status == "passed")
        ]
        whole = [each for each in read if each.reply and not each.reply.truncated]
        answers, key = (*case.answers, *whole), self._candidate.version.key
        if whole and (author := case.reads_for):
            await self._components.change(lambda tx: keep_reads(tx, key, case.id, author, answers))
        self._runs[case.id] = replace(case, answers=answers, reads_for=None), requests
        if len(whole) < len(read):
            return result.model_copy(update={"detail": result.detail or _TOO_LARGE})
        return result

    async def compared(self, bench: Bench, results: Sequence[CaseResult]) -> list[CaseResult]:
        """Run inherited cases on the live version too, offline, and say what this one sends differently."""
        version, live = self._candidate.version, self._candidate.live
        if live is None or version.grants.network or not (version.grants.hosts or live.grants.hosts):
            return [*results]
        async with self._family.bench(replace(self._candidate, version=live), secret=True) as earlier:
            try:
                return [await self._compared(bench, earlier, each, live.grants.network) for each in results]
            except Broken:
                return [*results]

    async def _compared(self, bench: Bench, earlier: Bench, result: CaseResult, unseen: bool) -> CaseResult:
        if result.status == "skipped":
            return result
        case, now = self._runs[result.case_id]
        passed, before = (await earlier.run(case)).status == "passed", earlier.last_requests()
        if now.unanswered and not passed:
            return result.model_copy(update={"status": "skipped", "actual": "", "detail": _NEVER_ANSWERED})
        if unseen or before.unanswered or not request_changes(before.asked, now.asked):
            return result
        # Between two runs of the live version, so that a time or a random id is not taken for a change.
        await bench.run(case)
        await earlier.run(case)
        changes = request_changes(before.asked, bench.last_requests().asked, earlier.last_requests().asked)
        status = "changed" if changes and result.status == "passed" else result.status
        detail = _NEW_REQUEST if now.unanswered else result.detail
        return result.model_copy(update={"status": status, "request_changes": changes, "detail": detail})


def offline_summary(results: Sequence[CaseResult]) -> str:
    """Say how many cases could not be run offline, and why."""
    skipped = [each.detail for each in results if each.status == "skipped"]
    reasons = {
        _WAITS: "must read from its hosts, after the grant",
        _NEVER_ANSWERED: "had no answers to run on",
    }
    return " ".join(
        f"{counted(skipped.count(detail), 'case')} {words}."
        for detail, words in reasons.items()
        if detail in skipped
    )


def waits_for_reads(results: Sequence[CaseResult]) -> bool:
    return any(each.status == "skipped" and each.detail == _WAITS for each in results)


def sample_answers(own: Sequence[Case]) -> list[str]:
    """Return what the hosts answer, as far as the author's cases show, and nothing that those expect."""
    entries: list[Json] = [each for case in own for each in case.body.get("http", ())]
    entries += [
        {"method": each.request.method, "url": each.request.url, "status": reply.status}
        | {"body": clip(reply.body, _SAMPLE_CHARS)}
        for case in own
        for each in case.answers
        if (reply := each.reply) and not reply.binary
    ]
    return [*dict.fromkeys(show(each, _SAMPLE_CHARS) for each in entries)][:MAX_SAMPLES]


def _began_with_a_read(requests: Requests) -> bool:
    """Whether the first thing to go wrong was a read without an answer. The rest may follow from that."""
    first = requests.refusals[0] if requests.refusals else None
    return bool(first and first.reason == "unanswered" and first.request and not first.request.is_write)
