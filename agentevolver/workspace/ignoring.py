"""A project's ignore rules, as git reads them.

The libraries for this turn each rule into a regular expression that can backtrack for hours. These rules come
from an untrusted folder and are matched in the server, so they go through `patterns`.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import translate
from typing import NamedTuple

from agentevolver.capability import AgentEvolverError
from agentevolver.config import decode_text

from .patterns import MAX_PATTERN_CHARS, composed, for_fnmatch, matches
from .repository import read_git_file, repository_of
from .server import Workspace

MAX_RULES_BYTES = 256 * 1024
_TRAILING_SPACES = re.compile(r"(?<![\\ ]) +$")


class OuterRules(NamedTuple):
    """The rules that are not in the workspace's own `.gitignore` files. It can be sent as JSON."""

    inside: Sequence[str] = ()
    """The parts of the path from the top of the repository to the workspace."""
    files: Sequence[tuple[int, str]] = ()
    """Each file's depth below that top, and its text, weakest first."""


def outer_rules(workspace: Workspace) -> OuterRules:
    if (repository := repository_of(workspace.root, workspace.home)) is None:
        return OuterRules()
    inside = workspace.root.relative_to(repository.root).parts
    paths = [(0, repository.common / "info/exclude")]
    paths += [
        (depth, repository.root.joinpath(*inside[:depth], ".gitignore")) for depth in range(len(inside))
    ]
    return OuterRules(inside, [(depth, _text(read_git_file(path))) for depth, path in paths])


class _Rule(NamedTuple):
    segments: list[tuple[str]]
    ignores: bool
    only_folders: bool


class _RulesFile:
    def __init__(self, depth: int, text: str) -> None:
        self._depth = depth
        self._rules = [rule for line in reversed(text.split("\n")) if (rule := _rule(line))]
        # Most names match no rule, which one expression can tell.
        self._names = re.compile("|".join(translate(rule.segments[-1][0]) for rule in self._rules))

    def verdict(self, parts: Sequence[str], is_folder: bool) -> bool | None:
        if self._names.match(parts[-1]):
            for rule in self._rules:
                if (is_folder or not rule.only_folders) and matches(rule.segments, parts[self._depth :]):
                    return rule.ignores
        return None


class IgnoreRules:
    """Reads each folder's `.gitignore` when it is first needed. They hold without a repository too."""

    def __init__(self, workspace: Workspace, outer: OuterRules) -> None:
        self._workspace = workspace
        self._inside = [composed(part) for part in outer.inside]
        self._outer = [_RulesFile(depth, text) for depth, text in reversed(outer.files)]
        self._files: dict[str, list[_RulesFile]] = {}
        if any(self._verdict(self._outer, self._inside[: end + 1], True) for end in range(len(self._inside))):
            self._outer = []  # The repository ignores the whole workspace, which is then no part of it.

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        """Whether a rule names this path itself. The folders above it are the caller's to ask about."""
        parts = [*self._inside, *composed(path).split("/")]
        return self._verdict(self._files_for(path.rpartition("/")[0]), parts, is_folder)

    def hides(self, folder: str) -> bool:
        """Whether a folder or one above it is ignored, or its content is, by a rule like `dist/*`."""
        parts = folder.split("/")
        above = ("/".join(parts[: end + 1]) for end in range(len(parts)))
        return any(self.ignores(each, is_folder=True) for each in above) or self.ignores(
            f"{folder}/\0", is_folder=False
        )

    def _files_for(self, folder: str) -> list[_RulesFile]:
        """Strongest first."""
        if folder not in self._files:
            files = self._files_for(folder.rpartition("/")[0]) if folder else self._outer
            with suppress(AgentEvolverError):
                data = self._workspace.read_range(f"{folder or '.'}/.gitignore", 0, MAX_RULES_BYTES).data
                depth = len(self._inside) + (folder.count("/") + 1 if folder else 0)
                files = [_RulesFile(depth, _text(data)), *files]
            self._files[folder] = files
        return self._files[folder]

    @staticmethod
    def _verdict(files: list[_RulesFile], parts: Sequence[str], is_folder: bool) -> bool:
        verdicts = (file.verdict(parts, is_folder) for file in files)
        return next((each for each in verdicts if each is not None), False)


def _text(data: bytes) -> str:
    return composed(decode_text(data[:MAX_RULES_BYTES]))


def _rule(line: str) -> _Rule | None:
    line = _TRAILING_SPACES.sub("", line)
    pattern = line.removeprefix("!")
    if line.startswith("#") or not pattern.strip("/") or len(line) > MAX_PATTERN_CHARS:
        return None
    names = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        names.insert(0, "**")
    if names[-1] == "**":
        names.append("*")  # What is inside the folder, and not the folder.
    return _Rule([(for_fnmatch(name),) for name in names], pattern == line, pattern.endswith("/"))
