import asyncio
import json
import os
import shlex
import signal

import psutil
import pytest

from agentevolver.client import Address
from tests.support.gateway import run_cli, serving
from tests.support.waiting import eventually

from .support import Scheduled, having


@pytest.mark.slow
async def test_a_schedule_keeps_the_gateway_that_its_command_started(tmp_path):
    home = tmp_path / "home"
    (folder := tmp_path / "work").mkdir()
    (folder / "in.txt").write_text("Fresh bread")

    async def schedule(*arguments):
        return await run_cli(
            home, "schedule", *arguments, cwd=folder, AGENTEVOLVER_GATEWAY__IDLE_EXIT_S="0.5"
        )

    status, output, errors = await schedule(
        *("create", "Bread", "--every", "2h", "--tool", "read_file", "--arguments", '{"path": "in.txt"}'),
        *("-w", ".", "--max-time-s", "60"),
    )
    assert status == 0 and "Every 2 hours" in output, errors
    gateway = psutil.Process(Address.find(home).pid)
    try:
        assert "There is no schedule ''" in (await schedule("update", "", "--name", "Rolls"))[2]
        assert "Fresh bread" in (await schedule("run", "Bread"))[1]
        saved = json.loads(
            (await schedule("update", "Bread", "--every", "3s", "--max-cost-usd", "1", "--json"))[1]
        )
        assert (saved["budget"]["max_time_s"], saved["budget"]["max_cost_usd"]) == (60, 1)
        await asyncio.sleep(2)  # Several times as long as it may idle.
        async with Address.client(home) as client:
            await Scheduled(client, saved).until(having("completed", 2))
        assert Address.find(home).pid == gateway.pid
        assert "Paused" in (await schedule("pause", saved["schedule_id"][:8]))[1]
        await eventually(lambda: Address.find(home) is None)
    finally:
        if Address.find(home):
            os.kill(gateway.pid, signal.SIGKILL)


@pytest.mark.slow
async def test_a_schedule_that_could_not_work_is_refused_in_the_words_of_the_command_line(tmp_path):
    hourly, post = ("--every", "1h", "--content", "Go."), ("--deliver-to", "http://127.0.0.1:1/")
    refusals = {
        ("create", "Bread", *hourly): "already a schedule named 'Bread'",
        ("update", "Rolls", "--name", "Bread"): "already a schedule named 'Bread'",
        ("create", "New", *hourly, "--model", "antropic:x"): "no provider named 'antropic'",
        ("update", "Rolls", "--model", "sonnet"): "Write provider:model",
        ("create", "New", *hourly, *post, "--deliver-file", "../out.csv"): "outside the schedule's folder",
        ("create", "New", *hourly, "--deliver-when", "changed"): "go with --deliver-to",
        ("create", "New", *hourly, "--deliver-to", "telegram"): "Write --deliver-to as channel:chat",
        ("create", "New", "--content", "Go."): "one of --cron, --every, --at and --webhook",
    }

    async with serving(home := tmp_path / "home") as served:
        for name in ("Bread", "Rolls"):
            await served.client.call("schedule.create", name=name, every_s=3600, content="Go.")
        with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
            for words, expected in refusals.items():
                status, _, errors = await run_cli(home, "schedule", *words)
                assert status == 1 and expected in errors, errors
            kept = ("update", "Rolls", "--name", "Rolls", *post, "--deliver-file", "out/a.csv")
            assert (await run_cli(home, "schedule", *kept))[0] == 0
        assert len((await served.client.call("schedule.list"))["schedules"]) == 2


@pytest.mark.slow
async def test_the_unit_serves_this_home_and_replaces_no_other_unasked(tmp_path):
    async def install(home):
        return await run_cli(home, "service", "install", XDG_CONFIG_HOME=str(tmp_path))

    assert "enable --now agentevolver" in (await install(home := tmp_path / "my 100% $home"))[1]
    status, _, errors = await install(tmp_path / "other")

    assert status == 1 and "--force" in errors
    lines = (tmp_path / "systemd/user/agentevolver.service").read_text().splitlines()
    (command,) = (line.removeprefix("ExecStart=") for line in lines if line.startswith("ExecStart="))
    assert shlex.split(command)[-3:] == ["--home", str(home).replace("%", "%%").replace("$", "$$"), "serve"]


@pytest.mark.slow
async def test_a_time_zone_without_a_name_is_not_taken_for_another(served):
    preview = (served.runtime.config.home, "--url", served.url, "schedule", "preview", "0 8 * * *")

    status, _, errors = await run_cli(*preview, TZ="XYZ-5:17")
    assert status == 1 and "XYZ, has no full name" in errors
    assert "T08:00:00+09:00" in (await run_cli(*preview, "--timezone", "Asia/Tokyo", TZ="XYZ-5:17"))[1]
    assert "T08:00:00+00:00" in (await run_cli(*preview, TZ="UTC0"))[1]
