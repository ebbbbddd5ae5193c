"""The model is given all of a message: its files, its links' addresses, and what it replies to."""

import re

from .conftest import calling, on


def attached(text):
    return re.findall(r"\[Attached: uploads/\w+/(.*)\]", text)


@on("telegram")
async def test_an_album_is_one_message_however_telegram_delivers_it(chat, service, monkeypatch):
    monkeypatch.setattr("agentevolver.channel.default.telegram.ALBUM_WAIT_S", 0)

    def album(name, **options):
        return [
            service.say_unheard(text, service.ana, file=(f"{name}{n}", b"x"), addressed=bool(text), **options)
            | {"media_group_id": name}
            for n, text in enumerate(["", "Compare.", ""])
        ]

    first, *service.uploading = album("slow", group=True)
    await service.repeat(first)
    answer = (await service.next()).text
    assert "Compare." in answer and attached(answer) == ["slow0", "slow1", "slow2"]

    others = [service.say_unheard("Chatter.", service.stranger) for _ in range(99)]
    first, *rest = album("late")
    for message in (*others[:-1], first, others[-1], *rest):  # The batch of 100 ends inside it.
        await service.repeat(message)
    assert attached((await service.next()).text) == ["late0", "late1", "late2"]
    assert await chat.ask("next") == "Heard next"


@on("telegram")
async def test_telegram_gives_a_links_address_and_the_message_replied_to(chat, service):
    async def hear(text, **fields):
        await service.repeat(service.say_unheard(text, service.ana) | fields)
        await service.next()
        return chat.served.model.prompts[-1].text

    links = [
        {"type": "text_link", "offset": offset, "length": 4, "url": f"https://{offset}.test"}
        for offset in (3, 11)
    ]
    earlier = service.say_unheard("/stop\nIt is due.", service.stranger, file=("bill.txt", b"x"))
    topic = service.say_unheard("", service.ben) | {"forum_topic_created": {"name": "A", "icon_color": 1}}

    assert (
        await hear("😀 this or that", entities=links)
        == "😀 [this](https://3.test) or [that](https://11.test)"
    )
    reply = await hear("When?", reply_to_message=earlier)
    assert reply.endswith("bill.txt]\n\n[Quoted from Name of 13]\n> /stop\n> It is due.")
    assert (await hear("When?", reply_to_message=earlier, quote={"text": "due", "position": 12})).endswith(
        "13]\n> due"
    )
    assert await hear("In a topic.", reply_to_message=topic) == "In a topic."


@on("telegram")
async def test_a_reply_to_a_question_is_its_answer_without_the_quote(chat, service):
    chat.served.model.play(calling("ask_user", question="Which?"))
    question = service.say_unheard(await chat.ask("Paint it."), "42", automatic=True)

    await service.repeat(service.say_unheard("blue", service.ana) | {"reply_to_message": question})

    assert (await service.next()).text == "blue"


@on("slack")
async def test_slack_gives_links_a_shared_message_and_what_a_thread_began_with(chat, service):
    links = "<https://a.test?b&amp;c|this> <http://d.test|d.test> <https://e.test> &lt;https://f.test&gt;"
    shared = {"is_msg_unfurl": True, "author_name": "Ben", "text": "It is due."}
    preview = {"text": "What a site says of itself."}

    await service.repeat(service.say_unheard("", service.ana) | {"text": links, "attachments": [preview]})
    assert (
        await service.next()
    ).text == "Heard [this](https://a.test?b&c) d.test https://e.test <https://f.test>"
    await service.repeat(service.say_unheard("", service.ana) | {"attachments": [shared]})
    assert (await service.next()).text == "Heard [Quoted from Ben]\n> It is due."

    first = service.say_unheard("The bill.", service.ana, file=("bill.txt", b"x"))
    answer = await chat.ask("When?", thread=first["ts"])
    assert answer.endswith("bill.txt]\n\n[Quoted from Name of U11]\n> The bill.")
    assert await chat.ask("Thanks.", thread=first["ts"]) == "Heard Thanks."


@on("discord")
async def test_discord_gives_every_file_links_and_the_message_replied_to_or_forwarded(chat, service):
    assert await chat.ask("[this](https://a.test)") == "Heard [this](https://a.test)"
    earlier = service.say_unheard("It is due.", service.ana, file=("bill.txt", b"x"))
    reference = {"message_id": earlier["id"], "channel_id": earlier["channel_id"]}
    reply = {"type": 19, "message_reference": reference, "referenced_message": earlier}
    forward = {"message_reference": reference | {"type": 1}, "message_snapshots": [{"message": earlier}]}

    await service.repeat(service.say_unheard("When?", service.ana, file=("a.txt", b"x")) | reply)
    answer = (await service.next()).text
    assert attached(answer) == ["a.txt", "bill.txt"]
    assert answer.endswith("[Quoted from Name of 11]\n> It is due.")
    await service.repeat(service.say_unheard("", service.ana) | forward)
    assert (await service.next()).text.endswith("bill.txt]\n\n[Quoted from another message]\n> It is due.")
