"""Masking changes what is shown, never what is done."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from agentevolver import function_tool, tool_manager
from agentevolver.capability import Conflict, Scope
from agentevolver.config import REDACTED
from agentevolver.model import Call, ScriptedServer, Turn
from tests.support.gateway import TERMINAL, WAIT_S, run_task, serving

KEY = "sk-live-4eC39HqLyjWDarjtT1zdp7dc"
COMPOSE = "image: postgres:16\nenvironment:\n  POSTGRES_PASSWORD: postgres\n"


class Project:
    """A session on a workspace, in a server whose environment has the usual weak password."""

    def __init__(self, tmp_path, stack):
        self.home, self.root, self._stack = tmp_path / "home", tmp_path / "project", stack
        self.root.mkdir()

    async def start(self, script=()):
        await self._stack.aclose()
        self.model = await self._stack.enter_async_context(ScriptedServer(script))
        environ = self.model.environment | {"POSTGRES_PASSWORD": "postgres"}
        served = serving(self.home, environ=environ, tasks={"drain_s": 0})
        self.client = (await self._stack.enter_async_context(served)).client

    async def new_session(self):
        self.id = (await self.client.call("session.create", workspace=str(self.root)))["session_id"]

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def text(self, path):
        return (self.root / path).read_text()

    async def call(self, name, /, **arguments):
        return await self.client.call("tool.call", name=name, arguments=arguments, session_id=self.id)

    async def read(self, path):
        return (await self.call("read_file", path=path))["message"]

    async def run(self, *calls, content="Go."):
        """Have the model make these calls, one a step. Return their results and the task's events."""
        self.model.play([*(Turn(calls=[call]) for call in calls), "Done."])
        events = await run_task(self.client, self.id, content)
        return [event.payload for event in events if event.type == "tool.completed"], events


@pytest.fixture
async def project(tmp_path):
    async with AsyncExitStack() as stack:
        project = Project(tmp_path, stack)
        await project.start()
        await project.new_session()
        yield project


@pytest.fixture
async def register():
    scope = Scope("test")
    yield lambda tool: scope.register(tool_manager, tool)
    await scope.close()


def write(path, content):
    return Call("write_file", {"path": path, "content": content})


def edit(path, old, new):
    return Call("edit_file", {"path": path, "old": old, "new": new})


def read(path):
    return Call("read_file", {"path": path})


async def test_a_weak_password_garbles_neither_a_request_nor_a_file(project):
    request = "Write a compose file for postgres 16."

    _, events = await project.run(write("compose.yaml", COMPOSE), content=request)

    assert project.text("compose.yaml") == COMPOSE
    assert events[0].payload["content"] == project.model.prompts[-1].messages[0].text == request
    assert await project.read("compose.yaml") == COMPOSE.replace(": postgres\n", f": {REDACTED}\n")


async def test_a_call_that_holds_a_saved_secret_runs_as_sent_and_is_logged_without_it(project):
    await project.client.call("secret.set", name="SHOP_KEY", value=KEY)

    _, events = await project.run(write("key.txt", KEY), Call("shell", {"command": f"echo {KEY} > echoed"}))

    assert project.text("key.txt") == project.text("echoed").strip() == KEY
    assert KEY not in json.dumps([event.payload for event in events])


async def test_after_a_restart_a_call_whose_arguments_were_masked_is_not_run(project, register):
    entered = asyncio.Event()

    @function_tool(mutates=True)
    async def hang():
        """Wait for ever."""
        entered.set()
        await asyncio.Future()

    register(hang)
    project.model.play([Turn(calls=[Call("hang"), write("compose.yaml", COMPOSE), write("plain.txt", "x")])])
    await project.client.call("task.submit", session_id=project.id, content="Go.")
    await entered.wait()

    await project.start(["Done."])
    async with asyncio.timeout(WAIT_S), project.client.subscribe(project.id) as events:
        async for event in events:
            if event.type in TERMINAL:
                break

    _, masked, plain = project.model.prompts[-1].results
    assert "the server restarted" in masked.content and not (project.root / "compose.yaml").exists()
    assert plain.success


async def test_ordinary_values_in_an_env_file_have_no_effect(project):
    settings = "APP_NAME=storefront\nAUTH_PORT=8000\nSORT_KEY=name\nCACHE_KEY=data\n"
    source = "from storefront import config\nport = 18000\nname = data\n"
    project.put(".env", settings)
    project.put("app.py", source)

    (shown, edited, env), _ = await project.run(
        read("app.py"), edit("app.py", "import config", "import config, db"), read(".env")
    )

    assert (shown["name"], shown["message"], shown["data"]["path"]) == ("read_file", source, "app.py")
    assert edited["success"] and project.text("app.py") == source.replace("config", "config, db")
    assert env["message"] == settings


@pytest.mark.parametrize("path", ["backend/.env", ".env.staging", ".envrc", "a/b/c/prod.env"])
async def test_a_key_in_any_env_file_is_masked_wherever_it_turns_up(project, path):
    await project.call("list_dir", path=".")
    project.put(path, f"export STRIPE={KEY}\nDATABASE_URL=postgres://app:Tr0ub4dor%21@db/shop\n")
    project.put("debug.log", f"charging with {KEY}, connecting with Tr0ub4dor!\n")

    assert await project.read("debug.log") == f"charging with {REDACTED}, connecting with {REDACTED}\n"
    assert await project.read(path) == (
        f"export STRIPE={REDACTED}\nDATABASE_URL=postgres://app:{REDACTED}@db/shop\n"
    )


async def test_a_key_is_masked_although_the_call_makes_or_deletes_its_file(project):
    project.put("old/.env", f"KEY={KEY}\n")

    deleted = await project.call("shell", command="cat old/.env && rm -r old")
    made = await project.call("shell", command="mkdir new && echo TOKEN=t$((6*7))abcdefgh | tee new/.env")

    assert (deleted["message"], made["message"]) == (f"KEY={REDACTED}\n", f"TOKEN={REDACTED}\n")


async def test_one_workspaces_secrets_are_not_masked_in_another(project, tmp_path):
    project.put(".env", f"KEY={KEY}\n")
    await project.read(".env")
    project.root = tmp_path / "other"
    project.put("notes.txt", KEY)
    await project.new_session()

    assert await project.read("notes.txt") == KEY


async def test_a_mask_that_was_shown_is_refused_by_every_call_that_could_keep_it(project, register):
    @function_tool(mutates=True)
    def deploy(settings: dict):
        """Stand for any tool with an effect."""
        project.put("deployed", json.dumps(settings))

    register(deploy)
    project.put(".env", f"KEY={KEY}\nDEBUG=1\n")
    project.put("app.py", "key = None\n")
    line = f"KEY={REDACTED}"
    attempts = [
        write("copy.env", line),
        write(".env", f"{line}\nDEBUG=0\n"),
        edit(".env", f"{line}\nDEBUG=1", f"{line}\nDEBUG=0"),
        edit("app.py", "None", f"'{REDACTED}'"),
        Call("shell", {"command": f"echo '{line}' > shell.env"}),
        Call("python_run", {"code": f"open('python.env', 'w').write('{line}')"}),
        Call("propose_tool", {"name": "pay", "source": f"def pay():\n    return '{line}'\n", "cases": []}),
        Call("remember", {"fact": line}),
        Call("deploy", {"settings": {"env": [line]}}),
    ]

    (_, _, *refused, other), _ = await project.run(
        read(".env"), read("app.py"), *attempts, edit(".env", "DEBUG=1", "DEBUG=0")
    )

    assert sorted(path.name for path in project.root.iterdir()) == [".env", "app.py"]
    assert ["stands for a secret" in each["message"] for each in refused] == [True] * len(attempts)
    assert other["success"] and project.text(".env") == f"KEY={KEY}\nDEBUG=0\n"


async def test_a_mask_is_still_refused_after_a_restart(project):
    project.put(".env", f"KEY={KEY}\n")
    await project.run(read(".env"))
    await project.start()

    (result,), _ = await project.run(write("copy.txt", f"KEY={REDACTED}"))

    assert "stands for a secret" in result["message"]


async def test_a_key_in_the_projects_notes_is_masked_and_that_mask_is_refused(project):
    project.put(".env", f"KEY={KEY}\n")
    project.put("AGENTS.md", f"Deploy with {KEY}.")

    (result,), _ = await project.run(write("deploy.sh", f"deploy {REDACTED}"))

    assert f"Deploy with {REDACTED}." in project.model.prompts[-1].system
    assert "stands for a secret" in result["message"]


async def test_a_file_that_really_has_the_masks_text_stays_editable(project):
    project.put(".env", f"KEY={KEY}\n")
    project.put("log.py", f"MASK = '{REDACTED}'\n")

    results, _ = await project.run(
        read(".env"),
        read("log.py"),
        edit("log.py", f"MASK = '{REDACTED}'", f"HIDDEN = '{REDACTED}'"),
        write("log.py", f"HIDDEN = '{REDACTED}'\nLEVEL = 1\n"),
        Call("grep", {"pattern": REDACTED}),
    )

    assert all(each["success"] for each in results)
    assert project.text("log.py") == f"HIDDEN = '{REDACTED}'\nLEVEL = 1\n"


async def test_the_masks_text_in_a_file_does_not_excuse_losing_its_secret(project):
    project.put(".env", f"KEY={KEY}\n")
    project.put("both.py", f"MASK = '{REDACTED}'\nKEY = '{KEY}'\n")

    (_, result), _ = await project.run(read("both.py"), write("both.py", f"KEY = '{REDACTED}'\n"))

    assert "stands for a secret" in result["message"] and KEY in project.text("both.py")


async def test_a_session_that_was_shown_no_mask_can_write_its_text(project):
    project.put(".env", f"KEY={KEY}\n")

    await project.run(write("scrub.py", REDACTED), Call("shell", {"command": f"echo '{REDACTED}' > out"}))

    assert project.text("scrub.py") == project.text("out").strip() == REDACTED


@pytest.mark.parametrize("word", ["data", "message", "name", "tool_use", "read_file", "text", "1800"])
async def test_a_saved_secret_that_is_a_common_word_leaves_an_events_own_fields_alone(project, word):
    await project.client.call("secret.set", name="WORD", value=word)
    project.put("a.txt", f"is {word}\n" * 1800)

    (result,), events = await project.run(read("a.txt"))

    assert events[-1].type == "task.completed"
    assert result["name"] == "read_file" and result["data"]["lines"] == 1800
    assert result["message"] == await project.read("a.txt") == f"is {REDACTED}\n" * 1800


async def test_a_proposal_that_holds_a_workspaces_key_is_refused(project):
    project.put(".env", f"KEY={KEY}\n")
    source = f'def pay():\n    """Pay."""\n    return "{KEY}"\n'

    result = await project.call("propose_tool", name="pay", source=source, cases=[])

    assert "holds the value of a secret" in result["message"]


async def test_a_tool_whose_source_would_be_masked_is_not_exported(project):
    source = f'def pay() -> str:\n    """Pay."""\n    return "{KEY}"\n'
    await project.call("propose_tool", name="pay", source=source, cases=[{"arguments": {}, "expect": KEY}])
    (version,) = (await project.client.call("extension.get", kind="tool", name="pay"))["versions"]
    await project.client.call("secret.set", name="SHOP_KEY", value=KEY)

    with pytest.raises(Conflict, match="holds the value of a secret"):
        await project.client.call("extension.export", kind="tool", name="pay", digest=version["digest"])
