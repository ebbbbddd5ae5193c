"""Judging whether a variable holds a secret, by its name and by the look of its value. No I/O."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

MIN_CREDENTIAL_CHARS = 8

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"(?:API|ACCESS|SECRET|PRIVATE)?KEYS?|\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)"
    r"|(?:DB|SSH)?PASS|PWD|PAT|AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE|SALT"
)
# These may follow the word that marks a secret, as in SECRET_KEY_BASE or DB_PASSWORD_PROD.
_VARIANT = re.compile(r"BASE|B|HEX|VALUE|V|OLD|NEW|DEV|TEST|STAGING|PROD|PRODUCTION|LIVE|ADMIN|ROOT")
_ORDINARY_KEY = re.compile(r"SORT|ORDER|CACHE|PARTITION|PRIMARY|FOREIGN|ROUTING|OBJECT|PUBLIC|PUBLISHABLE")
_PUBLIC_WORD = re.compile(
    r"ID|UUID|SHA|HASH|DIGEST|COMMIT|REVISION|REF|VERSION|RELEASE|TAG|IMAGE|MODEL|NAME|HOST|HOSTNAME|BUCKET"
    r"|ADDRESS|PATH|DIR|FILE|PUBLIC|PUBLISHABLE"
)

_PLACEHOLDER = re.compile(
    r"true|false|yes|no|on|off|none|null|empty|dummy|disabled|ollama|lm-studio|not[-_]needed|x+|\*+|\.+"
    r"|<.*>|\$(?:[({].*|[A-Z_]+)|your[-_ ][-_ a-z]*|\[redacted\]",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:~|\.{0,2})/[\w./ -]*")
_URL = re.compile(r"[\w+.:-]+://[^/\s]*(?P<rest>\S*)")
_URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^/\s]+)@")
_PARAMETER = re.compile(r"(?:^|[?&; ])([A-Za-z_]+)=([^&; ]+)")
_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_CHANGE = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_ISSUED = re.compile(r"(?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|AIza)[\w-]{16,}")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)(?:[-_. ](?:[A-Z]?[a-z]+|[A-Z]+))*")
_NUMBERED_WORDS = re.compile(r"[a-z]+[0-9]?(?:[_./][a-z]+[0-9]?)+")
_STAND_IN = re.compile(r"(?:my|dev|test|local|example|change|super|secret)[-_]", re.IGNORECASE)


def names_a_secret(name: str) -> bool:
    """Whether it is a name such as `DB_PASSWORD` or `apiKey`, unlike `AUTH_PORT` or `SORT_KEY`."""
    words = _words(name)
    while words and _VARIANT.fullmatch(words[-1]):
        words.pop()
    if not words or not _SECRET_WORD.fullmatch(words[-1]):
        return False
    return not (words[-1].startswith("KEY") and len(words) > 1 and _ORDINARY_KEY.fullmatch(words[-2]))


def is_placeholder(value: str) -> bool:
    """Whether it only stands where a secret could, as `none`, `<your key>` and `${TOKEN}` do."""
    return bool(_PLACEHOLDER.fullmatch(value))


def looks_like_a_credential(secret: str) -> bool:
    """Whether a secret is unlikely to turn up by chance, unlike `postgres`, `shop_v2` or `12345678`."""
    if len(secret) < MIN_CREDENTIAL_CHARS:
        return False
    if secret.isdigit():
        return len(secret) >= 12
    if not (_WORDS.fullmatch(secret) or _NUMBERED_WORDS.fullmatch(secret)):
        return True
    if "-" in secret:
        return len(secret) >= 12 and not _STAND_IN.match(secret)
    return len(secret) >= 16 if secret.isalpha() else len(secret) >= 24


def secrets_in(name: str, value: str) -> Iterator[str]:
    """Yield the secrets that a variable holds: its whole value, or parts such as a URL's password."""
    for password in _URL_PASSWORD.findall(value):
        yield from (password, unquote(password))
    public = any(_PUBLIC_WORD.fullmatch(word) for word in _words(name))
    if url := _URL.fullmatch(value):
        if not public:
            user = value.partition("://")[2].removesuffix(url["rest"]).rpartition("@")[0]
            yield from _random_runs(f"{user} {url['rest']}")
    elif _PATH.fullmatch(value) and not (names_a_secret(name) and _is_base64(value)):
        return
    elif names_a_secret(name) or _ISSUED.fullmatch(value):
        yield value
    elif not public and ":" not in value and any(_random_runs(value)):
        yield from (value, *_random_runs(value))
    for key, item in _PARAMETER.findall(value):
        if names_a_secret(key):
            yield from (item, unquote(item))


def _words(name: str) -> list[str]:
    return [word.upper() for word in _WORD.findall(name)]


def _random_runs(text: str) -> Iterator[str]:
    """Yield the long runs that switch between digits and cases more often than any name does."""
    for run in _RUN.findall(text):
        if not run.isalpha() and len(_CHANGE.findall(run)) * 4 >= len(run):
            yield run


def _is_base64(path: str) -> bool:
    return path.replace("/", "").isalnum() and any(_random_runs(path.replace("/", "")))
