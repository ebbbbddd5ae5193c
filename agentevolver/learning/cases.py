"""A case from an earlier run, by analogy with the author's own. No I/O.

A run says what was read and written, and not how a tool that came later is called. The author's case shows
that: which arguments name its inputs and outputs, and where any other value stood in a run that it was shown.
"""

import base64
import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from agentevolver.component import Json

from .runs import Run
from .terms import MAX_READ_CHARS

_TOKEN = re.compile(r"\w+(?:[-.@]\w+)*|\S")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_OUTPUT = re.compile(r"out|dest|dst|target|report|result", re.I)
_MAX_TOKENS = 1500


class NoAnalogy(Exception):
    """Says what the author's cases do not show. It quotes nothing of a run."""


@dataclass(frozen=True, slots=True)
class Example:
    """One of the author's cases, with its files read."""

    body: Json
    inputs: Mapping[str, bytes]
    outputs: Mapping[str, bytes]

    @property
    def arguments(self) -> Json:
        arguments: Json = self.body["arguments"]
        return arguments

    def repeats(self, run: Run) -> bool:
        given = {*self.inputs.values(), *(str(each).encode() for each in self.arguments.values())}
        if run.inputs:
            return not given.isdisjoint(run.inputs.values())
        return bool(run.outputs) and sorted(self.outputs.values()) == sorted(run.outputs.values())


def case_for(run: Run, examples: Sequence[Example], shown: Sequence[Run]) -> Json:
    """Return a run as a case of the author's tool, or raise `NoAnalogy`."""
    pairs = [(example, next((each for each in shown if example.repeats(each)), None)) for example in examples]
    pairs.sort(key=lambda pair: (pair[1] is not run, pair[1] is None, not pair[0].outputs))
    reasons = []
    for example, original in pairs:
        try:
            return _Analogy(run, example, original, examples).case()
        except NoAnalogy as reason:
            reasons.append(reason)
    raise reasons[0] if reasons else NoAnalogy("no case expects a result")


class _Analogy:
    def __init__(self, run: Run, example: Example, original: Run | None, examples: Sequence[Example]) -> None:
        """`original` is the shown run that the example repeats, if there is one."""
        self._run, self._example, self._original, self._examples = run, example, original, examples
        read, written = (original.inputs, original.outputs) if original else ({}, {})
        self._inputs = _paired(example.inputs, run.inputs, _names_in(example.inputs, read))
        self._outputs = _paired(example.outputs, run.outputs, _names_in(example.outputs, written))
        self._named: set[str] = set()
        """The example's files that its arguments name."""
        self._folders: dict[str, str] = {}

    def case(self) -> Json:
        run, example = self._run, self._example
        arguments = {name: self._argument(name, value) for name, value in example.arguments.items()}
        files = dict(run.inputs)
        for ours in example.inputs.keys() - self._named:  # The tool finds these by a name of its own.
            if ours in self._inputs and self._is_fixed(ours):
                files[ours] = run.inputs[self._inputs[ours]]
        case: Json = {"arguments": arguments, "files": _encoded(files)}
        if example.outputs and run.outputs:
            written = {self._output_name(ours): run.outputs[theirs] for ours, theirs in self._outputs.items()}
            unnamed = example.outputs.keys() - self._named
            if len(unnamed) > 1 and not all(map(self._is_fixed, unnamed)):  # The data decides their names.
                written = run.outputs
            return case | {"expect_files": _encoded(written)}
        return case | self._expected_value()

    def _argument(self, name: str, value: object) -> object:
        run, example, original = self._run, self._example, self._original
        if isinstance(value, list) and value and {*map(str, value)} <= example.inputs.keys():
            self._named.update(value)
            return [each for each in run.inputs if _ending(each) in map(_ending, value)]
        if isinstance(value, str) and value:
            path = posixpath.normpath(value)
            sides = [(example.inputs, self._inputs), (example.outputs, self._outputs)]
            for own, paired in sides[:: -1 if _OUTPUT.search(name) else 1]:
                if path in paired:
                    self._named.add(path)
                    return paired[path]
                if inside := next((each for each in paired if each.startswith(f"{path}/")), None):
                    self._folders[path] = posixpath.dirname(paired[inside]) or "."
                    return self._folders[path]
                if path in own and own is example.inputs:
                    raise NoAnalogy(f"the run has no file like {name}")
            for path, data in original.inputs.items() if original else ():
                if data == value.encode() and (theirs := _paired([path], run.inputs, {}).get(path)):
                    return run.inputs[theirs].decode(errors="replace")
        return self._literal(name, value)

    def _literal(self, name: str, value: object) -> object:
        if self._original is self._run:
            return value
        if self._original and type(value) in (str, int, float):
            ours, theirs = self._original.work, self._run.work
            for before, after in ((ours.script, theirs.script), (ours.request, theirs.request)):
                if (found := _in_place_of(str(value), before, after)) is not None:
                    with suppress(ValueError):
                        return found if isinstance(value, str) else json.loads(found)
        if all(each.arguments.get(name, value) == value for each in self._examples):
            return value
        raise NoAnalogy(f"its cases do not show where {name} comes from")

    def _is_fixed(self, path: str) -> bool:
        return all(
            path in {*each.inputs, *each.outputs} for each in self._examples if each.inputs or each.outputs
        )

    def _output_name(self, ours: str) -> str:
        """Return where the tool will write for the run, given where it wrote for the example."""
        if ours in self._named:
            return self._outputs[ours]
        for folder, theirs in self._folders.items():
            if ours.startswith(f"{folder}/"):
                ours = posixpath.normpath(theirs + ours.removeprefix(folder))
        for path in self._named & self._inputs.keys():
            for part in (lambda each: posixpath.splitext(each)[0], _stem):
                whole_word = rf"(?<![^\W_]){re.escape(part(path))}(?![^\W_])"
                if found := re.search(whole_word, ours):
                    return ours[: found.start()] + part(self._inputs[path]) + ours[found.end() :]
        return ours if self._is_fixed(ours) else self._outputs.get(ours, ours)

    def _expected_value(self) -> Json:
        """Find the way in which an example's `expect` is read from a result, and read the run's that way."""
        body, original = self._example.body, self._original
        if "expect" in body:
            theirs = _readings(self._run)
            if original:
                fitting = [way for way, value in _readings(original).items() if value == body["expect"]]
            else:  # Nothing shows the form of a text, so only data is compared.
                fitting = [way for way, value in theirs.items() if _same_form(value, body["expect"])]
            if way := next((each for each in fitting if each in theirs), None):
                return {
                    "expect": theirs[way],
                    **({"tolerance": body["tolerance"]} if "tolerance" in body else {}),
                }
        raise NoAnalogy("none of its cases expects what a shown run wrote or printed")


def _readings(run: Run) -> dict[str, object]:
    texts = {"printed": run.work.printed or ""}
    if len(run.outputs) == 1:
        texts = {"written": next(iter(run.outputs.values())).decode(errors="replace")} | texts
    readings: dict[str, object] = {}
    for source, text in texts.items():
        readings |= {source: text, f"{source}, trimmed": text.strip(), f"{source} lines": text.splitlines()}
        with suppress(ValueError, RecursionError):
            readings[f"{source} JSON"] = json.loads(text)
        if len(numbers := _NUMBER.findall(text)) == 1:
            readings[f"{source} number"] = float(numbers[0])
    return readings


def _same_form(value: object, expected: object) -> bool:
    if isinstance(value, dict) and isinstance(expected, dict):
        return value.keys() == expected.keys()
    return type(value) in (int, float) and type(expected) in (int, float)


def _names_in(files: Mapping[str, bytes], in_run: Mapping[str, bytes]) -> dict[str, str]:
    """Return the name that each of an example's files had in the run that it repeats."""
    names = {data: name for name, data in in_run.items()}
    return {name: names[data] for name, data in files.items() if data in names}


def _paired(ours: Iterable[str], theirs: Iterable[str], known_as: Mapping[str, str]) -> dict[str, str]:
    """Pair files with their counterparts, the most alike first."""

    def likeness(pair: tuple[str, str]) -> tuple[bool, float]:
        name = known_as.get(pair[0], pair[0])
        return _ending(name) == _ending(pair[1]), SequenceMatcher(None, name, pair[1]).ratio()

    paired: dict[str, str] = {}
    for one, other in sorted(((a, b) for a in ours for b in theirs), key=likeness, reverse=True):
        if one not in paired and other not in paired.values():
            paired[one] = other
    return paired


def _in_place_of(value: str, before: str, after: str) -> str | None:
    """Return what stands in one text where a value stands in another, if that is plain."""
    old, new = (list(_TOKEN.finditer(each[:MAX_READ_CHARS]))[:_MAX_TOKENS] for each in (before, after))
    words, wanted = [each[0] for each in old], _TOKEN.findall(value)
    places = [at for at in range(len(words)) if wanted and words[at : at + len(wanted)] == wanted]
    found = set()
    for change, start, end, their_start, their_end in SequenceMatcher(
        None, words, [each[0] for each in new], autojunk=False
    ).get_opcodes():
        for at in (each for each in places if start <= each and each + len(wanted) <= end):
            if change == "equal":
                found.add(value)
            elif change == "replace" and (at, at + len(wanted)) == (start, end):
                found.add(after[new[their_start].start() : new[their_end - 1].end()])
    found = found - {value} or found
    return found.pop() if len(found) == 1 else None


def _ending(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _encoded(files: Mapping[str, bytes]) -> Json:
    return {name: {"base64": base64.b64encode(data).decode()} for name, data in files.items()}
