"""What is the same on every channel, tried on one, and what is peculiar to each."""

import asyncio
import json
import re
import sys
from pathlib import Path

import pytest

from agentevolver.capability import Unavailable
from agentevolver.channel import Channels, channel_manager
from agentevolver.channel.tables import ChannelTables
from agentevolver.model import Call, HttpError, ScriptedServer, Stop, Turn
from tests.default_tools.test_fetch_approvals import serve_site
from tests.support.docs import code_blocks
from tests.support.gateway import WAIT_S, ServerProcess, run_cli, run_task
from tests.support.waiting import eventually

from .conftest import calling, echo, logged, on


@on("telegram")
@pytest.mark.slow
async def test_stop_new_and_a_deleted_session_each_leave_a_chat_that_works(chat, service):
    model = chat.served.model
    model.play([Turn("Never ends.", pause=asyncio.Event()), HttpError(400, "No such model.")])
    await service.say("Go.", service.ana)
    await model.received(1)

    assert await chat.ask("/stop") == "Stopped."
    assert await chat.ask("/stop") == "Nothing is running."
    assert re.match("That failed.*No such model", await chat.ask("Again."))
    assert "fresh" in await chat.ask("/new")
    model.play(echo)
    await chat.ask("one")
    await chat.served.client.call("session.delete", session_id=(await chat.sessions())[0]["session_id"])
    assert await chat.ask("two") == "Heard two"
    assert [len(prompt.messages) for prompt in model.prompts[-2:]] == [1, 1]


@on("telegram")
async def test_an_answer_that_is_cut_short_says_so(chat):
    chat.served.model.play([Turn("It begins", stop=Stop.MAX_TOKENS)])

    answer = await chat.ask("Go.")

    assert "end is missing" in answer and answer.endswith("It begins")


@on("telegram")
async def test_what_follows_new_is_the_first_message_of_the_new_session(chat, service):
    await chat.ask("one")
    await chat.settled()

    message = await service.say("/new two\nlines", service.ana)
    assert (await service.next()).text == "Heard two\nlines"
    await service.repeat(message)
    assert await chat.ask("three") == "Heard three"
    await service.say("/new four", service.ana, group=True, addressed=False)
    assert (await service.next()).text.endswith(": four")

    assert [len(prompt.messages) for prompt in chat.served.model.prompts] == [1, 1, 3, 1]


@on("telegram")
async def test_a_question_is_answered_by_the_next_message_and_an_approval_only_by_its_code(chat):
    chat.served.model.play(calling("ask_user", question="Which?", options=["red", "blue"]))
    assert await chat.ask("Paint it.") == "Which?\n- red\n- blue"
    assert await chat.ask("blue") == "blue"

    await chat.set("approval.mode", "ask")
    chat.served.model.play(calling("write_file", path="a.txt", content="x" * 7000))
    await chat.ask("Write it.")
    while not (found := re.search(r"(?s)not shown.*/always_(\w+)", (await chat.service.next()).text)):
        pass
    assert f"/allow_{found[1]}" in await chat.ask("/allow")
    assert await chat.ask(f"/allow_{int(found[1], 16) ^ 1:04x}") == "No such request is waiting."
    assert "a.txt" in await chat.ask(f"/always_{found[1]}")
    assert "May I" not in await chat.ask("Once more.")


@on("telegram")
async def test_a_host_that_is_allowed_forever_does_not_ask_in_a_new_conversation(chat):
    async with serve_site() as site:
        chat.served.model.play(calling("shell", command=f"curl -s {site.url}"))
        asked = await chat.ask("Get it.")
        assert f"reach {site.host}" in asked
        assert await chat.ask(re.search(r"/forever_\w+", asked)[0]) == "A page."
        assert await chat.ask("/new Again.") == "A page."


@on("telegram")
async def test_what_is_past_a_limit_is_refused_in_words_and_a_flood_in_silence(chat, service):
    await chat.set("channels.telegram.messages_per_hour", 2)

    assert "20 MB" in await chat.ask("Big.", file=("big.bin", bytes(20_000_001)))
    await chat.set("channels.telegram.agent", "nobody")
    assert "nobody" in await chat.ask("Hello?")
    assert "2 messages an hour" in await chat.ask("I am out of the office.")
    await service.say("I am out of the office.", service.ana)
    assert "/stop" in await chat.ask("/start", service.ben)
    assert chat.served.model.prompts == []


@on("telegram")
async def test_an_endless_answer_becomes_a_file_and_only_chats_can_send_one(chat, service):
    chat.served.model.play([text := "word " * 10_000, "Done."])

    assert text.startswith(await chat.ask("Go on."))
    name, data = (await service.next()).file
    assert (name, data.decode().strip()) == ("answer.md", text.strip())
    session = await chat.served.client.call("session.create", source="telegram")
    await run_task(chat.served.client, session["session_id"])
    assert ["send_file" in prompt.tools for prompt in chat.served.model.prompts] == [True, False]


@on("telegram")
async def test_a_file_that_holds_a_secret_is_not_sent(chat):
    await chat.ask("one")
    folder = Path((await chat.sessions())[0]["workspace"])
    for name in (".env", "debug.log"):
        (folder / name).write_text("RATES_KEY=k7Qm2Xv9Lp4Zr8Tn3Wb6\n")
    chat.served.model.play([Turn(calls=[Call("send_file", {"path": "debug.log"})]), "There."])

    assert re.fullmatch("I could not send .?debug.log.?. It holds a secret.", await chat.ask("Send the log."))


@on("telegram")
async def test_a_failure_between_starting_a_task_and_noting_it_starts_no_second(chat, monkeypatch):
    record = ChannelTables.record

    async def fail_once(*_):
        monkeypatch.setattr(ChannelTables, "record", record)
        raise Unavailable("The database is away.")

    monkeypatch.setattr(ChannelTables, "record", fail_once)

    assert [await chat.ask("one"), await chat.ask("two")] == ["Heard one", "Heard two"]
    assert len(chat.served.model.prompts) == 2


@on("telegram")
async def test_a_second_node_stands_by_and_takes_over_a_task_that_is_running(chat, service, caplog):
    await chat.running.aclose()
    caplog.set_level("INFO", "agentevolver.channel")
    await chat.start()
    await logged(caplog, "is connected")
    chat.served.model.play(["One.", Turn("Two.", pause=(pause := asyncio.Event()))])

    async with Channels(chat.served.gateway):
        caplog.clear()
        assert await chat.ask("one") == "One."
        await service.say("two", service.ana)
        await chat.served.model.received(2)
        assert "is connected" not in caplog.text
        await chat.running.aclose()
        pause.set()

        assert (await service.next()).text == "Two."


@on("telegram")
async def test_telegram_gets_its_own_markup_and_plain_text_if_it_refuses_that(chat, service):
    text = "# Title\n**b** `<c>` [d](https://d.test?a&b)\n  - e\n\n```py\nf\n```\ng"
    chat.served.model.play([text, text])

    await chat.ask("Go.")
    assert service.markup == (
        '<b>Title</b>\n<b>b</b> <code>&lt;c&gt;</code> <a href="https://d.test?a&amp;b">d</a>\n'
        "  - e\n\n<pre>f</pre>\ng"
    )
    service.faults = ["unparsable"]
    assert await chat.ask("Again.") == text


@on("slack")
async def test_slack_gets_plain_text_if_it_cannot_render_the_markdown(chat, service):
    service.faults = ["unparsable"]

    assert await chat.ask("a <b> & **c**") == "Heard a <b> & **c**"


@on("slack")
async def test_slack_is_tried_again_after_a_passing_failure_that_it_reports_with_status_200(chat, service):
    service.faults = ["rate_limited", "team_added_to_org"]

    assert await chat.ask("one") == "Heard one"


@on("discord")
async def test_a_session_that_discord_refuses_is_not_soon_opened_again(chat, service, caplog):
    await service.refuse_session()

    await logged(caplog, "Discord refused the session")
    assert re.search(r"\b300(\.0)? s", caplog.text)


@on("slack")
async def test_slack_survives_a_refresh_and_keeps_its_token_from_a_file_stored_elsewhere(chat, service):
    await service.refresh()
    event = await service.say("one", service.ana)
    assert (await service.next()).text == "Heard one"

    elsewhere = {"name": "a.txt", "size": 1, "url_private": "http://127.0.0.1/a.txt"}
    await service.repeat(event | {"ts": "2.0", "files": [elsewhere]})

    assert "not stored in Slack" in (await service.next()).text


@on("telegram")
async def test_a_channel_that_cannot_start_says_why_and_disturbs_no_other(chat, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "discord", None)

    await chat.set("channels.discord.enabled", True)

    await logged(caplog, 'pip install ".[discord]"')
    assert await chat.ask("one") == "Heard one"


@on("telegram")
@pytest.mark.slow
async def test_the_cookbooks_plugin_adds_a_channel_and_takes_it_away(chat, tmp_path, monkeypatch):
    (metadata := tmp_path / "site/bridge-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: bridge\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[agentevolver.plugins]\nbridge = bridge_recipe:plugin\n")
    (tmp_path / "site/bridge_recipe.py").write_text(code_blocks("cookbook/channel.md")[0])
    monkeypatch.syspath_prepend(tmp_path / "site")
    links, config = asyncio.Queue(), chat.served.runtime.config
    bridge = await asyncio.start_server(lambda *link: links.put_nowait(link), "127.0.0.1", 0)
    port = bridge.sockets[0].getsockname()[1]
    config.secrets.set("BRIDGE_TOKEN", "the-bridges-token")
    config.write(f"{config.text}\n{code_blocks('cookbook/channel.md', 'toml')[0]}port = {port}\n")

    async with asyncio.timeout(WAIT_S), bridge:
        await chat.served.client.call("plugin.enable", name="bridge")
        reader, writer = await links.get()
        writer.write(b'{"id": "1", "from": "+15550100", "text": "one"}\n')
        frames = [json.loads(await reader.readline()) for _ in range(3)]
        listed = (await chat.served.client.call("channel.list"))["channels"][0]
        await chat.served.client.call("plugin.disable", name="bridge")
        assert await reader.read() == b""
        writer.close()

    assert frames == [{"token": "the-bridges-token"}, {"ack": "1"}, {"to": "+15550100", "text": "Heard one"}]
    assert (listed["secrets"], listed["settings"][-1]["value"]) == ({"BRIDGE_TOKEN": True}, port)
    assert "bridge" not in channel_manager


@pytest.mark.slow
@on("telegram")
async def test_a_server_killed_in_the_middle_of_a_reply_sends_the_rest_and_no_more(service, tmp_path):
    (home := tmp_path / "home").mkdir()
    table = f'enabled = true\nallow = [{service.ana}]\napi_url = "{service.url}"'
    (home / "config.toml").write_text(f"[channels.telegram]\n{table}\n[channels.slack]\nenabled = true\n")
    service.faults, service.retry_after_s = [None, "limit"], 3600
    async with (
        ScriptedServer(["a" * 4000 + "\n\n" + "b" * 4000, "Next."]) as model,
        ServerProcess(home, **model.environment, **service.secrets) as server,
    ):
        first = await service.say("one", service.ana)
        await eventually(lambda: not service.faults)
        await server.restart()
        await service.repeat(first)
        await service.say("two", service.ana)

        assert [(await service.next()).text for _ in range(3)] == ["a" * 4000, "b" * 4000, "Next."]
        _, report, _ = await run_cli(home, "doctor", "--json", **model.environment, **service.secrets)
        assert await server.stop() == 0

    slack, telegram = [each for each in json.loads(report)["checks"] if each["check"] == "channels"]
    assert (slack["status"], telegram["status"]) == ("fail", "ok") and "SLACK_BOT_TOKEN" in slack["detail"]
    assert "telegram channel is connected" in server.log and "a-telegram-token" not in server.log
