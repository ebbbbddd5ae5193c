"""A session's events as a person reads them."""

import time
from dataclasses import dataclass, field
from functools import singledispatchmethod

from rich.console import Group, RenderableType
from rich.text import Text

from agentevolver.agent import (
    CUT_SHORT_NOTICE,
    AgentCompleted,
    AgentStarted,
    CompactionCompleted,
    CompactionStarted,
    MessageCompleted,
    MessageDelta,
    MessageDiscarded,
    MessageRejected,
    MessageStarted,
    TaskCancelled,
    TaskCompleted,
    TaskFailed,
    TaskResumed,
    TaskSteered,
    TaskSubmitted,
)
from agentevolver.approval import ApprovalRequested, ApprovalResolved, ModeChanged
from agentevolver.component import (
    ExtensionPromoted,
    ExtensionRejected,
    ExtensionRolledBack,
    ExtensionVerified,
)
from agentevolver.event import Payload
from agentevolver.extension import render_checks, title_of
from agentevolver.learning import SuggestionMade
from agentevolver.protocol import Envelope
from agentevolver.session import SessionRenamed
from agentevolver.terminal import (
    Blocks,
    Canvas,
    Folded,
    Prose,
    hanging,
    one_line,
    plain,
    plural,
    read_payload,
)
from agentevolver.tool import ToolCompleted, ToolProgressed, ToolStarted

from .calls import checklist_of, describe_start, render_request, render_result
from .nested import NestedCalls
from .types import Request

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPINNER_FRAME_S = 0.1
THOUGHT_CHARS = 200


@dataclass(slots=True)
class _SubAgent:
    name: str
    calls: int = 0
    doing: Text | str = "starting"
    open_calls: dict[str, ToolStarted] = field(default_factory=dict)


class Transcript:
    """Prints what is over, once, and keeps what is under way for `progress`.

    Each `_on_` method shows the payload that its annotation names. Any other event is passed over.
    With `conversation` off it leaves out what the person and the model say.
    """

    def __init__(self, canvas: Canvas, *, conversation: bool = True) -> None:
        self.tasks: dict[str, None] = {}
        """The unfinished tasks, oldest first."""
        self.last_request: Request | None = None
        """The one that was printed last. Of several that wait, it need not be the one being answered."""
        self.checklist: list[dict[str, str]] = []
        """The items that the agent last gave to `todo`."""
        self._canvas = canvas
        self._conversation = conversation
        self._reply = Blocks()
        self._calls: dict[str, ToolStarted] = {}
        self._own_calls: set[str] = set()
        """The calls that are tasks of their own. Their results are answers, and are shown whole."""
        self._last_answer: str | None = None
        self._nested = NestedCalls()
        self._sub_agents: dict[str, _SubAgent] = {}
        self._activity = ""
        self._thought = ""
        self._thinking: list[str] = []
        """What the model has thought in this reply, until that is printed."""
        self._showed_thinking = False
        self._since = time.monotonic()
        self._after_call = False

    def read(self, event: Envelope) -> None:
        # A replay can begin in the middle of a task, so a reply also shows that one is running.
        if event.task_id and not event.branch and event.type in ("task.submitted", "message.started"):
            if not self.tasks:
                self._since = time.monotonic()
            self.tasks.setdefault(event.task_id)
        if event.branch and event.type.startswith(("message.", "tool.", "task.", "compaction.")):
            self._note_sub_agent(event)
            return
        if event.type in ("task.completed", "task.failed", "task.cancelled"):
            self._end_task(event.task_id or "")
        self._show(read_payload(event))

    def progress(self, rows: int) -> RenderableType | None:
        """Return the open block of the reply, the running calls and sub-agents, and a spinner."""
        if not self.tasks:
            return None
        elapsed_s = time.monotonic() - self._since
        spinner = Text(SPINNER[int(elapsed_s / SPINNER_FRAME_S) % len(SPINNER)], "cyan")
        preview = self._reply.preview(rows)
        parts: list[RenderableType] = [Prose(preview), ""] if preview.strip() else []
        for call_id, call in self._calls.items():
            parts += [one_line(Text("○", "cyan"), describe_start(call)), *self._nested.under_way(call_id)]
        parts += [
            one_line("  └", plain(each.name, "magenta"), Text(f"({plural(each.calls, 'call')})"), each.doing)
            for each in self._sub_agents.values()
        ]
        queued = f" · {len(self.tasks) - 1} queued" * (len(self.tasks) > 1)
        status = plain(f"{self._activity or 'Working'} · {elapsed_s:.0f} s{queued}", "dim")
        thought = self._thought.strip().rpartition("\n")[2][-self._canvas.width // 2 :]
        return Group(*parts, one_line(spinner, status, plain(thought, "dim italic")))

    def put(self, request: Request) -> None:
        self.last_request = request
        self._print(render_request(request))

    def _print(self, content: RenderableType, *, call: bool = False) -> None:
        # Calls that follow one another stay together.
        self._canvas.print(content, gap=self._conversation and not (call and self._after_call))
        self._after_call = call

    def _notice(self, text: str, style: str = "dim") -> None:
        self._print(plain(text, style))

    def _close_thinking(self) -> None:
        text, self._thinking = "".join(self._thinking).strip(), []
        if text and self._canvas.can_unfold:
            self._showed_thinking = True
            mark = Text("∴", "dim")
            brief = one_line(mark, plain(text[:THOUGHT_CHARS], "dim italic"))
            self._print(Folded(brief, lambda: hanging(mark, plain(text, "dim italic"))))

    def _close_reply(self, whole: str | None = None) -> None:
        self._close_thinking()
        self._showed_thinking = False
        for block in self._reply.finish(whole):
            self._print(Prose(block))
        self._activity = self._thought = ""

    def _end_task(self, task_id: str) -> None:
        # A queued task can be cancelled while another runs.
        if next(iter(self.tasks), task_id) == task_id:
            self._close_reply()
            self._calls.clear()
            self._nested = NestedCalls()
            self._sub_agents.clear()
            self._since = time.monotonic()
        self.tasks.pop(task_id, None)

    def _note_sub_agent(self, event: Envelope) -> None:
        if not (sub_agent := self._sub_agents.get(event.branch or "")):
            return
        match read_payload(event):
            case ToolStarted() as call:
                sub_agent.calls += 1
                sub_agent.doing = describe_start(call)
                sub_agent.open_calls[call.call_id] = call
            case ToolCompleted() as result:
                started = sub_agent.open_calls.pop(result.call_id, None)
                if self._canvas.can_unfold and not result.parent_call_id:
                    mark = plain(f"  {sub_agent.name}", "magenta")
                    self._canvas.print(Folded(None, lambda: hanging(mark, render_result(started, result))))
            case MessageStarted():
                sub_agent.doing = "thinking"

    @singledispatchmethod
    def _show(self, payload: Payload | None) -> None:
        pass

    @_show.register
    def _on_user_said(self, said: TaskSubmitted | TaskSteered) -> None:
        if isinstance(said, TaskSubmitted) and said.call:
            self._own_calls.add(said.call.id)
        if self._conversation:
            sender = f"{said.sender}: " if said.sender else ""
            self._print(hanging(Text("›", "bold cyan"), plain(sender + said.content, "bold")))
            for each in said.attachments:
                self._canvas.print(
                    plain(f"  └ {each.name}, {plural(len(each.text.splitlines()), 'line')}", "dim")
                )

    @_show.register
    def _on_task_resumed(self, _: TaskResumed) -> None:
        self._close_reply()
        self._notice("The gateway restarted, and the task goes on from its log.")

    @_show.register
    def _on_task_completed(self, ending: TaskCompleted) -> None:
        if self._conversation and ending.cut_short:
            self._notice(CUT_SHORT_NOTICE, "yellow")
        usage = ending.usage
        cost = "" if usage.cost_usd is None else f" · ${usage.cost_usd:.4f}"
        if self._conversation and usage.input_tokens + usage.output_tokens:
            self._notice(f"{usage.input_tokens:,} tokens in · {usage.output_tokens:,} out{cost}")

    @_show.register
    def _on_task_failed(self, ending: TaskFailed) -> None:
        if self._conversation and ending.error != self._last_answer:
            self._print(hanging(Text("✗", "red"), plain(ending.error, "red")))

    @_show.register
    def _on_task_cancelled(self, _: TaskCancelled) -> None:
        self._notice("Cancelled.", "yellow")

    @_show.register
    def _on_message_started(self, _: MessageStarted) -> None:
        self._activity = "Thinking"

    @_show.register
    def _on_message_delta(self, delta: MessageDelta) -> None:
        if delta.part == "thinking":
            self._thought = (self._thought + delta.text)[-THOUGHT_CHARS:]
            self._thinking.append(delta.text)
        elif self._conversation:
            self._close_thinking()
            self._activity, self._thought = "Writing", ""
            for block in self._reply.feed(delta.text):
                self._print(Prose(block))

    @_show.register
    def _on_message_completed(self, reply: MessageCompleted) -> None:
        if not self._showed_thinking:  # A reply can be read without its deltas.
            self._thinking = [f"{part.text}\n" for part in reply.message.parts if part.type == "thinking"]
        self._close_reply(reply.message.text if self._conversation else "")

    @_show.register
    def _on_message_discarded(self, failure: MessageDiscarded) -> None:
        self._close_reply(failure.text if self._conversation and failure.text else None)
        # Without a retry, the task's own ending gives the reason.
        if (wait_s := failure.retry_in_s) is not None:
            self._notice(f"That attempt is discarded: {failure.reason} Retrying in {wait_s:.0f} s.", "yellow")

    @_show.register
    def _on_message_rejected(self, rejection: MessageRejected) -> None:
        self._notice(f"Asked again. {rejection.reason}", "yellow")

    @_show.register
    def _on_tool_started(self, call: ToolStarted) -> None:
        if call.parent_call_id:
            self._nested.start(call)
        else:
            self._calls[call.call_id] = call

    @_show.register
    def _on_tool_progressed(self, progress: ToolProgressed) -> None:
        self._nested.note(progress)

    @_show.register
    def _on_tool_completed(self, result: ToolCompleted) -> None:
        if result.parent_call_id:
            self._nested.end(result)
            return
        call = self._calls.pop(result.call_id, None)
        if (items := checklist_of(result)) is not None:
            self.checklist = items
        data = result.data
        judged = result.name.startswith("propose_") and isinstance(data, dict) and "verdict" in data
        answered = result.name in ("ask_user", "submit_plan") and result.success
        if result.call_id in self._own_calls:
            self._own_calls.remove(result.call_id)
            self._last_answer = result.content
            self._print(plain(result.content.rstrip("\n"), "" if result.success else "red"))
        elif not (judged or answered):  # Those have had events of their own.
            self._print(render_result(call, result, self._nested.close(result.call_id)), call=True)

    @_show.register
    def _on_agent_started(self, start: AgentStarted) -> None:
        self._sub_agents[start.branch] = _SubAgent(start.agent)
        mark = plain(f"◇ {start.agent}", "magenta")
        self._print(
            Folded(one_line(mark, start.request), lambda: hanging(mark, plain(start.request))), call=True
        )

    @_show.register
    def _on_agent_completed(self, end: AgentCompleted) -> None:
        calls = self._sub_agents.pop(end.branch, _SubAgent("")).calls
        outcome = f"{'finished' if end.success else 'failed'} after {plural(calls, 'call')}"
        title = one_line(plain(f"◆ {end.agent}", "magenta"), plain(outcome, "dim"))
        self._print(
            Folded(title, lambda: Group(title, hanging(Text("  └", "dim"), Prose(end.text)))), call=True
        )

    @_show.register
    def _on_compaction_started(self, _: CompactionStarted) -> None:
        self._activity = "Summarising"

    @_show.register
    def _on_compaction_completed(self, _: CompactionCompleted) -> None:
        self._notice("From here on, the model reads a summary of the earlier messages.")

    @_show.register
    def _on_approval_requested(self, request: ApprovalRequested) -> None:
        self.put(Request.of(request))

    @_show.register
    def _on_approval_resolved(self, answer: ApprovalResolved) -> None:
        outcome = {
            "allow_once": "Answered" if answer.comment else "Allowed",
            "allow_prefix": "Allowed for such commands in this session",
            "allow_session": "Allowed for this session",
            "allow_always": "Allowed in every session. `agentevolver network withdraw` takes it back",
            "reject": "Refused",
            "expired": "Nobody answered in time",
        }.get(answer.decision)
        if outcome:
            self._canvas.print(plain(f"  {outcome}: {answer.comment}".rstrip(": "), "dim"))

    @_show.register
    def _on_session_mode_changed(self, change: ModeChanged) -> None:
        self._notice(f"The mode is now {change.mode}.")

    @_show.register
    def _on_session_renamed(self, change: SessionRenamed) -> None:
        self._notice(f"This session is now named {change.name}.")

    @_show.register
    def _on_suggestion_made(self, made: SuggestionMade) -> None:
        self._notice(f"{made.text} agentevolver suggestion accept {made.suggestion_id}", "cyan")

    @_show.register
    def _on_extension_verified(self, verification: ExtensionVerified) -> None:
        self._print(render_checks(verification))

    @_show.register
    def _on_extension_promoted(self, move: ExtensionPromoted) -> None:
        self._notice(f"↑ {title_of(move)} is live.", "green")

    @_show.register
    def _on_extension_rolled_back(self, move: ExtensionRolledBack) -> None:
        now = f"v{move.live_version} is live" if move.live else "No version is live"
        self._notice(f"↓ {title_of(move)} was rolled back. {now}. {move.reason}", "yellow")
        if move.affected:
            self._notice(f"This affects {', '.join(map(str, move.affected))}.", "yellow")

    @_show.register
    def _on_extension_rejected(self, rejection: ExtensionRejected) -> None:
        self._notice(f"{title_of(rejection)} was rejected: {rejection.reason}", "yellow")
