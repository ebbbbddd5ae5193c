"""The kinds of example, and the names that each may have."""

import keyword
import re
from typing import Literal

Kind = Literal["tool", "skill", "agent", "environment", "plugin", "project", "module"]

MAX_NAME_CHARS = 40
"""Leaves room for an environment's actions, whose tools are named after it."""


def checked_name(kind: Kind, name: str | None) -> str:
    """Return the name, or the default one for its kind. A name that cannot be used raises `ValueError`."""
    # A skill's name follows the Agent Skills format. The others are also Python names.
    joint, joints = ("-", "hyphens") if kind == "skill" else ("_", "underscores")
    name = f"my{joint}{kind}" if name is None else name
    if len(name) > MAX_NAME_CHARS or not re.fullmatch(f"[a-z][a-z0-9]*({joint}[a-z0-9]+)*", name):
        raise ValueError(f"Name it with up to {MAX_NAME_CHARS} lowercase letters, digits and {joints}.")
    if kind in ("tool", "module") and (keyword.iskeyword(name) or keyword.iskeyword(class_name(name))):
        raise ValueError(f"{name} is one of Python's keywords. Choose another name.")
    return name


def class_name(name: str) -> str:
    return name.title().replace("_", "")
