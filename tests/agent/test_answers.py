"""What an agent is told, and the shape of what it answers."""

import pytest
from pydantic import BaseModel

from agentevolver import Agent
from agentevolver.model import Call, Turn

from .session import payloads

SCORE = "output_schema: {type: object, properties: {score: {type: integer}}, required: [score]}\n"


class Verdict(BaseModel):
    score: int


class Judge(Agent):
    name: str = "judge"
    description: str = "Scores things."
    output_schema: type[BaseModel] = Verdict


@pytest.mark.parametrize("agent", ["judge", "scorer"])
async def test_an_answer_that_misses_the_schema_is_repaired_with_the_reason(session, register, agent):
    register(agents=[Judge])
    session.declare("scorer", SCORE)

    events = await session.run(
        ["Seven.", '{"score": "high"}', 'Here:\n```json\n{"score": 7}\n```'], agent=agent
    )

    first, second, third = session.model.prompts
    assert '"score"' in first.system
    assert "not valid JSON" in second.text and "score" in third.text and "integer" in third.text
    assert events[-1].payload["output"] == {"score": 7}


@pytest.mark.parametrize("answer", ["Never.", '{"score": NaN}', "[" * 5_000])
async def test_repair_is_tried_twice_and_then_the_task_fails(session, answer):
    session.declare("scorer", SCORE)

    events = await session.run(lambda _: answer, agent="scorer")

    assert len(payloads(events, "message.rejected")) == 2
    assert "does not fit the output schema" in events[-1].payload["error"]


async def test_a_schema_is_never_fetched_from_the_address_in_a_reference(session):
    session.declare("scorer", f"output_schema: {{$ref: '{session.model.url}/v1/messages'}}")

    events = await session.run(lambda _: "{}", agent="scorer")

    assert "not part of it" in events[-1].payload["error"]
    assert all(prompt.raw for prompt in session.model.prompts)


async def test_a_schema_that_only_refers_to_itself_is_named_as_the_cause(session):
    session.declare("scorer", "output_schema: {$ref: '#'}")

    events = await session.run(lambda _: "{}", agent="scorer")

    assert "refers to itself" in events[-1].payload["error"]


async def test_templates_word_the_request_and_the_answer_and_treat_both_as_text(session):
    session.declare(
        "scorer", SCORE + "input_template: 'Rate: {{ input }}'\noutput_template: '{{ output.score }}/10'"
    )

    events = await session.run(['{"score": 7}'], "{{ 6 * 7 }}", agent="scorer")
    await session.run(["Fine."], "Thanks.")

    assert events[0].payload["content"] == "{{ 6 * 7 }}"
    assert events[-1].payload["text"] == "7/10"
    assert [each.text for each in session.model.prompts[-1].messages][::2] == ["Rate: {{ 6 * 7 }}", "Thanks."]


@pytest.mark.parametrize(
    "template", ["{{ input.__class__.__mro__ }}", "{% include 'config.toml' %}", "{{ input.missing }}"]
)
async def test_a_template_that_reaches_for_what_it_was_not_given_fails_the_task(session, template):
    session.declare("nosy", f'input_template: "{template}"')

    events = await session.run(["Never asked."], agent="nosy")

    assert "input template of nosy failed" in events[-1].payload["error"]
    assert not session.model.prompts


async def test_a_sub_agents_structured_answer_is_the_data_of_the_call(session, register):
    register(agents=[Judge])

    events = await session.run(
        [Turn(calls=[Call("delegate", {"agent": "judge", "request": "Rate."})]), '{"score": 3}', "Three."]
    )

    assert payloads(events, "tool.completed")[0]["data"] == {"score": 3}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_the_projects_agents_md_is_in_the_prompt(session, encoding):
    (session.workspace / "AGENTS.md").write_bytes("Use tabs.\r\nCafé.".encode(encoding))

    await session.run(["Done."])

    assert "Use tabs.\nCafé." in session.model.prompts[0].system


async def test_a_long_agents_md_is_cut_between_characters(session):
    (session.workspace / "AGENTS.md").write_text("語" * 50_000, encoding="utf-8")

    await session.run(["Done."])

    assert "語\n[Read AGENTS.md for the rest.]" in session.model.prompts[0].system


async def test_an_agents_md_that_links_out_of_the_workspace_is_not_read(session, tmp_path):
    (tmp_path / "outside.txt").write_text("Not for the model.")
    (session.workspace / "AGENTS.md").symlink_to(tmp_path / "outside.txt")

    await session.run(["Done."])

    assert "Not for the model." not in session.model.prompts[0].system
