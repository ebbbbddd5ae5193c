"""Three versions of one tool, and their cases."""

from agentevolver.model import Call

KEY = {"kind": "tool", "name": "parse_duration"}

FIRST = '''\
import re

UNITS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text: str) -> int:
    """Turn a duration such as "1h 30m" into seconds."""
    parts = re.findall(r"(\\d+)\\s*([hms])", text.lower())
    if not parts:
        raise ValueError(f"{text!r} is not a duration.")
    return sum(int(amount) * UNITS[unit] for amount, unit in parts)
'''
SECOND = (
    FIRST.replace('{"h"', '{"d": 86400, "h"')
    .replace("(\\d+)\\s*([hms])", "(\\d+(?:\\.\\d+)?)\\s*([dhms])")
    .replace(
        "sum(int(amount) * UNITS[unit] for amount, unit in parts)",
        "round(sum(float(n) * UNITS[unit] for n, unit in parts))",
    )
)
FORGETFUL = FIRST.replace("text.lower()", "text")
"""It passes its own cases, and fails the held-out one in capitals."""
BRITTLE = FIRST.replace("([hms])", "([a-z])")
"""It passes every case, and crashes on a unit that it does not know."""


def cases(*pairs):
    return [{"arguments": {"text": text}, "expect": seconds} for text, seconds in pairs]


OWN = cases(("90s", 90), ("1h 30m", 5400), ("2m", 120))
SECOND_OWN = cases(("1.5h", 5400), ("2d", 172800), ("0.5m", 30), ("1d 1s", 86401))
HELD_OUT = cases(("1H", 3600), ("10 m", 600), ("1h1m1s", 3661))


def proposing(source, own=OWN, reason="Timesheets give durations as text."):
    return Call("propose_tool", {"name": KEY["name"], "source": source, "cases": own, "reason": reason})


async def propose(client, source, own=OWN, *, live=False, **params):
    """Propose a version as the operator, and return the parameters that name it."""
    report = await client.call("extension.propose", **KEY, files={"tool.py": source}, cases=own, **params)
    version = KEY | {"digest": report["digest"]}
    if live:
        await client.call("extension.promote", **version)
    return version


async def live_version(client):
    return (await client.call("extension.get", **KEY))["live_version"]


def review_of(version):
    return "/review/{kind}/{name}/{digest}".format(**version)
