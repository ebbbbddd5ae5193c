"""From a finished task to its signs, and from the third sign to a suggestion."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agentevolver.agent import DELTAS, TaskCompleted
from agentevolver.capability import Context, NotFound
from agentevolver.component import CatalogueEntry, clip, live_digest
from agentevolver.config import Config
from agentevolver.event import RUNTIME_STREAM, Event, Log, find_events, read_whole
from agentevolver.session import task_origins
from agentevolver.store import Transaction, new_id
from agentevolver.undo import TaskUndone

from . import tables
from .likeness import group_to_join, keys_of, of_words, of_work, stray_in, two_like
from .server import Suggestions, describe
from .terms import asked_terms
from .types import (
    Decision,
    FinishedTask,
    LearningSettings,
    Sign,
    SuggestionKind,
    SuggestionMade,
    SuggestionsChanged,
    Terms,
    are_enough,
)
from .work import Work, read_work

MAX_SAID_CHARS = 400
MAX_SCRIPT_CHARS = 4000
MAX_TERMS = 300
COMPARED_IN_GROUP = 4
_END = 2**62
_CORRECTING_WORDS = "no nope wrong stop don't not never always instead told said"
_LINES: dict[SuggestionKind, str] = {
    "repeated_work": "You have had this done {count} times. It could become a tool or a skill.",
    "repeated_correction": "You have made this correction {count} times. It could be remembered.",
    "crashing_tool": "One tool has now crashed in {count} of your tasks. It could be repaired.",
    "worked_around_tool": "A script has now stood in for one tool {count} times. The tool could be revised.",
}


def events_of(tx: Transaction, session_id: str, task_id: str, seq_no: int) -> list[Event]:
    ends = find_events(tx, session_id, [TaskCompleted.type], after_seq=seq_no, task_id=task_id, limit=1)
    events = read_whole(tx, session_id, seq_no - 1, ends[0].seq_no + 1 if ends else _END, DELTAS)
    return [event for event in events if event.task_id == task_id]


@dataclass
class Noticer:
    log: Log
    config: Config
    suggestions: Suggestions

    async def after_task(self, ctx: Context, ending: object) -> bool:
        """Return whether the task left a sign."""
        is_own = ctx.asked_by in (None, ctx.user.name)
        if self.config.section(LearningSettings).mode == "off" or not (
            isinstance(ending, TaskCompleted) and is_own
        ):
            return False
        with self.suggestions.noticing(ctx.user.name), suppress(NotFound):  # Its session is being deleted.
            found = await self.log.store.read(lambda tx: _read(tx, ctx))
            if found is None:
                return False
            events, follows_an_answer = found
            work = await asyncio.to_thread(read_work, events)
            task = FinishedTask(
                *(events[0].task_id or "", events[0].stream, ctx.user.name, events[0].seq_no),
                finished_ms=events[-1].time_ms,
                duration_ms=events[-1].time_ms - events[1].time_ms,
                steps=work.steps,
                usage=ending.usage,
            )
            signs = await asyncio.to_thread(list, signs_in(task, work, follows_an_answer))
            live = await self.suggestions.live(ctx.user)
            work.used |= {each.digest for each in live if each.key.id in work.loaded}
            if signs or work.used:
                await self.log.store.write(lambda tx: self._record(tx, task, work, signs, live))
            return bool(signs)
        return False

    def _record(
        self,
        tx: Transaction,
        task: FinishedTask,
        work: Work,
        signs: Sequence[Sign],
        live: Sequence[CatalogueEntry],
    ) -> None:
        tx.lock(f"learning:{task.owner}")
        self.log.hold(tx, task.session_id)
        undos = find_events(tx, task.session_id, [TaskUndone.type], after_seq=task.seq_no)
        own = [each.payload for each in undos if each.payload["task_id"] == task.task_id]
        if not tables.save_task(tx, task, work.used, undone=bool(own) and not own[-1]["redo"]):
            return
        for decision in [each for sign in signs for each in file_sign(tx, sign)]:
            if (shown := describe(tx, decision, live)) and shown.status == "open":
                text = _LINES[decision.kind].format(count=len(shown.task_ids))
                made = SuggestionMade(
                    suggestion_id=decision.id, kind=decision.kind, task_id=task.task_id, text=text
                )
                self.log.record(tx, task.session_id, made)
                self.log.record(tx, RUNTIME_STREAM, SuggestionsChanged())


def _read(tx: Transaction, ctx: Context) -> tuple[list[Event], bool] | None:
    """Return the events of a task that a person asked for, and whether an answer came before it."""
    origins = task_origins(tx, [ctx.task_id or ""])
    if not origins or tables.accepted_in(tx, ctx.session_id):
        return None
    (origin,) = origins
    events = events_of(tx, origin.session_id, origin.task_id, origin.seq_no)
    if events[0].payload.get("generated") or events[0].payload.get("summary_only"):
        return None
    (first,) = find_events(tx, origin.session_id, [TaskCompleted.type], limit=1)
    return events, first.seq_no < origin.seq_no


def signs_in(task: FinishedTask, work: Work, follows_an_answer: bool) -> Iterator[Sign]:
    """Yield a task's signs. One that belongs to a group of like tasks has no subject yet."""
    if not work.steps:  # One call, as a schedule makes, counts only as a use.
        return
    said, script = _one_line(work.request), clip(work.script, MAX_SCRIPT_CHARS)
    if work.is_candidate:
        bounded = Terms(*(frozenset(sorted(each)[:MAX_TERMS]) for each in work.terms))
        yield Sign(task, "repeated_work", "", said, bounded, script)
    if work.crashed:
        digest, call_id = next(iter(work.crashed.items()))
        yield Sign(task, "crashing_tool", digest, said, call_id=call_id)
    elif work.worked_around:
        yield Sign(task, "worked_around_tool", work.worked_around, said, script=script)
    if correction := work.correction(follows_an_answer=follows_an_answer):
        terms = asked_terms(correction) - asked_terms(_CORRECTING_WORDS)
        if len(terms) > 1:
            yield Sign(task, "repeated_correction", "", _one_line(correction), Terms(terms))


def file_sign(tx: Transaction, sign: Sign) -> Iterator[Decision]:
    """Store a sign in its group, and yield each suggestion that now has enough signs for the first time."""
    owner, keys = sign.task.owner, []
    if not sign.subject:
        keys = keys_of(f"{owner}/{sign.kind}", sign.terms)
        sign = replace(sign, subject=_group_for(tx, sign, keys))
    tables.save_sign(tx, sign, keys)
    decision = tables.undecided(owner, sign.kind, sign.subject)
    if are_enough(tables.signs_of(tx, decision, limit=20)) and tables.add_suggestion(tx, decision):
        yield decision
    if sign.kind == "repeated_work":
        for key in tables.components_from(tx, decision):
            if key.kind == "tool" and (digest := live_digest(tx, key)):
                yield from file_sign(tx, replace(sign, kind="worked_around_tool", subject=digest))


def _group_for(tx: Transaction, sign: Sign, keys: Sequence[int]) -> str:
    """Return the group that a sign joins or starts. Until it has one, its subject is its own task."""
    owner, likeness = sign.task.owner, of_work if sign.kind == "repeated_work" else of_words
    alone: dict[str, Terms] = {}
    groups: dict[str, dict[str, Terms]] = {}
    for each in tables.nearby_signs(tx, owner, sign.kind, keys):
        if each.subject == each.task.task_id:
            alone[each.subject] = each.terms
        elif each.subject not in groups:
            latest = tables.signs_of(tx, tables.undecided(owner, sign.kind, each.subject), COMPARED_IN_GROUP)
            groups[each.subject] = {member.task.task_id: member.terms for member in latest or [each]}
    for name, group in groups.items():
        if stray := stray_in(group, sign.terms, likeness):
            tables.leave_group(tx, stray, sign.kind)
            return name
    if subject := group_to_join([sign.terms], groups, likeness):
        return subject
    if not (others := two_like(sign.terms, alone, likeness)):
        return sign.task.task_id
    subject = group_to_join([sign.terms, *map(alone.__getitem__, others)], groups, likeness) or new_id("w")
    for other in others:
        tables.join_groups(tx, tables.undecided(owner, sign.kind, other), subject)
    return subject


def _one_line(text: str) -> str:
    return clip(" ".join(text[: 2 * MAX_SAID_CHARS].split()), MAX_SAID_CHARS)
