"""What every adapter must do, with its real SDK against a loopback service."""

import asyncio
import logging
import re

import pytest

from agentevolver.channel import channel_manager
from agentevolver.model import Call, Turn
from tests.support.gateway import WAIT_S

from .conftest import SERVICES, calling, chatting, echo, logged, on

pytestmark = pytest.mark.slow


async def test_listed_people_get_a_lasting_session_each_and_nobody_else_is_heard(chat, service):
    await service.say("Let me in.", service.stranger)
    await service.say("I am away.", service.ana, automatic=True)

    assert await chat.ask("Is 1 < 2 & Größe 大?") == "Heard Is 1 < 2 & Größe 大?"
    assert await chat.ask("two", service.ben) == "Heard two"
    assert await chat.ask("three") == "Heard three"

    assert [len(prompt.messages) for prompt in chat.served.model.prompts] == [1, 1, 3]
    owners = {(each["owner"], each["source"]) for each in await chat.sessions()}
    assert owners == {(f"{service.name}:{each}", service.name) for each in (service.ana, service.ben)}
    assert {each.name for each in channel_manager.list()} == set(SERVICES)


async def test_files_go_both_ways_while_the_agent_is_seen_to_work(chat, service):
    data = bytes(range(256)) * 3000

    async def returning(prompt):
        if service.shows_typing:
            await asyncio.wait_for(service.typed.wait(), WAIT_S)
        path = re.search(r"\[Attached: (.*)\]", prompt.text)[1]
        return "There." if prompt.step else Turn(calls=[Call("send_file", {"path": path})])

    chat.served.model.play(returning)

    await service.say("Send it back.", service.ana, file=("../März 1.bin", data))

    assert (await service.next()).file == ("März 1.bin", data)
    assert (await service.next()).text == "There."


async def test_a_long_reply_arrives_whole_and_notifies_nobody(chat, service):
    limit = min(channel_manager.get(service.name).max_length, 12_000)
    crowd = "@everyone @here <!channel> <!subteam^S1> <@U12> <@&7> [you](tg://user?id=12)"
    code = [f"if a{number} < b && c:" for number in range(limit // 12)]
    text = "\n\n".join(
        [crowd, "😀" * (limit // 2 + 1), "```c\n" + "\n".join(code) + "\n```", "!" * limit, "End."]
    )
    chat.served.model.play([text])

    await service.say("Go.", service.ana)
    seen = [await service.next()]
    while not seen[-1].text.endswith("End."):
        seen.append(await service.next())

    whole = "\n".join(each.text for each in seen)
    assert not any(each.notifies or each.text.count("```") % 2 for each in seen)
    assert [line for line in whole.split("\n") if line.startswith("if ")] == code
    assert whole.count("😀") == limit // 2 + 1 and "!" * limit in whole


async def test_an_approval_is_answered_in_the_chat(chat, service):
    await chat.set("approval.mode", "ask")
    chat.served.model.play(calling("write_file", path="a.txt", content="```"))

    request = await chat.ask("Write it.")

    assert "write_file" in request and '"path": "a.txt"' in request
    assert "a.txt" in await chat.ask(re.search(r"[/!]allow_\w+", request)[0])
    (session,) = await chat.sessions()
    written = await chat.served.client.call("workspace.read", session_id=session["session_id"], path="a.txt")
    assert written["text"] == "```"


async def test_rate_limits_dropped_connections_and_a_restart_lose_and_repeat_nothing(chat, service, caplog):
    caplog.set_level(logging.INFO)
    service.faults = ["limit", "cut"]
    first = await service.say("one", service.ana)
    assert (await service.next()).text == "Heard one"
    assert len(service.attempts) == 3 and service.attempts[1] - service.attempts[0] >= service.retry_after_s

    await service.drop()
    assert await chat.ask("two") == "Heard two"

    await chat.settled()
    await chat.running.aclose()
    await chat.start()
    await service.repeat(first)
    assert await chat.ask("three") == "Heard three"

    service.faults = ["refuse"]
    assert re.fullmatch("Part of my reply was not delivered: .*not allowed here", await chat.ask("four"))
    assert [prompt.text for prompt in chat.served.model.prompts] == ["one", "two", "three", "four"]
    assert not any(secret.rpartition(":")[2] in caplog.text for secret in service.secrets.values())


@on(*sorted(SERVICES.keys() - {"signal", "imessage"}))  # Those two have no secret.
async def test_a_wrong_secret_is_reported_and_the_right_one_needs_no_restart(service, tmp_path, caplog):
    secrets, service.secrets = service.secrets, {}
    async with chatting(service, tmp_path / "home") as chat:
        await logged(caplog, f"agentevolver secret set {next(iter(secrets))}")
        for name in secrets:
            chat.served.runtime.config.secrets.set(name, "42:a-wrong-secret")
        await logged(caplog, service.rejection)
        for name, value in secrets.items():
            chat.served.runtime.config.secrets.set(name, value)

        assert await chat.ask("now") == "Heard now"
    assert "a-wrong-secret" not in caplog.text


@on("telegram", "slack", "discord", "feishu", "dingtalk", "wecom", "qq", "signal", "imessage")
async def test_a_group_shares_one_session_and_its_own_memory_and_only_the_asker_approves(chat, service):
    model, ana, ben = chat.served.model, service.ana, service.ben
    model.play(calling("remember", fact="My salary is private."))
    await chat.ask("Remember it.")
    model.play(echo)
    await service.say("Chatter.", ben, group=True, addressed=False)
    await service.say("Let me in.", service.stranger, group=True)

    heard = "Heard Name of {0} ({0}): {1}" if service.names_senders else "Heard ({0}): {1}"
    assert await chat.ask("one", ana, group=True) == heard.format(ana, "one")
    assert await chat.ask("two", ben, group=True) == heard.format(ben, "two")
    assert len(model.prompts[-1].messages) == 3 and b"salary" not in model.prompts[-1].raw
    await chat.ask("In private.")
    assert "salary" in model.prompts[-1].updates[-1]

    await chat.set("approval.mode", "ask")
    model.play(calling("write_file", path="a.txt", content="x"))
    code = re.search(r"(?s)allow_(\w+).*Mention me", await chat.ask("Write it.", ana, group=True))[1]
    assert "Only the person who asked" in await chat.ask(f"!allow_{code}", ben, group=True)
    assert "said no: Not yet." in await chat.ask(f"!reject {code} Not yet.", ana, group=True)
