"""Arguments that a model wrote as JSON inside a string."""

import json

import pytest

from agentevolver import Environment, action, environment_manager, function_tool, tool_manager
from agentevolver.capability import Scope
from agentevolver.model import Call, ToolCall, Turn
from agentevolver.tool.conversion import with_declared_types
from tests.connector.support import connect, plain
from tests.extension.support import Evolved, new_session
from tests.support.gateway import run_task

INTEGER, NUMBER, STRING = {"type": "integer"}, {"type": "number"}, {"type": "string"}
WORDS = {"type": "array", "items": STRING}
POINT = {"type": "object", "properties": {"x": INTEGER, "label": STRING}}


def read(schema, value):
    call = ToolCall(id="c", name="tool", arguments={"given": value})
    whole = {"type": "object", "properties": {"given": schema}, "$defs": {"Point": POINT}}
    return with_declared_types(call, whole).arguments["given"]


@pytest.mark.parametrize(
    ("schema", "sent", "meant"),
    [
        (INTEGER, "5", 5),
        (NUMBER, "0.1", 0.1),
        ({"type": "boolean"}, "false", False),
        ({"type": ["integer", "null"]}, "null", None),
        ({"enum": [1, 2]}, "2", 2),
        (WORDS, '["a", "5"]', ["a", "5"]),
        ({"type": "array", "items": INTEGER}, '["1", 2]', [1, 2]),
        ({"type": "array", "prefixItems": [STRING, INTEGER]}, ["1", "2"], ["1", 2]),
        ({"type": "object", "additionalProperties": INTEGER}, {"a": "1"}, {"a": 1}),
        ({"anyOf": [{"$ref": "#/$defs/Point"}, WORDS]}, '{"x": "1", "label": "2"}', {"x": 1, "label": "2"}),
    ],
)
def test_a_string_with_one_reading_is_converted(schema, sent, meant):
    assert json.dumps(read(schema, sent)) == json.dumps(meant)


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        (STRING, "5"),
        (STRING, 5),
        ({}, "5"),
        ({"anyOf": [STRING, WORDS]}, '["a"]'),
        ({"anyOf": [POINT, {"type": "object"}]}, {"x": "1"}),
        ({"$ref": "#/properties/given"}, "5"),
        (WORDS, "a, b"),
        (WORDS, '"a"'),
        (INTEGER, "007"),
        (INTEGER, "1.5"),
        (INTEGER, "true"),
        (NUMBER, "NaN"),
        (NUMBER, "1e999"),
        (NUMBER, "0.12345678901234567890123"),
        (POINT, '{"x": 1, "x": 2}'),
        pytest.param(WORDS, "[" * 100_000, id="deep"),
    ],
)
def test_anything_else_stays_as_it_was_sent(schema, sent):
    assert read(schema, sent) == sent


def repeat(words: list[str], times: int) -> list[str]:
    """Repeat words."""
    return words * times


class Repeater(Environment):
    name: str = "repeater"
    description: str = "Repeats words."

    def get_state(self):
        return {}

    @action(mutates=False)
    def again(self, words: list[str], times: int) -> list[str]:
        """Repeat words."""
        return words * times


@pytest.mark.slow
async def test_every_kind_of_tool_is_given_the_converted_arguments_and_the_log_keeps_both(served):
    scope = Scope("test")
    scope.register(tool_manager, function_tool(repeat))
    scope.register(environment_manager, Repeater)
    try:
        source = (
            'def evolved(words: list[str], times: int):\n    """Repeat words."""\n    return words * times\n'
        )
        cases = [{"arguments": {"words": ["a"], "times": n}, "expect": ["a"] * n} for n in (1, 2, 3)]
        await Evolved(served.client, "evolved").ship(source, cases)
        schema = {"type": "object", "properties": {"words": WORDS, "times": INTEGER}}
        listed = {"name": "typed", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
        await connect(served, desk=plain(extra=[listed]))
        sent, meant = {"words": '["a", "b"]', "times": "2"}, {"words": ["a", "b"], "times": 2}
        names = ("repeat", "repeater_again", "evolved", "desk__typed")
        served.model.play([*(Turn(calls=[Call(name, sent)]) for name in names), "Done."])

        events = await run_task(served.client, await new_session(served.client))
    finally:
        await scope.close()

    *ours, theirs = [event.payload for event in events if event.type == "tool.completed"]
    assert [each["data"] or each["message"] for each in ours] == [["a", "b", "a", "b"]] * 3
    assert theirs["data"]["arguments"] == meant
    assert [event.payload["arguments"] for event in events if event.type == "tool.started"] == [meant] * 4
    replayed = [call.arguments for message in served.model.prompts[-1].messages for call in message.calls]
    assert replayed == [sent] * 4
