"""`channel.list`, `channel.save` and `agentevolver onboard --channel`."""

import json
import os
import shlex

import pytest

from agentevolver.capability import AgentEvolverError, Forbidden, User
from agentevolver.client import Address
from agentevolver.model import ScriptedServer
from tests.support.docs import code_blocks
from tests.support.gateway import ServerProcess, run_cli, serving
from tests.support.waiting import eventually
from tests.terminal.emulator import Terminal

from .conftest import SERVICES, echo, on

WRONG = "42:a-wrong-secret"


@pytest.fixture
async def served(tmp_path):
    """A gateway that commands find as they would any other."""
    async with serving(tmp_path / "home") as served:
        with Address(url=served.url, token=served.token, pid=os.getpid()).published(tmp_path / "home"):
            yield served


@pytest.mark.slow
async def test_every_channel_is_listed_and_is_saved_once_it_signs_in(served, tmp_path, monkeypatch):
    config, secrets = served.runtime.config, {}
    listed = {each["name"]: each for each in (await served.client.call("channel.list"))["channels"]}
    assert listed.keys() == SERVICES.keys()

    for name, kind in SERVICES.items():
        assert listed[name]["description"] and all(each["description"] for each in listed[name]["settings"])
        async with (service := kind()).stack:
            await service.start(monkeypatch, tmp_path)
            assert listed[name]["secrets"] == dict.fromkeys(service.secrets, False)
            await served.client.call(
                "channel.save", name=name, settings=service.settings, secrets=service.secrets
            )
        secrets |= service.secrets

    shown = [await served.client.call(each) for each in ("channel.list", "config.history")]
    assert config.text.count("enabled = true") == len(SERVICES)
    assert {name: config.secrets.get(name) for name in secrets} == secrets
    assert not any(value in json.dumps(shown) + config.text for value in secrets.values())


@on("imessage")
async def test_what_cannot_sign_in_is_refused_with_the_reason_and_nothing_is_saved(served, service, tmp_path):
    service.readable = False
    absent = str(tmp_path / "absent")
    refused = [
        ("Full Disk Access", {"name": "imessage", "settings": service.settings}),
        ("does not answer at", {"name": "signal", "settings": {"account": "+15550100", "socket": absent}}),
        ("set account and socket", {"name": "signal"}),
        ("Did you mean channels.signal.socket", {"name": "signal", "settings": {"sokcet": absent}}),
        ("no secret named OPENAI_API_KEY", {"name": "signal", "secrets": {"OPENAI_API_KEY": WRONG}}),
        ("no channel 'pigeon'", {"name": "pigeon"}),
    ]

    for reason, params in refused:
        with pytest.raises(AgentEvolverError, match=reason):
            await served.client.call("channel.save", **params)
    with pytest.raises(Forbidden):
        await served.gateway.call(User("ana"), "channel.save", {"name": "signal"})

    assert "channels" not in served.runtime.config.text and served.runtime.config.secrets.names() == []


@pytest.mark.slow
@on("telegram")
async def test_onboard_asks_for_settings_and_secrets_and_a_wrong_one_changes_nothing(served, service):
    config, token = served.runtime.config, service.secrets["TELEGRAM_BOT_TOKEN"]

    async with Terminal(config.home, "onboard", "--channel", "telegram") as terminal:
        await terminal.shows("api_url [https://")
        terminal.send(service.url)
        await terminal.shows("allow:")
        terminal.send("11, 012")
        await terminal.asks_hidden("TELEGRAM_BOT_TOKEN:")
        terminal.send(token)
        assert await terminal.exit_status() == 0, terminal.text
    assert "@BotFather" in terminal.text and token not in terminal.text
    assert 'allow = ["11", "012"]' in (saved := config.text)

    again = "onboard", "--channel", "telegram", "--set", "allow=13"
    status, _, errors = await run_cli(config.home, *again, stdin=f"{WRONG}\r\n".encode())

    assert status == 1 and "Nothing was saved" in errors and service.rejection in errors
    assert WRONG not in errors and (config.text, config.secrets.get("TELEGRAM_BOT_TOKEN")) == (saved, token)


@pytest.mark.slow
@on("telegram")
async def test_the_manuals_example_ends_in_an_answer(service, tmp_path):
    (onboard, serve), (allow,) = (
        [shlex.split(line)[1:] for line in block.splitlines()]
        for block in code_blocks("docs/channels.md", "sh")
    )
    home, token = tmp_path / "home", service.secrets["TELEGRAM_BOT_TOKEN"]
    assert serve == ["serve"]
    async with ScriptedServer(echo) as model, ServerProcess(home, **model.environment) as server:
        status, output, errors = await run_cli(
            home, *onboard, "--set", f"api_url={service.url}", stdin=token.encode()
        )
        assert status == 0 and "Nobody may write to it yet" in output, errors
        await service.say("Hello?", "123456789")
        await eventually(lambda: "Ignored 123456789" in server.log)
        assert (await run_cli(home, *allow))[0] == 0

        await service.say("Hello.", "123456789")

        assert (await service.next()).text == "Heard Hello."
