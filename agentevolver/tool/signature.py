"""Reading a callable's signature as a schema, and checking arguments against it."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, with_config
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from typing_extensions import TypedDict

from agentevolver.capability import InvalidRequest, RegistrationError, describe_invalid

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Signature:
    """The arguments that a callable takes: its named parameters, without `ctx`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        parameters = inspect.signature(function).parameters
        if any(each.kind is each.POSITIONAL_ONLY for each in parameters.values()):
            raise RegistrationError(
                f"{self._label} is called with keywords. Remove the `/` from its parameters."
            )
        self.takes_ctx = "ctx" in parameters
        self.parameters = {
            name: each for name, each in parameters.items() if each.kind in _NAMED and name != "ctx"
        }

    @cached_property
    def schema(self) -> dict[str, Any]:
        """JSON Schema, kept short because a model reads it at every step."""
        try:
            schema = self._adapter.json_schema(schema_generator=_Terse)
        except PydanticUserError as error:
            raise self._unusable(error.message) from None
        for name, text in _documented(self._function).items():
            if name in schema["properties"]:
                schema["properties"][name].setdefault("description", text)
        return schema

    def bind(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments as their declared types, defaults included, or raise `InvalidRequest`."""
        try:
            return self._adapter.validate_python(arguments)
        except ValidationError as error:
            # Models often send null for an argument that they mean to leave out.
            refused = {str(each["loc"][0]) for each in error.errors() if each["loc"]}
            if unset := {name for name in refused & self._optional if arguments.get(name, ...) is None}:
                return self.bind({name: value for name, value in arguments.items() if name not in unset})
            takes = ", ".join(self.parameters) or "no arguments"
            raise InvalidRequest(f"Bad arguments: {describe_invalid(error)}. It takes {takes}.") from None

    @cached_property
    def _optional(self) -> set[str]:
        return {name for name, each in self.parameters.items() if each.default is not each.empty}

    @cached_property
    def _adapter(self) -> TypeAdapter[dict[str, Any]]:
        try:
            # A TypedDict, unlike a model, reserves no names such as `schema` or `copy`.
            fields = {name: self._field(each) for name, each in self.parameters.items()}
            arguments = TypedDict("Arguments", fields)  # type: ignore[misc]
            return TypeAdapter(with_config(ConfigDict(extra="forbid"))(arguments))  # type: ignore[arg-type]
        except (NameError, PydanticUserError) as error:
            raise self._unusable(str(error)) from None

    def _field(self, parameter: inspect.Parameter) -> Any:
        hint = Any if parameter.annotation is parameter.empty else self._resolved(parameter.annotation)
        if parameter.default is parameter.empty:
            return hint
        if isinstance(parameter.default, FieldInfo):
            return Annotated[hint, parameter.default]
        return Annotated[hint | None if parameter.default is None else hint, Field(default=parameter.default)]

    def _resolved(self, annotation: Any) -> Any:
        """Evaluate one annotation alone, since those of `ctx` and the result need not be importable."""
        holder = type("Holder", (), {"__annotations__": {"value": annotation}})
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        return get_type_hints(holder, names, include_extras=True)["value"]

    def _unusable(self, reason: str) -> RegistrationError:
        return RegistrationError(
            f"The parameters of {self._label} cannot be written as JSON Schema: {reason.splitlines()[0]} "
            "Annotate them with JSON types, Path or pydantic models."
        )

    @property
    def _label(self) -> str:
        return getattr(self._function, "__qualname__", repr(self._function))


def summary(function: Callable[..., Any]) -> str:
    """Return a docstring's prose, without its sections on arguments and results."""
    import docstring_parser

    text = inspect.getdoc(function) or ""
    with suppress(docstring_parser.ParseError):
        text = docstring_parser.parse(text).description or ""
    return " ".join(text.split())


def _documented(function: Callable[..., Any]) -> dict[str, str]:
    import docstring_parser

    try:
        params = docstring_parser.parse(inspect.getdoc(function) or "").params
    except docstring_parser.ParseError:
        return {}
    return {each.arg_name: " ".join(each.description.split()) for each in params if each.description}


class _Terse(GenerateJsonSchema):
    """Leaves out what tells a model nothing: titles, and that an optional argument may be null."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        result = super().typed_dict_schema(schema)
        return {key: value for key, value in result.items() if key not in ("title", "additionalProperties")}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default", ...) is not None:
            return super().default_schema(schema)
        inner = schema["schema"]
        return self.generate_inner(inner["schema"] if inner["type"] == "nullable" else inner)

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value
