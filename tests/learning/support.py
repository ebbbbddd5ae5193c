"""A monthly chore, done by a real shell, and the tool that an author writes for it."""

from dataclasses import dataclass

from agentevolver.model import Call, Turn
from agentevolver.session import Sessions
from tests.support.gateway import run_task

SCRIPT = """\
import csv
totals = {{}}
for row in csv.DictReader(open("{month}.csv")):
    amount = float(row["amount"].replace(",", ""))
    totals[row["region"]] = totals.get(row["region"], 0) + amount
with open("{month}-totals.txt", "w") as out:
    for region in sorted(totals):
        print(region, totals[region], file=out)
"""
MONTHS = {
    "january": ("Total the sales by region in january.csv.", "north,10\nsouth,5\nnorth,1\n"),
    "february": ("I need each region's sales added up from february.csv", "east,7\neast,8\n"),
    "march": ("march.csv is in. Regional totals, please, quokka.", 'west,"1,200"\nnorth,3\n'),
    "april": ("Total the sales by region in april.csv.", "north,4\n"),
}
TOOL = '''
import csv

def region_totals(path: str, out: str) -> int:
    """Write each region's sum to a file."""
    totals = {{}}
    for row in csv.DictReader(open(path)):
        totals[row["region"]] = totals.get(row["region"], 0) + float({amount})
    with open(out, "w") as file:
        file.writelines(f"{{region}} {{totals[region]}}\\n" for region in sorted(totals))
    return len(totals)
'''
FAULTY = TOOL.format(amount='row["amount"].split(",")[0]')
RIGHT = TOOL.format(amount='row["amount"].replace(",", "")')


@dataclass
class Done:
    session_id: str
    task_id: str


async def do(served, request, *calls, files=None, client=None, session_id=None, author=None):
    """Run a task in which the model makes these calls, one in each step. `author` scripts any author."""
    client = client or served.client
    session_id = session_id or (await client.call("session.create"))["session_id"]
    workspace = (await served.runtime.require(Sessions).get(session_id)).workspace
    for name, text in (files or {}).items():
        (workspace / name).write_text(text)
    turns = iter([*(Turn(calls=[call]) for call in calls), "Done."])
    served.model.play(lambda prompt: author(prompt) if "## Run 1" in prompt.text else next(turns))
    events = await run_task(client, session_id, request)
    assert events[-1].type == "task.completed", events[-1]
    return Done(session_id, events[-1].task_id)


def chore_calls(month):
    write = Call("write_file", {"path": f"sum_{month}.py", "content": SCRIPT.format(month=month)})
    return write, Call("shell", {"command": f"python3 sum_{month}.py"})


async def chore(served, month, **where):
    request, rows = MONTHS[month]
    return await do(
        served, request, *chore_calls(month), files={f"{month}.csv": f"region,amount\n{rows}"}, **where
    )


async def three_chores(served, **where):
    return [await chore(served, month, **where) for month in ("january", "february", "march")]


async def suggestions(client, **params):
    return (await client.call("suggestion.list", **params))["suggestions"]


def proposal(source):
    """Propose the tool with the two runs that an author is shown, and a case of its own."""
    arguments = {"path": "in.csv", "out": "out.txt"}
    cases = [
        {
            "arguments": arguments,
            "files": {"in.csv": {"from": f"run-{number}/before/{month}.csv"}},
            "expect_files": {"out.txt": {"from": f"run-{number}/after/{month}-totals.txt"}},
        }
        for number, month in enumerate(("january", "february"), 1)
    ]
    cases.append({"arguments": arguments, "files": {"in.csv": "region,amount\n"}, "expect": 0})
    return Turn(
        calls=[
            Call("propose_tool", {"name": "region_totals", "source": source, "cases": cases, "mutates": True})
        ]
    )


async def events_until(client, session_id, last_type):
    events = []
    async with client.subscribe(session_id) as stream:
        async for event in stream:
            events.append(event)
            if event.type == last_type:
                break
    return events
