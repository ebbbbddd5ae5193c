import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from agentevolver.capability import InvalidRequest
from agentevolver.connector.names import prefix, tool_alias
from agentevolver.connector.schema import ArgumentSchema
from agentevolver.tool import NAME_PATTERN

TEXT = {"type": "string"}
names = st.text("ab_.-é /", min_size=1, max_size=4) | st.text("ab", min_size=60, max_size=70)


@given(st.sets(st.tuples(names, names), min_size=2, max_size=30))
def test_aliases_are_acceptable_and_never_collide(pairs):
    aliases = {tool_alias(server, tool): server for server, tool in pairs}

    assert len(aliases) == len(pairs)
    for alias, server in aliases.items():
        assert re.fullmatch(NAME_PATTERN, alias)
        assert alias.startswith(prefix(server))


def test_a_union_at_the_root_is_shown_loosely_and_checked_exactly():
    arguments = ArgumentSchema(
        {
            "type": "object",
            "properties": {"kind": TEXT, "id": TEXT, "path": TEXT},
            "required": ["kind"],
            "additionalProperties": False,
            "anyOf": [{"required": ["id"]}, {"required": ["path"]}],
        }
    )

    assert arguments.shown == {
        "type": "object",
        "properties": {"kind": TEXT, "id": TEXT, "path": TEXT},
        "required": ["kind"],
    }
    assert arguments.check({"kind": "a", "id": "7"}) == {"kind": "a", "id": "7"}
    for wrong in ({"kind": "a"}, {"kind": "a", "id": "7", "other": 1}):
        with pytest.raises(InvalidRequest):
            arguments.check(wrong)


def test_every_branch_of_a_tagged_union_fits_the_shown_schema():
    def branch(tag, field):
        return {"properties": {"op": {"const": tag}, field: TEXT}, "required": ["op", field]}

    arguments = ArgumentSchema(
        {"oneOf": [branch("get", "id"), {"$ref": "#/$defs/put"}], "$defs": {"put": branch("put", "body")}}
    )

    assert set(arguments.shown["properties"]) == {"op", "id", "body"}
    for given_ in ({"op": "get", "id": "1"}, {"op": "put", "body": "x"}):
        Draft202012Validator(arguments.shown).validate(arguments.check(given_))


def test_recursive_definitions_are_kept():
    node = {
        "type": "object",
        "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/node"}}},
    }
    arguments = ArgumentSchema({"$ref": "#/$defs/node", "$defs": {"node": node}})
    shown = Draft202012Validator(arguments.shown)

    assert shown.is_valid({"children": [{"children": []}]})
    assert not shown.is_valid({"children": [{"children": 5}]})
    with pytest.raises(InvalidRequest, match=r"children\[0\].children"):
        arguments.check({"children": [{"children": 5}]})


def test_older_forms_are_shown_as_the_current_dialect():
    properties = {"pair": {"type": "array", "items": [TEXT, TEXT]}, "any": {"type": "array"}}
    arguments = ArgumentSchema({"properties": properties | {"word": {"pattern": r"^\p{L}+$"}}})

    Draft202012Validator.check_schema(arguments.shown, format_checker=None)
    assert arguments.shown["properties"]["any"]["items"] == {}
    assert arguments.check({"word": "é"}) == {"word": "é"}
    with pytest.raises(InvalidRequest):
        arguments.check({"pair": ["a", 2]})


def test_a_reference_to_another_document_is_refused():
    with pytest.raises(ValueError, match="does not contain"):
        ArgumentSchema({"properties": {"a": {"$ref": "other.json#/a"}}})
