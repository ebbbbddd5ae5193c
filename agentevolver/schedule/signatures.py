"""Proving who sent a webhook: GitHub's signature, Standard Webhooks, or a bearer secret. No I/O."""

import base64
import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress

from agentevolver.protocol import Unauthorized, find_token

TOLERANCE_S = 300
_PREFIX = "whsec_"
_DELIVERY_IDS = ("x-github-delivery", "idempotency-key", "webhook-id")


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    signature = _standard(secret, message_id, now, body)
    return {"webhook-id": message_id, "webhook-timestamp": now, "webhook-signature": signature}


def verify(secret: str, headers: Mapping[str, str], body: bytes) -> str | None:
    """Return what tells this delivery from others, if its sender says, or raise `Unauthorized`."""
    delivery_id = next(filter(None, map(headers.get, _DELIVERY_IDS)), None)
    if signatures := headers.get("webhook-signature"):
        delivery_id, sent = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
        if not re.fullmatch("[0-9]{1,12}", sent) or abs(int(sent) - time.time()) > TOLERANCE_S:
            raise Unauthorized(f"webhook-timestamp must be within {TOLERANCE_S} seconds of now.")
        expected, given = _standard(secret, delivery_id, sent, body), signatures.split()
    elif signature := headers.get("x-hub-signature-256"):
        expected, given = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}", [signature]
    elif token := find_token(headers.get("authorization"), ""):
        expected, given = secret, [token]
    else:
        raise Unauthorized("Send X-Hub-Signature-256, webhook-signature, or Authorization: Bearer.")
    if not any(hmac.compare_digest(expected.encode(), each.encode()) for each in given):
        raise Unauthorized("The signature or the secret is wrong.")
    return hashlib.sha256(delivery_id.encode()).hexdigest() if delivery_id else None


def _standard(secret: str, message_id: str, sent: str, body: bytes) -> str:
    key = secret.encode()
    if secret.startswith(_PREFIX):
        with suppress(ValueError):
            key = base64.b64decode(f"{secret.removeprefix(_PREFIX)}==") or key
    digest = hmac.digest(key, f"{message_id}.{sent}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"
