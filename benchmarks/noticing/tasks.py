"""The model-labelled tasks, and any number of others made from them.

In a file, `= ` starts a label and `> ` a task's request. Below that, `$ ` is a shell command,
`@ ` is a tool's name and arguments, and the other lines are Python. Each task has a session of its own,
unless its label says otherwise.
"""

import json
import random
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

HALVES = ("tuning", "held_back")
FOR_TUNING = ("tuning", "more_tuning", "third_tuning")
_KEPT_WORDS = re.compile("import|print|open|read|write|lambda|sorted|float|total|count|which|from|with|json")


@dataclass(frozen=True, slots=True)
class Labelled:
    label: str
    request: str
    calls: tuple[tuple[str, dict[str, str]], ...]

    @property
    def is_planted(self) -> bool:
        return not self.label.startswith(("none:", "one session:"))


def read(half: str) -> list[Labelled]:
    tasks = []
    for section in re.split("(?m)^= ", Path(__file__).with_name(f"{half}.txt").read_text("utf-8"))[1:]:
        label, *bodies = re.split("(?m)^> ", section)
        for body in bodies:
            request, *lines = body.strip().splitlines()
            calls = [_call(line) for line in lines if line.startswith(("$ ", "@ "))]
            if code := "\n".join(line for line in lines if not line.startswith(("$ ", "@ "))):
                calls.append(("python_run", {"code": code}))
            tasks.append(Labelled(label.strip(), request, tuple(calls)))
    return tasks


def endless() -> Iterator[Labelled]:
    """Yield the tuning half over and over. One task in five recurs as it is, and the rest get new words."""
    draw, tasks = random.Random(0), [each for each in read("tuning") if each.calls]
    while True:
        task = draw.choice(tasks)
        yield task if draw.random() < 0.2 else _reworded(task, draw)


def _call(line: str) -> tuple[str, dict[str, str]]:
    if line.startswith("$ "):
        return "shell", {"command": line[2:]}
    name, arguments = line[2:].split(" ", 1)
    return name, json.loads(arguments)


def _reworded(task: Labelled, draw: random.Random) -> Labelled:
    words: dict[str, str] = {}

    def another(word: re.Match[str]) -> str:
        keep = _KEPT_WORDS.fullmatch(word[0]) or draw.random() < 0.2
        return words.setdefault(
            word[0], word[0] if keep else "".join(draw.choices(string.ascii_lowercase, k=6))
        )

    def reword(text: str) -> str:
        return re.sub("[A-Za-z]{4,}", another, text)

    calls = tuple((name, {key: reword(value) for key, value in given.items()}) for name, given in task.calls)
    return replace(task, request=reword(task.request), calls=calls)
