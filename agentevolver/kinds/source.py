"""Reading Python source without running it."""

import ast
import re
import tomllib
from typing import Annotated

from pydantic import Field, ValidationError

from agentevolver.capability import InvalidRequest, describe_invalid
from agentevolver.component import Grants, Record, parse_python, sha256
from agentevolver.tool import NAME_PATTERN

MAX_USES = 32
_FENCE = re.compile(r"^[ \t]*```.*\n?|```[ \t]*$", re.MULTILINE)
_METADATA_START, _METADATA_END = "# /// script", "# ///"


def unfenced(source: str) -> str:
    """Take off the Markdown fence, or half of one, that models leave around code."""
    if "```" not in source or parse_python(source):
        return source
    before, inside, *_ = (*_FENCE.split(source, maxsplit=2), "")
    return inside if (inside.strip() and parse_python(inside)) or not before.strip() else before


class Declared(Record):
    """What the PEP 723 block says."""

    grants: Grants = Grants()
    uses: tuple[Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")], ...] = Field((), max_length=MAX_USES)
    timeout_s: float | None = Field(None, gt=0, strict=True, allow_inf_nan=False)


def read_block(source: str) -> Declared:
    """Read the PEP 723 block: its `dependencies`, and all that is under `[tool.agentevolver]`."""
    lines = [line.rstrip() for line in source.split("\n")]
    if _METADATA_START not in lines:
        return Declared()
    start = lines.index(_METADATA_START) + 1
    try:
        block = lines[start : lines.index(_METADATA_END, start)]
        metadata = tomllib.loads("\n".join(line.removeprefix("#").removeprefix(" ") for line in block))
        ours = {**metadata.get("tool", {}).get("agentevolver", {})}
        others = {key: ours.pop(key) for key in ("uses", "timeout_s") if key in ours}
        grants = Grants.model_validate({"packages": metadata.get("dependencies", ()), **ours})
        return Declared(grants=grants, **others)
    except ValidationError as error:
        problem = describe_invalid(error)
    except tomllib.TOMLDecodeError as error:
        problem = str(error)
    except (ValueError, TypeError, AttributeError, RecursionError):
        problem = f"it must be TOML in comments, ending with the line `{_METADATA_END}`"
    raise InvalidRequest(f"The `{_METADATA_START}` block cannot be read: {problem}.")


def class_fields(definition: ast.ClassDef) -> dict[str, object]:
    """Return the class's fields whose defaults are constants, written bare or in `Field(...)`."""
    fields: dict[str, object] = {}
    for statement in definition.body:
        match statement:
            case (
                ast.AnnAssign(target=ast.Name(id=name), value=value)
                | ast.Assign(targets=[ast.Name(id=name)], value=value)
            ):
                if isinstance(value, ast.Call):
                    defaults = (
                        *value.args,
                        *(each.value for each in value.keywords if each.arg == "default"),
                    )
                    value = defaults[0] if defaults else None
                if isinstance(value, ast.Constant):
                    fields[name] = value.value
    return fields


def shape_of(tree: ast.Module) -> str:
    """Hash what the code does, leaving out its docstrings, its description and what things are called."""
    words = []
    pending: list[ast.AST] = [tree]
    while pending:
        match node := pending.pop():
            case ast.Expr(value=ast.Constant()) | ast.AnnAssign(target=ast.Name(id="name" | "description")):
                continue
            case ast.Constant(value=value):
                words.append(hex(value) if isinstance(value, int) else ascii(value))
            case ast.Attribute(attr=word) | ast.Call(func=ast.Name(id=word)):
                words.append(word)
        words.append(type(node).__name__)
        pending += ast.iter_child_nodes(node)
    return sha256(" ".join(words))
