"""HumanEval's tasks, with the programs and cases that a model wrote for them in the TrickCatcher study."""

import ast
import gzip
import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentevolver.capability import InvalidRequest
from agentevolver.component import Case, Json, canonical, fingerprint
from agentevolver.gate.examiner import MAX_EXAMINER_CASES

PROBLEMS = "human_eval/data/HumanEval.jsonl.gz"
MIN_REPLY_CASES = 3


class CannotMeasure(Exception):
    """The message says what is wrong with the data or the machine."""


@dataclass(frozen=True, slots=True)
class Task:
    number: int
    name: str
    request: str
    """The signature and docstring from which every program and case was written."""
    programs: tuple[str, ...]
    reference: str
    tests: str
    examiner_cases: tuple[Case, ...]
    author_cases: tuple[Case, ...]
    """From a reply that gave the examiner nothing. An author hands in three of them."""


def read_tasks(folder: Path, wheel: Path) -> list[Task]:
    """Return the tasks for which the study has both programs and cases."""
    root = folder / "Datasets" / "EvalPlus" if (folder / "Datasets").is_dir() else folder
    if not (root / "GenProgs" / "dfp_generated_progs").is_dir():
        raise CannotMeasure(f"{folder} is not a copy of TrickCatcher, nor its Datasets/EvalPlus.")
    try:
        with zipfile.ZipFile(wheel) as archive:
            problems = [json.loads(line) for line in gzip.decompress(archive.read(PROBLEMS)).splitlines()]
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise CannotMeasure(f"{wheel} is not the wheel of human-eval: {error}") from None
    with warnings.catch_warnings(action="ignore"):
        return [task for problem in problems if (task := _task(root, problem))]


def _task(root: Path, problem: Json) -> Task | None:
    label, name, prompt = problem["task_id"].replace("/", "_"), problem["entry_point"], problem["prompt"]
    *_, function = (each for each in ast.parse(prompt).body if isinstance(each, ast.FunctionDef))
    texts = _texts(root / "GenInputs" / "gen_testcases_responses" / label)
    replies = _cases(texts, [each.arg for each in function.args.args])
    # A program was to complete the prompt, so it may lean on the imports and helpers above the function.
    preamble = "".join(prompt.splitlines(keepends=True)[: function.lineno - 1])
    programs = [preamble + each for each in _texts(root / "GenProgs" / "dfp_generated_progs" / label)]
    if len(replies) < 2 or not programs:
        return None
    *others, authors = replies
    examiners = _distinct([body for reply in others for body in reply])[:MAX_EXAMINER_CASES]
    return Task(
        int(label.rpartition("_")[2]),
        name,
        prompt.strip(),
        tuple(programs),
        prompt + problem["canonical_solution"],
        problem["test"],
        tuple(Case(fingerprint(body), body, "examiner") for body in examiners),
        tuple(Case(fingerprint(body), body) for body in _distinct(authors)),
    )


def _texts(folder: Path) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(folder.glob("*"))]


def _cases(texts: list[str], parameters: list[str]) -> list[list[Json]]:
    """Read each reply. The study's own extracts lack every case that expects `True` or `False`."""
    replies = [list(_pairs(text)) for text in texts]
    inputs = [given for reply in replies for given, _ in reply if isinstance(given, list)]
    takes_list = sum(len(each) != 1 or _has_list(each) for each in inputs) > len(inputs) / 2

    def values(given: Any) -> Any:
        """A lone argument was to be put in a list, which the model often forgot."""
        is_bare = not isinstance(given, list) or (takes_list and not _has_list(given))
        return [given] if is_bare and len(parameters) == 1 else given

    cases = (
        [
            {"arguments": dict(zip(parameters, each, strict=True)), "expect": answer}
            for given, answer in reply
            if isinstance(each := values(given), list) and len(each) == len(parameters)
        ]
        for reply in replies
    )
    return [reply for reply in cases if len(reply) >= MIN_REPLY_CASES]


def _has_list(values: list[Any]) -> bool:
    return any(isinstance(each, list) for each in values)


def _pairs(text: str) -> Iterator[tuple[Any, Any]]:
    for line in text.splitlines():
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, KeyError, MemoryError, InvalidRequest):
                case = json.loads(canonical(read(line.strip().rstrip(","))))
                yield case["input"], case["output"]
                break


def _distinct(bodies: list[Json]) -> list[Json]:
    first: dict[str, Json] = {}
    for body in bodies:
        first.setdefault(canonical(body["arguments"]), body)
    return list(first.values())
