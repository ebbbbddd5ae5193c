"""A folder with a session in it, and looking at a folder without the code under test."""

import os
import stat
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.session.support import calling, new_session
from tests.support import gateway
from tests.support.gateway import Served, run_task

serving = partial(gateway.serving, memory={"extract_after": 0})
"""Drawing facts from a task would take the next one's turns."""


def tree(folder):
    """Return each path's type and mode, with its bytes or its link's target."""
    found = {".": (folder.stat().st_mode, None)}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else path.is_symlink() and os.readlink(path)
            found[str(path.relative_to(folder))] = (mode, content)
    return found


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def repository(folder, files):
    lay_out(folder, files)
    for arguments in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "First")):
        assert git(folder, *arguments)[0] == 0
    return folder


def shell(command, **arguments):
    return calling("shell", command=command, **arguments)


@dataclass
class Project:
    served: Served
    folder: Path
    session_id: str

    @classmethod
    async def open(cls, served, folder):
        return cls(served, folder, await new_session(served.client, workspace=str(folder)))

    async def task(self, *turns, **params):
        """Have the model take these turns, and return the task's id. `results` has what its calls gave."""
        self.served.model.play([*turns, "Done."])
        events = await run_task(self.served.client, self.session_id, **params)
        assert events[-1].type == "task.completed", events[-1].payload
        self.results = [event.payload for event in events if event.type == "tool.completed"]
        return events[-1].task_id

    async def changes(self, task_id):
        files = (await self.served.client.call("task.changes", task_id=task_id))["files"]
        return {file["path"]: file["change"] for file in files}

    async def undo(self, task_id, **params):
        return await self.served.client.call("task.undo", task_id=task_id, **params)
