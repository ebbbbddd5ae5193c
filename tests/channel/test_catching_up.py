"""What is said while nobody listens is answered once, and mail that is not the agent's is left as it is."""

import asyncio

import pytest

from agentevolver.channel.history import MAX_AGE_S, MAX_MESSAGES
from tests.support.gateway import WAIT_S
from tests.support.waiting import eventually

from .conftest import logged, on

pytestmark = pytest.mark.slow


async def switch_off(chat):
    await chat.settled()
    await chat.running.aclose()


async def answers(service, count):
    return [(await service.next()).text for _ in range(count)]


def asked(chat):
    return [prompt.text for prompt in chat.served.model.prompts]


@on("discord", "slack")
async def test_what_was_said_while_the_server_was_off_is_answered_once_and_in_order(chat, service):
    await chat.ask("one")
    await switch_off(chat)
    two = service.say_unheard("two", service.ana)
    for _ in range(120):  # More than a page.
        service.say_unheard("Noise.", service.ana, automatic=True)
    service.say_unheard("three", service.ana)
    service.history_faults = [True]

    await chat.start()

    assert await answers(service, 2) == ["Heard two", "Heard three"]
    await service.repeat(two)
    await switch_off(chat)
    await chat.start()
    assert await chat.ask("four") == "Heard four"
    assert asked(chat) == ["one", "two", "three", "four"]


@on("discord", "slack")
async def test_catching_up_is_bounded_by_age_and_by_number(chat, service):
    await chat.ask("one", age_s=MAX_AGE_S + 7200)
    await chat.ask("two", service.ben)
    await switch_off(chat)
    service.say_unheard("Stale.", service.ana, age_s=MAX_AGE_S + 3600)
    service.say_unheard("three", service.ana, age_s=MAX_AGE_S - 3600)
    service.say_unheard("Buried.", service.ben)
    for _ in range(MAX_MESSAGES):
        service.say_unheard("Noise.", service.ben, automatic=True)

    await chat.start()

    assert await answers(service, 1) == ["Heard three"]
    assert await chat.ask("four", service.ben) == "Heard four"
    assert asked(chat) == ["one", "two", "three", "four"]


@on("discord")
async def test_a_group_is_caught_up_on_as_a_group_and_what_was_ignored_stays_so(chat, service, caplog):
    caplog.set_level("INFO", "agentevolver.channel")
    await chat.ask("one", group=True)
    await service.say("Let me in.", service.stranger, group=True)
    await chat.ask("two")
    await switch_off(chat)
    await chat.set("channels.discord.allow", [service.ana, service.stranger])
    service.say_unheard("Chatter.", service.ana, group=True, addressed=False)
    service.say_unheard("three", service.ana, group=True)

    await chat.start()

    assert await answers(service, 1) == ["Heard Name of 11 (11): three"]
    assert len(asked(chat)) == len(chat.served.model.prompts[-1].messages) == 3


@on("discord")
async def test_a_lost_session_is_caught_up_on_although_another_chat_is_shut(chat, service, caplog):
    await chat.ask("one")
    await chat.ask("two", group=True)
    service.permissions = set()
    service.say_unheard("three", service.ana)

    await service.forget_session()

    assert await answers(service, 1) == ["Heard three"]
    await logged(caplog, "Catching up on discord chat 500 failed. ValueError: Missing Access")


@on("slack")
async def test_slack_catches_up_on_a_direct_thread_without_repeating_its_first_message(chat, service, caplog):
    await chat.ask("one", group=True)
    first = await service.say("two", service.ana)
    await service.next()
    await chat.ask("three", thread=first["ts"])
    await switch_off(chat)
    service.say_unheard("four", service.ana, thread=first["ts"])

    await chat.start()

    assert await answers(service, 1) == ["Heard four"]
    assert await chat.ask("five") == "Heard five"
    assert asked(chat)[1:] == ["two", "three\n\n[Quoted from Name of U11]\n> two", "four", "five"]
    assert "missing_scope" not in caplog.text


@on("email")
async def test_only_mail_that_the_agent_took_is_marked_as_read_and_none_is_fetched_twice(chat, service):
    await chat.set("channels.email.messages_per_hour", 1)
    await chat.ask("one")
    assert "1 messages an hour" in await chat.ask("two")
    await service.say("Too many.", service.ana)
    await service.say("I am away.", service.ben, automatic=True)
    await service.say("Your invoice.", service.stranger)
    await chat.ask("three", service.ben)
    await service.say("Let me in.", service.stranger)
    left = ["Too many.", "I am away.", "Your invoice.", "Let me in."]
    await eventually(lambda: len(service.fetched) == 7)
    async with asyncio.timeout(WAIT_S):
        position = "SELECT 1 FROM channel_positions WHERE last_read = ?"
        while not await chat.served.runtime.store.one(position, (int(service.fetched[-1]),)):
            await asyncio.sleep(0.01)
    await switch_off(chat)
    await chat.set("channels.email.allow", [service.stranger])

    await chat.start()

    assert await chat.ask("four", service.stranger) == "Heard four"
    await eventually(lambda: service.unread() == left)
    assert asked(chat) == ["one", "three", "four"] and len(service.fetched) == 8


@on("email")
async def test_a_mailbox_that_is_numbered_anew_is_still_read(chat, service):
    await chat.ask("one")
    await switch_off(chat)
    service.renumber()

    await chat.start()

    assert await chat.ask("two") == "Heard two"
