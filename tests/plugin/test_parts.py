"""A plugin's tables, routes, rate limiter, settings and commands in the terminal."""

import shutil

import pytest

from agentevolver.capability import AgentEvolverError
from agentevolver.operations.checks.settings import check_settings
from tests.support.docs import code_blocks
from tests.support.gateway import run_cli, serving

from .support import lay_out, lay_out_source

pytestmark = pytest.mark.slow

EMPTY = "plugin = Plugin(description='', provides=[])"
VAULT = """
class Settings(PluginSettings):
    size: int = 1
    label: str = ""
    api_key: str | None = None

plugin = Plugin(description="", provides=[], settings=Settings)
"""
FAULTY = """
class Counter:
    loops = 0

async def wire(services: Services):
    counter = services.provide(Counter())
    async def loop():
        counter.loops += 1
        raise SystemExit("in a loop")
    services.run_in_background(loop)

@function_tool(mutates=False)
def loops(ctx: Context) -> int:
    "Count the loops."
    return ctx.require(Counter).loops

class Limiter(RateLimiter):
    async def admit(self, user, action):
        raise SystemExit("in a limiter")

class Routes(HttpRoutes):
    @route("GET", "/", role="anyone")
    async def index(self, request):
        raise SystemExit("in a route")

class Area(Commands):
    @command(role="user")
    async def _command_faulty_exit(self, params: Params, call) -> None:
        "Leave."
        raise SystemExit("in a command")

plugin = Plugin(description="", provides=[loops, Limiter, Routes, Area], wire=wire)
"""


async def refusal(call):
    with pytest.raises(AgentEvolverError) as raised:
        await call
    return raised.value


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def test_the_recipes_plugin_has_a_table_routes_a_limiter_and_commands(site, served, http):
    parts, cli = code_blocks("cookbook/plugin.md")
    (project,), (table,) = code_blocks("cookbook/plugin.md", "toml"), code_blocks("cookbook/plugin.md", "sql")
    files = {"__init__.py": parts, "cli.py": cli, "migrations/0001_entries.sql": table}
    lay_out(site, project, {f"agentevolver_guests/{path}": text for path, text in files.items()})
    call, home = served.client.call, served.runtime.config.home
    assert (await call("plugin.enable", name="guests"))["error"] is None
    await call("config.set", key="plugins.guests.must_sign", value=True, also={"plugins.guests.max_chars": 5})
    token = (await call("token.create", name="kim"))["token"]
    kim = await served.connect(token)
    task = {"session_id": (await kim.call("session.create"))["session_id"], "content": "Hello."}

    assert (await refusal(kim.call("task.submit", task))).details == {"retry_after_s": 60}
    for method, path, headers, status in [
        ("PUT", "mine", {}, 401),
        ("PUT", "mine", bearer(token) | {"Origin": "https://elsewhere.example"}, 403),
        ("GET", "mine", bearer(token), 405),
        ("GET", "entries/kim", bearer(token), 403),
        ("PUT", "mine", bearer(token), 200),
    ]:
        answer = await http.request(method, f"/plugins/guests/{path}", headers=headers, content="Hello, all")
        assert answer.status_code == status
    served.model.play(["Hi."])
    await kim.call("task.submit", task)

    await call("plugin.disable", name="guests")
    entry = "/plugins/guests/entries/kim"
    assert (await http.get(entry, headers=bearer(served.token))).status_code == 404
    status, _, errors = await run_cli(home, "guests", "list", PYTHONPATH=str(site))
    assert status == 1 and "is off" in errors

    later = site / "agentevolver_guests/migrations/0002_more.sql"
    later.write_text("CREATE TABLE guests_more (name TEXT); CREATE TABLE guests_entries (name TEXT);")
    assert "already exists" in (await call("plugin.enable", name="guests"))["error"]
    later.write_text("CREATE TABLE guests_more (name TEXT);")
    assert (await call("plugin.enable", name="guests"))["state"] == "on"
    assert (await http.get(entry, headers=bearer(served.token))).json() == {"text": "Hello"}
    assert (await run_cli(home, "--url", served.url, "guests", "list", PYTHONPATH=str(site)))[:2] == (
        0,
        "kim: 'Hello'\n",
    )

    await call("plugin.disable", name="guests")
    later.unlink()
    assert "newer version" in (await call("plugin.enable", name="guests"))["error"]


async def test_parts_that_fail_take_nothing_down_and_admit_no_user(site, served, http):
    lay_out_source(site, "faulty", FAULTY)
    call, kim = served.client.call, await served.connect_as("kim")
    await call("plugin.enable", name="faulty")

    assert (await call("tool.call", name="loops", arguments={}))["data"] == 1
    assert (await refusal(kim.call("session.list"))).code == "unavailable"
    assert (await http.get("/plugins/faulty")).status_code == 500
    assert "SystemExit" in (await refusal(call("faulty.exit"))).message

    await call("plugin.disable", name="faulty")
    assert (await kim.call("session.list"))["sessions"] == []
    assert (await call("plugin.enable", name="faulty"))["state"] == "on"


async def test_help_lists_a_plugins_commands_without_importing_them_and_a_broken_group_fails_alone(
    site, tmp_path
):
    lay_out_source(site, "broken", "raise SystemExit('no licence')", cli="app")
    lay_out_source(site, "token", EMPTY, cli="app")

    status, output, _ = await run_cli(tmp_path / "home", "--help", PYTHONPATH=str(site))
    assert status == 0 and "Commands of the broken plugin" in output and "of the token plugin" not in output
    status, _, errors = await run_cli(tmp_path / "home", "broken", "--help", PYTHONPATH=str(site))
    assert status == 1 and "no licence" in errors and "Traceback" not in errors
    async with serving(tmp_path / "home") as served:
        assert "is taken" in (await served.client.call("plugin.list"))["plugins"][1]["error"]


async def test_two_packages_with_one_name_fail_until_one_is_uninstalled(site, served):
    async def switch(verb):
        status = await served.client.call(f"plugin.{verb}", name="twin")
        return status["state"], "agentevolver_one and agentevolver_two" in (status["error"] or "")

    lay_out_source(site, "twin", EMPTY, package="one")
    assert await switch("enable") == ("on", False)
    second = lay_out_source(site, "twin", EMPTY, package="two")

    assert await switch("enable") == ("failed", True)
    assert await switch("disable") == ("off", True)
    assert await switch("enable") == ("failed", True)
    shutil.rmtree(second)
    assert await switch("enable") == ("on", False)


async def test_a_plugins_settings_roll_back_alone_and_their_history_holds_no_secret(site, served):
    call, home, path = served.client.call, served.runtime.config.home, served.runtime.config.path
    path.write_text('[plugins.vault]\nsize = 2\napi_key = "written-before-it-was-installed"\n')
    assert (await call("config.show"))["unknown_tables"] == ["plugins.vault"]
    lay_out_source(site, "vault", VAULT)
    await call("plugin.enable", name="vault")
    await call("config.set", key="plugins.vault.size", value=3, also={"plugins.vault.label": "new"})
    await call("config.set", key="tasks.max_queued", value=7)
    assert "secret" in (await refusal(call("config.set", key="plugins.vault.api_key", value="k" * 9))).message

    latest, earlier, first = (await call("plugin.history", name="vault"))["snapshots"]
    assert [each["content"] for each in (latest, earlier, first)] == [
        'label = "new"\nsize = 3\n',
        "size = 2\n",
        "",
    ]
    page = await call("plugin.history", name="vault", before_version=latest["version"], limit=1)
    assert page == {"snapshots": [earlier], "has_more": True}
    assert (await run_cli(home, "--url", served.url, "plugin", "rollback", "vault", earlier["version"]))[
        0
    ] == 0
    stale = call("plugin.rollback", name="vault", version=1, expected_version=latest["version"])
    assert (await refusal(stale)).code == "conflict"

    shown = {each["key"]: each["value"] for each in (await call("config.show"))["settings"]}
    assert [shown[f"plugins.vault.{key}"] for key in ("size", "label", "api_key")] == [2, "", "[redacted]"]
    assert shown["tasks.max_queued"] == 7 and "written-before" in path.read_text()
    assert (await run_cli(home, "--url", served.url, "plugin", "history", "vault"))[1].count("size = 2") == 2

    assert [each.status async for each in check_settings(served.runtime.config)] == ["ok"]

    await call("plugin.disable", name="vault")
    path.write_text(path.read_text().replace("size = 2", 'size = "large"'))
    await call("config.show")
    assert "plugins.vault.size" in (await call("plugin.enable", name="vault"))["error"]
    await call("config.set", key="tasks.max_queued", value=8)
    await call("plugin.rollback", name="vault", version=latest["version"])
    assert (await call("plugin.list"))["plugins"][0]["state"] == "on"
    rows = await served.runtime.store.all("SELECT content FROM config_snapshots")
    assert not any("written-before" in row["content"] for row in rows)

    for number, field in enumerate(
        ["api_keys: list[str] = []", "secret_keys = frozenset(['size'])", "x: int"]
    ):
        lay_out_source(site, f"lax{number}", VAULT.replace('label: str = ""', field))
        assert "the setting" in (await call("plugin.enable", name=f"lax{number}"))["error"]
