"""A skill, an agent and an environment, each proposed with its cases."""

from agentevolver.model import Call, Turn, Usage

WEEKS = {"2026-01-01": "2026-W01", "2027-01-01": "2026-W53", "2024-12-30": "2025-W01"}
WEEK_CASES = [{"task": f"Which reporting week is {day} in?", "expect": week} for day, week in WEEKS.items()]

SKILL = {
    "SKILL.md": """\
---
name: reporting-weeks
description: Name the reporting week of a date. Use it for any weekly report.
---

Reporting weeks are ISO weeks, written as `2026-W01`.
Near New Year, read `references/year-ends.md` first.
""",
    "references/year-ends.md": "A week belongs to the year that its Thursday is in.\n",
}
AGENT = {
    "agent.yaml": """\
description: Answers questions about the reporting calendar.
prompt: You keep the reporting calendar. Answer with the week alone.
tools: [read_file, grep]
agents: []
"""
}
ENVIRONMENT = {
    "environment.py": '''\
from agentevolver import Environment, action


class Backlog(Environment):
    name: str = "backlog"
    description: str = "Jobs that wait, served in the order they came."
    jobs: list[str] = []

    @action
    def add(self, job: str) -> int:
        """Add a job, and return how many wait."""
        self.jobs.append(job)
        return len(self.jobs)

    @action
    def take(self) -> str:
        """Take the job that has waited longest."""
        return self.jobs.pop()

    def get_state(self):
        return self.jobs
'''
}
"""It serves the newest job first, which its last case finds."""


def _add(job, waiting):
    return {"action": "add", "arguments": {"job": job}, "expect": waiting}


BACKLOG_CASES = [
    {"steps": [_add("export", 1)], "expect_state": ["export"]},
    {"steps": [_add("backup", 1), {"action": "take", "expect": "backup"}]},
    {"steps": [_add("export", 1), _add("backup", 2), {"action": "take", "expect": "export"}]},
]


def _answering(*, loads):
    """A model that knows the weeks at a year's end only from the skill, which it may never load."""

    def answer(prompt):
        usage = Usage(input_tokens=900, output_tokens=20)
        loaded = any(message.results for message in prompt.messages)
        if loads and not loaded and b"reporting-weeks" in prompt.raw:
            return Turn(calls=[Call("skill", {"name": "reporting-weeks"})], usage=usage)
        day = next(day for day in WEEKS if day in prompt.messages[0].text)
        return Turn(WEEKS[day] if loaded else f"{day[:4]}-W01", usage=usage)

    return answer


async def _propose(served, kind, name, files, cases, reason):
    key = {"kind": kind, "name": name}
    report = await served.client.call("extension.propose", **key, files=files, cases=cases, reason=reason)
    return key | {"digest": report["digest"]}


async def propose_skill(served, *, loads=True):
    served.model.play(_answering(loads=loads))
    reason = "Two reports in January were filed under the wrong year."
    return await _propose(served, "skill", "reporting-weeks", SKILL, WEEK_CASES, reason)


async def propose_agent(served):
    served.model.play(_answering(loads=False))
    return await _propose(served, "agent", "calendar", AGENT, WEEK_CASES, "Dates come up in every report.")


async def propose_environment(served):
    reason = "The export job needs to remember what is left to do."
    return await _propose(served, "environment", "backlog", ENVIRONMENT, BACKLOG_CASES, reason)
