"""A runtime with something in every view, made by really running it."""

import asyncio
import json
from pathlib import Path

from agentevolver.model import Call, Turn, Usage
from tests.extension.support import allowing_drafts
from tests.support.gateway import run_task

from . import durations, kinds
from .durations import FIRST, HELD_OUT, KEY, SECOND, SECOND_OWN, proposing, review_of

SETTINGS = {"examiner": None, "memory": {"extract_after": 0}, "trials": {"runs": 2}}

TIMESHEET = """\
date,project,spent
2026-03-02,Atlas,1h 30m
2026-03-02,Beacon,45m
2026-03-03,Atlas,1.5h
2026-03-04,Cedar,2d
"""
REPORT = """\
# March

Time by project, from [the timesheet](timesheet.csv).

![Hours by project](hours.svg)

Atlas: 6.5 hours
"""
CHART = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="84" fill="#6f72e8">'
    '<rect width="290" height="20" rx="3"/><rect y="32" width="54" height="20" rx="3"/>'
    '<rect y="64" width="14" height="20" rx="3"/></svg>'
)
ANSWER = """\
The totals were wrong because **`1.5h` was read as five hours**, and days were skipped.

| Project | Before | Now |
| --- | --- | --- |
| Atlas | 6.5 h | 3 h |
| Cedar | missing | 48 h |

I corrected [the report](report.md). Once you promote the new version, every session gets this:

```python
parse_duration("1.5h")  # 5400
```"""
REASON = (
    "The March timesheet has entries such as “1.5h” and “2d”. The live version reads the first as five "
    "hours and refuses the second, so I added decimals and days."
)
SLUGIFY = '''\
import re


def slugify(title: str) -> str:
    """Turn a title into a name for a URL."""
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
'''
EXCHANGE_RATE = '''\
# /// script
# [tool.agentevolver]
# network = true
# secrets = ["RATES_KEY"]
# ///
def exchange_rate(currency: str) -> float:
    """Look up what one euro buys of a currency today."""
    return 1.0
'''
SLUGS = [
    {"arguments": {"title": title}, "expect": slug}
    for title, slug in [("Hello World", "hello-world"), ("A  B", "a-b"), ("x!", "x")]
]
EXAMINED = [
    {"arguments": {"title": "Café menu"}, "expect": "cafe-menu"},
    {"arguments": {"title": "Q3"}, "expect": "q3"},
]


def turn(text="", *calls, **options):
    return Turn(text, calls, usage=Usage(input_tokens=2400, output_tokens=180), **options)


async def dispute(served):
    """Propose a tool that the examiner and second authors disagree with. The examiner must be on."""
    unaccented = SLUGIFY.replace("title.lower()", 'title.lower().replace("é", "e")')
    served.model.play([json.dumps(EXAMINED), *[unaccented] * 3])
    key = {"kind": "tool", "name": "slugify"}
    reason = "Page titles need stable addresses."
    report = await served.client.call(
        "extension.propose", **key, files={"tool.py": SLUGIFY}, cases=SLUGS, as_agent=True, reason=reason
    )
    return key | {"digest": report["digest"]}


async def ask_for_grants(served):
    key = {"kind": "tool", "name": "exchange_rate"}
    own = [
        {"arguments": {"currency": code}, "expect_schema": {"type": "number"}}
        for code in ("USD", "JPY", "GBP")
    ]
    reason = "Invoices arrive in three currencies."
    report = await served.client.call(
        "extension.propose", **key, files={"tool.py": EXCHANGE_RATE}, cases=own, reason=reason
    )
    return key | {"digest": report["digest"]}


async def stock(served):
    """Fill a gateway that has `SETTINGS`, and return each view's address and something that it says."""
    call = served.client.call
    disputed = await dispute(served)
    await call("config.set", key="examiner", value="off")
    await call("config.set", key="limits.daily_spend_usd", value=25)
    await call("token.create", name="analyst")
    await call(
        "memory.set", content="- Reports go out on Mondays, in Markdown.\n- A working day is 8 hours.\n"
    )
    grants = await ask_for_grants(served)
    skill = await kinds.propose_skill(served)
    agent = await kinds.propose_agent(served)
    environment = await kinds.propose_environment(served)
    await call("extension.cases.add", **KEY, cases=HELD_OUT)
    failed = await durations.propose(served.client, durations.FORGETFUL, reason="A first try.")
    await durations.propose(served.client, FIRST, live=True, reason="Timesheets give durations as text.")
    for text in ("1h 30m", "45m", "1.5h", "soon"):
        await call("tool.call", name=KEY["name"], arguments={"text": text})
    session_id, task_id = await _fix_the_report(served)
    waiting_id = await _wait_for_approval(served)
    proposal = KEY | {"digest": (await call("extension.get", **KEY))["versions"][-1]["digest"]}
    component = "/components/tool/parse_duration"
    weekly = {"cron": "0 8 * * MON", "tool": "read_file", "arguments": {"path": "report.md"}}
    report = await call("schedule.create", name="Weekly report", session_id=session_id, **weekly)
    await call("schedule.run", schedule_id=report["schedule_id"])
    return {
        "home": ("/", "What should the agent do?"),
        "chat": (f"/chat/{session_id}", "I corrected the report"),
        "approval": (f"/chat/{waiting_id}", "Allow shell?"),
        "files": (f"/chat/{session_id}?file=", "hours.svg"),
        "markdown-file": (f"/chat/{session_id}?file=report.md", "Time by project"),
        "csv-file": (f"/chat/{session_id}?file=timesheet.csv", "Beacon"),
        "inbox": ("/review", "Waiting for you"),
        "review": (review_of(proposal), "Answers now"),
        "failed": (review_of(failed), "Failed the gate"),
        "disputed": (review_of(disputed), "The others are right"),
        "grants": (review_of(grants), "Grant and check"),
        "skill": (review_of(skill), "year-ends.md"),
        "agent": (review_of(agent), "No better"),
        "environment": (review_of(environment), "Step 3"),
        "try": (f"{review_of(proposal)}/try", "Call this version"),
        "components": ("/components", "v2 live"),
        "built-in": ("/components/tool/shell", "timeout_s"),
        "built-in-for-tasks": ("/components/tool/delegate", "Required"),
        "built-in-environment": ("/components/environment/python", "python_run"),
        "versions": (component, "Promoted by operator"),
        "compare": (f"{component}/compare", "86400"),
        "usage": (f"{component}/usage", "Mean latency"),
        "cases": (f"{component}/cases", "1h1m1s"),
        "activity": ("/activity", "Cost over time"),
        "task": (f"/activity/{task_id}", "edit_file"),
        "schedules": ("/schedules", "Weekly report"),
        "schedule": (f"/schedules/{report['schedule_id']}", "Time by project"),
        "schedule-form": (f"/schedules/{report['schedule_id']}/edit", "Next, by your clock"),
        "memory": ("/memory", "A working day"),
        "settings": ("/settings", "Test and save"),
        "configuration": ("/settings/configuration", "Set by config.toml"),
        "history": ("/settings/history", "daily_spend_usd = 25"),
        "integrations": ("/settings/integrations", "mcp.json"),
        "people": ("/settings/people", "Last 30 days"),
        "access": ("/settings/access", "analyst"),
        "docs": ("/docs", "When the connection drops"),
    }


async def _fix_the_report(served):
    session = await served.client.call("session.create", name="March timesheet totals")
    for name, text in {"timesheet.csv": TIMESHEET, "report.md": REPORT, "hours.svg": CHART}.items():
        (Path(session["workspace"]) / name).write_text(text, encoding="utf-8")
    todo = ["[x] Find the wrong entries", "[x] Revise parse_duration", "[>] Wait for the review"]
    served.model.play(
        [
            turn(
                "I’ll start with the entries themselves.",
                Call("read_file", {"path": "timesheet.csv"}),
                thinking="The parser may not know every format.",
            ),
            turn(
                "", Call("delegate", {"agent": "researcher", "request": "List the duration formats in use."})
            ),
            turn("", Call("grep", {"pattern": "[0-9](h|d)"})),
            turn("Whole hours and minutes, decimal hours, and days."),
            turn(
                "The live tool cannot read two of those, so I’ll revise it.",
                proposing(SECOND, SECOND_OWN, REASON),
            ),
            turn("", Call("parse_duration", {"text": "1.5h"}), Call("todo", {"items": todo})),
            turn("", Call("edit_file", {"path": "report.md", "old": "6.5 hours", "new": "3 hours"})),
            turn(ANSWER),
        ]
    )
    async with allowing_drafts(served, session["session_id"]):
        events = await run_task(
            served.client,
            session["session_id"],
            "The totals in the March report look too high. Can you find out why, and fix it?",
        )
    assert events[-1].type == "task.completed", events[-1].payload
    return session["session_id"], events[-1].task_id


async def _wait_for_approval(served):
    session_id = (await served.client.call("session.create", name="Set up the export job"))["session_id"]
    await served.client.call("session.mode.set", session_id=session_id, mode="ask")
    served.model.play(
        [turn("Old exports would get in the way.", Call("shell", {"command": "rm -r exports/2025"}))]
    )
    await served.client.call("task.submit", session_id=session_id, content="Export last month’s invoices.")
    async with asyncio.timeout(60), served.client.subscribe(session_id) as events:
        async for event in events:
            if event.type == "approval.requested":
                break
    return session_id
