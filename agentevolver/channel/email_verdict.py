"""Whether the receiving server confirmed who sent an email, by RFC 8601. No I/O."""

import re
from collections.abc import Iterator
from email.message import EmailMessage

MAX_HEADER_CHARS = 10_000
_QUOTED_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|\((?:[^()\\]|\\.)*\)')
_OPENS_A_BLOCK = re.compile(r"(bimi|x-ptr)=")
"""iCloud and Fastmail begin with these checks, and go on to DMARC, DKIM and SPF for every mail."""
_ENDS_A_BLOCK = re.compile(r"spf=|dkim=none|dmarc=(?!none)")

Results = list[list[str]]
"""One header's results, each as its words: `[["dkim=pass", "header.d=example.com"]]`."""


def is_authentic(mail: EmailMessage, domain: str, authserv_id: str) -> bool:
    proofs = {
        "dmarc=pass": {f"header.from={domain}"},
        "dkim=pass": {f"header.d={domain}", f"header.i=@{domain}"},
    }
    return any(
        proofs.get(verdict, set()) & set(facts)
        for results in _own_headers(mail, authserv_id)
        for verdict, *facts in results
    )


def _own_headers(mail: EmailMessage, authserv_id: str) -> Iterator[Results]:
    """Yield the topmost header, and those below it that the server is sure to have written too.

    A sender's headers can follow the server's directly, under the same name. So the next one is read only
    while the server still owes a verdict, and a server that is not known to write several owes none.
    """
    methods: set[str] = set()
    for key, value in mail.raw_items():
        if key.lower() != "authentication-results":
            if methods and not key.lower().startswith(("x-", "arc-", "bimi-")):
                return
            continue
        server, results = _parse(str(value))
        verdicts = [verdict for verdict, *_ in results]
        named = {verdict.partition("=")[0] for verdict in verdicts}
        if not (results and f".{server}".endswith(f".{authserv_id}")) or "dmarc" in methods & named:
            return
        yield results
        if any(map(_ENDS_A_BLOCK.match, verdicts)) or not (
            methods or any(map(_OPENS_A_BLOCK.match, verdicts))
        ):
            return
        methods |= named


def _parse(header: str) -> tuple[str, Results]:
    """Return the server's name and its results, or neither if the header is malformed."""
    if len(header) > MAX_HEADER_CHARS:
        return "", []
    header = header.lower()
    for _ in range(3):  # Comments nest, and quote what the sender chose.
        header = _QUOTED_OR_COMMENT.sub(_simplified, header)
    if re.search('[()"]', header):
        return "", []
    # The grammar allows a method its version, and space around each sign.
    header = re.sub(r" ?/ ?1(?= ?=)", "", " ".join(header.split()))
    server, *results = [clause.split() or [""] for clause in re.sub(" ?= ?", "=", header).split(";")]
    return server[0], results


def _simplified(found: re.Match[str]) -> str:
    """A comment is a space. A quoted domain is that domain, and any other quoted text is no evidence."""
    if found[0].startswith("("):
        return " "
    return found[0][1:-1] if re.fullmatch(r'"@?[a-z0-9.-]+"', found[0]) else "?"
