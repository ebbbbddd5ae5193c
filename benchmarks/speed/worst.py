"""The costliest input that we know for each command. A command that has none here stops the benchmark."""

import base64
import hashlib
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from agentevolver.client import Client
from agentevolver.protocol.types import MAX_INCOMING_BYTES, MAX_INTEGER, MAX_VALUES
from tests.session.support import ending, until

from .rig import Rig, run_task
from .script import Task
from .tools import FUNCTION

Params = dict[str, Any]
Worst = Params | Callable[[int], Awaitable[Params]]
"""Parameters that are sent again and again, or what makes those of each copy, which is sent once."""

REFUSED = {
    *("demo.next", "plugin.enable", "plugin.disable", "plugin.history", "plugin.rollback"),
    *("model.save", "channel.save"),
    *("mcp.login", "mcp.login.finish", "mcp.logout", "tool.stop"),
    *("suggestion.accept", "suggestion.dismiss", "extension.repair", "extension.cases.settle"),
}
"""The benchmark has nothing that these could act on. Every other command must be accepted."""
TOOL = {"kind": "tool", "name": "measure"}
CASES = [{"arguments": {"thought": "a" * length}, "expect": length} for length in range(3)]
LONGEST_ID = "x" * 256


class Scene:
    """Large things of the busy user's. Each dictionary is filled by `prepare`."""

    def __init__(self, client: Client, rig: Rig) -> None:
        self.client, self.call, self.folder = client, client.call, rig.folder
        self.scale = rig.size(1, 0.002)
        # What begins like a token makes the server look through all of it for secrets.
        self.text = "aev_ " + "lorem ipsum\n" * self.size((MAX_INCOMING_BYTES - 10_000) // 13)
        self.values = {"aev_": [{"a": each} for each in range(self.size(MAX_VALUES // 2 - 100))]}
        self.blob = os.urandom(self.size(3_000_000))
        self.wide: Params = {}
        """A session of many files, a tenth of which its task has changed."""
        self.long: Params = {}
        """A session of many events, of which the last are large."""
        self.large_event: Params = {}
        self.old: Params = {}
        """A live tool with a long table. `new` has another in which two rows of three differ."""
        self.new: Params = {}

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))

    async def session(self) -> Params:
        return {"session_id": (await self.call("session.create"))["session_id"]}

    async def prepare(self) -> None:
        session = await self.call("session.create")
        self.wide["session_id"] = session["session_id"]
        for number in range(self.size(20_000)):
            Path(session["workspace"], f"{number}.txt").write_text("A line.\n")
        Path(session["workspace"], "large.txt").write_bytes(
            "é lorem\n".encode("cp1252") * self.size(1_000_000)
        )
        await self.call(
            "session.shell", self.wide, command="for each in *0.txt; do echo More. >> $each; done"
        )
        await ending(self.client, session["session_id"])

        self.long |= await self.session()
        await run_task(self.client, Task(self.size(1000)), self.long["session_id"])
        for arguments in (self.values, {"thought": self.text}):
            await self.call("tool.call", self.long, name="think", arguments=arguments)
        self.large_event |= self.long | {
            "seq_no": (await self.call("session.get", self.long))["last_seq"] - 1
        }

        for version, changed in ((self.old, ""), (self.new, "x")):
            rows = "".join(f"{changed * bool(row % 3)}{row:x}\n" for row in range(self.size(60_000)))
            version |= await self.propose({"tool.py": FUNCTION, "rows.csv": rows})
            if version is self.old:
                await self.call("extension.promote", version)
        await self.call("tool.call", name="measure", arguments={"thought": "a" * self.size(190_000)})

    async def propose(self, files: dict[str, str]) -> Params:
        report = await self.call("extension.propose", TOOL, files=files, cases=CASES, examine=False)
        return TOOL | {"digest": report["digest"]}


def worst_inputs(scene: Scene) -> dict[str, Worst]:
    """They are sent in this order, and some use what earlier ones have made."""
    plain = (
        *("hello", "docs.list", "model.providers", "agent.list", "capability.list", "workspace.list"),
        *("config.show", "config.history", "secret.list", "token.list", "plugin.list", "mcp.list"),
        *("extension.list", "extension.inbox", "extension.tools", "extension.scan", "suggestion.list"),
        *("user.list", "session.list", "task.list", "memory.list", "network.list", "skill.list"),
        *("schedule.list", "savings.get", "extension.closed", "channel.list"),
        *("gateway.retire", "demo.next"),
    )
    groups = (_files, _sessions, _components, _schedules, _settings, _approvals)
    inputs = {method: worst for group in groups for method, worst in group(scene).items()}
    # Those without parameters come last, when there is most to list.
    return inputs | {method: {} for method in plain} | {"demo.start": _later({})}


def _later(base: Params, **more: object) -> Worst:
    """Put parameters together once the scene has been prepared."""

    async def make(_: int) -> Params:
        return base | more

    return make


def _each_in_a_session(scene: Scene, **params: object) -> Worst:
    async def make(_: int) -> Params:
        return await scene.session() | params

    return make


def _files(scene: Scene) -> dict[str, Worst]:
    data, chunk = base64.b64encode(scene.blob).decode(), scene.blob[: 512 * 1024]
    return {
        "workspace.tree": _later(scene.wide, depth=32, offset=scene.size(19_000)),
        "workspace.read": _later(scene.wide, path="large.txt"),
        "workspace.download": _later(scene.wide, path="large.txt"),
        "workspace.upload": _each_in_a_session(scene, path="large.bin", data=data),
        "task.changes": _later(scene.wide, diffs=True),
        "task.undo": _later(scene.wide),
        "extension.files.upload": {"data": base64.b64encode(chunk).decode()},
        "extension.files.download": {"sha256": hashlib.sha256(chunk).hexdigest()},
    }


def _sessions(scene: Scene) -> dict[str, Worst]:
    async def fork(_: int) -> Params:
        return {"session_id": (await scene.call("session.fork", scene.long))["session_id"]}

    async def either(copy: int) -> Params:
        return scene.wide | {"copy_files": True} if copy == 1 else scene.long

    async def call(copy: int) -> Params:
        arguments = {"thought": scene.text} if copy % 2 else scene.values
        return await scene.session() | {"name": "think", "arguments": arguments}

    async def running(copy: int) -> Params:
        return await scene.call("task.submit", await fork(copy), content=Task(10_000).request)

    async def last_task(_: int) -> Params:
        return {"task_id": (await scene.call("task.list", scene.long))["tasks"][0]["task_id"]}

    calls = [{"thought": "a" * 150}] * scene.size(20_000)
    periods = {"interval": "hour", "count": 1000}
    return {
        "session.create": {"name": "x" * 200},
        "session.get": scene.long,
        "session.rename": _later(scene.long, name="x" * 200),
        "session.events": _later(scene.long, limit=1000),
        "session.payload": scene.large_event,
        "session.pin": scene.long,
        "session.context": scene.long,
        "session.outstanding": _later(scene.long, before_seq=MAX_INTEGER),
        "session.export": scene.long,
        "session.subscribe": scene.long,
        "session.unsubscribe": scene.long,
        "session.fork": either,
        "session.delete": fork,
        "session.compact": fork,
        "session.shell": _each_in_a_session(scene, command=f"yes | head -c {scene.size(60_000_000)}"),
        "task.submit": _each_in_a_session(scene, content=Task(1).request + scene.text),
        "task.cancel": running,
        "task.get": last_task,
        "session.search": {"query": " ".join(["lorem", "ipsum"] * 8), "limit": 100},
        "task.usage": periods,
        "usage.report": periods,
        "usage.export": periods,
        "tool.get": {"name": "measure"},
        "tool.call": call,
        "tool.map": _each_in_a_session(scene, name="think", calls=calls),
        "tool.stop": {"call_id": LONGEST_ID},
    }


def _components(scene: Scene) -> dict[str, Worst]:
    schema = {"properties": {f"p{each}": {"type": "string"} for each in range(scene.size(20))}}
    many = [{"arguments": {"thought": str(each)}, "expect_schema": schema} for each in range(scene.size(500))]
    sources = [
        ("tool", "tool.py", FUNCTION + "x=[" + "1," * scene.size(195_000) + "]"),
        (
            "agent",
            "agent.yaml",
            "description: A.\nprompt: B.\ntools: [" + "[[[[[[[[a]]]]]]]]," * scene.size(5500) + "]",
        ),
        ("skill", "SKILL.md", "---\ndescription: A.\nx: " + "[" * scene.size(15_000) + "\n---\nB."),
        ("environment", "environment.py", "x=f'" + "{1}" * scene.size(130_000) + "'"),
    ]

    async def proposal(copy: int) -> Params:
        kind, entry, source = sources[copy] if copy < len(sources) else ("tool", "tool.py", FUNCTION)
        cases = [] if copy < len(sources) else many
        return {
            "kind": kind,
            "name": f"large{copy}",
            "files": {entry: source},
            "cases": cases,
            "examine": False,
        }

    async def diff(_: int) -> Params:
        return scene.new | {"against": scene.old["digest"]}

    async def retire(_: int) -> Params:
        retiring.update(TOOL, case_id=(await scene.call("extension.cases.list", TOOL))["cases"][0]["case_id"])
        return retiring

    async def recorded(_: int) -> Params:
        return TOOL | {
            "recorded_call": (await scene.call("extension.calls", TOOL))["calls"][0]["recorded_call"]
        }

    async def asking(_: int) -> Params:
        return await scene.propose(
            {"tool.py": f"# /// script\n# [tool.agentevolver]\n# network = true\n# ///{FUNCTION}"}
        )

    async def revise(copy: int) -> Params:
        version = await scene.propose({"tool.py": f"{FUNCTION}# {copy}", "notes.txt": scene.text[:350_000]})
        return version | {"note": Task(1).request.ljust(2000, "."), "comments": comments}

    async def back(_: int) -> Params:
        return TOOL | {"expected_live": scene.new["digest"]}

    retiring: Params = {}
    comments = [{"path": "tool.py", "line": 1, "text": "x" * 2000}] * scene.size(50)
    reason = "x" * 2000
    return {
        "extension.propose": proposal,
        "extension.diff": diff,
        "extension.review": _later(scene.new),
        "extension.source": scene.new,
        "extension.try": _later(scene.new, arguments={"thought": scene.text}),
        "extension.verify": _later(scene.new, examine=False),
        "extension.promote": _later(scene.new),
        "extension.rollback": back,
        "extension.reject": _later(scene.new, reason=reason),
        "extension.revise": revise,
        "extension.revisions": scene.new,
        "extension.grant": asking,
        "extension.cases.save": recorded,
        "extension.cases.add": _later(TOOL, cases=many),
        "extension.cases.list": TOOL,
        "extension.cases.retire": retire,
        "extension.cases.restore": retiring,
        "extension.cases.settle": TOOL | {"case_id": LONGEST_ID, "ruling": "uphold"},
        "extension.export": _later(scene.old, held_out=True),
        **dict.fromkeys(("extension.get", "extension.history", "extension.calls"), TOOL),
        **dict.fromkeys(("extension.lock", "extension.unflag", "extension.tries.reset"), TOOL),
        "extension.usage": TOOL | {"days": 366, "interval": "hour"},
        "extension.repair": {"call_id": LONGEST_ID},
        "extension.withdraw": TOOL,
        **{f"suggestion.{verb}": {"suggestion_id": LONGEST_ID} for verb in ("accept", "dismiss")},
    }


def _schedules(scene: Scene) -> dict[str, Worst]:
    rare = "0 0 29 2 *"
    made: list[Params] = []

    async def create(copy: int) -> Params:
        return {
            "name": f"large{copy}",
            "cron": rare,
            "tool": "think",
            "arguments": {"thought": scene.text[:17_000]},
        }

    def on_one(**params: object) -> Worst:
        async def make(copy: int) -> Params:
            if copy == len(made):
                hook = {"webhook": True, "tool": "think", "body_argument": "thought"}
                made.append(
                    {
                        "schedule_id": (await scene.call("schedule.create", hook, name=f"hook{copy}"))[
                            "schedule_id"
                        ]
                    }
                )
            return made[copy] | params

        return make

    return {
        "schedule.preview": {"cron": rare, "timezone": "America/New_York", "count": scene.size(1000)},
        "schedule.create": create,
        "schedule.run": on_one(body=scene.text[:900_000]),
        "schedule.get": on_one(),
        "schedule.runs": on_one(limit=1000),
        "schedule.update": on_one(allow_hosts=[f"host{each}.invalid" for each in range(256)]),
        "schedule.pause": on_one(),
        "schedule.delete": on_one(),
    }


def _settings(scene: Scene) -> dict[str, Worst]:
    async def skill(copy: int) -> Params:
        (folder := scene.folder / f"skill{copy}").mkdir()
        (folder / "SKILL.md").write_text(
            f"---\nname: skill{copy}\ndescription: A.\n---\n{scene.text[:250_000]}"
        )
        for number in range(scene.size(990)):
            (folder / f"{number}.txt").write_text(scene.text[:30_000])
        return {"source": str(folder)}

    async def search(copy: int) -> Params:
        await scene.call(
            "config.set",
            key="skills.sources",
            value=[str(scene.folder / f"skill{each}") for each in range(copy + 1)],
        )
        return {"query": "lorem " * 333}

    def numbered(prefix: str, **params: object) -> Worst:
        async def make(copy: int) -> Params:
            return {"name": f"{prefix}{copy}", **params}

        return make

    hosts = [f"host{each}.invalid" for each in range(256)]
    requests = [f"{Task(1).request} Number {each}." for each in range(max(12, scene.size(100)))]
    entry = {"command": "true", "args": ["x"] * scene.size(10_000)}
    prices = {f"anthropic:model{each}": {"input": 1, "output": 1} for each in range(scene.size(500))}
    return {
        "docs.get": {"path": "protocol.md"},
        "docs.search": {"query": " ".join("etaoinshrd" * 10)},
        "memory.set": {"content": "- A fact.\n" * 1500},
        **{f"memory.{verb}": {} for verb in ("get", "history", "undo", "clear")},
        "skill.install": skill,
        "skill.get": {"name": "skill0"},
        "skill.search": search,
        "skill.describe": numbered("skill", description="x" * 1024),
        "skill.tune": {"name": "skill0", "should_load": requests[::2], "should_not_load": requests[1::2]},
        "skill.remove": numbered("skill"),
        "network.allow": {"hosts": hosts},
        "network.withdraw": {"hosts": hosts},
        "token.create": numbered("user"),
        "token.confirm": numbered("user"),
        "token.revoke": numbered("user"),
        "config.set": {"key": "models.prices", "value": prices},
        "config.get": {"key": "models.prices"},
        "config.rollback": {"version": 1},
        "model.test": {},
        "model.save": {"model": LONGEST_ID},
        "channel.save": {
            "name": LONGEST_ID,
            "settings": {"allow": scene.values},
            "secrets": {f"KEY_{each}": os.urandom(8000).hex() for each in range(scene.size(20))},
        },
        "secret.set": numbered("KEY_", value=os.urandom(8000).hex()),
        "secret.delete": numbered("KEY_"),
        **{f"plugin.{verb}": {"name": LONGEST_ID} for verb in ("enable", "disable", "history")},
        "plugin.rollback": {"name": LONGEST_ID, "version": 1},
        "mcp.test": numbered("server", entry=entry),
        "mcp.save": numbered("server", entry=entry),
        "mcp.get": {"name": "server0"},
        "mcp.reconnect": numbered("server"),
        "mcp.remove": numbered("server"),
        "mcp.logout": {"name": LONGEST_ID},
        "mcp.login": {"name": LONGEST_ID, "origin": "http://127.0.0.1"},
        "mcp.login.finish": {"callback_url": "x" * 16_384},
    }


def _approvals(scene: Scene) -> dict[str, Worst]:
    waiting: list[str] = []

    async def with_many_waiting(copy: int) -> Params:
        for _ in range(0 if copy else scene.size(256)):
            session = await scene.session()
            await scene.call("session.mode.set", session, mode="ask")
            await scene.call("session.shell", session, command="touch new")
            waiting.append(
                (await until(scene.client, session["session_id"], "approval.requested")).payload[
                    "approval_id"
                ]
            )
        return {}

    async def respond(_: int) -> Params:
        return {"approval_id": waiting.pop(), "decision": "reject", "comment": "x" * 20_000}

    return {
        "session.mode.set": _later(scene.long, mode="ask"),
        "approval.list": with_many_waiting,
        "approval.respond": respond,
    }
