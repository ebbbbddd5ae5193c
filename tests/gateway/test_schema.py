import json

import jsonschema
import pytest

from agentevolver.protocol import render_schema
from agentevolver.protocol.schema.typescript import type_of
from tests.support.docs import ROOT

from .wire import new_session


@pytest.mark.parametrize(
    ("form", "path"), [("typescript", "frontend/src/protocol/generated.ts"), ("markdown", "docs/protocol.md")]
)
def test_generated_files_are_not_stale(form, path):
    fix = f"Run: agentevolver schema --format {form} > {path}"

    assert (ROOT / path).read_text(encoding="utf-8") == render_schema(form), fix


async def test_the_schema_describes_what_the_server_really_takes_and_sends(served):
    schema = json.loads(render_schema("json"))
    jsonschema.Draft202012Validator.check_schema(schema)

    def fits(value, ref):
        return jsonschema.Draft202012Validator(ref | {"$defs": schema["$defs"]}).is_valid(value)

    params = {"session_id": await new_session(served.client), "idempotency_key": "k"}
    page = await served.client.call("session.events", params)
    described = schema["commands"]["session.events"]

    assert list(schema["commands"]) == (await served.client.call("hello"))["methods"]
    assert fits(params, described["params"]) and not fits(params | {"limit": 0}, described["params"])
    assert fits(page, described["result"]) and not fits({"events": []}, described["result"])
    assert fits(page["events"][0]["payload"], schema["events"]["session.created"])
    assert "beginning" in schema["$defs"]["SubscribeParams"]["properties"]["after_seq"]["description"]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}, "(number | null)[]"),
        ({"type": "object", "additionalProperties": {"enum": ["a", 1]}}, 'Record<string, "a" | 1>'),
        ({"type": "array", "prefixItems": [{"type": "string"}, {}]}, "[string, unknown]"),
        ({"$ref": "#/$defs/agentevolver__model__types__Usage-Output"}, "ModelUsageOutput"),
    ],
)
def test_a_schema_becomes_the_matching_typescript(schema, expected):
    assert type_of(schema) == expected
