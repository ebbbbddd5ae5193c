import asyncio

import pytest

from agentevolver.capability import InvalidRequest, NotFound
from tests.support.gateway import WAIT_S, serving


async def snapshots(client):
    return (await client.call("config.history"))["snapshots"]


async def value_of(client, key):
    return (await client.call("config.get", key=key))["value"]


async def test_a_write_keeps_comments_applies_at_once_and_can_be_rolled_back(tmp_path):
    original = '# mine\nmodel = "openai:first"  # for now\n'
    (tmp_path / "config.toml").write_text(original)
    async with serving(tmp_path) as served:
        client = served.client
        await client.call("config.set", key="model", value="openai:second")
        await client.call("config.set", key="limits.users.analyst.tasks_per_hour", value=3)
        assert (tmp_path / "config.toml").read_text().startswith(original.replace("first", "second"))
        assert await value_of(client, "model") == "openai:second"
        assert await value_of(client, "limits.users.analyst.tasks_per_hour") == 3

        change = await client.call("config.rollback", version=1)

        assert (change["version"], (tmp_path / "config.toml").read_text()) == (4, original)
        assert [(each["version"], each["author"], each["reason"]) for each in await snapshots(client)] == [
            (4, "operator", "restore 1"),
            (3, "operator", "set limits.users.analyst.tasks_per_hour"),
            (2, "operator", "set model"),
            (1, "file", "first start"),
        ]


async def test_a_name_with_a_dot_in_it_is_quoted_as_in_toml(served):
    key = 'models.context_windows."ollama:qwen2.5"'
    await served.client.call("config.set", key=key, value=32768)

    assert await value_of(served.client, "models.context_windows") == {"ollama:qwen2.5": 32768}
    assert await value_of(served.client, key) == 32768


async def test_a_change_says_when_it_is_not_yet_in_force(tmp_path):
    async with serving(tmp_path, model="openai:flag") as served:
        hidden = await served.client.call("config.set", key="model", value="openai:file")
        waiting = await served.client.call("config.set", key="gateway.host", value="localhost")
        undone = await served.client.call("config.set", key="gateway.host", value=None)

    assert hidden["overridden"] == ["model"]
    assert (waiting["restart_required"], undone["restart_required"]) == (["gateway.host"], [])


async def test_a_bad_write_is_refused_with_the_reason_and_leaves_no_trace(served):
    for key, value, reason in [
        ("modle", "a:b", "Did you mean model"),
        ("limits.tasks_per_hour", -1, "^limits.tasks_per_hour: .*greater than 0"),
        ("limits.users.analyst.nope", 1, "no such setting"),
        ("gateway.allow_origins", ["example.com"], "a scheme and a host"),
        ("gateway.port", -1, "greater than or equal to 0"),
        ("model.name", "x", "model"),
        ("model", "nosuch:x", "no provider named 'nosuch'. Choose from: anthropic, "),
        ("fallback_model", "nosuch:x", "no provider named"),
        ("memory.model", "nosuch:x", "no provider named"),
        ("examiner", "of", "provider:model"),
        ("models.base_urls.olama", "http://127.0.0.1:1", "no provider named 'olama'"),
        ("models.base_urls.ollama", "127.0.0.1:1", "begins http"),
        ("models.prices", {"nosuch:x": {"input": 1, "output": 1}}, "no provider named"),
        ("gateway.allow_origins", [None], "cannot hold"),
        ("gateway_token", "0123456789abcdef", "would put a secret"),
        ("temporal_address", served.token, "would put a secret"),
    ]:
        with pytest.raises(InvalidRequest, match=reason):
            await served.client.call("config.set", key=key, value=value)
    with pytest.raises(NotFound):
        await served.client.call("config.rollback", version=9)

    assert len(await snapshots(served.client)) == 1
    assert not served.runtime.config.path.exists()


async def test_an_edit_by_hand_joins_the_history_and_a_broken_one_can_be_rolled_back(served):
    config, changed = served.runtime.config, asyncio.Event()
    config.on_change(changed.set)
    config.path.write_text('model = "openai:by-hand"\n')
    while config.settings.model != "openai:by-hand":
        await asyncio.wait_for(changed.wait(), WAIT_S)
        changed.clear()
    config.path.write_text('model = "openai:by-hand"\nexaminer = \n')

    assert "line 2" in (await served.client.call("config.show"))["problem"]
    with pytest.raises(InvalidRequest, match="no edit is lost"):
        await served.client.call("config.set", key="examiner", value="off")

    await served.client.call("config.rollback", version=2)
    assert (config.problem, config.path.read_text()) == (None, 'model = "openai:by-hand"\n')


async def test_secrets_written_by_hand_stay_out_of_the_history_and_survive_a_rollback(tmp_path):
    (tmp_path / "config.toml").write_text(
        'gateway_token = "first-secret"\n[plugin]\napi_key = "second-secret"\n'
    )
    async with serving(tmp_path) as served:
        await served.client.call("config.set", key="examiner", value="off")
        await served.client.call("config.rollback", version=1)
        history = str(await snapshots(served.client))

    file = (tmp_path / "config.toml").read_text()
    assert "-secret" not in history
    assert ("first-secret" in file, "second-secret" in file, "examiner" in file) == (True, True, False)


@pytest.mark.slow
async def test_a_first_run_goes_from_no_key_to_a_model_that_answers(tmp_path):
    async with serving(tmp_path, environ={"ANTHROPIC_API_KEY": ""}) as served:
        client = served.client
        served.model.play(["OK"])
        assert not (await client.call("model.providers"))["configured"]
        assert (await client.call("model.test"))["kind"] == "unconfigured"

        await client.call("secret.set", name="ANTHROPIC_API_KEY", value="sk-ant-0123456789\n")

        assert (await client.call("model.providers"))["configured"]
        assert (await client.call("model.test"))["ok"]
        assert served.model.prompts[0].headers["authorization"] == "Bearer sk-ant-0123456789"
        await client.call("secret.delete", name="ANTHROPIC_API_KEY")
        assert await client.call("secret.list") == {"secrets": []}
