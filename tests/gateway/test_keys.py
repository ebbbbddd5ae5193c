"""A key goes only to the address that was entered with it, and a password in an address is never printed."""

import json

import pytest

from agentevolver.capability import AgentEvolverError, Conflict
from agentevolver.model import HttpError, ScriptedServer
from tests.support.gateway import run_cli, run_task, serving

MODEL, KEY_NAME = "anthropic:m", "ANTHROPIC_API_KEY"
OLD_KEY, NEW_KEY = "the-key-of-the-old-address", "the-key-of-the-new-address"


@pytest.fixture
async def old():
    async with ScriptedServer(lambda _: "OK") as server:
        yield server


@pytest.fixture
async def new():
    async with ScriptedServer(lambda _: "OK") as server:
        yield server


def start(tmp_path, address="", key=""):
    environ = {"ANTHROPIC_BASE_URL": address, KEY_NAME: key}
    return serving(tmp_path / "home", environ=environ, memory={"extract_after": 0})


def keys(server):
    return [prompt.headers["authorization"].removeprefix("Bearer ") for prompt in server.prompts]


async def work(served):
    session_id = (await served.client.call("session.create"))["session_id"]
    return (await run_task(served.client, session_id))[-1]


async def test_a_new_key_goes_to_its_address_in_the_test_after_saving_and_after_a_restart(tmp_path, old, new):
    async with start(tmp_path, old.url) as served:
        assert (await served.client.call("model.test", model=MODEL, key=NEW_KEY, base_url=new.url))["ok"]
        saved = await served.client.call("model.save", model=MODEL, key=NEW_KEY, base_url=new.url)
        assert saved["probe"]["ok"] and saved["overridden"] == []
        await work(served)
    for variable in (old.url, ""):
        async with start(tmp_path, variable) as served:
            await work(served)

    assert (keys(old), keys(new)) == ([], [NEW_KEY] * 5)


async def test_a_key_in_a_variable_stays_with_its_address_when_another_pair_is_saved(tmp_path, old, new):
    async with start(tmp_path, key=OLD_KEY) as served:
        await served.client.call("config.set", key="models.base_urls.anthropic", value=old.url)
        saved = await served.client.call("model.save", model=MODEL, key=NEW_KEY, base_url=new.url)
        assert saved["overridden"] == [KEY_NAME]
        await work(served)

    assert (keys(old), keys(new)) == ([OLD_KEY], [NEW_KEY])


@pytest.mark.parametrize("source", ["variable", "secret.set", "model.save"])
async def test_an_old_key_is_not_tried_at_a_new_address(tmp_path, old, new, source):
    async with start(tmp_path, old.url, OLD_KEY * (source == "variable")) as served:
        call = served.client.call
        if source == "secret.set":
            await call("secret.set", name=KEY_NAME, value=OLD_KEY)
        elif source == "model.save":
            await call("model.save", model=MODEL, key=OLD_KEY)

        tested = await call("model.test", model=MODEL, base_url=new.url)
        saved = (await call("model.save", model=MODEL, base_url=new.url))["probe"]

        for probe in (tested, saved):
            assert not probe["ok"] and f"is for {old.url}, so it was not sent to" in probe["message"]
        assert (await work(served)).type == "task.completed"
    assert keys(new) == []


async def test_a_saved_key_follows_no_later_setting_and_its_successor_keeps_its_address(tmp_path, old, new):
    async with start(tmp_path) as served:
        await served.client.call("model.save", model=MODEL, key="the-first-key", base_url=old.url)
        assert (await served.client.call("secret.set", name=KEY_NAME, value=OLD_KEY))["address"] == old.url
        await work(served)
        await served.client.call("config.set", key="models.base_urls.anthropic", value=new.url)
        assert "was not sent" in (await work(served)).payload["error"]
        await served.client.call("config.set", key="models.base_urls.anthropic", value=None)
    async with start(tmp_path, new.url) as served:
        assert "was not sent" in (await work(served)).payload["error"]
        await served.client.call("model.save", model=MODEL, key=NEW_KEY)

    assert (keys(old), keys(new)) == (["the-first-key", OLD_KEY], [NEW_KEY])


async def test_headers_meant_for_the_variables_address_reach_no_other(tmp_path, old, new, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Proxy-Key: for-the-old-address")
    async with start(tmp_path, old.url, OLD_KEY) as served:
        await served.client.call("model.test", model=MODEL)
        await served.client.call("model.test", model=MODEL, key=NEW_KEY, base_url=new.url)

    assert "x-proxy-key" in old.prompts[0].headers and "x-proxy-key" not in new.prompts[0].headers


@pytest.mark.slow
async def test_onboard_saves_a_key_for_the_address_that_it_shows(tmp_path, old, new):
    async with start(tmp_path, old.url) as served:
        command = (tmp_path / "home", "--url", served.url, "onboard", "--provider", "anthropic")
        status, _, errors = await run_cli(*command, stdin=OLD_KEY.encode())
        assert status == 0 and f"Requests go to {old.url}" in errors, errors

        status, _, errors = await run_cli(*command, "--address", new.url)
        assert status == 1 and "was not sent" in errors
        assert (await run_cli(*command, "--address", new.url, stdin=NEW_KEY.encode()))[0] == 0
        await work(served)

    assert (keys(old), keys(new)) == ([OLD_KEY], [NEW_KEY] * 2)


@pytest.mark.slow
async def test_the_tour_tests_no_key(served, new):
    tour = await served.connect((await served.client.call("demo.start"))["token"])
    for method in ("model.test", "model.save"):
        with pytest.raises(Conflict, match="scripted"):
            await tour.call(method, model=MODEL, key=NEW_KEY, base_url=new.url)


@pytest.mark.slow
@pytest.mark.parametrize("password", ["zq7x", "zq7x@1:%2F", "zq7x/1"])
async def test_a_password_in_an_address_is_never_printed(tmp_path, old, password):
    home = tmp_path / "home"
    home.mkdir()
    address = old.url.replace("://", f"://me:{password}@")
    old.play(lambda _: HttpError(404))
    (home / "config.toml").write_text(f'# It was {address}\n[models.base_urls]\nanthropic = "{address}"\n')
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"tracker": {"url": f"{address}/a b"}}}))
    async with start(tmp_path, key=OLD_KEY) as served:
        call = served.client.call
        shown = [await call(method) for method in ("config.show", "config.history", "model.providers")]
        shown += [await call("model.test"), await work(served), await call("mcp.list", wait=True)]
        shown += [await call("model.save", model=MODEL, key=NEW_KEY, base_url=f"{address}/other")]
        for key in ("models.base_urls.ollama", "model", "limits.connections"):
            with pytest.raises(AgentEvolverError) as refusal:
                await call("config.set", key=key, value=address)
            shown.append(refusal.value.message)
        shown.append(await run_cli(home, "doctor", **{KEY_NAME: OLD_KEY}))
        shown.append(await run_cli(home, "token", "list", "--url", address))

    assert [each for each in shown if "zq7x" in str(each)] == []
    assert "me:[redacted]@127.0.0.1" in str(shown[0])
