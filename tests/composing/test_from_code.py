"""`tools.call` and `tools.map` in the Python session."""

import json

import pytest

from agentevolver.model import ScriptedServer
from tests.extension.support import play
from tests.session.support import ending, new_session, payloads, stored, submit
from tests.support.gateway import ServerProcess
from tests.support.waiting import eventually

from .support import NOTE, NOTES, TOTAL, TOTALS, cell, lay_out, run_cell, ship

pytestmark = pytest.mark.slow

SUM = """
import glob
paths = sorted(glob.glob("in/*.txt"))
results = tools.map("total", [{"path": path} for path in paths])
print(sum(each for each in results if not isinstance(each, tools.ToolError)))
for each in results:
    if isinstance(each, tools.ToolError):
        print(each.arguments["path"], each)
"""
FORKING = """
import multiprocessing
def f(): tools.call("total")
multiprocessing.get_context("fork").Pool(1).apply(f)
"""


async def test_an_agent_sums_500_files_in_one_step_and_names_the_three_bad_ones(served, session_id, folder):
    await ship(served, "total", TOTAL, TOTALS)
    lay_out(folder, 500, bad=(7, 250, 499))

    *failures, batch, step = await play(served, session_id, cell(SUM))

    answer, *named = step["message"].splitlines()
    assert int(answer) == 2 * (sum(range(500)) - 7 - 250 - 499)
    assert [line.split()[0] for line in named] == ["in/007.txt", "in/250.txt", "in/499.txt"]
    shown = json.dumps(served.model.prompts[-1].body["messages"][2:])
    assert answer in shown and len(shown) < 2000, "Fewer characters than it may have tokens."

    assert batch["message"].startswith("497 of 500 calls succeeded.")
    assert batch["parent_call_id"] == step["call_id"]
    assert [each["parent_call_id"] for each in failures] == [batch["call_id"]] * 3
    events = await stored(served.client, session_id)
    assert len(payloads(events, "tool.started")) == 5
    assert payloads(events, "tool.progressed")[0]["total"] == 500
    repair = await served.client.call(
        "extension.repair", session_id=session_id, call_id=failures[0]["call_id"]
    )
    read = {"name": "read_file", "arguments": {"path": "in/007.txt"}, "session_id": repair["session_id"]}
    assert "oops" in (await served.client.call("tool.call", **read))["message"]


async def test_code_gets_data_or_an_error_that_says_what_to_do(served, session_id, folder):
    await ship(served, "total", TOTAL, TOTALS)
    lay_out(folder, 4)

    async def last_line(code):
        return (await run_cell(served.client, session_id, code))["message"].splitlines()[-1]

    threads = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
list(ThreadPoolExecutor().map(lambda path: tools.call("total", path=path), sorted(Path("in").iterdir())))
"""
    assert await last_line(threads) == "[0, 2, 4, 6]"
    assert await last_line("tools.map('total', [])") == "[]"
    for code, words in {
        "tools.call('totl')": "ToolError: There is no tool named 'totl'. Did you mean total",
        "tools.call('total', path='none')": "No such file",
        "tools.call('total', path=object())": "arguments are JSON",
        "tools.map('total', ['in/000.txt'])": "a list of dicts",
        "tools.map('total', [{}] * 20001)": "A batch may have 20,000 calls",
        "tools.call('python_state')": "would wait for itself: python_run -> python_state",
        "tools.progress('half')": "takes a count",
        FORKING: "A child process cannot call tools",
        "while True: tools.map('total', [])": "For more, use tools.map",
    }.items():
        assert words in await last_line(code)


async def test_a_call_from_code_has_the_rights_of_its_agent(served, session_id, folder):
    await ship(served, "note", NOTE, NOTES)
    (served.runtime.config.home / "agents").mkdir(exist_ok=True)
    (served.runtime.config.home / "agents" / "narrow.yaml").write_text(
        "name: narrow\ndescription: Computes.\nprompt: Compute.\ntools: [python_run]\n"
    )
    served.model.play(
        [cell("tools.call('note', text='a')"), cell("tools.map('note', [{'text': 'a'}])"), "Done."]
    )

    await ending(served.client, session_id, await submit(served.client, session_id, agent="narrow"))

    results = payloads(await stored(served.client, session_id), "tool.completed")
    cells = [each["message"] for each in results if each["name"] == "python_run"]
    assert len(cells) == 2 and all("may not use the tool 'note'" in each for each in cells)
    assert not (folder / "notes.txt").exists()


async def test_cancelling_reaches_every_call_below_and_answers_each_once(served, session_id, folder):
    served.model.play([cell("tools.map('shell', [{'command': 'echo x >> begun; sleep 600'}] * 3)")])
    task_id = await submit(served.client, session_id)
    await eventually(lambda: (folder / "begun").exists())

    await served.client.call("task.cancel", task_id=task_id)
    await ending(served.client, session_id)

    events = await stored(served.client, session_id)
    started, ended = payloads(events, "tool.started"), payloads(events, "tool.completed")
    assert [each["name"] for each in started] == ["python_run", "shell", "shell"]
    assert [each["call_id"] for each in ended] == [each["call_id"] for each in reversed(started)]
    assert (folder / "begun").read_text() == "x\n"


async def test_after_a_crash_no_effect_is_repeated_and_the_log_says_how_far_it_came(tmp_path, folder):
    commands = [
        {"command": each}
        for each in ("echo 1 >> done", "echo 2 >> done; touch begun; sleep 600", "echo 3 >> done")
    ]
    async with (
        ScriptedServer([cell(f"tools.map('shell', {commands})"), "Done."]) as model,
        ServerProcess(tmp_path / "home", **model.environment) as server,
    ):
        client = await server.connect()
        session_id = await new_session(client, workspace=str(folder))
        await submit(client, session_id)
        await eventually(lambda: (folder / "begun").exists())

        await server.restart()

        assert (await ending(client, session_id)).type == "task.completed"
        first, *others = payloads(await stored(client, session_id), "tool.completed")
    assert first["success"] and (folder / "done").read_text() == "1\n2\n"
    assert [each["name"] for each in others] == ["shell", "shell", "python_run"]
    assert all(each["message"].startswith("Outcome unknown") for each in others)
