"""The beginnings of a shell command by which a person can allow others like it. No I/O."""

import re
import shlex
from itertools import takewhile
from pathlib import PurePosixPath

MAX_WORDS = 3
# Words and quoted text, with nothing that bash would run, redirect or expand into a second command.
_ONE_COMMAND = re.compile(r"""(?:[^\x00-\x1f;&|<>()`$\\'"#!]|'[^']*'|"[^"`$\\!]*")+""")
_PROGRAM = re.compile(r"[\w./+-]+")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*|-m")
# What follows one of these is itself a program, so allowing it alone would allow every command.
_RUNS_WHAT_FOLLOWS = re.compile(
    r"(ba|da|z|k|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|[gm]?awk|sed|find|env|eval|exec|command|builtin"
    r"|source|\.|sudo|su|doas|xargs|nohup|nice|setsid|stdbuf|time|timeout|watch|ssh|npx|uvx|run|-m"
)


def prefixes_of(command: str) -> tuple[str, ...]:
    """Return them shortest first: `git` and `git status` for `git status -s`. A compound command has none."""
    if not (command := command.strip(" \n")) or not _ONE_COMMAND.fullmatch(command):
        return ()
    program, *rest = shlex.split(command)
    if not _PROGRAM.fullmatch(program):
        return ()
    words = [program, *takewhile(_SUBCOMMAND.fullmatch, rest)]
    found = []
    for count, word in enumerate(words[:MAX_WORDS], 1):
        if not _RUNS_WHAT_FOLLOWS.fullmatch(PurePosixPath(word).name or word):
            found.append(" ".join(words[:count]))
            if count > 1:
                break
        elif count > 1:
            found.clear()
    return tuple(found)
