"""`agentevolver session`."""

import json
import os

import pytest

from tests.session.support import new_session, stored
from tests.support.gateway import run_cli, run_task


@pytest.mark.slow
async def test_a_session_is_found_renamed_forked_exported_and_deleted_from_the_terminal(served, tmp_path):
    async def session(*arguments, stdin=b"", expect=0):
        status, output, errors = await run_cli(
            tmp_path / "elsewhere", "--url", served.url, "session", *arguments, stdin=stdin
        )
        assert status == expect, errors
        return output

    served.model.play(["The total is \x1b[2J42."])
    session_id = await new_session(served.client)
    await run_task(served.client, session_id, "Add up the invoices.")
    (file := tmp_path / "out.jsonl").write_text("earlier")

    assert r"The total is \x1b[2J42." in await session("search", "TOTAL")
    await session("rename", session_id, "Invoices")
    assert "completed  120" in await session("show", session_id)
    await session("export", "s_missing", "-o", file, expect=1)
    assert file.read_text() == "earlier"
    await session("export", session_id, "-o", file)
    assert [json.loads(line) for line in file.read_text().splitlines()] == await stored(
        served.client, session_id
    )
    fork = (await session("fork", session_id, "--at", "1", "--name", "Fresh start")).strip()
    await session("delete", fork, stdin=b"n\n", expect=1)
    await session("delete", session_id, stdin=b"y\n")

    (_, row) = (await session("list")).splitlines()
    assert row.startswith(fork) and row.endswith("Fresh start")


@pytest.mark.slow
async def test_an_export_keeps_a_private_file_private_a_link_a_link_and_a_pipe_a_pipe(served, tmp_path):
    session_id = await new_session(served.client)
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(mode=0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)

    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for output in (link, pipe):
            words = ("--url", served.url, "session", "export", session_id, "-o", output)
            assert await run_cli(tmp_path / "elsewhere", *words) == (0, "", "")
        piped = reader.read()

    assert link.is_symlink() and pipe.is_fifo() and private.stat().st_mode & 0o777 == 0o600
    assert piped == private.read_bytes() and session_id.encode() in piped
