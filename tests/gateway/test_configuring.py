import asyncio

import pytest
import trustme

from agentevolver.capability import Conflict, InvalidRequest, NotFound
from agentevolver.sandbox import Sandbox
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


async def test_a_write_that_names_the_version_it_saw_replaces_no_later_change(served):
    call = served.client.call
    seen = (await call("config.show"))["version"]
    await call("config.set", key="model", value="anthropic:newer")
    await call("config.set", key="limits.tasks_per_hour", value=7, expected_version=seen)

    served.model.play(["OK"])
    for method, params in [
        ("config.set", {"key": "model", "value": "anthropic:older"}),
        ("config.set", {"key": "examiner", "value": "off", "also": {"model": None}}),
        ("config.rollback", {"version": 1}),
        ("model.save", {"model": "anthropic:older"}),
    ]:
        with pytest.raises(Conflict, match="has changed since you read it"):
            await call(method, params | {"expected_version": seen})
    assert (await call("config.show"))["version"] == seen + 2


async def test_what_would_stop_the_next_start_is_refused_and_what_waits_for_it_is_shown(served, tmp_path):
    call, issued = served.client.call, trustme.CA().issue_cert("localhost")
    chain, key = str(tmp_path / "chain.pem"), str(tmp_path / "key.pem")
    issued.cert_chain_pems[0].write_to_path(chain)
    issued.private_key_pem.write_to_path(key)
    served.runtime.require(Sandbox).passed_over["landlock"] = "The kernel is too old."
    for name, value, reason in [
        ("gateway.tls_cert", str(tmp_path / "absent.pem"), "Cannot load"),
        ("gateway.tls_cert", "chain.pem", "absolute paths"),
        ("gateway.tls_cert", "~no-such-user/chain.pem", "not the path of a file"),
        ("gateway.tls_cert", chain, "together"),
        ("gateway.tls_key", key, "without its certificate"),
        ("gateway.host", "a" * 64, "Cannot listen"),  # Too long for a name, so nothing is looked up.
        ("sandbox", "landlock", "too old"),
    ]:
        with pytest.raises(InvalidRequest, match=reason):
            await call("config.set", key=name, value=value)

    await call("config.set", key="gateway.port", value=served.port)
    await call("config.set", key="gateway.tls_cert", value=chain, also={"gateway.tls_key": key})
    shown = await call("config.get", key="gateway.tls_cert")
    assert (shown["value"], shown["pending_value"], shown["pending_source"]) == (None, chain, "config.toml")


async def test_a_table_that_was_read_can_be_written_back(served):
    await served.client.call("config.set", key="limits.users.analyst.connections", value=2)
    users = await value_of(served.client, "limits.users")
    await served.client.call("config.set", key="limits.users", value=users)
    assert await value_of(served.client, "limits.users") == users
