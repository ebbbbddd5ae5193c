"""What is peculiar to the two channels that run through a program on the same machine."""

import shutil

import pytest

from agentevolver.workspace import WritableFolders

from .conftest import logged, on
from .services.signal import ACCOUNT, uuid_of


@on("signal")
async def test_signal_knows_a_hidden_number_by_its_id_and_hears_a_reply_in_a_group(chat, service):
    await chat.set("channels.signal.allow", [service.ana, uuid_of(service.ben)])
    quote = {"id": 1, "authorNumber": ACCOUNT, "text": "It is due."}
    mention = {"number": service.ben, "uuid": uuid_of(service.ben), "start": 4, "length": 1}

    await service.say(None, service.ana, reaction={"emoji": "👍"})
    await service.repeat(service.say_unheard("one", service.ben) | {"sourceNumber": None})
    hidden = await service.next()
    await service.say("two", service.ben)
    assert hidden.to == (await service.next()).to == uuid_of(service.ben)

    await chat.ask("Ask \ufffc.", group=True, addressed=False, quote=quote, mentions=[mention])
    asked = chat.served.model.prompts[-1].text
    assert asked.endswith(f"Ask @{service.ben}.\n\n[Quoted from {ACCOUNT}]\n> It is due.")


@on("signal")
async def test_signal_gets_styles_in_place_of_marks_once_its_network_is_back(chat, service):
    chat.served.model.play(["# 😀\n**a *b*** `c`\n\n```py\nd\n```\n- [e](https://e.test/f_g_h)"])
    service.faults = ["offline"]

    assert await chat.ask("Go.") == "😀\na b c\n\nd\n- [e](https://e.test/f_g_h)"
    assert service.styles == ["0:2:BOLD", "5:1:ITALIC", "3:3:BOLD", "7:1:MONOSPACE", "10:1:MONOSPACE"]


@on("signal", "imessage")
async def test_a_message_of_an_unknown_shape_costs_none_of_those_behind_it(chat, service, caplog):
    await chat.ask("one")

    await service.say("Odd.", service.stranger, attachments=[{}])

    assert await chat.ask("two") == "Heard two"
    assert f"An event from {service.name} could not be read" in caplog.text


@on("imessage")
async def test_imessage_ignores_sms_and_repeats_nothing_that_may_have_gone(chat, service):
    await service.say("It is me, really.", service.ana, by="SMS")
    assert await chat.ask("one", reply_to_text="The one before.") == "Heard one"
    threaded = {"thread_originator_guid": "G", "reply_to_sender": service.ben, "reply_to_text": "It is due."}
    assert await chat.ask("When?", **threaded) == f"Heard When?\n\n[Quoted from {service.ben}]\n> It is due."

    service.faults = ["unsure"]
    assert "outcome unknown: no receipt" in await chat.ask("two")
    assert await chat.ask("three") == "Heard three"


@on("imessage")
@pytest.mark.slow
async def test_imessage_catches_up_after_an_overflow_or_a_stop_and_follows_a_new_database(chat, service):
    await chat.ask("one")
    service.overflow()
    assert await chat.ask("two") == "Heard two"

    await chat.settled()
    await chat.running.aclose()
    service.say_unheard("Stale.", service.ana, age_s=8 * 24 * 3600)
    service.say_unheard("three", service.ana)
    await chat.start()
    assert (await service.next()).text == "Heard three"

    await chat.settled()
    await chat.running.aclose()
    service.replace_database()
    await chat.start()
    assert await chat.ask("four") == "Heard four"


@on("imessage")
async def test_an_imsg_that_an_agent_could_have_written_is_not_run(chat, service, tmp_path, caplog):
    (folder := tmp_path / "project").mkdir()
    WritableFolders(chat.served.runtime.config.home).add(folder)

    await chat.set("channels.imessage.program", shutil.copy(service.settings["program"], folder))

    await logged(caplog, "outside the folders that agents write to")
