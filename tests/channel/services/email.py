"""IMAP, written here, and SMTP by aiosmtpd. Both insist on TLS and a password.

`SELECT` and `FETCH` were checked against sections 6.3.1 and 6.4.5 of RFC 3501, as other projects quote them.
The other commands follow aioimaplib's source.
"""

import asyncio
import email.policy
import itertools
import re
import shlex
import ssl
from contextlib import suppress
from email.message import EmailMessage

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

from .base import Seen, Service

ADDRESS, PASSWORD, AUTHSERV_ID = "agent@agents.test", 'a "password" for tests', "mx.agents.test"


def make_email(text, sender, file=None, **headers):
    """Return a message as the receiving server stores it. A header given as None is left out."""
    message = EmailMessage(email.policy.SMTP)
    verdict = f"{AUTHSERV_ID}; spf=pass; dmarc=pass (p=REJECT) header.from={sender.rpartition('@')[2]}"
    standard = {"Authentication_Results": verdict, "From": sender, "To": ADDRESS, "Subject": "Re: Work"}
    for name, value in (standard | headers).items():
        if value is not None:
            message[name.replace("_", "-")] = value
    message.set_content(text)
    if file:
        message.add_attachment(file[1], maintype="application", subtype="octet-stream", filename=file[0])
    return message


class Email(Service):
    name = "email"
    rejection = "Invalid credentials"
    ana, ben, stranger = "ana@people.test", "ben@people.test", "stranger@people.test"
    has_groups = shows_typing = False
    retry_after_s = 0  # SMTP names no time.

    async def start(self, monkeypatch, folder):
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))

        def check(server, session, envelope, mechanism, login):
            return AuthResult(success=(login.login.decode(), login.password.decode()) == (ADDRESS, PASSWORD))

        def session():
            options = {"require_starttls": True, "auth_required": True, "authenticator": check}
            return SMTP(self, hostname="localhost", tls_context=tls, **options)

        imap = await asyncio.start_server(self._imap, "127.0.0.1", 0, ssl=tls)
        smtp = await asyncio.get_running_loop().create_server(session, "127.0.0.1", 0)
        self.secrets = {"EMAIL_PASSWORD": PASSWORD}
        self.settings = {"address": ADDRESS, "authserv_id": AUTHSERV_ID, "poll_s": 0.05}
        for kind, server in {"imap": imap, "smtp": smtp}.items():
            self.stack.callback(server.close)
            self.settings |= {f"{kind}_host": "127.0.0.1", f"{kind}_port": server.sockets[0].getsockname()[1]}
        self._unseen, self._dropping = {}, None
        self.validity, self.fetched = 1, []

    async def say(self, text, sender, *, automatic=False, file=None):
        thread = {"Message_ID": f"<{next(self.ids)}@people.test>", "References": "<first@people.test>"}
        message = make_email(
            text, sender, file, Auto_Submitted="auto-replied" if automatic else None, **thread
        )
        await self.repeat(message)
        return message

    async def repeat(self, message):
        self._unseen[next(self.ids)] = bytes(message)

    def unread(self):
        return [email.message_from_bytes(raw).get_payload().strip() for raw in self._unseen.values()]

    def renumber(self):
        self.validity, self.ids = self.validity + 1, itertools.count(1)
        self._unseen = {next(self.ids): raw for raw in self._unseen.values()}

    async def drop(self):
        self._dropping = asyncio.get_running_loop().create_future()
        await self._dropping

    async def _imap(self, reader, writer):
        writer.write(b"* OK IMAP4rev1 ready\r\n")
        try:
            with suppress(OSError):
                while line := await reader.readline():
                    if self._dropping and not self._dropping.done():
                        return self._dropping.set_result(None)
                    tag, *words = shlex.split(line.decode())
                    data, status = self._command(words)
                    writer.write(data + f"{tag} {status}\r\n".encode())
        finally:
            writer.transport.abort()

    def _command(self, words):
        match words:
            case ["CAPABILITY"]:
                return b"* CAPABILITY IMAP4rev1\r\n", "OK done"
            case ["LOGIN", *login] if login != [ADDRESS, PASSWORD]:
                return b"", "NO [AUTHENTICATIONFAILED] Invalid credentials"
            case ["LOGIN", _, _] | ["NOOP"]:
                return b"", "OK done"
            case ["SELECT", "INBOX"]:
                codes = [r"PERMANENTFLAGS (\Seen)", f"UIDVALIDITY {self.validity}"]
                codes += [f"UIDNEXT {next(self.ids) + 1}"]
                codes += ["UNSEEN 1"] if self._unseen else []
                lines = [r"FLAGS (\Seen)", f"{len(self._unseen)} EXISTS", "0 RECENT"]
                lines += [f"OK [{code}] noted" for code in codes]
                return "".join(f"* {line}\r\n" for line in lines).encode(), "OK [READ-WRITE] done"
            case ["UID", "SEARCH", "UNSEEN", "UID", span]:
                # `*` is the greatest number in use, and a range may be given in either order.
                first = min(int(span.removesuffix(":*")), max(self._unseen, default=0))
                found = b"".join(b" %d" % uid for uid in self._unseen if uid >= first)
                return b"* SEARCH%b\r\n" % found, "OK took 1 ms"
            case ["UID", "FETCH", uid, part]:
                self.fetched.append(uid)
                raw = self._unseen[int(uid)][: int(re.fullmatch(r"\(BODY\.PEEK\[\]<0\.(\d+)>\)", part)[1])]
                return b"* 1 FETCH (UID %d BODY[]<0> {%d}\r\n%b)\r\n" % (int(uid), len(raw), raw), "OK done"
            case ["UID", "STORE", uid, "+FLAGS.SILENT", "(Seen)"]:
                self._unseen.pop(int(uid), None)
                return b"", "OK done"
        return b"", "BAD unknown command"

    async def handle_DATA(self, server, session, envelope):
        match self.fault():
            case "limit":
                return "451 4.7.1 Too many messages, slow down"
            case "cut":
                server.transport.abort()
                return "421 Never heard"
            case "refuse":
                return "550 5.7.1 not allowed here"
        self.last_raw = envelope.content
        self.last = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = self.last.get_body().get_content().replace("\r\n", "\n").strip()
        files = [
            (each.get_filename(), each.get_payload(decode=True)) for each in self.last.iter_attachments()
        ]
        (recipient,) = envelope.rcpt_tos
        self.inbox.put_nowait(Seen(recipient, text, *files))
        return "250 OK"
