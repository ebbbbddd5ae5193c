"""A little of everything that a home stores, put there through the protocol."""

from agentevolver.model import Call, Turn
from tests.support.gateway import run_task

COUNTER = '''\
from agentevolver import Environment, action


class Counter(Environment):
    name: str = "counter"
    description: str = "A total that lasts for the session."
    total: int = 0

    @action
    def add(self, amount: int) -> int:
        """Add to the total, and return it."""
        self.total += amount
        return self.total

    def get_state(self) -> dict:
        return {"total": self.total}
'''
SHOUTING = "Answer in capitals."
SHOUTS = [{"task": f"Shout {word}", "expect": word.upper()} for word in ("one", "two", "three", "four")]
COMPONENTS = {
    ("tool", "double"): (
        {"tool.py": 'def double(x: int):\n    """Multiply a whole number by two."""\n    return x * 2\n'},
        [{"arguments": {"x": x}, "expect": x * 2} for x in range(4)],
    ),
    ("environment", "counter"): (
        {"environment.py": COUNTER},
        [{"steps": [{"action": "add", "arguments": {"amount": n}, "expect": n}]} for n in range(4)],
    ),
    ("skill", "shouting"): (
        {"SKILL.md": f"---\nname: shouting\ndescription: Use when asked to shout.\n---\n\n{SHOUTING}\n"},
        SHOUTS,
    ),
    ("agent", "crier"): (
        {"agent.yaml": f"name: crier\ndescription: Shouts a word.\nprompt: {SHOUTING}\ntools: []\n"},
        SHOUTS,
    ),
}
"""The files and cases of each. The last case is held out."""


def shout(prompt):
    """A model that shouts only if the agent's prompt or the skill tells it to."""
    word = prompt.messages[0].text.split()[-1]
    if "shouting" in prompt.system and not prompt.results:
        return Turn(calls=[Call("skill", {"name": "shouting"})])
    return word.upper() if SHOUTING in prompt.raw.decode() else word


async def live_in(served):
    """Fill a home, and return the questions whose answers show what is in it."""
    token = (await served.client.call("token.create", name="analyst", role="user"))["token"]
    keys = await _evolve(served)
    sessions = await _work(served, await served.connect(token))
    await _configure(served.client)

    def question(method, token=None, **params):
        return {"token": token, "method": method, "params": params}

    return [
        *(question(method) for method in ("token.list", "secret.list", "config.history", "extension.inbox")),
        question("config.get", key="tasks.max_queued"),
        question("session.events", session_id=None),
        *(question(f"{area}.list", token) for area in ("session", "task", "memory")),
        *(question(f"memory.{verb}", token) for verb in ("get", "history")),
        question("session.search", token, query="Zürich"),
        *(question("session.events", token, session_id=each) for each in sessions),
        *(question("workspace.read", token, session_id=each, path="notes/trip.txt") for each in sessions),
        *(question(f"extension.{verb}", **key) for key in keys for verb in ("get", "source", "cases.list")),
    ]


async def _evolve(served):
    call, keys = served.client.call, []
    served.model.play(shout)

    async def propose(key, files, cases):
        report = await call("extension.propose", **key, files=files, cases=cases)
        assert report["verdict"] == "passed", report["checks"]
        return report["digest"]

    for (kind, name), (files, (*own, held_out)) in COMPONENTS.items():
        keys.append(key := {"kind": kind, "name": name})
        await call("extension.cases.add", **key, cases=[held_out])
        await call("extension.promote", **key, digest=await propose(key, files, own))

    # The tool has version 1 live, version 2 rolled back, and version 3 waiting for a person.
    (files, cases), tool = COMPONENTS["tool", "double"], keys[0]
    second, third = ({"tool.py": files["tool.py"].replace("x * 2", body)} for body in ("x + x", "2 * x"))
    await call("extension.promote", **tool, digest=await propose(tool, second, cases[:3]))
    await call("extension.rollback", **tool, reason="It is no better.")
    await propose(tool, third, cases[:3])
    for key in keys:
        await call("extension.tries.reset", **key)  # They would lapse in a day, and the answers change.
    return keys


async def _work(served, analyst):
    session_id = (await analyst.call("session.create", name="Trip to Zürich"))["session_id"]
    note = Call("write_file", {"path": "notes/trip.txt", "content": "Zürich, 14 o'clock 🚆\n"})
    served.model.play([Turn("Noting it.", calls=[note, Call("double", {"x": 21})]), "It costs 42 francs."])
    events = await run_task(analyst, session_id, "Plan two tickets to Zürich.")
    assert [each.payload["success"] for each in events if each.type == "tool.completed"] == [True, True]
    for content in ("- Prefers the bus.", "- Prefers the train."):
        await analyst.call("memory.set", content=content)
    return session_id, (await analyst.call("session.fork", session_id=session_id))["session_id"]


async def _configure(operator):
    await operator.call("secret.set", name="RAIL_KEY", value="not-a-real-key")
    for value in (7, 9):
        await operator.call("config.set", key="tasks.max_queued", value=value)
