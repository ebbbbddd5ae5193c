"""Copying an example into a new folder."""

import re
from pathlib import Path
from string import Template

from agentevolver.capability import Conflict, InvalidRequest
from agentevolver.config import SECTIONS
from agentevolver.discovery import PACKAGE
from agentevolver.protocol import builtin_commands
from agentevolver.runtime import load_modules

from .types import Kind, class_name

EXAMPLES = Path(__file__).with_name("examples")


def write_example(kind: Kind, name: str, folder: Path) -> list[Path]:
    """Make the folder, which must not exist, and return the files written in it."""
    words = {"name": name, "Name": class_name(name), "method": name.replace("_", "__")}
    written = []
    try:
        folder.mkdir(parents=True)
        for example in sorted((EXAMPLES / kind).rglob("*.in")):
            file = folder / str(example.relative_to(EXAMPLES / kind).with_suffix("")).replace("NAME", name)
            file.parent.mkdir(exist_ok=True)
            file.write_text(Template(example.read_text("utf-8")).substitute(words), "utf-8")
            written.append(file)
    except FileExistsError:
        raise Conflict(f"{folder} exists already, and was left as it is. Choose another name.") from None
    except OSError as error:
        raise InvalidRequest(f"Cannot write {folder}: {error.strerror}.") from None
    return written


def package_at(start: Path) -> Path:
    """Return the package's folder in the checkout that `start` lies in."""
    for root in (start.resolve(), *start.resolve().parents):
        if (root / "pyproject.toml").is_file() and (root / PACKAGE.name / "discovery").is_dir():
            return root / PACKAGE.name
    raise InvalidRequest(
        f"A module is part of AgentEvolver itself, and {start.resolve()} is in no checkout of it. "
        "To extend an installed copy, run: agentevolver new plugin"
    )


def check_module_name(name: str, cli_commands: set[str]) -> None:
    """Refuse a name that would give the module a command, a table of settings or a class that is taken."""
    load_modules()
    areas = {command.method.partition(".")[0] for command in builtin_commands()}
    imported = {
        word
        for example in (EXAMPLES / "module").rglob("*.py.in")
        for line in re.findall(r"^from \w.* import (.*)", example.read_text("utf-8"), re.MULTILINE)
        for word in line.split(", ")
    }
    if (
        name in cli_commands | areas | {table.partition(".")[0] for table in SECTIONS}
        or class_name(name) in imported
    ):
        raise Conflict(f"AgentEvolver has a command, a setting or a class named {name}. Choose another name.")
