import json

import pytest

from agentevolver.component.types import Grants
from agentevolver.kinds.source import read_block
from agentevolver.model import Call, Turn
from agentevolver.sandbox import Sandbox
from tests.support.gateway import run_task

from .support import (
    DOUBLES,
    Evolved,
    check,
    double,
    doubles,
    new_session,
    play,
    promote_many,
    proposing,
    results,
)


async def test_a_small_models_slips_are_forgiven_and_its_mistakes_are_named(served):
    sloppy = json.dumps([{"input": json.dumps({"x": x}), "expected": {"result": 2 * x}} for x in (1, 2, 3)])
    wrong = proposing(f"Here it is:\n```python\n{double('return x * x')}```\nEnjoy!", doubles(2, 3, 3))
    quoted = proposing(double(), [*doubles(2, 3), {"arguments": {"x": 0}, "expect": "0"}])

    failed, text, passed = await play(
        served, await new_session(served.client), wrong, quoted, proposing(double(), sloppy)
    )

    assert '{"x": 3}: Expected 6, got 9.' in failed["message"]
    assert 'Expected "0", got 0. In quotation marks it is text' in text["message"]
    assert "Case 3 is a duplicate of case 2." in failed["message"] and len(failed["message"]) < 400
    assert passed["success"]
    assert not {"find_component", "read_component"} & served.model.prompts[0].tools.keys()


async def test_an_argument_without_a_hint_is_shown_with_the_type_that_its_cases_agree_on(served, tool):
    cases = [
        {"arguments": {"x": x, "note": note}, "expect": 2 * x} for x, note in ((1, "a"), (2.5, 0), (3, ""))
    ]
    refused = {"arguments": {"x": "1", "note": ""}, "expect_failure": True}
    await tool.ship("def double(x, note, unused=1):\n    return float(f'{x:g}') * 2", [*cases, refused])

    shown = (await served.client.call("tool.get", name="double"))["parameters"]["properties"]

    assert shown == {"x": {"type": "number"}, "note": {}, "unused": {"default": 1}}


async def test_a_draft_that_is_proposed_again_is_shown_with_the_types_of_its_new_cases(served, tool):
    session_id = await new_session(served.client)
    for values in ((1, 2, 3), ("a", "b", "c")):
        cases = [{"arguments": {"x": x}, "expect": 2 * x} for x in values]
        await tool.propose("def double(x):\n    return x * 2", cases, session_id=session_id)
        await play(served, session_id)

    first, second = served.model.prompts
    assert first.tools["double"].parameters["properties"]["x"]["type"] == "number"
    assert "The tool double has changed" in second.updates[0] and '"x":{"type":"string"}' in second.updates[0]


async def test_a_file_that_was_never_written_is_met_with_a_request_for_the_code(served):
    (told,) = await play(served, await new_session(served.client), proposing("double.py"))

    assert "double.py does not exist" in told["message"] and "complete code in `source`" in told["message"]
    assert "def " not in told["message"]
    assert "path" not in json.dumps(served.model.prompts[0].tools["propose_tool"].parameters)


async def test_a_function_without_a_body_is_named_as_that_and_not_quoted(served):
    (told,) = await play(served, await new_session(served.client), proposing("def double(x: int) -> int:"))

    assert "has no body" in told["message"] and "def " not in told["message"]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["anthropic:m", "openai:m", "openai-chat:m"])
async def test_a_model_that_repeats_a_call_that_worked_is_allowed_no_call_and_answers(served, model):
    session_id = await new_session(served.client)
    for turn in (proposing(double()), Turn(calls=[Call("double", {"x": 2})])):
        as_text = '<tool_call>{"name": "double", "arguments": {"x": 2}}</tool_call>'
        served.model.play(
            lambda prompt, turn=turn, as_text=as_text: (
                turn if prompt.may_call else "Four." if "plain words" in prompt.text else as_text
            )
        )

        events = await run_task(served.client, session_id, model=model)

        assert events[-1].payload["text"] == "Four." and 3 <= len(results(events)) <= 4


async def test_a_model_that_polls_keeps_its_tools(served):
    await play(served, await new_session(served.client), *[Turn(calls=[Call("list_dir", {"path": "."})])] * 4)

    assert all(prompt.may_call for prompt in served.model.prompts)


def labelled(label, factor=2):
    return [{"arguments": {"x": x}, "expect": {label: factor * x}} for x in (1, 2, 3)]


@pytest.mark.parametrize("model", ["anthropic:m", "openai:m", "openai-chat:m"])
@pytest.mark.slow
async def test_a_label_around_an_expected_value_is_dropped_if_the_hint_rules_out_an_object(served, model):
    source = "def double(x: int) -> int:\n    return x * 2"
    tries = [labelled("doubled", 3), labelled("error"), labelled("doubled")]
    served.model.play([*(proposing(source, cases) for cases in tries), "Done."])

    wrong, error, right = results(
        await run_task(served.client, await new_session(served.client), model=model)
    )

    assert "Expected 3, got 2." in wrong["message"] and 'Expected {"error": 2}' in error["message"]
    assert right["success"]


@pytest.mark.parametrize(
    ("hint", "body", "written", "passes"),
    [
        ("bool", "x > 0", "True", True),
        ("int", "7", "7", True),
        ("str", "'7'", "7", True),
        ("list", "[7]", "[7]", True),
        ("bool", "x > 0", "False", False),
        ("int", "1", "true", False),
    ],
)
async def test_a_quoted_expected_value_is_read_as_the_hint_says(served, hint, body, written, passes):
    cases = [{"arguments": {"x": x}, "expect": written, "mutates": False} for x in (1, 2, 3)]
    proposal = proposing(f"def double(x: int) -> {hint}:\n    return {body}", cases)

    (told,) = await play(served, await new_session(served.client), proposal)

    assert told["success"] == passes, told["message"]


async def test_the_schema_of_an_expected_value_is_neither_empty_nor_narrowed(served):
    """llama.cpp holds its model to the schema, and reads an empty one as "an object"."""
    parameters = (await served.client.call("tool.get", name="propose_tool"))["parameters"]

    assert parameters["properties"]["cases"]["items"]["properties"]["expect"].keys() == {"description"}


async def test_without_such_a_hint_the_author_is_told_what_to_send_only_if_the_value_is_right(served):
    source = "def double(x: int):\n    return x * 2"
    turns = (proposing(source, labelled("doubled", factor)) for factor in (2, 3))

    right, wrong = await play(served, await new_session(served.client), *turns)

    assert not right["success"] and 'send "expect": 2.' in right["message"]
    assert not wrong["success"] and "send" not in wrong["message"]


@pytest.mark.slow
async def test_a_revision_that_drops_an_object_fails_the_cases_that_it_inherits(served, tool):
    await tool.ship("def double(x: int) -> dict:\n    return {'doubled': x * 2}", labelled("doubled"))
    bare = proposing("def double(x: int) -> int:\n    return x * 2", labelled("doubled"))

    (told,) = await play(served, await new_session(served.client), bare)

    assert "inherited_cases: 3 of 3 cases failed" in told["message"] and "own_cases" not in told["message"]


async def test_an_author_that_may_not_call_its_draft_is_not_told_to(served):
    served.model.play([proposing(double()), "Done."])

    (told,) = results(await run_task(served.client, await new_session(served.client), agent="toolsmith"))

    assert told["message"] == "double version 1 passed its checks and now waits for an operator's review."


@pytest.mark.slow
async def test_a_copy_under_another_name_is_steered_to_a_revision(served, tool):
    await tool.ship(double())
    copy = "def twice(number: int):\n    return number * 2  # Quite new."
    cases = [{"arguments": {"number": x}, "expect": 2 * x} for x in (1, 2, 3)]

    told, read = await play(
        served,
        await new_session(served.client),
        proposing(copy, cases, "twice"),
        Turn(calls=[Call("read_component", {"name": "double"})]),
    )

    assert "It seems to repeat double" in told["message"]
    assert "return x * 2" in read["message"] and json.dumps(DOUBLES[0]) in read["message"]


@pytest.mark.slow
async def test_a_prompt_lists_a_bounded_number_and_a_search_brings_in_the_rest(served):
    await served.client.call("config.set", key="evolution.max_offered", value=2)
    for name, description in [
        ("knots", "Convert a ship's speed."),
        ("b", "Sum prices."),
        ("c", "Grade essays."),
    ]:
        await Evolved(served.client, name).ship(double(name=name), description=description)
    starts = served.runtime.require(Sandbox).starts

    (found,) = await play(
        served,
        await new_session(served.client),
        Turn(calls=[Call("find_component", {"query": "speeds of ships"})]),
    )

    before, after = served.model.prompts
    assert before.tools.keys() & {"knots", "b", "c"} == {"b", "c"}
    assert (
        "The tool knots is now available" in after.updates[0] and "longer available" not in after.updates[0]
    )
    assert found["message"] == "tool knots: Convert a ship's speed."
    assert "1 more component" in served.model.prompts[0].system
    listed = await served.client.call("extension.tools")
    assert [each["parameters"]["required"] for each in listed["tools"]] == [["x"]] * 3
    assert served.runtime.require(Sandbox).starts == starts


@pytest.mark.slow
async def test_a_thousand_live_tools_fit_in_a_prompt_and_start_no_process_until_one_is_called(served):
    await promote_many(served, range(1000))
    starts, session_id = served.runtime.require(Sandbox).starts, await new_session(served.client)

    await play(served, session_id)
    page = await served.client.call("extension.list")

    assert sum(name.startswith("double_") for name in served.model.prompts[0].tools) == 24
    assert len(page["components"]) == 100 and page["next_cursor"]
    assert served.runtime.require(Sandbox).starts == starts

    await Evolved(served.client, "fx").ship(double(name="fx"), description="Converts between currencies.")
    await promote_many(served, range(1000, 1024))
    for each in (session_id, await new_session(served.client)):
        await play(served, each, content="What is this in another currency, please?")
    first, later, fresh = served.model.prompts
    assert (later.system, later.tools) == (first.system, first.tools) and "fx" not in first.tools
    assert "The tool fx is now available" in later.updates[0]
    assert "fx" in fresh.tools and sum(name.startswith("double_") for name in fresh.tools) == 24

    starts = served.runtime.require(Sandbox).starts
    for number in (7, 777):
        assert (await Evolved(served.client, f"double_{number}").call(session_id, x=2))["data"] == 4
    assert served.runtime.require(Sandbox).starts == starts + 1


@pytest.mark.slow
async def test_a_failure_teaches_what_the_short_description_leaves_out(served):
    body = """
    import os, socket
    if x == 1:
        import a_package_nobody_has
    if x == 2:
        os.environ["DESK_TOKEN"]
    if x == 3:
        socket.create_connection(("127.0.0.1", PORT))
    if x == 4:
        open("rates.csv")
    raise ValueError("No.")
    """
    source = double(body.replace("PORT", str(served.port)))

    report = await Evolved(served.client).propose(source, doubles(1, 2, 3, 4, 5))

    *ungranted, missing, refused = (case["detail"] for case in check(report, "own_cases")["cases"])
    assert [read_block(detail).grants for detail in ungranted] == [
        Grants(packages=("a_package_nobody_has",)),
        Grants(secrets=("DESK_TOKEN",)),
        Grants(network=True),
    ]
    assert '"files"' in missing and "expect_failure" in refused


@pytest.mark.slow
async def test_a_model_is_shown_few_arguments_and_may_name_a_file_in_either_way(served):
    write = Turn(calls=[Call("write_file", {"path": "mine.py", "content": double()})])
    by_path = Turn(calls=[Call("propose_tool", {"name": "double", "path": "mine.py", "cases": DOUBLES})])
    turns = (write, by_path, proposing("mine.py"), proposing(double(), path="path/to/invented.py"))

    _, *told = await play(served, await new_session(served.client), *turns, content="I need doubles.")

    assert [(each["success"], each["data"]["version"]) for each in told] == [(True, 1)] * 3
    shown = served.model.prompts[0].tools["propose_tool"].parameters
    assert list(shown["properties"]) == ["name", "source", "cases", "description", "mutates"]
    assert shown["required"] == ["name", "source", "cases"]
    (waiting,) = (await served.client.call("extension.inbox"))["entries"]
    assert waiting["reason"] == "I need doubles."
