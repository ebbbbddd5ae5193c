"""What Feishu, DingTalk, WeCom and QQ must do beyond the conformance suite."""

import asyncio
import json
from contextlib import aclosing

import pytest

from agentevolver.channel import Outgoing, Sender, channel_manager, connected
from agentevolver.channel.default import DingTalkChannel, FeishuChannel, QQChannel, WeComChannel
from agentevolver.config import Config
from agentevolver.model import Turn
from tests.support.gateway import WAIT_S

from .conftest import logged, on
from .services import dingtalk, feishu, qq

pytestmark = pytest.mark.slow

ADAPTERS = {"feishu": FeishuChannel, "dingtalk": DingTalkChannel, "wecom": WeComChannel, "qq": QQChannel}
QUOTED = "Heard Why?\n\n[Quoted from another message]\n> Earlier."


async def taken(queue):
    return await asyncio.wait_for(queue.get(), WAIT_S)


async def deliver(chat, to, text):
    """Send as a schedule does."""

    async def progress(parts):
        pass

    sender = chat.served.gateway.services.require(Sender)
    await sender.check(chat.service.name, to)
    await sender.send(Outgoing(chat.service.name, to, "", text), 0, progress)
    return await chat.service.next()


async def attached(chat, text):
    """Return the files that a message brought, by name."""
    (session,) = await chat.sessions()
    paths = [line[11:-1] for line in text.split("\n") if line.startswith("[Attached: ")]
    call = chat.served.client.call
    return {
        path.rpartition("/")[2]: (await call("workspace.read", session_id=session["session_id"], path=path))[
            "text"
        ]
        for path in paths
    }


@pytest.fixture
def signed_in(service, tmp_path):
    """Return what connects the adapter alone, with no gateway behind it."""
    flags = {f"channels.{service.name}.{key}": value for key, value in service.settings.items()}
    config = Config.load(tmp_path, environ=service.secrets, **flags)
    return lambda: connected(ADAPTERS[service.name](), config)


@on("feishu", "dingtalk", "qq")
async def test_a_token_is_kept_until_it_is_revoked_or_nears_its_end(signed_in, service):
    async with signed_in() as channel:
        to = channel.address(service.ana if service.name == "feishu" else f"user/{service.ana}", "")
        await channel.send(to, "Kept.")
        assert len(service.issued) == 1

        service.tokens.clear()
        service.token_life_s = 29
        await channel.send(to, "Revoked.")
        assert (len(service.issued), service.rejections) == (2, 1)

        service.token_life_s = 7200
        await channel.send(to, "Ending.")
        assert (len(service.issued), service.rejections) == (3, 1)

        service.tokens.clear()
        await channel.send_file(to, "a.txt", b"A file.")
        assert [(await service.next()).text for _ in range(3)] == ["Kept.", "Revoked.", "Ending."]
        assert (await service.next()).file == ("a.txt", b"A file.")


@on(*ADAPTERS)
async def test_heartbeats_are_sent_and_silence_ends_the_connection(signed_in, service, monkeypatch):
    service.heartbeat_s = 0.02
    monkeypatch.setattr("agentevolver.channel.default.dingtalk.PING_EVERY_S", 0.02)
    monkeypatch.setattr("agentevolver.channel.default.wecom.PING_EVERY_S", 0.02)
    async with signed_in() as channel, aclosing(channel.messages()) as messages:
        hearing = asyncio.ensure_future(anext(messages))
        for _ in range(3):
            await taken(service.heartbeats)
        await service.say("Still there?", service.ana)
        assert (await hearing).text == "Still there?"

    service.mute = True
    monkeypatch.setattr("agentevolver.channel.websocket.GRACE_S", 0.1)
    with pytest.raises(ConnectionError, match="the service was silent"):
        async with asyncio.timeout(WAIT_S), signed_in() as channel:
            async for _ in channel.messages():
                pass


@on(*ADAPTERS)
async def test_a_reply_loads_no_image_and_mentions_nobody_and_a_chat_needs_its_id(signed_in, service):
    async with signed_in() as channel, aclosing(channel.messages()) as messages:
        message, _ = await asyncio.gather(anext(messages), service.say("Hello.", service.ana))
        to = channel.address(message.chat, "")
        await channel.send(
            to, '![a](https://example.com/?q=1) <at user_id="all"> <qqbot-at-everyone /> <@all>'
        )
        await channel.send(to, "vec![1] <a>")

        seen = await service.next()
        assert not seen.notifies and "![" not in seen.text and "[a](https://example.com/?q=1)" in seen.text
        assert (await service.next()).text == "vec![1] <a>"
        with pytest.raises(ValueError, match="'ana' is not the id of a"):
            channel.address("ana", "")


@on("dingtalk")
async def test_an_error_does_not_quote_the_ticket_in_an_address(signed_in, service):
    service.ticket_life_s = 0
    async with signed_in() as channel:
        with pytest.raises(ConnectionError, match=r"401.*/connect") as failure:
            await anext(channel.messages())
    assert "ticket" not in str(failure.value)


@on("feishu")
async def test_feishu_reads_posts_keeps_threads_apart_and_acknowledges_what_it_cannot_read(chat, service):
    await service.say("", service.ana, content="not JSON")
    await taken(service.acknowledged)
    rows = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "a", "text": "This", "href": "https://example.com"}],
        [{"tag": "code_block", "text": "x = 1\n"}],
        [{"tag": "img", "image_key": "img_1"}],
    ]
    service.files["om_post", "img_1", "image"] = b'{"code": 1}'
    post = {"message_type": "post", "content": json.dumps({"title": "Look", "content": rows})}
    await service.say("", service.ana, group=True, message_id="om_post", thread_id="omt_1", **post)

    seen = await service.next()
    assert seen.to == "om_post" and "Look\n[This](https://example.com)\n```\nx = 1\n```" in seen.text
    assert await attached(chat, seen.text) == {"photo.jpg": '{"code": 1}'}

    service.recalled.add("om_post")
    service.faults = ["unparsable"]
    await service.say("More.", service.ben, group=True, thread_id="omt_1", root_id="om_post")
    assert ((await service.next()).to, service.kind) == (feishu.GROUP, "text")
    chatter = (await service.say("Earlier.", service.ben, group=True, addressed=False))["message"]
    assert (await chat.ask("Outside.", group=True, parent_id=chatter["message_id"])).endswith("Earlier.")
    assert [len(prompt.messages) for prompt in chat.served.model.prompts] == [1, 3, 1]


@on("dingtalk")
async def test_dingtalk_answers_pings_moves_when_asked_and_takes_no_guest_for_a_member(chat, service):
    id = await service.push("SYSTEM", "ping", {"opaque": "123"})
    receipt = await taken(service.receipts)
    assert (receipt["headers"]["messageId"], json.loads(receipt["data"])) == (id, {"opaque": "123"})
    await service.push("SYSTEM", "disconnect", {"reason": "connection is expired"})

    await service.say("I have Ana's number.", service.ana, group=True, senderCorpId="another")
    service.files["code"], service.faults = b"A picture.", ["flow control"]
    parts = [{"text": "Before"}, {"type": "picture", "downloadCode": "code"}, {"text": "after"}]
    answer = await chat.ask("", msgtype="richText", content={"richText": parts})

    assert answer.startswith("Heard Before\nafter") and service.connections == 2
    assert await attached(chat, answer) == {"photo.jpg": "A picture."}
    assert (
        await chat.ask("", msgtype="audio", content={"downloadCode": "x", "recognition": "你好"})
        == "Heard 你好"
    )
    typed = {"content": "Why?", "isReplyMsg": True, "repliedMsg": {"content": {"text": "Earlier."}}}
    await service.repeat(
        await service.say("", service.stranger) | {"senderStaffId": service.ana, "text": typed}
    )
    assert (await service.next()).text == QUOTED
    assert (await deliver(chat, f"group/{dingtalk.GROUP}", "News.")).to == dingtalk.GROUP
    with pytest.raises(ValueError, match="knows no member 999"):
        await deliver(chat, "user/999", "News.")


@on("wecom")
async def test_wecom_takes_its_connection_back_and_refuses_a_file_that_proves_too_large(
    chat, service, caplog
):
    await chat.ask("Hello.")
    await chat.settled()
    async with connected(channel_manager.get("wecom"), chat.served.runtime.config):  # As `doctor` does.
        await service.listener(after=2)
    assert "another program signed in as this bot" in caplog.text

    items = [
        {"msgtype": "text", "text": {"content": "See"}},
        {"msgtype": "image", "image": service.store("", b"A picture of thirty-two letters.")},
    ]
    answer = await chat.ask("", msgtype="mixed", mixed={"msg_item": items})
    assert await attached(chat, answer) == {"photo.jpg": "A picture of thirty-two letters."}
    assert await chat.ask("Why?", quote={"msgtype": "text", "text": {"content": "Earlier."}}) == QUOTED
    assert (
        await chat.ask("", file=("big.bin", bytes(20_000_001)))
        == "A message may bring files of 20 MB in all."
    )
    with pytest.raises(ValueError, match=r"^93006 not allowed here$"):
        await deliver(chat, "user/ben", "Ben has not written yet.")


@on("qq")
async def test_qq_resumes_what_it_missed_and_identifies_again_when_it_cannot(chat, service, caplog):
    assert await chat.ask("Why?", message_type=103, msg_elements=[{"content": "Earlier."}]) == QUOTED
    await service.close(4009)
    assert await chat.ask("two") == "Heard two"
    await service.close(4006)
    assert await chat.ask("three") == "Heard three"
    assert service.handshakes == ["identify", "resume", "identify"]

    await service.listener()
    service.session = None
    await service.drop()
    assert await chat.ask("four") == "Heard four"
    assert service.handshakes[3:] == ["resume", "identify"]

    await service.close(4914)
    await logged(caplog, "retried in 300.0 s. QQ says that the bot is not published")


@on("qq")
async def test_qq_holds_a_late_answer_until_the_chat_writes_again(chat, service, caplog):
    service.takes_markdown = service.takes_unprompted = False
    chat.served.model.play([Turn("Late.", pause=(done := asyncio.Event())), "Prompt."])
    service.expired.add((await service.say("Take your time.", service.ana, group=True))["id"])
    done.set()
    await logged(caplog, "QQ takes no more until the chat writes again")

    assert await chat.ask("Well?", group=True) == "Late."
    seen = await service.next()
    assert (seen.to, seen.text) == (qq.GROUP, "Prompt.")
