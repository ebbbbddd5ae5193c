"""Tuning a description, on a model that loads a skill when a request has a word of its description."""

import json
import re

import pytest

from agentevolver.capability import Conflict, InvalidRequest, Unavailable
from agentevolver.meter import Meter, Selection
from agentevolver.model import Call, HttpError, Turn
from agentevolver.skill import parse_skill_file, with_description
from tests.extension.support import Evolved
from tests.support.gateway import run_cli

from .test_skills import write_skill

SHOULD = [f"Format ticket {number}." for number in range(5)]
SHOULD_NOT = [f"Format poem {number}." for number in range(5)]
VAGUE, GOOD = "Helps with office things.", 'For a ticket: "any" number.'


def reader(rewrite=lambda asked: GOOD):
    def reply(prompt):
        if "Write a better description" in prompt.system:
            return json.dumps({"description": rewrite(json.loads(prompt.messages[0].text))})
        if "You test whether" in prompt.system:
            return json.dumps({"should_load": [*SHOULD, "Both."], "should_not_load": [*SHOULD_NOT, "both"]})
        described = re.search(r"- tickets: (.*)", prompt.system)
        words = [set(re.findall(r"\w+", text)) for text in (prompt.text, described[1] if described else "")]
        if prompt.step == 0 and words[0] & words[1]:
            return Turn(calls=[Call("skill", {"name": "tickets"})])
        return "ACME" if prompt.step else "Unknown."

    return reply


async def test_only_a_description_that_also_helps_on_the_held_out_requests_counts(served):
    client = served.client
    folder = write_skill(served.runtime.config.home / "skills", "tickets", VAGUE)

    async def tuned(script, **params):
        served.model.play(script)
        return await client.call("skill.tune", name="tickets", **params)

    def by_heart(asked):
        return " ".join(re.findall(r"\d+", " ".join(asked["should_load"])))

    others = [f"Format poem {letter}." for letter in "vwxyz"]
    overfitted = await tuned(reader(by_heart), should_load=SHOULD, should_not_load=others)
    assert overfitted["after"] != VAGUE and not overfitted["improved"]
    assert all(each["right_after"] for each in overfitted["requests"] if not each["held_out"])
    held_out = [each["request"] for each in overfitted["requests"] if each["held_out"]]
    (writing,) = [each.raw.decode() for each in served.model.prompts if "Write a better" in each.system]
    assert len(held_out) == 4 and not any(request in writing for request in held_out)

    good = await tuned(reader(), should_load=SHOULD[:1])
    assert (good["improved"], good["after"], good["proposed"]) == (True, GOOD, None)
    assert "4 of 4 held-out requests, against 2" in good["summary"]
    assert sorted(each["by_model"] for each in good["requests"]) == [False, *[True] * 9]
    assert VAGUE in (folder / "SKILL.md").read_text()

    await client.call("skill.describe", name="tickets", description=GOOD, expected=VAGUE)
    with pytest.raises(Conflict, match="has changed"):
        await client.call("skill.describe", name="tickets", description="Late.", expected=VAGUE)
    again = await tuned(reader())
    assert (again["before"], again["after"], again["improved"]) == (GOOD, GOOD, False)

    with pytest.raises(InvalidRequest, match="among both"):
        await tuned(reader(), should_load=["Same."], should_not_load=["same"])
    with pytest.raises(Unavailable, match="too few requests"):
        await tuned(lambda _: "No.")
    with pytest.raises(Unavailable, match="nothing was tuned"):
        await tuned(lambda _: HttpError(400), should_load=SHOULD, should_not_load=SHOULD_NOT)
    spent = await served.runtime.require(Meter).spent(Selection(owner="operator", component="skill/tickets"))
    assert (
        spent.usage.input_tokens
        > sum(each["usage"]["input_tokens"] for each in (overfitted, good, again))
        > 0
    )


@pytest.mark.slow
async def test_the_command_proposes_an_evolved_skills_better_description_as_a_version(served):
    for key, value in (("trials.runs", 1), ("examiner", "off")):
        await served.client.call("config.set", key=key, value=value)
    served.model.play(reader())
    skill = Evolved(served.client, "tickets", "skill")
    source = f"---\nname: tickets\ndescription: {VAGUE}\n---\nSay ACME.\n"
    live = await skill.ship(source, [{"task": f"An office ticket {n}", "expect": "ACME"} for n in range(3)])

    home = served.runtime.config.home
    token = {"AGENTEVOLVER_GATEWAY_TOKEN": served.token}
    status, output, errors = await run_cli(home, "--url", served.url, "skill", "tune", "tickets", **token)

    assert status == 0 and "Proposed as version 2: passed." in output, errors
    (waiting,) = (await served.client.call("extension.inbox"))["entries"]
    files = (await skill.ask("source", digest=waiting["digest"]))["files"]
    assert files == {"SKILL.md": source.replace(VAGUE, json.dumps(GOOD))}
    assert await skill.live() == live


@pytest.mark.parametrize(
    "written",
    [
        "description: Old",
        "Description: >-\n  Old\n\n  words",
        "description: Use when: x",
        'description: "Old\n  #1"',
    ],
)
def test_a_description_is_replaced_however_it_was_written_and_nothing_else_is(written):
    page = "\n---\nname: a\n{}\n# A comment\nmetadata:\n  description: inner\n---\ndescription: body\n"

    changed = with_description(page.format(written).replace("\n", "\r\n"), GOOD)

    assert changed == page.format(f"description: {json.dumps(GOOD)}")
    assert parse_skill_file(changed.encode()).description == GOOD
