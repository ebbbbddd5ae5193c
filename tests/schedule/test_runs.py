import asyncio
import base64
import time
from datetime import UTC, datetime

import pytest

from agentevolver.capability import Conflict, Forbidden, InvalidRequest, NotFound
from agentevolver.model import Call, Turn
from tests.support.gateway import serving

from .support import NEVER, THINK, Scheduled, having, ms

READ = {"tool": "read_file", "arguments": {"path": "in.txt"}}


@pytest.mark.slow
async def test_times_keep_their_step_and_a_run_is_not_overlapped(served):
    served.model.play([Turn("Slow.", pause=(go_on := asyncio.Event())), "Quick."])
    schedule = await Scheduled.create(served.client, every_s=1, content="Report.")
    at = datetime.fromtimestamp(time.time() + 1.5, UTC).isoformat()
    once = await Scheduled.create(served.client, at=at, **THINK)

    await schedule.until(having("skipped"))
    assert (await schedule.ask("run"))["status"] == "skipped"
    paused = await schedule.ask("pause")
    go_on.set()
    first, *others = await schedule.settled()

    assert (first["status"], first["result"]) == ("completed", "Slow.") and paused["next_at"] is None
    assert {run["status"] for run in others} == {"skipped"} and len(served.model.prompts) == 1
    due = [
        ms(run["due_at"]) - ms(schedule.saved["created_at"])
        for run in (first, *others)
        if run["cause"] == "time"
    ]
    assert due == [1000 * number for number in range(1, len(due) + 1)]
    assert (await schedule.ask("get"))["usage"] == first["usage"] and first["usage"]["output_tokens"]
    assert (await served.client.call("session.list"))["sessions"] == []
    assert len(await once.until(having("completed"))) == 1 and (await once.ask("get"))["next_at"] is None
    resumed = await schedule.ask("pause", paused=False)
    assert (ms(resumed["next_at"]) - ms(first["due_at"])) % 1000 == 0


@pytest.mark.usefixtures("either_database")
async def test_one_owners_schedules_cannot_share_a_name(tmp_path):
    async with serving(tmp_path) as served:

        def create(name, client=served.client):
            return Scheduled.create(client, name, **NEVER, **THINK)

        tries = await asyncio.gather(*(create("Bröt") for _ in range(4)), return_exceptions=True)
        (bread,) = (each for each in tries if not isinstance(each, Conflict))
        rolls = await create("Rolls")
        with pytest.raises(Conflict, match="already a schedule named 'Bröt'"):
            await rolls.ask("update", name="Bröt")

        await bread.ask("update", name="Bröt", every_s=3600)
        await create("Bröt", await served.connect_as("analyst"))
        await bread.ask("delete")
        await rolls.ask("update", name="Bröt")
        await create("Rolls")


async def test_after_downtime_it_catches_up_once_and_a_restart_fires_nothing_early(tmp_path, monkeypatch):
    async with serving(tmp_path / "home") as served:
        hourly = await Scheduled.create(served.client, every_s=3600, **THINK)
        yearly = await Scheduled.create(served.client, every_s=365 * 86_400, **THINK)
    real = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real() + (250 * 3600 + 60) * 10**9)

    async with serving(tmp_path / "home") as served:
        hourly.client = yearly.client = served.client
        runs = await hourly.until(having("completed"))

        assert [(run["status"], run["due_count"]) for run in runs] == [
            ("missed", 149),
            *[("missed", 1)] * 100,
            ("completed", 1),
        ]
        assert ms((await hourly.ask("get"))["next_at"]) == ms(hourly.saved["next_at"]) + 250 * 3_600_000
        assert await yearly.runs() == [] and (await yearly.ask("get"))["next_at"] == yearly.saved["next_at"]


async def test_changes_and_failures_are_delivered_and_five_failures_pause_it(served, receiver):
    await served.client.call("config.set", key="schedules.keep_runs", value=3)
    schedule = await Scheduled.create(served.client, **NEVER, **READ, **receiver.fields(when="changed"))
    folder = served.runtime.config.home / "workspaces" / schedule.id
    folder.mkdir(parents=True)

    for text, delivered in [("one", True), ("one", False), ("two", True)]:
        (folder / "in.txt").write_text(text)
        assert bool((await schedule.run())["delivery"]) == delivered
        if delivered:
            told = await receiver.next()
            assert text in told["text"] and not told["files"], "The run read that file, and did not write it."
    (folder / "in.txt").unlink()
    for _ in range(5):
        assert not (await schedule.ask("get"))["paused"]
        await schedule.run()
        told = await receiver.next()

    (listed,) = (await served.client.call("schedule.list", needing_attention=True))["schedules"]
    assert told["status"] == "failed" and told["notes"] == [listed["paused_reason"]]
    assert "5 failures" in listed["paused_reason"] and listed["next_at"] is None
    kept = await schedule.until(lambda runs: len(runs) == 3)
    sessions = (await served.client.call("session.list", source="schedule"))["sessions"]
    assert {each["session_id"] for each in sessions} == {run["session_id"] for run in kept}
    assert (await schedule.ask("pause", paused=False))["failures"] == 0 and not served.model.prompts

    await schedule.ask("delete")
    assert (
        not folder.exists() and not (await served.client.call("session.list", source="schedule"))["sessions"]
    )


async def test_a_delivery_has_its_files_is_retried_and_shows_when_it_fails(served, receiver):
    await served.client.call("config.set", key="schedules.delivery_attempts", value=3)
    write = {"tool": "write_file", "arguments": {"path": "out/report.csv", "content": "a,b\n"}}
    schedule = await Scheduled.create(
        served.client, **NEVER, **write, **receiver.fields(files=["absent.txt"])
    )
    receiver.faults += [500, 302]

    run = await schedule.run()

    told = await receiver.next()
    assert run["delivery"] == {"status": "sent", "attempts": 3, "error": None} and len({*receiver.ids}) == 1
    assert base64.b64decode(told["files"]["report.csv"]) == b"a,b\n" and "absent.txt" in told["notes"][0]

    served.model.play([Turn(calls=[Call("send_file", {"path": "out/report.csv"})]), "Here."])
    await schedule.ask("update", content="Send the report.")
    await schedule.run()
    assert [*(await receiver.next())["files"]] == ["report.csv"]

    await schedule.ask("update", delivery_secret="not-the-receivers", **THINK)
    run = await schedule.run()
    assert run["status"] == "completed" and run["delivery"]["status"] == "failed"
    assert (await schedule.ask("get"))["delivery_error"] == "127.0.0.1 answered 401."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32"])
async def test_a_file_that_holds_a_secret_is_not_delivered(served, receiver, tmp_path, encoding):
    (folder := tmp_path / "project").mkdir()
    (folder / ".env").write_text("RATES_KEY=k7Qm2Xv9Lp4Zr8Tn3Wb6\n")
    (folder / "old").write_text("It sent k7Qm2Xv9Lp4Zr8Tn3Wb6 to the server.\n", encoding=encoding)
    work = {"tool": "shell", "arguments": {"command": "cp old debug.log; echo 7 > sum.txt"}, "mode": "auto"}
    delivery = receiver.fields(files=["debug.log", "sum.txt"])

    await (await Scheduled.create(served.client, **NEVER, **work, **delivery, workspace=str(folder))).run()

    told = await receiver.next()
    assert [*told["files"]] == ["sum.txt"] and told["notes"] == [
        "A file was not sent. debug.log holds a secret."
    ]


async def test_a_call_that_needs_approval_tells_the_owner_and_waits_a_bounded_time(served, receiver):
    write = {"tool": "write_file", "arguments": {"path": "a.txt", "content": "a"}}
    schedule = await Scheduled.create(
        served.client,
        **NEVER,
        **write,
        mode="ask",
        allow_hosts=["127.0.0.1:1"],
        **receiver.fields(when="failure"),
    )

    await schedule.ask("run")
    asked = await receiver.next()
    (listed,) = (await served.client.call("schedule.list", needing_attention=True))["schedules"]
    assert asked["status"] == "waiting" and listed["last_run"]["waiting"]
    hosts = await served.client.call("network.list", session_id=listed["last_run"]["session_id"])
    assert "127.0.0.1:1" in str(hosts)
    await served.client.call(
        "approval.respond", approval_id=asked["output"]["approval_id"], decision="allow_once"
    )
    (run,) = await schedule.settled()
    assert (run["status"], run["delivery"]) == ("completed", None)

    await served.client.call("config.set", key="approval.timeout_s", value=0.05)
    assert "Nobody was there" in (await schedule.run())["result"]


async def test_a_users_schedule_has_their_rights_and_cap_and_ends_with_their_token(
    served, receiver, tmp_path
):
    kim, operators = await served.connect_as("kim"), await Scheduled.create(served.client, **NEVER, **THINK)
    for fields, error in [
        ({"every_s": 59}, InvalidRequest),
        ({**NEVER, "workspace": str(tmp_path)}, Forbidden),
        ({**NEVER, "delivery": {"channel": "email", "chat": "kim@example.com"}}, Forbidden),
        ({**NEVER, **receiver.fields()}, Forbidden),
    ]:
        with pytest.raises(error):
            await Scheduled.create(kim, **THINK, **fields)
    for verb in ("get", "runs", "run", "pause", "update", "delete"):
        with pytest.raises(NotFound):
            await Scheduled(kim, operators.saved).ask(verb)
    more = {"name": "More", "every_s": 60, "content": "Again."}
    served.model.play([Turn(calls=[Call("schedule", more)]), "Done.", Turn("Never.", pause=asyncio.Event())])
    schedule = await Scheduled.create(kim, "Report", every_s=3600, content="Report.", idempotency_key="k")
    assert (
        await Scheduled.create(kim, "Report", every_s=3600, content="Report.", idempotency_key="k")
    ).id == schedule.id

    run = await schedule.run()
    assert (await kim.call("session.get", session_id=run["session_id"]))["owner"] == "kim"
    assert "not available" in served.model.prompts[1].results[0].content
    assert [each["schedule_id"] for each in (await kim.call("schedule.list"))["schedules"]] == [schedule.id]
    await served.client.call("config.set", key="limits.daily_spend_usd", value=0)
    run = await schedule.run()
    assert run["status"] == "skipped" and "cap" in run["result"]
    await served.client.call("config.set", key="limits.daily_spend_usd", value=100)

    await schedule.ask("run")
    await served.model.received(3)
    await served.client.call("token.revoke", name="kim")
    schedule.client = served.client
    assert (await schedule.settled())[-1]["result"] == "It was cancelled."
    assert (await schedule.ask("get"))["next_at"] is None
    with pytest.raises(Conflict, match="revoked"):
        await schedule.ask("run")
    with pytest.raises(Forbidden, match="revoked"):
        await schedule.ask("pause", paused=False)
    schedule.client = await served.connect_as("kim")
    assert (await schedule.ask("pause", paused=False))["next_at"] == schedule.saved["next_at"]


async def test_a_change_that_could_not_be_delivered_is_delivered_by_the_next_run(served, receiver):
    await served.client.call("config.set", key="schedules.delivery_attempts", value=1)
    schedule = await Scheduled.create(served.client, **NEVER, **THINK, **receiver.fields(when="changed"))
    receiver.faults.append(503)

    deliveries = [(await schedule.run())["delivery"] for _ in range(3)]

    assert [each and each["status"] for each in deliveries] == ["failed", "sent", None]


async def test_a_file_that_is_named_in_two_ways_is_delivered_once(served, receiver, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    write = {"tool": "write_file", "arguments": {"path": "a.csv", "content": "a"}}
    delivery = receiver.fields(files=[str(folder / "a.csv")])

    await (await Scheduled.create(served.client, **NEVER, **write, **delivery, workspace=str(folder))).run()

    assert [*(await receiver.next())["files"]] == ["a.csv"]


async def test_a_written_file_with_a_narrow_space_in_its_name_is_delivered(served, receiver):
    name = "Sales 8.00\u202fAM.csv"  # As macOS and browsers write a time.
    write = {"tool": "write_file", "arguments": {"path": name, "content": "a"}}

    await (await Scheduled.create(served.client, **NEVER, **write, **receiver.fields())).run()

    assert [*(await receiver.next())["files"]] == [name]
