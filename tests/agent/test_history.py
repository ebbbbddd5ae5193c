"""For any log, cut at any event and compacted at any point, each API is sent a valid request."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.agent import History
from agentevolver.agent import events as logged
from agentevolver.event import Event
from agentevolver.model import Image, Message, Request, Stop, Text, Thinking, ToolCall, Usage
from agentevolver.tool import ToolCompleted, ToolStarted
from tests.support.requests import APIS, build_request, check_request

pytestmark = pytest.mark.slow

IMAGE = Image(media_type="image/png", data="AAAA")
WORDS = st.sampled_from(["", " ", "Words.", "日本語"])
CALL_IDS = st.lists(st.sampled_from(["call_0", "call_1", "a.b", "x" * 70]), unique=True, max_size=3)
MOVES = ["reply"] * 4 + ["result"] * 4 + ["steer", "queue", "cancel", "fail_attempt", "compact"]


class Log:
    """Writes what tasks can write, in any order that they can."""

    def __init__(self, draw):
        self.draw, self.events, self.history = draw, [], History()
        self._numbers = count()
        self._queued = []
        self._next_task()

    def add(self, payload, task_id=None):
        place = ("s", len(self.events) + 1, payload.type, task_id or self._task_id, None, 0, False)
        self.events.append(Event(*place, payload.model_dump_json()))
        self.history.read(self.events[-1:])

    def queue(self):
        self._queued.append(f"t{next(self._numbers)}")
        images = self.draw(st.sampled_from([(), (IMAGE,)]))
        self.add(logged.TaskSubmitted(content=self.draw(WORDS), images=images, agent="a"), self._queued[-1])

    def steer(self):
        self.add(logged.TaskSteered(content=self.draw(WORDS)))

    def reply(self):
        self._attempt()
        issuer = self.draw(st.sampled_from([f"{api}:m" for api in APIS]))
        signed = issuer == "anthropic:m" and self.draw(st.booleans())
        thinking = [Thinking(text="Hm.", issued={"signature": "s"})] if signed else []
        calls = [ToolCall(id=each, name="a tool", arguments={}) for each in self.draw(CALL_IDS)]
        message = Message(
            role="assistant", parts=(*thinking, Text(text=self.draw(WORDS)), *calls), issuer=issuer
        )
        stop = self.draw(st.sampled_from([Stop.TOOL_USE if calls else Stop.END] * 6 + [*Stop]))
        self.add(logged.MessageCompleted(message_id="m", message=message, stop=stop, usage=Usage()))
        if self.history.answer and self.draw(st.booleans()):
            self.add(logged.MessageRejected(message_id="m", reason="Not JSON."))
        elif self.history.answer:
            self.add(logged.TaskCompleted(text="", usage=Usage()))
            self._next_task()

    def result(self):
        if owed := self.history.owed:
            call = self.draw(st.sampled_from(owed))
            self.add(ToolStarted(call_id=call.id, name=call.name, arguments={}))
            message = f"result {next(self._numbers)}."
            self.add(
                ToolCompleted(
                    call_id=call.id, name=call.name, success=self.draw(st.booleans()), message=message
                )
            )

    def fail_attempt(self):
        self._attempt()
        kind = self.draw(st.sampled_from(["transient", "replay", "image", "overflow"]))
        self.add(logged.MessageDiscarded(message_id="m", reason="No.", kind=kind))

    def cancel(self):
        for payload in (*self.history.closing_events("Cancelled."), logged.TaskCancelled()):
            self.add(payload)
        self._next_task()

    def compact(self):
        self.add(summary_through(self.draw(st.integers(0, len(self.events)))))

    def _attempt(self):
        while self.history.owed:
            self.result()
        self.add(logged.MessageStarted(message_id="m", model="m", read_seq=self.history.read_seq))
        if self.draw(st.integers(0, 4)) == 4:
            self.steer()

    def _next_task(self):
        if not self._queued:
            self.queue()
        self._task_id = self._queued.pop(0)
        self.add(logged.TaskStarted())


def summary_through(seq_no):
    return logged.CompactionCompleted(message_id="c", summary="Earlier.", through_seq=seq_no, usage=Usage())


@st.composite
def logs(draw):
    log = Log(draw)
    for move in draw(st.lists(st.sampled_from(MOVES), min_size=4, max_size=14)):
        getattr(log, move)()
    return log.events


def go_on(events, *payloads):
    """Return what the model is shown after these events and payloads, once the loose ends are tied."""
    history = History(events)
    numbers = count(len(events) + 1)
    for batch in (lambda: payloads, lambda: history.closing_events("Stopped.")):
        for each in batch():
            history.read(
                [
                    Event(
                        "s", next(numbers), each.type, history.task_id, None, 0, False, each.model_dump_json()
                    )
                ]
            )
    assert history.closing_events("Stopped.") == []
    return history.context()


def assert_sendable(messages):
    # The builders would paper over a parted call and result, so the history is checked on its own first.
    for before, message in zip([Message.user(""), *messages], [*messages, Message.user("")], strict=True):
        assert [result.call_id for result in message.results] == [call.id for call in before.calls]
    for api in APIS:
        check_request(api, build_request(api, Request("System.", messages), f"{api}:m"))


@settings(max_examples=60)
@given(logs(), st.data())
def test_any_log_cut_at_any_event_and_compacted_at_any_point_gives_valid_requests(events, data):
    for cut in range(2, len(events) + 1):
        assert_sendable(go_on(events[:cut]))
        assert_sendable(go_on(events[:cut], summary_through(data.draw(st.integers(0, cut)))))
    for point in range(len(events) + 1):
        assert_sendable(go_on(events, summary_through(point)))


@settings(max_examples=60)
@given(logs())
def test_without_a_summary_every_result_reaches_the_model_once_unless_it_drew_a_refusal(events):
    events = [event for event in events if event.type != "compaction.completed"]

    shown = "".join(result.content for message in go_on(events) for result in message.results)

    written = [event.payload["message"] for event in events if event.type == "tool.completed"]
    refused = refused_results(events)
    assert all(shown.count(each) == (each not in refused) for each in written if each.startswith("result"))


def refused_results(events):
    """Return the results that the model's next reply to them refused."""
    unanswered, refused = [], []
    for event in events:
        if event.type == "tool.completed":
            unanswered.append(event.payload["message"])
        elif event.type == "message.completed":
            reply = event.parse(logged.MessageCompleted)
            if reply.stop is Stop.REFUSAL:
                refused += unanswered
            if reply.message.calls or reply.stop is not Stop.CONTEXT_FULL:
                unanswered = []
    return refused
