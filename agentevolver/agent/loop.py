"""The loop. It does whatever the log says is next, so starting and resuming are the same thing."""

import asyncio

from agentevolver.model import FILLER, Stop
from agentevolver.tool import Executor

from .calls import run_calls
from .compaction import compact, compact_all, needs_compaction
from .events import MessageCompleted, MessageDiscarded, MessageRejected, RejectionKind
from .output import parse_output
from .replies import callable_in, get_reply, is_stuck
from .run import Run
from .templates import render
from .text_calls import rejection_reason
from .types import Outcome, TaskError

MAX_REPAIRS = 2
MAX_IDLE_ROUNDS = 10
_SUMMARISED = "The conversation was summarised."
_NOTHING_YET = "There is nothing to summarise yet."
_EMPTY = "Your reply was empty. Go on with the task, or give your answer."
_HAS_RESULT = "You already have the result of that call. Answer the request now, in plain words."
_ONLY_REPEATS = "The model kept repeating a call that had worked, and gave no answer."
_ONLY_TEXT = (
    "The model kept writing a tool call as text that could not be run. "
    "Check that its server has tool calling switched on, or choose another model."
)


async def run_loop(run: Run, executor: Executor) -> Outcome:
    """Work until there is an answer, or raise `TaskError`. The history must be up to date with the log."""
    try:
        async with asyncio.timeout_at(run.deadline) as clock:
            while (outcome := await _step(run, executor)) is None:
                await run.catch_up()
            return outcome
    except TimeoutError:
        if clock.expired():
            raise _stopped(run, f"{run.budget.time_s:g} seconds") from None
        raise


async def _step(run: Run, executor: Executor) -> Outcome | None:
    history = run.history
    if history.open_message is not None:
        reason = "The server stopped during this reply."
        run.journal.post(MessageDiscarded(message_id=history.open_message.message_id, reason=reason))
    elif history.summary_only:
        if history.compactions or not history.messages:
            return Outcome(_SUMMARISED if history.compactions else _NOTHING_YET, run.spending.usage, None)
        await compact_all(run)
    elif calls := run.owed:
        await run_calls(run, executor, calls)
    elif answer := history.answer:
        return await _conclude(run, executor, answer)
    elif limit := run.spending.take_step(run.journal.branch, history, run.budget):
        raise _stopped(run, limit)
    elif (
        history.steps
        and history.usage.cost_usd is None
        and (run.budget.cost_usd or run.spending.budget.cost_usd)
    ):
        raise TaskError(
            f"There is a cost limit, but no price for {run.model.id}. Add one to [models.prices]."
        )
    elif history.repeats.idle_rounds >= MAX_IDLE_ROUNDS:
        raise TaskError(f"Stopped: the model's last {MAX_IDLE_ROUNDS} replies only repeated failed calls.")
    elif await needs_compaction(run):
        await compact(run)
    else:
        await get_reply(run, executor)
    return None


async def _conclude(run: Run, executor: Executor, answer: MessageCompleted) -> Outcome | None:
    """Make an outcome of the answer, or send it back for repair."""
    agent, text, output = run.agent, answer.message.text, None
    if answer.stop is Stop.REFUSAL:
        raise TaskError(f"The model refused. {answer.detail or ''}".strip())
    if answer.stop is Stop.MAX_TOKENS and not text.strip():
        raise TaskError("The model used up its output before it answered. Raise max_tokens.")
    if text.strip() in ("", FILLER):
        _send_back(run, answer, "empty", _EMPTY, "The model gave no answer: its replies were empty.")
        return None
    offered = await executor.tools.offered(run.ctx.providing(run))
    if reason := rejection_reason(text, callable_in(text, run, offered), asked=run.history.asked_about_call):
        told = (_HAS_RESULT, _ONLY_REPEATS) if is_stuck(run, offered) else (reason, _ONLY_TEXT)
        _send_back(run, answer, "call", *told)
        return None
    if agent.output_schema is not None:
        try:
            output = parse_output(agent.output_schema, text)
        except ValueError as error:
            reason = f"That answer does not fit the schema: {error}. Answer again, with the JSON alone."
            failure = f"The answer still does not fit the output schema: {error}"
            _send_back(run, answer, "schema", reason, failure)
            return None
    if agent.output_template:
        try:
            text = render(agent.output_template, text=text, output=output)
        except ValueError as error:
            raise TaskError(f"The output template of {agent.name} failed: {error}") from None
    usage = run.history.usage if run.depth else run.spending.usage
    return Outcome(text, usage, output, cut_short=answer.stop is Stop.MAX_TOKENS)


def _send_back(run: Run, answer: MessageCompleted, kind: RejectionKind, reason: str, failure: str) -> None:
    """Give the model the reason and another turn, or fail the task if it has had its turns."""
    if run.history.rejections >= MAX_REPAIRS:
        raise TaskError(failure)
    run.journal.post(MessageRejected(message_id=answer.message_id, reason=reason, kind=kind))


def _stopped(run: Run, limit: str) -> TaskError:
    advice = " Send a message to go on." if run.journal.branch is None else ""
    return TaskError(f"Stopped at the limit of {limit}.{advice}")
