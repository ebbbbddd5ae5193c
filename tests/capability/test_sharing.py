"""Slots, threads, processes and the event loop, as users share them."""

import asyncio
import os
import re
import threading
import time

import psutil
import pytest

from agentevolver.agent import parse_agent
from agentevolver.capability import (
    InvalidRequest,
    SharedThreads,
    Slots,
    TooLarge,
    compute,
    compute_in_thread,
    paced,
    with_pauses,
    working_for,
)
from agentevolver.capability.accounts import BURST_S, account_of
from tests.support.waiting import eventually

ENDLESS = (re.fullmatch, "(a+)+b", "a" * 100)


async def test_users_take_slots_in_turn_however_many_one_has_asked_for():
    slots, order = Slots(1), []

    async def work(user):
        with working_for(user):
            async with slots.take():
                order.append(user)
                await asyncio.sleep(0)

    await asyncio.gather(*map(work, "aaaaabbc"))

    assert "".join(order) == "aabcabaa"


async def test_a_reserved_slot_goes_to_a_user_who_has_none_and_a_cancelled_wait_loses_no_slot():
    slots = Slots(2, reserved=1)
    await slots.acquire("busy")
    second = asyncio.create_task(slots.acquire("busy"))
    await asyncio.sleep(0)

    assert await slots.acquire("other") == "other" and not second.done()

    slots.release("other")
    slots.release("busy")
    second.cancel()  # It has been given its slot, and has not woken yet.
    await asyncio.wait([second])
    async with asyncio.timeout(5):
        assert [await slots.acquire(user) for user in "ab"] == ["a", "b"]


def test_one_users_jobs_leave_threads_for_another():
    go = threading.Event()
    with SharedThreads(3, "test", each=2) as threads:
        try:
            with working_for("busy"):
                held = [threads.submit(go.wait) for _ in range(10)]
            with working_for("other"):
                assert threads.submit(str, 7).result(60) == "7"
            assert held[-1].cancel()
        finally:
            go.set()
    assert [each.result() for each in held[:-1]] == [True] * 9


@pytest.mark.slow
async def test_a_large_piece_of_work_has_a_process_with_a_limit_and_its_refusal_comes_back():
    assert await compute(os.getpid, small=True) == os.getpid() != await compute(os.getpid, small=False)
    with pytest.raises(InvalidRequest, match="key: value"):
        await compute(parse_agent, "Only words.", small=False)
    with pytest.raises(TooLarge, match="more than 1 s"):
        await compute(*ENDLESS, small=False, cpu_limit_s=1)


async def test_cancelling_ends_the_process():
    before = set(psutil.Process().children())
    work = asyncio.create_task(compute(*ENDLESS, small=False, cpu_limit_s=600))
    await eventually(lambda: set(psutil.Process().children()) - before)

    work.cancel()

    await eventually(lambda: not set(psutil.Process().children()) - before)


async def test_another_user_waits_for_one_long_step_and_not_for_all_that_are_ready():
    steps = []

    async def long_step():
        time.sleep(BURST_S * 1.1)
        steps.append("busy")

    async def short_step():
        steps.append("other")

    await asyncio.gather(*(paced("busy", long_step) for _ in range(5)), paced("other", short_step))

    assert steps.index("other") <= 2 and len(steps) == 6


async def test_a_busy_users_tasks_take_turns_and_their_command_does_not_wait_for_them_all():
    steps = []

    async def task(number):
        for _ in range(3):
            time.sleep(BURST_S / 3)
            steps.append(number)
            await asyncio.sleep(0)

    async def command():
        steps.append("command")

    tasks = asyncio.gather(*(paced("busy", task, number) for number in range(12)))
    await asyncio.sleep(0)
    sent = len(steps)
    await paced("busy", paced, "busy", command)
    await tasks

    assert steps.index("command") - sent <= 4
    assert [step for step in steps if step != "command"] == [*range(12)] * 3


def keep_busy(seconds):
    until_s = time.thread_time() + seconds
    while time.thread_time() < until_s:
        pass


async def test_a_long_loop_in_a_thread_pauses_for_a_lighter_user_who_never_pauses_for_it():
    heavy, light = account_of("heavy"), account_of("light")
    heavy.charge(time.perf_counter(), 100)
    pauses = set()

    def loop():
        for _ in with_pauses(range(4)):
            assert heavy.pause_left_s() <= 0
            pauses.add(heavy.paused_until)
            keep_busy(BURST_S * 1.1)
            light.charge(time.perf_counter(), BURST_S * 1.1)
            assert light.pause_left_s() <= 0

    with working_for("heavy"):
        await compute_in_thread(loop)

    assert len(pauses) == 4


async def test_paced_work_keeps_its_result_its_error_and_its_cancellation():
    cleaned = []

    async def work(outcome):
        try:
            time.sleep(BURST_S * 1.1)
            await asyncio.sleep(0)
            return 1 / outcome
        finally:
            cleaned.append(outcome)

    assert await paced("user", work, 2) == 0.5
    with pytest.raises(ZeroDivisionError):
        await paced("user", work, 0)
    paused = asyncio.create_task(paced("another", work, 4))
    await asyncio.sleep(0)
    paused.cancel()
    await asyncio.wait([paused])
    assert paused.cancelled() and cleaned == [2, 0, 4]
