"""Agents in YAML."""

import pytest
from pydantic import create_model

from agentevolver import Agent
from agentevolver.agent import parse_agent
from agentevolver.capability import AgentEvolverError
from tests.support.docs import code_blocks
from tests.support.gateway import run_cli

PLAIN = """\
name: reviewer
description: Reviews a café's code.
tools: [read_file, grep]
prompt: |
  Read.
  Then judge.
"""
MINIMAL = "description: Does it.\nprompt: Do it.\n"
LAUGHS = "output_schema:\n  a0: &a0 [x]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    "saved",
    [
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.rstrip(),
        f"```yaml\n{PLAIN}```\n",
        f"# A comment\n---\n{PLAIN}\n\n---\n",
        PLAIN.replace("[read_file, grep]", "read_file, grep"),
        PLAIN.replace(" [read_file, grep]", "\n- read_file\n- 'grep'"),
        PLAIN.replace("name: reviewer\n", ""),
        PLAIN.replace("Read.", "Read.  ").replace("grep]", "grep]\t"),
        PLAIN.replace("  ", "\t"),
        PLAIN.replace("  ", "\u00a0\u00a0").replace(": [", ":\u00a0["),
        f"{PLAIN}model:\n",
    ],
)
def test_a_file_gives_the_same_agent_however_it_was_saved(saved):
    agent = parse_agent(saved, name="reviewer")

    assert agent.model_dump() == parse_agent(PLAIN).model_dump()
    assert (agent.prompt, agent.tools) == ("Read.\nThen judge.", ["read_file", "grep"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "key: value"),
        ("- a list", "key: value"),
        ("prompt: Do it.", "no description"),
        ("description: Use when: x\nprompt: Do.", "Line 1 .* in quotes"),
        (f"{MINIMAL}tool: [grep]", "Did you mean tools"),
        (f"{MINIMAL}tools:", r"tools: \[\]"),
        (f"{MINIMAL}tools: [“grep”]", "straight quotes"),
        (f"{MINIMAL}prompt: Again.", "Line 3 gives 'prompt' a second time"),
        (f"{MINIMAL}---\n{MINIMAL}", "several YAML documents"),
        (f"{MINIMAL}name: two words", "name of 1 to 64"),
        (f"{MINIMAL}max_steps: 0", "max_steps"),
        (f"{MINIMAL}model: sonnet", "provider:model"),
        (f"{MINIMAL}settings: {{temprature: 1}}", "settings.temprature"),
        (f"{MINIMAL}output_schema: {{type: text}}", "not JSON Schema"),
        (f"{MINIMAL}input_template: '{{{{ question }}}}'", "uses 'question'"),
        (f"{MINIMAL}input_template: '{{% if %}}'", "line 1 of the template"),
        (f"{MINIMAL}model: !!python/name:os.getcwd", "Line 3"),
        (f"{MINIMAL}tools: &a [*a]", "levels"),
        pytest.param(MINIMAL + LAUGHS, "values", id="aliases"),
        pytest.param("[" * 2_000, "levels", id="deep"),
        pytest.param("#" * 300_000, "at most", id="huge"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(text, cause):
    with pytest.raises(AgentEvolverError, match=cause):
        parse_agent(text, name="a")


@pytest.mark.parametrize(
    "line",
    [
        "model: openai:dear",
        "middleware: [x]",
        "settings: {extra: {a: 1}}",
        "input_template: '{{ input }}'",
        "output_schema: {type: string, pattern: a+}",
        "output_schema: {$defs: {a: {}}, allOf: [$ref: '#/$defs/a', $ref: '#/$defs/a']}",
        "output_schema: {allOf: [{}], unevaluatedProperties: false}",
    ],
)
def test_an_untrusted_declaration_cannot_choose_a_model_or_have_the_server_run_anything(line):
    parse_agent(MINIMAL + line, name="a")

    with pytest.raises(AgentEvolverError, match="An evolved agent cannot"):
        parse_agent(MINIMAL + line, name="a", trusted=False)


def test_the_manuals_agents_are_valid():
    for block in code_blocks("docs/agents.md", "yaml"):
        assert parse_agent(block, name="example").prompt


async def test_the_homes_files_are_followed_live_and_a_broken_one_is_listed_with_its_reason(session):
    session.declare("default", "settings: {max_tokens: 77}")
    session.declare("broken", "max_steps: many")
    session.declare("twin", "name: default")

    await session.run(["Done."])
    listed = await session.client.call("agent.list")

    assert session.model.prompts[0].system.startswith("You are default.")
    assert session.model.prompts[0].body["max_tokens"] == 77
    assert [each["source"] for each in listed["agents"] if each["name"] == "default"] == ["home"]
    broken, twin = listed["problems"]
    assert broken["path"].endswith("broken.yaml") and "max_steps" in broken["reason"]
    assert "is taken by" in twin["reason"]

    session.declare("broken", "max_steps: 3")
    assert (await session.run(["Mended."], agent="broken"))[-1].payload["text"] == "Mended."


@pytest.mark.slow
async def test_the_command_line_lists_agents_and_unreadable_files(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "half.yml").write_text("prompt: Only this.")
    (tmp_path / "agents" / "typo.yml").write_text("description: D.\nprompt: P.\ntools: Read, grep, python_*")

    status, output, errors = await run_cli(tmp_path, "agent", "list")

    assert status == 0 and "scientist" in output
    assert "half.yml" in errors and "no description" in errors
    assert "typo lists tools that do not exist here: Read." in errors


async def test_naming_skills_or_agents_gives_the_tool_that_reaches_them(session):
    session.declare("lead", "tools: [grep]\nskills: [skill-creator]\nagents: [writer]")

    await session.run(["Done."], agent="lead")

    assert set(session.model.prompts[0].tools) == {"grep", "skill", "delegate", "call_tool"}


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("tools", [len], "@function_tool"),
        ("middleware", [dict], "nor a Middleware"),
        ("settings", {"temprature": 0}, "temprature"),
        ("output_schema", list[str], "RootModel"),
    ],
)
def test_a_class_that_loosens_a_fields_type_is_still_checked(field, value, words):
    kind = create_model("Loose", __base__=Agent, name=(str, "loose"), **{field: (object, value)})

    with pytest.raises(ValueError, match=words):
        kind()
