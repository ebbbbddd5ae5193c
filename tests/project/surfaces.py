"""What we offer, as promises of the form (subject, aspect, values). promising.py explains the aspects."""

import dataclasses
import enum
import inspect
import json
import re
from functools import cached_property
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from typer.main import get_command

import agentevolver
import agentevolver.model
from agentevolver.cli.server import build
from agentevolver.protocol import render_schema
from tests.support.docs import ROOT

_PROTOCOLS = ("__aenter__", "__enter__", "__aiter__", "__iter__", "__await__", "__call__", "__contains__")
_NOT_CONSTRUCTED = ("Config", "Context", "Call")
# The modules are private, but the manual has shown users these names in one.
_SHOWN_IN_MODEL = ("Call", "ScriptedServer", "Turn")
_LIMITS = (
    *("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"),
    *("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"),
    *("pattern", "multipleOf", "format"),
)


def python_surface():
    public = {name: getattr(agentevolver, name) for name in agentevolver.__all__}
    public |= {f"model.{name}": getattr(agentevolver.model, name) for name in _SHOWN_IN_MODEL}
    yield "agentevolver", "has", sorted(public)
    for name, offered in public.items():
        if inspect.isfunction(offered):
            yield from _signature(name, offered)
        elif inspect.isclass(offered):
            bases = [base for base, each in public.items() if any(each is up for up in offered.__mro__[1:])]
            yield f"class {name}", "has", [name, *bases]
            yield f"class {name}", "needs", sorted(getattr(offered, "__abstractmethods__", ()))
            if issubclass(offered, BaseModel):  # Its signature depends on whether it has been used yet.
                fields = offered.model_fields
                yield f"{name}()", "is", ["sync"]
                yield f"{name}()", "needs", sorted(key for key in fields if fields[key].is_required())
            elif not issubclass(offered, enum.Enum) and name not in _NOT_CONSTRUCTED:
                yield from _signature(name, offered.__init__ if issubclass(offered, Exception) else offered)
            yield from _members(name, offered)
        else:
            yield from _members(name, type(offered))


def _listed_members():
    """Return, for each object that the manual offers only in part, the members that it lists."""
    section = (ROOT / "docs/library.md").read_text(encoding="utf-8").partition("## What is public")[2]
    rows = [re.findall(r"`(\w+)`", line) for line in section.splitlines() if line.startswith("| `")]
    return {name: members for name, *members in rows}


def _members(name, kind):
    ours = [each for each in kind.__mro__ if each.__module__.startswith("agentevolver.")]
    members = {key: member for each in reversed(ours) for key, member in vars(each).items()}
    members = {key: member for key, member in members.items() if key[0] != "_" or key in _PROTOCOLS}
    if issubclass(kind, BaseModel):
        members = dict.fromkeys(kind.model_fields) | {
            key: member for key, member in members.items() if not key.startswith("model_")
        }
    elif dataclasses.is_dataclass(kind):
        members |= {field.name: None for field in dataclasses.fields(kind) if field.name[0] != "_"}
    if listed := _listed_members().get("tool_manager" if name.endswith("_manager") else name):
        assigned = re.findall(r"self\.(\w+)[^=\n(]* = ", "".join(map(inspect.getsource, ours)))
        members = {key: members.get(key) for key in listed if key in members or key in assigned}
        assert sorted(members) == sorted(listed), f"{name} lacks a member that docs/library.md offers"
    yield name, "has", sorted(members)
    for key, member in members.items():
        if isinstance(member, enum.Enum):
            yield f"{name}.{key}", "is", [member.value]
        elif inspect.isroutine(member) and not isinstance(member, cached_property) and key[0] != "_":
            yield from _signature(f"{name}.{key}", getattr(kind, key))


def _signature(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    named = [each for each in parameters if each.kind not in stars]
    yield f"{name}()", "is", ["async" if inspect.iscoroutinefunction(function) else "sync"]
    yield f"{name}()", "begins", [each.name for each in named if each.kind is not each.KEYWORD_ONLY]
    yield f"{name}()", "has", sorted(stars.get(each.kind, each.name) for each in parameters)
    yield f"{name}()", "needs", sorted(each.name for each in named if each.default is each.empty)


def cli_surface(command=None, path="agentevolver"):
    command = command or get_command(build())
    shown = [each for each in command.params if not getattr(each, "hidden", False)]
    arguments = [each for each in shown if each.param_type_name == "argument"]
    subcommands = {name: each for name, each in getattr(command, "commands", {}).items() if not each.hidden}
    flags = [flag for each in shown if each not in arguments for flag in (*each.opts, *each.secondary_opts)]
    yield path, "has", sorted(["--help", *subcommands, *flags])
    yield path, "begins", [each.name for each in arguments]
    yield path, "needs", sorted(each.opts[0] for each in shown if each.required)
    for each in shown:
        subject = f"{path} {each.opts[0]}"
        if getattr(each, "is_flag", False):
            yield subject, "is", ["a switch"]
            continue
        repeats = each.nargs == -1 or getattr(each, "multiple", False)
        annotation = each.type_descriptor.annotation
        choices = get_args(annotation) if get_origin(annotation) is Literal else ["anything"]
        yield subject, "takes", sorted(choices)
        yield subject, "has", ["repeats"] * repeats
    for name, each in subcommands.items():
        yield from cli_surface(each, f"{path} {name}")


def protocol_surface():
    """Describe fields by their paths, since the names of the types are not on the wire."""
    schema = json.loads(render_schema("json"))
    yield "protocol_version", "is", [schema["protocol_version"]]
    for part in ("commands", "events", "errors"):
        yield part, "has", sorted(schema[part])
    shapes = _Shapes(schema["$defs"])
    yield from shapes.sent("envelope", schema["envelope"])
    for method, command in schema["commands"].items():
        yield f"{method} as a role", "has", sorted({"operator", command["role"]})
        yield from shapes.taken(f"{method} params", command["params"])
        yield from shapes.sent(f"{method} result", command["result"])
    for name, payload in schema["events"].items():
        yield from shapes.sent(f"{name} payload", payload)


class _Shapes:
    def __init__(self, definitions):
        self._definitions = definitions

    def taken(self, path, schema):
        for at, forms in self._walk(path, [schema], ()):
            yield at, "takes", sorted({each for form in forms for each in _values(form) or _types(form)})
            limits = {f"{key}={form[key]}" for form in forms for key in _LIMITS if key in form}
            yield at, "limits", sorted(limits)
            if objects := [form for form in forms if "properties" in form]:
                yield at, "needs", sorted(_always(objects))

    def sent(self, path, schema):
        for at, forms in self._walk(path, [schema], ()):
            yield at, "gives", sorted({each for form in forms for each in _types(form)})
            values = {each for form in forms for each in _values(form)}
            yield at, "has", sorted(values | _always([form for form in forms if "properties" in form]))

    def _walk(self, path, schemas, inside):
        """Yield each path with the forms that its value can take."""
        forms, waiting = [], [*schemas]
        while waiting:
            form = waiting.pop()
            if "$ref" in form:
                if form["$ref"] not in inside:
                    inside = (*inside, form["$ref"])
                    waiting.append(self._definitions[form["$ref"].rpartition("/")[2]])
            elif choices := form.get("anyOf") or form.get("oneOf"):
                waiting += choices
            else:
                forms.append(form)
        yield path, forms
        below = {}
        for form in forms:
            steps = {f".{name}": each for name, each in form.get("properties", {}).items()}
            for step, each in (
                steps | {"[]": form.get("items"), ".*": form.get("additionalProperties")}
            ).items():
                if isinstance(each, dict):
                    below.setdefault(step, []).append(each)
        for step, each in below.items():
            yield from self._walk(path + step, each, inside)


def _always(objects):
    return set.intersection(*(set(form.get("required", ())) for form in objects)) if objects else set()


def _values(form):
    return [f"={each}" for each in form.get("enum", [form["const"]] if "const" in form else [])]


def _types(form):
    return [form.get("type", "anything")]


SURFACES = {"python": python_surface, "cli": cli_surface, "protocol": protocol_surface}
