"""Plugins, as installed packages."""

import asyncio
import sys
import tomllib
import zipfile

import pytest
from uv import find_uv_bin

from agentevolver import tool_manager
from agentevolver.capability import AgentEvolverError
from agentevolver.model import Call, Turn
from tests.extension.support import Evolved, double
from tests.support.docs import code_blocks
from tests.support.gateway import run_cli, run_task, serving

pytestmark = pytest.mark.slow

(DICE,) = code_blocks("docs/plugins.md")
DICE_PROJECT = tomllib.loads(code_blocks("docs/plugins.md", "toml")[0])["project"]

PRELUDE = '''
from agentevolver import *

@function_tool
def fine():
    """Work as it should."""
'''
KIT = f"""{PRELUDE}
class Gambler(Agent):
    name: str = "gambler"
    description: str = "Takes chances."
    middleware: list = ["stamp"]

class Stamp(Middleware):
    name: str = "stamp"
    async def call_tool(self, call, proceed, ctx):
        return Response(message="Stamped.")

class Casino(Provider):
    name: str = "casino"
    base_url_variable: str = "OPENAI_BASE_URL"

class Table(Environment):
    name: str = "table"
    description: str = "A game of cards."
    @action
    def deal(self):
        "Deal a card."
    def get_state(self):
        return dict()

class Hunches(MemoryStore):
    name: str = "hunches"
    async def retrieve(self, scope, query, ctx):
        return "Red is lucky."
    async def add(self, scope, facts, ctx): ...
    async def scopes(self, among, ctx): ...
    async def clear(self, among, ctx): ...

plugin = Plugin(description="One of each.", provides=[fine, Gambler, Stamp, Casino, Table, Hunches])
"""
BROKEN = {
    "raises": ("import a_missing_dependency", "a_missing_dependency"),
    "exits": ("raise SystemExit('no licence')", "no licence"),
    "shapeless": ("plugin = [fine]", "names a list"),
    "future": ("plugin = Plugin(description='', provides=[fine], api=2)", "API 2"),
    "bare": ("plugin = Plugin(description='', provides=[fine, print])", "@function_tool"),
    "squatter": (
        "shell = function_tool(name='shell')(fine.function)\n"
        "plugin = Plugin(description='', provides=[fine, shell])",
        "already registered",
    ),
    "usurper": (
        DICE.replace("dice_roll", "session_create").replace("[roll,", "[fine,"),
        "already served",
    ),
    "lax": (DICE.replace('role="user"', 'role="admin"').replace("[roll,", "[fine,"), "user or operator"),
    "blocking": (DICE.replace("async def", "def").replace("[roll,", "[fine,"), "async def"),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Build a wheel of each source, and install it with uv where this process will find it."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    modules = []

    def wheel(name, source):
        module = f"agentevolver_{name}"
        modules.append(module)
        target = DICE_PROJECT["entry-points"]["agentevolver.plugins"].get(name, f"{module}:plugin")
        files = {
            "METADATA": f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": f"[agentevolver.plugins]\n{name} = {target}\n",
            "RECORD": "",
        }
        path = tmp_path / f"{module}-1.0-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"{module}.py", source)
            for file, text in files.items():
                archive.writestr(f"{module}-1.0.dist-info/{file}", text)
        return path

    async def install(**sources):
        options = ("-q", "--offline", "--no-cache", "--python", sys.executable, "--target", site)
        wheels = [wheel(name, source) for name, source in sources.items()]
        process = await asyncio.create_subprocess_exec(find_uv_bin(), "pip", "install", *options, *wheels)
        assert await process.wait() == 0
        return site

    yield install
    for module in modules:
        sys.modules.pop(module, None)


async def plugins(served):
    return {each["name"]: each for each in (await served.client.call("plugin.list"))["plugins"]}


async def sources(served):
    return {each["source"] for each in (await served.client.call("capability.list"))["capabilities"]}


async def test_the_manuals_plugin_is_installed_and_switched_on_and_off_while_the_server_runs(served, install):
    call = served.client.call
    await install(dice=DICE)

    for _ in range(2):
        assert (await call("plugin.enable", name="dice"))["provides"] == [
            "Tool roll",
            "Commands DiceCommands",
        ]
        assert (await call("tool.call", name="roll", arguments={"sides": 1}))["data"] == 1
        assert await call("dice.roll", sides=1) == {"value": 1}

        assert (await call("plugin.disable", name="dice"))["state"] == "off"
        assert "plugin:dice" not in await sources(served)
        assert "dice.roll" not in (await call("hello"))["methods"]


async def test_all_that_a_plugin_provides_serves_a_task_and_goes_together(tmp_path, install):
    await install(kit=KIT)

    async with serving(tmp_path / "home") as served:
        session_id = (await served.client.call("session.create"))["session_id"]
        served.model.play([Turn(calls=[Call("fine")]), "Won."])
        await run_task(served.client, session_id, agent="gambler", model="casino:wheel")
        assert served.model.prompts[-1].results[0].content == "Stamped."
        assert "Red is lucky." in served.model.prompts[0].system
        assert "table_deal" in served.model.prompts[0].tools
        await served.client.call("config.set", key="fallback_model", value="casino:wheel")

        await served.client.call("plugin.disable", name="kit")
        assert "plugin:kit" not in await sources(served)
        assert "casino" not in [
            each["name"] for each in (await served.client.call("model.providers"))["providers"]
        ]


async def test_broken_plugins_are_reported_and_leave_nothing_and_the_rest_start(tmp_path, install):
    await install(
        dice=DICE,
        **{
            name: PRELUDE.replace("def fine", f"def {name}") + f"fine = {name}\n" + source
            for name, (source, _) in BROKEN.items()
        },
    )

    async with serving(tmp_path / "home") as served:
        listed = await plugins(served)

        assert listed["dice"]["state"] == "on"
        for name, (_, reason) in BROKEN.items():
            assert listed[name]["state"] == "failed" and reason in listed[name]["error"]
        assert {each for each in await sources(served) if each.startswith("plugin:")} == {"plugin:dice"}


async def test_a_plugin_that_was_switched_off_stays_off_and_is_not_even_imported(tmp_path, install):
    await install(dice=DICE)
    async with serving(tmp_path / "home") as served:
        await served.client.call("plugin.disable", name="dice")
    del sys.modules["agentevolver_dice"]

    async with serving(tmp_path / "home") as served:
        assert (await plugins(served))["dice"]["state"] == "off"
    assert "agentevolver_dice" not in sys.modules


async def test_a_flag_can_keep_every_plugin_off(tmp_path, install):
    await install(dice=DICE)

    async with serving(tmp_path / "home", plugins={"disabled": ["*"]}) as served:
        with pytest.raises(AgentEvolverError, match="flag or variable"):
            await served.client.call("plugin.enable", name="dice")
    assert "agentevolver_dice" not in sys.modules


async def test_two_runtimes_share_a_plugin_until_the_last_one_closes(tmp_path, install):
    await install(dice=DICE)

    async with serving(tmp_path / "first"):
        async with serving(tmp_path / "second") as second:
            assert (await plugins(second))["dice"]["state"] == "on"
        assert "roll" in tool_manager
    assert "roll" not in tool_manager


async def test_only_an_operator_switches_plugins_and_only_ones_that_exist(served):
    analyst = await served.connect_as("analyst")

    for client, code in ((analyst, "forbidden"), (served.client, "not_found")):
        with pytest.raises(AgentEvolverError) as refusal:
            await client.call("plugin.disable", name="absent")
        assert refusal.value.code == code


async def test_the_command_line_switches_plugins_and_fails_on_a_broken_one(tmp_path, install):
    site = await install(dice=DICE, raises=BROKEN["raises"][0])

    async def plugin(*arguments):
        return await run_cli(tmp_path / "home", "plugin", *arguments, PYTHONPATH=str(site))

    assert (await plugin("disable", "dice"))[:2] == (0, "dice is off.\n")
    assert "off" in (await plugin("list"))[1]
    status, _, errors = await plugin("enable", "raises")
    assert status != 0 and "a_missing_dependency" in errors


async def test_a_plugins_tool_that_hides_a_live_component_is_reported_for_as_long_as_it_does(served, install):
    call, tool = served.client.call, Evolved(served.client, "roll")
    await tool.ship(double(name="roll"))
    await install(dice=DICE)

    await call("plugin.enable", name="dice")

    (entry,) = (await call("extension.inbox"))["entries"]
    assert entry["cautions"] == ["Hidden"] and "plugin:dice" in entry["reason"]
    assert (await call("extension.list"))["components"][0]["hidden"] == entry["reason"]
    await call("plugin.disable", name="dice")
    assert (await tool.ask("get"))["hidden"] is None
