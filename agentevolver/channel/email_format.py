"""Reading and writing the email channel's messages. No I/O."""

import email.policy
import hashlib
import json
import mimetypes
import re
import secrets
from collections.abc import Iterator
from email.header import Header
from email.message import EmailMessage, MIMEPart
from email.utils import formatdate

from agentevolver.config import decode_text

from .email_verdict import is_authentic
from .types import MAX_INCOMING_BYTES, MB, Incoming, IncomingFile

MAX_EMAIL_BYTES = 30 * MB
"""No more is fetched. It leaves room for the largest files in base64."""
MAX_LINE_CHARS = 76
"""Of an encoded line, in a body by RFC 2045 and in a header by RFC 2047."""
_POLICY = email.policy.SMTP.clone(max_line_length=MAX_LINE_CHARS, cte_type="7bit", refold_source="none")
_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_OUR_ID = re.compile(r"<\w+\.([0-9a-f]{16})\.agentevolver@")
_AUTOMATIC = ("List-Id", "X-Autoreply", "X-Autorespond")


def parse_email(raw: bytes, own_address: str, authserv_id: str) -> Incoming:
    """Return what a person wrote, or raise `ValueError` with the reason to ignore it."""
    mail = email.message_from_bytes(raw, policy=email.policy.default)
    authors = [author for header in mail.get_all("From", []) for author in header.addresses]
    if len(authors) != 1 or not authors[0].addr_spec.isascii():
        raise ValueError("It does not have exactly one sender, with an address in ASCII.")
    sender = authors[0].addr_spec.lower()
    if sender == own_address.lower() or _is_automatic(mail):
        raise ValueError(f"A program sent it, from {sender}.")
    if not is_authentic(mail, authors[0].domain.lower(), authserv_id.lower()):
        raise ValueError(f"{authserv_id} did not confirm that it is from {sender}.")
    own_id = _ID.findall(_raw(mail, "Message-ID"))[:1]
    earlier = _ID.findall(_raw(mail, "References")) or _ID.findall(_raw(mail, "In-Reply-To"))
    identity = own_id[0] if own_id else hashlib.sha256(raw).hexdigest()
    # Some clients name only the message that they answer, so each of ours carries its thread.
    known = _OUR_ID.search(" ".join(earlier))
    thread = known[1] if known else hashlib.sha256([*earlier, identity][0].encode()).hexdigest()[:16]
    subject = " ".join(str(mail.get("Subject", "")).split())[:200]
    body = mail.get_body(("plain", "html"))
    text = _text(body) if body else ""
    # Any other quote, as in a forward, may be news to the session.
    if earlier and _OUR_ID.match(earlier[-1]):
        text = _without_quote(text)
    files = list(_files(mail))
    if len(raw) >= MAX_EMAIL_BYTES:
        files = [_file("message.eml", b"", MAX_INCOMING_BYTES + 1)]  # It was cut, so have it refused.
    return Incoming(
        id=identity,
        chat=f"{sender}/{thread}",
        sender=sender,
        text=text if earlier or not subject else f"{subject}\n\n{text}",
        files=files,
        # Not Reply-To or Cc: nobody vouches for those, and the session is the sender's alone.
        reply_to=json.dumps([sender, thread, subject, [*earlier[:1], *earlier[1:][-8:], *own_id]]),
    )


def new_thread(chat: str, subject: str) -> str:
    """Return the `to` of a mail that answers none. `chat` is an address, perhaps with its thread."""
    if not (found := re.fullmatch(r"([\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+)(?:/([0-9a-f]{16}))?", chat, re.ASCII)):
        raise ValueError(f"{chat!r} is not an email address.")
    thread = found[2] or hashlib.sha256(subject.encode()).hexdigest()[:16]
    return json.dumps([found[1], thread, " ".join(subject.split()), []])


def compose_reply(
    own_address: str, to: str, text: str, file: tuple[str, bytes] | None = None
) -> EmailMessage:
    recipient, thread, subject, references = json.loads(to)
    mail = EmailMessage(_POLICY)
    mail["From"], mail["To"], mail["Date"] = own_address, recipient, formatdate()
    subject = subject if not references or subject.lower().startswith("re:") else f"Re: {subject}"
    # These are folded here. The policy would encode a long id, which no client threads by, and lose
    # spaces between a subject's encoded words.
    charset = "ascii" if subject.isascii() and "=?" not in subject else "utf-8"
    mail.set_raw("Subject", Header(subject, charset, MAX_LINE_CHARS, "Subject").encode())
    domain = own_address.rpartition("@")[2]
    mail.set_raw("Message-ID", f"<{secrets.token_hex(8)}.{thread}.agentevolver@{domain}>")
    if references:
        mail.set_raw("In-Reply-To", references[-1])
        mail.set_raw("References", "\n ".join(references))
    mail["Auto-Submitted"], mail["X-Auto-Response-Suppress"] = "auto-replied", "All"
    mail.set_content(text)
    if file:
        media_type, compression = mimetypes.guess_type(f"./{file[0]}")
        plain = media_type and not compression and not media_type.startswith(("message/", "multipart/"))
        main, _, sub = (media_type if media_type and plain else "application/octet-stream").partition("/")
        mail.add_attachment(file[1], maintype=main, subtype=sub, filename=file[0])
    return mail


def _raw(mail: EmailMessage, name: str) -> str:
    """Return the topmost such header, with no encoded word decoded."""
    return next((str(value) for key, value in mail.raw_items() if key.lower() == name.lower()), "").strip()


def _is_automatic(mail: EmailMessage) -> bool:
    """By RFC 3834, and by what older programs send."""
    return (
        not re.match(r"no\b|$", _raw(mail, "Auto-Submitted"), re.IGNORECASE)
        or _raw(mail, "Precedence").lower() in ("bulk", "list", "junk", "auto_reply")
        or _raw(mail, "Return-Path") == "<>"
        or any(name in mail for name in _AUTOMATIC)
    )


def _text(part: MIMEPart) -> str:
    data = _bytes(part)
    try:
        text = data.decode(part.get_content_charset() or "utf-8").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        text = decode_text(data)
    if part.get_content_subtype() == "html":
        from markdownify import markdownify

        text = markdownify(text, escape_underscores=False, escape_asterisks=False)
    return text.replace("\r\n", "\n").strip()


def _without_quote(text: str) -> str:
    """Drop the earlier messages at the end of a reply, which the session has already."""
    lines = re.split(r"\n(?:-+ ?Original Message ?-+|_{20,})\n", text)[0].split("\n")
    quoted = False
    while lines and (lines[-1].startswith(">") or not lines[-1].strip()):
        quoted |= lines.pop().startswith(">")
    if quoted and len(lines) > 1 and lines[-1].rstrip().endswith(":"):
        lines.pop()
    return "\n".join(lines).strip()


def _files(part: MIMEPart) -> Iterator[IncomingFile]:
    if part.get_content_maintype() == "multipart":
        for each in part.iter_parts():
            yield from _files(each)
    elif part.get_content_type() == "message/rfc822":
        yield _file(part.get_filename() or "message.eml", bytes(part.get_content()))
    elif part.get_filename() or part.is_attachment():
        yield _file(part.get_filename() or "file", _bytes(part))


def _bytes(part: MIMEPart) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _file(name: str, data: bytes, size_bytes: int = 0) -> IncomingFile:
    async def read() -> bytes:
        return data

    return IncomingFile(name, size_bytes or len(data), read)
