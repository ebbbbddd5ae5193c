"""Which email is believed, and how it is read."""

import pytest

from agentevolver.channel.email_format import compose_reply, parse_email

from .services.email import ADDRESS, AUTHSERV_ID, make_email

ANA = "ana@people.test"
PASS = "dmarc=pass header.from=people.test"


def read(message):
    return parse_email(bytes(message), ADDRESS, AUTHSERV_ID)


@pytest.mark.parametrize(
    "verdict",
    [
        None,
        f"mx.elsewhere.test; {PASS}",
        f"not{AUTHSERV_ID}; {PASS}",
        f"{AUTHSERV_ID}; dmarc=fail header.from=people.test",
        f"{AUTHSERV_ID}; spf=pass smtp.mailfrom=people.test",
        f"{AUTHSERV_ID}; dkim=pass header.d=elsewhere.test; dkim=fail header.d=people.test",
        f"{AUTHSERV_ID}; {PASS}.elsewhere.test",
        f'{AUTHSERV_ID}; dkim=pass header.i="@people.test"@elsewhere.test',
        f'{AUTHSERV_ID}; dkim=pass reason="header.d=people.test" header.d=elsewhere.test',
        f"{AUTHSERV_ID}; spf=fail (said (x); {PASS} )",
        f'{AUTHSERV_ID}; spf=fail smtp.mailfrom="x; {PASS} "@elsewhere.test',
    ],
)
def test_only_our_servers_pass_for_the_senders_own_domain_counts(verdict):
    with pytest.raises(ValueError, match="did not confirm"):
        read(make_email("Hi.", ANA, Authentication_Results=verdict))


@pytest.mark.parametrize(
    "verdict",
    [
        f'"{AUTHSERV_ID}"; dmarc=pass header.from="people.test"',
        f"{AUTHSERV_ID}; dkim (why) / 1 = pass header.d = people.test",
    ],
)
def test_a_pass_counts_when_quoted_spaced_or_versioned(verdict):
    assert read(make_email("Hi.", ANA, Authentication_Results=verdict)).sender == ANA


def test_only_the_topmost_verdict_counts():
    failed = f"Authentication-Results: {AUTHSERV_ID}; dmarc=fail\r\n".encode()
    signed = (
        f"Authentication-Results: in1.{AUTHSERV_ID} 1;\r\n dkim=pass (good)\r\n header.i=@People.test\r\n"
    )

    with pytest.raises(ValueError, match="did not confirm"):
        read(failed + bytes(make_email("Hi.", ANA)))
    assert read(signed.encode() + failed + bytes(make_email("Hi.", ANA))).sender == ANA


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "auto-generated"},
        {"Precedence": "Bulk"},
        {"List_Id": "<news.people.test>"},
        {"Return_Path": "<>"},
        {"From": ADDRESS},
        {"From": f"{ANA}, ben@people.test"},
    ],
)
def test_programs_and_joint_authors_get_no_answer(headers):
    with pytest.raises(ValueError, match=r"A program sent it|exactly one sender"):
        read(make_email("Hi.", ANA, **headers))


def test_an_answer_goes_to_the_sender_alone_and_a_reply_to_it_stays_in_the_thread():
    own_id = f"<{'x' * 90}@people.test>"
    others = {"Reply_To": "other@people.test", "Cc": "ben@people.test"}
    first = read(make_email("Hi.", ANA, Subject="Größe", Message_ID="<a@people.test>", **others))
    answer = compose_reply(ADDRESS, first.reply_to, "Hello.")
    quoting = "Thanks.\n\nOn Monday, the agent wrote:\n> Hello.\n"

    second = read(make_email(quoting, ANA, In_Reply_To=answer["Message-ID"]))

    assert (answer["To"], answer["Cc"], answer["Subject"]) == (ANA, None, "Re: Größe")
    assert (answer["In-Reply-To"], answer["Auto-Submitted"]) == ("<a@people.test>", "auto-replied")
    assert (first.text, second.text, second.chat) == ("Größe\n\nHi.", "Thanks.", first.chat)
    assert read(make_email("Hi.", "ben@people.test", In_Reply_To=answer["Message-ID"])).chat != first.chat
    long = read(f"Message-ID: {own_id}\r\n".encode() + bytes(make_email("Hi.", ANA)))
    assert own_id.encode() in bytes(compose_reply(ADDRESS, long.reply_to, "Hello."))


@pytest.mark.parametrize("quote", ["Ben wrote:\n> It is due.", f"{'_' * 32}\nFrom: Ben\n\nIt is due."])
def test_a_quote_of_what_the_agent_has_not_seen_is_kept(quote):
    forward = make_email(f"Sum this up.\n\n{quote}\n", ANA, In_Reply_To="<b@people.test>")

    assert read(forward).text == f"Sum this up.\n\n{quote}"


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "iso-8859-1", "utf-16"])
@pytest.mark.parametrize(("subtype", "body"), [("plain", "Größe a_b\r\n"), ("html", "<p>Gr&ouml;ße a_b</p>")])
def test_a_body_reads_the_same_however_it_was_sent(charset, subtype, body):
    message = make_email("", ANA, Subject=None)
    label = {"charset": charset.removesuffix("-sig")}
    message.set_content(body.encode(charset), "text", subtype, params=label)

    assert read(message).text == "Größe a_b"


async def test_a_forwarded_message_is_a_file_and_one_that_was_cut_short_is_too_large(monkeypatch):
    message = make_email("See this.", ANA)
    message.add_attachment(make_email("The original.", "ben@people.test"))

    (file,) = read(message).files

    assert file.name == "message.eml" and b"The original." in await file.read()
    monkeypatch.setattr("agentevolver.channel.email_format.MAX_EMAIL_BYTES", len(bytes(message)))
    assert read(message).files[0].size_bytes > 20_000_000
