"""`tool.map` on the wire, and `ext call --each`."""

import asyncio
import csv
import json
import os

import pytest

from tests.session.support import payloads, stored, until
from tests.support.gateway import run_cli
from tests.support.waiting import eventually

from .support import NOTE, NOTES, TOTAL, TOTALS, lay_out, ship

pytestmark = pytest.mark.slow

HEAD = '''
def head(path: str, times: int = 1) -> dict:
    """Describe a file."""
    text = open(path).read()
    if not text:
        raise ValueError("It is empty.")
    return {"text": text * times, "change": -len(text)}
'''
HEADS = [{"arguments": {"path": "a"}, "files": {"a": x}, "expect": {"text": x, "change": -1}} for x in "abc"]


async def test_each_result_is_what_a_single_call_would_give(served, session_id, folder):
    tool = await ship(served, "total", TOTAL, TOTALS)
    lay_out(folder, 6, bad=[2])
    calls = [*({"path": f"in/{number:03}.txt"} for number in range(7)), {"wrong": 1}]

    batch = await served.client.call("tool.map", name="total", calls=calls, session_id=session_id)

    assert [each["data"] for each in batch["results"]] == [0, 2, None, 6, 8, 10, None, None]
    for arguments, result in zip(calls, batch["results"], strict=True):
        assert result == await tool.call(session_id, **arguments) | {"call_id": result["call_id"]}
    assert (await tool.ask("usage"))["versions"][0]["calls"] == 16


async def test_one_answer_covers_a_batch_whose_effects_happen_in_order(served, session_id, folder):
    await ship(served, "note", NOTE, NOTES)
    client, texts = served.client, ["a", "", *map(str, range(10))]
    params = {"name": "note", "calls": [{"text": text} for text in texts], "session_id": session_id}
    await client.call("session.mode.set", session_id=session_id, mode="ask")

    async def answered(count, decision):
        batch = asyncio.create_task(client.call("tool.map", **params, idempotency_key=decision))
        asked = (await until(client, session_id, "approval.requested", count=count)).payload
        assert "batch of 12 calls" in asked["prompt"] and asked["arguments"] == {"calls": params["calls"]}
        await client.call("approval.respond", approval_id=asked["approval_id"], decision=decision)
        return await batch

    assert not any(each["success"] for each in (await answered(1, "reject"))["results"])
    batch = await answered(2, "allow_once")
    assert await client.call("tool.map", **params, idempotency_key="allow_once") == batch
    await client.call("session.mode.set", session_id=session_id, mode="plan")
    assert "plan mode" in (await client.call("tool.map", **params))["results"][0]["message"]

    assert [each["success"] for each in batch["results"]] == [*map(bool, texts)]
    assert (folder / "notes.txt").read_text().split() == [*filter(None, texts)]
    events = await stored(client, session_id)
    assert len(payloads(events, "approval.requested")) == 2
    nested = [each for each in payloads(events, "tool.started") if "parent_call_id" in each]
    assert [each["arguments"] for each in nested] == params["calls"]


async def test_a_stopped_batch_answers_with_what_it_has(served, session_id, folder):
    calls = [{"command": each} for each in ("echo one", "touch begun; sleep 600", "touch late")]
    params = {"name": "shell", "calls": calls, "session_id": session_id, "call_id": "mine"}
    batch = asyncio.create_task(served.client.call("tool.map", **params))
    await eventually(lambda: (folder / "begun").exists())

    await served.client.call("tool.stop", call_id="mine")

    first, second, third = (each["message"] for each in (await batch)["results"])
    assert "one" in first and "while this call ran" in second and "was not run" in third
    assert not (folder / "late").exists()


async def test_the_command_line_writes_every_result_and_text_stays_text(served, folder):
    await ship(served, "head", HEAD, HEADS)
    for name, text in {"a.txt": "=1+1", "b.txt": "", "é, [c].txt": 'two\n"lines"'}.items():
        (folder / "in" / name).write_text(text)

    async def run(*more):
        command = ("--url", served.url, "ext", "call", "head", "--each", "path=in/*.txt", "-w", folder, *more)
        return await run_cli(served.runtime.config.home, *command, cwd=folder)

    status, _, errors = await run("-o", "out.csv")
    assert status == 1 and "2 of 3 calls succeeded" in errors and "in/b.txt" in errors
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [*csv.reader(file)] == [
            ["path", "text", "change", "error"],
            ["in/a.txt", "'=1+1", "-4", ""],
            ["in/b.txt", "", "", "It is empty."],
            ["in/é, [c].txt", 'two\n"lines"', "-11", ""],
        ]

    _, output, _ = await run('{"times": 60000}')  # More than one frame holds.
    first, second, third = map(json.loads, output.splitlines())
    assert (first["data"]["text"], second["success"]) == ("=1+1" * 60000, False)
    assert third["data"]["text"] == 'two\n"lines"' * 60000


async def each(served, folder, name, pattern, *more):
    command = ("--url", served.url, "ext", "call", name, "--each", f"path={pattern}", "-w", folder, *more)
    return await run_cli(served.runtime.config.home, *command, cwd=folder)


async def test_a_batch_that_is_run_again_does_not_read_its_own_output(served, folder):
    await ship(served, "head", HEAD, HEADS)
    (folder / "a.csv").write_text("a")

    for output in ("all.csv", folder / "all.csv"):
        assert (await each(served, folder, "head", "*.csv", "-o", output))[0] == 0
        assert (folder / "all.csv").read_text("utf-8-sig").splitlines()[1:] == ['"a.csv","a",-1,""']


async def test_a_negative_amount_that_comes_as_text_is_written_as_it_is(served, folder):
    await ship(served, "head", HEAD, HEADS)
    amounts = ["-12.50", "-1.200,50", "-1E-7"]
    for number, text in enumerate([*amounts, "-1+A1", "-A1"]):
        (folder / f"{number}.txt").write_text(text)

    _, output, _ = await each(served, folder, "head", "*.txt", "--format", "csv")

    assert [row["text"] for row in csv.DictReader(output.splitlines())] == [*amounts, "'-1+A1", "'-A1"]


async def test_a_file_whose_name_cannot_be_sent_is_named(served, folder):
    (folder / os.fsdecode(b"caf\xe9.txt")).write_text("a")

    status, _, errors = await each(served, folder, "read_file", "*.txt")

    assert status == 1 and "caf\\xe9.txt" in errors and "Rename" in errors


async def test_results_are_not_written_over_a_workbook(served, folder):
    (folder / "a.txt").write_text("a")
    (folder / "totals.xlsx").write_bytes(b"PK")

    status, _, errors = await each(served, folder, "read_file", "*.txt", "-o", "totals.xlsx")

    assert status == 2 and ".csv" in errors
    assert (folder / "totals.xlsx").read_bytes() == b"PK"


async def test_a_case_and_a_recorded_call_keep_a_file_with_any_kind_of_space(served, session_id, folder):
    name = "March\u00a02030.txt"
    case = {"arguments": {"path": name}, "files": {name: "4"}, "expect": 4}
    tool = await ship(served, "total", TOTAL, [*TOTALS, case])
    (folder / name).write_text("7")

    await tool.call(session_id, path=name)

    assert [each["files"] for each in (await tool.ask("calls"))["calls"]] == [[name]]
