"""Fails a test file that takes Python or shell from the manual, passes, and has not executed it.

A Python block has been executed when it has left its mark: see `code_blocks`. A shell block has been
when each of its commands was started as a process, typed into a terminal or given to the CLI's `run`.

A block is judged once the test that takes it has passed. One that is taken outside any test waits for
all of its file's tests that CI runs. So each worker judges alone, in any lane, and nothing runs twice.
"""

import ast
import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from itertools import takewhile

import pytest

from .docs import MARKS, mark_of, written_blocks

_TESTS = pytest.StashKey[dict]()
_PASSED = pytest.StashKey[bool]()
_FOLDER = pytest.StashKey[object]()


def blocks_taken(source):
    """Yield the function, page, language and number of each block that a file takes from `code_blocks`."""
    if "code_blocks" not in source:
        return
    for statement in ast.parse(source).body:
        for parent in ast.walk(statement):
            for call in ast.iter_child_nodes(parent):
                match call:
                    case ast.Call(ast.Name("code_blocks"), [ast.Constant(page), *rest]):
                        language = getattr(rest[0], "value", None) if rest else "python"
                        numbers = range(len(written_blocks(page, language)))
                        if isinstance(parent, ast.Subscript):  # Otherwise a loop or unpacking takes all.
                            chosen = getattr(parent.slice, "value", None)
                            numbers = [number for number in numbers if number == chosen]
                        for number in numbers:
                            yield getattr(statement, "name", None), page, language, number


def commands_not_among(started, block):
    """Yield each command whose line was not seen, nor the words between its program and its options.

    The words are enough because a test must often put in its own interpreter, port or token.
    """
    for line in map(str.strip, block.splitlines()):
        words = " ".join(takewhile(re.compile(r"\w[\w.-]*").fullmatch, line.split()[1:]))
        signs = [line.partition(" #")[0].strip(), *([f" {words} "] if words else [])]
        if line and not line.startswith("#") and not any(sign in each for sign in signs for each in started):
            yield line


@contextmanager
def watching():
    """Collect each command that is started, and what each tool in a sandbox prints."""
    from agentevolver.cli import server
    from agentevolver.sandbox.worker import Worker
    from tests.terminal.emulator import Terminal

    seen, call = [], Worker.call

    async def calling(*arguments, **options):
        reply = await call(*arguments, **options)
        seen.append(reply.output)
        return reply

    def watch(owner, name, place):
        original = getattr(owner, name)

        def noting(*arguments, **options):
            command = arguments[place] if len(arguments) > place else options["args"]
            words = command if isinstance(command, list | tuple) else [command]
            seen.append(f" {' '.join(map(str, words))} ")
            return original(*arguments, **options)

        patch.setattr(owner, name, noting)

    with pytest.MonkeyPatch.context() as patch:
        watch(subprocess.Popen, "__init__", 1)
        watch(Terminal, "send", 1)
        watch(server, "split_shared", 0)
        patch.setattr(Worker, "call", calling)
        yield seen


def pytest_configure(config):
    MARKS.mkdir()
    config.add_cleanup(lambda: shutil.rmtree(MARKS))
    config.stash[_TESTS] = defaultdict(list)


def pytest_itemcollected(item):
    item.config.stash[_TESTS][item.path].append(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    item.stash[_PASSED], item.stash[_FOLDER] = True, item.funcargs.get("tmp_path")
    return result


def _tests_to_wait_for(config, path, function):
    tests = config.stash[_TESTS][path]
    if own := [test for test in tests if test.originalname == function]:
        return own
    if any("::" in argument for argument in config.args):  # The file's other tests were not collected.
        return []
    return [test for test in tests if not any(map(test.get_closest_marker, ("release", "cluster")))] or tests


def _has_left_its_mark(block, tests, seen):
    if any(mark_of(block) in each for each in seen):
        return True
    folders = [MARKS, *filter(None, (test.stash[_FOLDER] for test in tests))]
    return any(next(folder.rglob(mark_of(block)), None) for folder in folders)


@pytest.fixture(scope="module", autouse=True)
def _examples_are_executed(request):
    taken = list(blocks_taken(request.path.read_text(encoding="utf-8")))
    with watching() if taken else nullcontext([]) as seen:
        yield
    faults = []
    for function, page, language, number in taken:
        tests = _tests_to_wait_for(request.config, request.path, function)
        if not tests or not all(_PASSED in test.stash for test in tests):
            continue
        block, name = written_blocks(page, language)[number], f"code_blocks({page!r}, {language!r})[{number}]"
        if language == "python" and not _has_left_its_mark(block, tests, seen):
            faults.append(f"{name} was taken, but never ran to its end")
        elif language == "sh":
            faults += [
                f"{name} was taken, but nothing ran `{line}`" for line in commands_not_among(seen, block)
            ]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
