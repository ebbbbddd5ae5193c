"""A session's files, over the wire."""

import base64
import os
import random
from pathlib import Path

import pytest

from agentevolver.capability import Conflict, Forbidden, InvalidRequest, NotFound, TooLarge


@pytest.fixture
async def files(served):
    """Return a session's folder, and the way to send it a `workspace` command."""
    session = await served.client.call("session.create")

    def send(verb, **params):
        return served.client.call(f"workspace.{verb}", session_id=session["session_id"], **params)

    return Path(session["workspace"]), send


def encoded(data):
    return base64.b64encode(data).decode()


async def test_a_file_goes_up_and_comes_down_in_chunks_unchanged(files):
    folder, send = files
    data, step = random.Random(0).randbytes(1_300_000), 500_000

    for offset in (0, step, step, 2 * step):
        assert not (folder / "in/märz.png").exists()
        chunk = encoded(data[offset : offset + step])
        sent = await send("upload", path="in/märz.png", data=chunk, offset=offset, final=offset == 2 * step)
    received, offset = b"", 0
    while offset is not None:
        chunk = await send("download", path="in/märz.png", offset=offset)
        received, offset = received + base64.b64decode(chunk["data"]), chunk["next_offset"]

    assert sent == {"path": "in/märz.png", "size_bytes": len(data)}
    assert received == data and chunk["media_type"] == "image/png"
    assert os.listdir(folder / "in") == ["märz.png"]


async def test_a_bad_upload_is_explained_and_spares_the_old_file(files):
    folder, send = files
    (folder / "a.txt").write_text("old")
    await send("upload", path="a.txt", data=encoded(b"new"), final=False)

    with pytest.raises(Conflict) as gap:
        await send("upload", path="a.txt", data=encoded(b"x"), offset=9)
    with pytest.raises(InvalidRequest, match="base64"):
        await send("upload", path="a.txt", data="not base64!")
    with pytest.raises(TooLarge, match="max_upload_mb"):
        await send("upload", path="a.txt", data=encoded(b"x"), offset=2**30)

    assert gap.value.details == {"expected_offset": 3}
    assert (folder / "a.txt").read_text() == "old"


async def test_no_command_leaves_the_workspace(files, tmp_path):
    folder, send = files
    (tmp_path / "private.txt").write_text("private")
    (folder / "link").symlink_to(tmp_path)

    for verb, more in {"tree": {}, "read": {}, "download": {}, "upload": {"data": ""}}.items():
        for path in ("../../data/state.db", "link/private.txt"):
            with pytest.raises(Forbidden):
                await send(verb, path=path, **more)
    with pytest.raises(NotFound):
        await send("read", path="missing.txt")
    assert [entry["path"] for entry in (await send("tree", depth=9))["entries"]] == ["link"]


async def test_text_reads_the_same_however_it_was_saved_and_long_text_is_cut_between_characters(files):
    folder, send = files
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        (folder / "a.csv").write_bytes("café,crème brûlée\r\n".encode(encoding))
        read = await send("read", path="a.csv")
        assert (read["text"], read["encoding"]) == ("café,crème brûlée\n", encoding)
    (folder / "long.txt").write_text("报" * 100_000, encoding="utf-8")
    (folder / "controls.txt").write_bytes(b"\x01" * 400_000)
    (folder / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))

    long = await send("read", path="long.txt")

    assert (set(long["text"]), long["truncated"], long["size_bytes"]) == ({"报"}, True, 300_000)
    assert (await send("read", path="controls.txt"))["truncated"]
    assert (await send("read", path="image.png"))["text"] is None


async def test_a_tree_goes_as_deep_as_asked_and_is_paged(files):
    folder, send = files
    (folder / "a/b/c").mkdir(parents=True)
    for index in range(1001):
        (folder / f"a/b/c/{index:04}").touch()
    os.utime(folder / "a/b/c/1000", (-5, -5))

    async def paths(**params):
        return [entry["path"] for entry in (await send("tree", **params))["entries"]]

    assert await paths() == ["a"]
    assert await paths(path="a", depth=2) == ["a/b", "a/b/c"]
    assert (await send("tree", path="a/b/c"))["next_offset"] == 1000
    assert await paths(path="a/b/c", offset=1000) == ["a/b/c/1000"]
