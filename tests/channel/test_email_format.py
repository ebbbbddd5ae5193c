"""Which email is believed, and how it is read."""

import email.policy

import pytest

from agentevolver.channel.email_format import compose_reply, parse_email

from .conftest import on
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


# The order and the wording of these follow mail that each provider delivered.
ICLOUD = """\
Received: from out.people.test by p00-icloudmta-smtpin (Postfix) with ESMTPS id 1
X-ICL-Score: 3.3
Authentication-Results: bimi.icloud.com; bimi=pass header.d=people.test header.selector=default
BIMI-Location: v=BIMI1; l=https://people.test/logo.svg
X-ARC-Info: policy=fail; arc=none
Authentication-Results: arc.icloud.com; arc=none
Authentication-Results: dmarc.icloud.com; dmarc={dmarc} header.from=people.test
X-DMARC-Policy: none
Authentication-Results: dkim-verifier.icloud.com; dkim=pass header.d=relay.test
Authentication-Results: dkim-verifier.icloud.com;
\tdkim={dkim} (2048-bit key) header.d=people.test header.i=@people.test header.b=AAAA
Authentication-Results: spf.icloud.com; spf=pass (spf.icloud.com: permitted) smtp.mailfrom=a@relay.test
"""
FASTMAIL = """\
Received: from mailmx.phl.internal by phl-mx-03.messagingengine.com (Authentication Milter) with ESMTP
X-ME-Authentication-Results: phl-mx-03.messagingengine.com; x-vs=clean score=0 state=0
Authentication-Results: phl-mx-03.messagingengine.com;
    x-csa=none;
    x-me-sender=none;
    x-ptr=pass smtp.helo=out.people.test policy.ptr=out.people.test
Authentication-Results: phl-mx-03.messagingengine.com;
    bimi=none (No BIMI records found)
Authentication-Results: phl-mx-03.messagingengine.com;
    arc=pass smtp.remote-ip=192.0.2.1;
    x-arc-spf=pass smtp.mailfrom=a@relay.test;
    x-arc-dmarc=pass header.from=people.test (Trusted from aar.1.relay.test)
Authentication-Results: phl-mx-03.messagingengine.com;
    dkim={dkim} (2048-bit rsa key sha256) header.d=people.test header.i=@people.test;
    dmarc={dmarc} policy.published-domain-policy=none (p=none,d=none) header.from=people.test;
    spf=pass smtp.mailfrom=a@relay.test smtp.helo=out.people.test
"""
GMAIL = """\
Received: from out.people.test by mx.google.com with ESMTPS id 1
Received-SPF: pass (google.com: permitted) client-ip=192.0.2.1;
Authentication-Results: mx.google.com;
       dkim={dkim} header.i=@people.test header.s=one header.b=AAAA;
       spf=pass (google.com: permitted) smtp.mailfrom=a@relay.test;
       dmarc={dmarc} (p=NONE sp=NONE dis=NONE) header.from=people.test
"""


def read_below(top, authserv_id):
    """Read a mail whose sender began it with a pass in the receiving server's name."""
    claim = f"{authserv_id}; dkim=pass header.d=people.test; {PASS}"
    raw = top.replace("\n", "\r\n").encode() + bytes(make_email("Hi.", ANA, Authentication_Results=claim))
    return parse_email(raw, ADDRESS, authserv_id)


@pytest.mark.parametrize(
    ("top", "authserv_id"),
    [(ICLOUD, "icloud.com"), (FASTMAIL, "messagingengine.com"), (GMAIL, "mx.google.com")],
    ids=["icloud", "fastmail", "gmail"],
)
def test_a_providers_own_block_decides_and_what_follows_it_does_not(top, authserv_id):
    for dmarc, dkim in [("pass", "none"), ("none", "pass")]:
        assert read_below(top.format(dmarc=dmarc, dkim=dkim), authserv_id).sender == ANA
    for dmarc, dkim in [("fail", "fail"), ("none", "fail"), ("none", "none")]:
        with pytest.raises(ValueError, match="did not confirm"):
            read_below(top.format(dmarc=dmarc, dkim=dkim), authserv_id)


@pytest.mark.parametrize(
    "top",
    [
        "mx.test; none",
        "mx.test; arc=none",
        "mx.test; iprev=pass",
        "mx.test; dkim=fail header.d=people.test",
        "mx.test; bimi=none\nReceived: from out.people.test by mx.test",
        "mx.test; bimi=none\nAuthentication-Results: mx.elsewhere.test; arc=none",
        "mx.test; bimi=none\nAuthentication-Results: mx.test; dmarc=none",
        "mx.test; bimi=none\nAuthentication-Results: mx.test; spf=none (unclosed",
        f"mx.test; {PASS}".rjust(10_000, "x").replace("xmx", ".mx") + ".elsewhere.test",
        f"spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=people.test;{PASS}",  # Outlook names no server.
    ],
    ids=lambda top: top[-40:],
)
def test_a_header_that_a_sender_could_have_added_is_not_read(top):
    with pytest.raises(ValueError, match="did not confirm"):
        read_below(f"Authentication-Results: {top}\n", "mx.test")


@pytest.mark.parametrize(
    "subject", ["Größe und 大小 " * 12 + "!", "word " * 30 + "!"], ids=["encoded", "ascii"]
)
def test_encoded_lines_keep_to_76_characters(subject):
    to = read(make_email("Hi.", ANA, Subject=subject)).reply_to
    file = "März " * 30 + ".bin", bytes(range(256)) * 9

    for text in ("大" * 500, "a long line with one ß " * 50):
        raw = bytes(compose_reply(ADDRESS, to, text, file))

        sent = email.message_from_bytes(raw, policy=email.policy.default)
        assert max(len(line) for line in raw.splitlines() if not line.startswith(b"Message-ID")) <= 76
        assert (sent["Subject"], sent.get_body().get_content().rstrip("\r\n")) == (subject, text)
        assert [(each.get_filename(), each.get_content()) for each in sent.iter_attachments()] == [file]


@on("email")
async def test_a_long_id_reaches_the_server_unencoded_and_a_long_line_folded(chat, service):
    own_id = f"<{'x' * 90}@people.test>"

    await service.repeat(f"Message-ID: {own_id}\r\n".encode() + bytes(make_email("ß" * 500, ANA)))

    assert (await service.next()).text.endswith("ß" * 500)
    long = [line.decode() for line in service.last_raw.splitlines() if len(line) > 76]
    assert long == [f"In-Reply-To: {own_id}", f"References: {own_id}"]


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
