"""Work that a client does by commands alone: promotions, undo, bulk calls, uploads and forks."""

import base64
from contextlib import suppress

from agentevolver.capability import Conflict, NotFound
from tests.extension.support import DOUBLES, double
from tests.session.support import payloads, stored

from .remains import events_of
from .work import Work

BATCH = 12
TOOL = {"kind": "tool", "name": "double"}


class Promotions(Work):
    async def prepare(self) -> None:
        self.stack: list[str] = []
        self.moves: list[str] = []

    async def step(self) -> None:
        source = double(f"return x * 2  # Version {self.steps}.")
        report = await self.attempt("extension.propose", **TOOL, files={"tool.py": source}, cases=DOUBLES)
        assert report["verdict"] == "passed", report
        await self._move("extension.promote", [*self.stack, report["digest"]], digest=report["digest"])
        if len(self.stack) > 1 and self.chance.random() < 0.5:
            await self._move("extension.rollback", self.stack[:-1])

    async def _move(self, method: str, stack: list[str], **params: str) -> None:
        while await self.attempt(method, **TOOL, **params) is None:
            if (live := await self._live()) == stack[-1]:
                break
            assert [live] == (self.stack[-1:] or [None]), f"{method} left neither the old nor the new live."
        self.stack = stack
        self.moves.append(method)
        assert await self._live() == stack[-1], f"{method} was lost."

    async def _live(self) -> str | None:
        with suppress(NotFound):
            return (await self.client.call("tool.get", name="double"))["digest"]
        return None

    async def check(self) -> None:
        kinds = {"extension.promoted": "extension.promote", "extension.rolled_back": "extension.rollback"}
        logged = [kinds[each["type"]] for each in await events_of(self.client, None) if each["type"] in kinds]
        assert logged == self.moves, "A promotion or a rollback was lost or repeated."
        if self.stack:
            answer = await self.client.call("tool.call", name="double", arguments={"x": 4})
            assert (answer["data"], answer["digest"]) == (8, self.stack[-1]), answer


class Undo(Work):
    async def prepare(self) -> None:
        await super().prepare()
        self.told: list[tuple[str, bool]] = []

    async def step(self) -> None:
        before, number = self._files(), self.steps
        names = " ".join(str(number % 5 + each) for each in range(16))
        arguments = {"command": f"rm -rf d; mkdir d; for i in {names}; do echo {number} > d/$i; done"}
        call = await self.attempt("tool.call", session_id=self.session_id, name="shell", arguments=arguments)
        if call is None:
            return
        assert call["success"], call
        after = self._files()
        await self._put_back(call["call_id"], after, before, redo=False)
        if self.chance.random() < 0.6:
            await self._put_back(call["call_id"], before, after, redo=True)

    async def _put_back(self, call_id: str, now: dict, wanted: dict, *, redo: bool) -> None:
        task = {"session_id": self.session_id, "task_id": call_id}
        while await self.attempt("task.undo", **task, redo=redo) is None:
            await self.client.call("task.changes", **task)  # It answers once a begun undo is finished.
            if self._files() == wanted:
                break
            assert self._files() == now, "An undo was left half done."
        assert self._files() == wanted, "An undo was lost."
        self.told.append((call_id, redo))

    def _files(self) -> dict[str, str]:
        return {path.name: path.read_text() for path in self.folder.glob("d/*")}

    async def check(self) -> None:
        undone = payloads(await stored(self.client, self.session_id), "task.undone")
        assert [(each["task_id"], each["redo"]) for each in undone] == self.told, (
            "An undo was logged wrongly."
        )


class Bulk(Work):
    async def prepare(self) -> None:
        await super().prepare()
        (self.folder / "ledger").write_text("END")
        self.lines: list[str] = []

    async def step(self) -> None:
        lines = [f"{self.steps}.{number}" for number in range(BATCH)]
        calls = [{"path": "ledger", "old": "END", "new": f"{line} END"} for line in lines]
        batch = await self.attempt("tool.map", session_id=self.session_id, name="edit_file", calls=calls)
        written = (self.folder / "ledger").read_text().split()[len(self.lines) : -1]
        assert written == (lines if batch else lines[: len(written)]), f"A batch wrote {written}."
        self.lines += written

        calls = [{"path": line, "content": line} for line in lines[:4]]
        if batch := await self.attempt("tool.map", name="write_file", calls=calls):
            assert [each["success"] for each in batch["results"]] == [True] * len(calls), batch

    async def check(self) -> None:
        assert (self.folder / "ledger").read_text().split() == [*self.lines, "END"], (
            "A batch ran again later."
        )


class Forks(Work):
    """It uploads a file in chunks, forks the session, and deletes the fork."""

    async def prepare(self) -> None:
        await super().prepare()
        self.sessions = len((await self.client.call("session.list"))["sessions"])
        """It is the last to be prepared."""

    async def step(self) -> None:
        content, offset, size = self.chance.randbytes(90_000), 0, 30_000
        while offset < len(content):
            data, final = (
                base64.b64encode(content[offset : offset + size]).decode(),
                offset + size == len(content),
            )
            try:
                place = {"session_id": self.session_id, "path": "file", "offset": offset}
                await self.attempt("workspace.upload", **place, data=data, final=final)
                offset += size
            except Conflict as gap:
                assert final, "A chunk was lost."  # The last one's answer can be, and its file is whole.
                offset = gap.details["expected_offset"]
        fork = (await self.attempt("session.fork", session_id=self.session_id))["session_id"]
        assert (self.folder.with_name(fork) / "file").read_bytes() == content, "A file was lost."
        with suppress(NotFound):
            while await self.attempt("session.delete", session_id=fork) is None:
                pass

    async def check(self) -> None:
        listed = (await self.client.call("session.list"))["sessions"]
        assert len(listed) == self.sessions, "A fork was made twice, or came back."
