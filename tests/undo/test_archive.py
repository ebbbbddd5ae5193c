"""Far more sequences than a real sandbox has time for, with modes that shut the owner out, and crashes."""

import os
import random
import shutil
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from agentevolver.undo.access import Tree
from agentevolver.undo.archive import opened
from agentevolver.undo.recording import Recorder
from agentevolver.undo.reviewing import Review
from agentevolver.undo.scanning import Scanner
from agentevolver.undo.types import Step, UndoSettings

NAMES = ("a", "b", "a/a", "a/b", "b/a", "a/a/a", "a.b", "a/.git/HEAD")
NOBODY = 65534


class Crash(BaseException):
    pass


@contextmanager
def turn(folder):
    with opened(folder / "home", folder / "w") as archive:
        files, settings = Tree(folder / "w", folder / "home"), UndoSettings()
        scanner = Scanner(files, archive, settings, threading.Event())
        recorder = Recorder(files, archive, scanner, settings, "s", lambda _: False, False)
        recorder.recover()
        yield recorder


def change_at_random(chance, root):
    one, other = (root / chance.choice(NAMES) for _ in range(2))
    with suppress(OSError):
        chance.choice(
            [
                *[lambda: one.mkdir(parents=True), lambda: one.write_bytes(chance.randbytes(2))] * 3,
                *(one.unlink, lambda: shutil.rmtree(one), lambda: one.rename(other)),
                lambda: one.symlink_to(chance.choice(["a", "missing"])),
                lambda: os.link(one, other, follow_symlinks=False),
                lambda: one.chmod(chance.choice([0, 0o400, 0o500, 0o300, 0o755])),
            ]
        )()


def crashing_after(count):
    """Stand in for a kill, at a chosen one of the renames by which files are put in place."""
    real, left = os.replace, iter(range(count))

    def replace(*arguments, **named):
        if next(left, None) is None:
            raise Crash
        real(*arguments, **named)

    return patch("os.replace", replace)


@contextmanager
def as_owner():
    """Modes mean nothing to root."""
    privileged = os.geteuid() == 0
    if privileged:
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        if privileged:
            os.seteuid(0)


def seen(root):
    """Return each path's mode and content, lending the owner its rights for as long as that takes."""
    status = root.lstat()
    if root.is_symlink():
        return os.readlink(root)
    root.chmod(status.st_mode | 0o700)
    content = {each.name: seen(each) for each in root.iterdir()} if root.is_dir() else root.read_bytes()
    root.chmod(status.st_mode)
    return status.st_mode, content


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_is_undone_exactly_whatever_its_modes_and_wherever_the_undo_crashes(seed):
    chance, states = random.Random(seed), []
    UndoSettings()  # What it imports on first use may be out of the other user's reach.
    with as_owner(), tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for each in ("home", "w"):
            (folder / each).mkdir()
        for number in range(10):
            states.append(seen(folder / "w"))
            step = Step(f"p{number}", "s", f"t{number}", "call")
            with turn(folder) as recorder:
                assert recorder.save(step, None) == {}
                recorder.begin(step, None, "")
            for _ in range(12):
                change_at_random(chance, folder / "w")
            with turn(folder) as recorder:
                recorder.end(step)

        for number in reversed(range(10)):
            with suppress(Crash), crashing_after(chance.randrange(4)), turn(folder) as recorder:
                assert Review(recorder, f"t{number}").undo(None, force=False, redo=False).conflicts == []
            with turn(folder):
                assert seen(folder / "w") == states[number]
