import re

import pytest

from agentevolver.channel import chat_of
from agentevolver.model import Call, Turn
from tests.channel.conftest import chat, loopback_only, on, service  # noqa: F401

from .support import NEVER, Scheduled

WRITE = {"tool": "write_file", "arguments": {"path": "report.csv", "content": "a,b\n1,2\n"}}


@pytest.mark.slow
@pytest.mark.usefixtures("receiver")
async def test_a_gateway_that_listens_to_no_channel_delivers_on_each(chat, service):  # noqa: F811
    await chat.ask("Hello.")
    await chat.settled()
    (session,) = await chat.sessions()
    channel, where = await chat.served.runtime.store.read(lambda tx: chat_of(tx, session["session_id"]))
    await chat.running.aclose()
    delivery = {"channel": channel, "chat": where}
    schedule = await Scheduled.create(chat.served.client, "Report", **NEVER, **WRITE, delivery=delivery)
    service.faults += [None, "cut"]

    run = await schedule.run()

    assert run["delivery"]["status"] == "sent"
    assert (await service.next()).text.startswith("Report")
    assert (await service.next()).file == ("report.csv", b"a,b\n1,2\n") and service.inbox.empty()


@pytest.mark.slow
@on("telegram")
async def test_a_chats_user_answers_their_runs_there_and_reaches_no_other_chat(chat, service):  # noqa: F811
    def scheduling(**more):
        call = Call("schedule", {"name": "Report", "every_s": 7200} | WRITE | more)
        chat.served.model.play(
            lambda prompt: prompt.results[0].content if prompt.step else Turn(calls=[call])
        )

    def yes(asked):
        return re.search(r"/allow_\w+", asked)[0]

    await chat.set("approval.mode", "ask")
    scheduling(deliver_to=f"telegram:{service.ben}")
    assert "may not deliver" in await chat.ask("Send Ben a report.")
    scheduling()
    asked = await chat.ask("Send me a report.")
    assert "first in 2 hours, then in 4 hours" in asked and "to this chat" in asked
    await chat.ask(yes(asked))
    (saved,) = (await chat.served.client.call("schedule.list"))["schedules"]
    schedule = Scheduled(chat.served.client, saved)

    await schedule.ask("run")
    asked = (await service.next()).text
    assert "waiting for you" in asked and "No such request" in await chat.ask(yes(asked), service.ben)
    assert "report.csv" in await chat.ask(yes(asked))
    await schedule.settled()

    await chat.set("channels.telegram.allow", [service.ben])
    assert "no longer lists" in (await schedule.run())["result"]
