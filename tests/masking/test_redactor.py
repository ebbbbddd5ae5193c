"""What counts as a secret, and where each kind is masked."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentevolver import MemoryScope
from agentevolver.config import REDACTED, RedactedStream, Redactor

HEX = "9f86d081884c7d659a2feaa0c55ad015"
RANDOM = "4eC39HqLyjWDarjtT1zdp7dc"


def knowing(**variables):
    redactor = Redactor()
    redactor.add_variables(variables)
    return redactor


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("PGPASSWORD", "Tr0ub4dor&3", None),
        ("SECRET_KEY_BASE", HEX, None),
        ("apiKey", "correct-horse-battery", None),
        ("AWS_SECRET_ACCESS_KEY", "/Jalr7UtnFEM1/K7mDeNG/bPxR4iCY3x", None),
        ("STRIPE", f"sk_live_{RANDOM}", None),
        ("DATADOG", HEX, None),
        ("DATABASE_URL", "postgres://app:s3cret%21pw@db:5432/shop", "s3cret!pw"),
        ("REDIS_URL", "redis://:s3cretpw@cache", "s3cretpw"),
        ("SENTRY_DSN", f"https://{HEX}@sentry.example/42", HEX),
        ("WEBHOOK", f"https://hooks.example/services/T01/{RANDOM}", RANDOM),
        ("JDBC", "jdbc:mysql://db/shop?user=app&password=s3cretpw", "s3cretpw"),
        ("CONNECTION", "Server=db;Password=s3cretpw;", "s3cretpw"),
    ],
)
def test_a_credential_is_masked_everywhere(name, value, secret):
    assert knowing(**{name: value}).redact(f"it was x{secret or value}x") == f"it was x{REDACTED}x"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("APP_NAME", "storefront"),
        ("AUTH_PORT", "8000"),
        ("SORT_KEY", "created_at"),
        ("CACHE_KEY", "profile-v2"),
        ("MAX_TOKENS", "4096"),
        ("AUTHOR", "someone1"),
        ("TOKEN_URL", "https://login.example/oauth2/token"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("PWD", "/home/me/project2"),
        ("GIT_COMMIT", HEX),
        ("MODEL", "claude-sonnet-4-5-20250929"),
        ("HANDLER", "OAuth2PasswordBearerWithCookie"),
        ("API_KEY", "your-api-key-here"),
        ("API_KEY", "$(pass show shop)"),
        ("AUTH", "true"),
    ],
)
def test_any_other_value_is_masked_nowhere(name, value):
    text = f"{name}={value} PASSWORD={value}"

    assert knowing(**{name: value}).redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "POSTGRES_PASSWORD=@@\n",
        "  password: @@",
        "db_password = '@@'",
        '{"dbPassword": "@@"}',
        '"{\\"password\\": \\"@@\\"}"',
        "os.environ['PGPASSWORD'] = '@@'",
        "${DB_PASSWORD:-@@}",
        "psql --password=@@ postgres",
        "postgres://postgres:@@@db/postgres",
    ],
)
def test_a_weak_secret_is_masked_where_it_is_assigned(text):
    shown = knowing(DB_PASSWORD="postgres").redact(text.replace("@@", "postgres", 1))

    assert shown == text.replace("@@", REDACTED, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("STORAGE_KEY", "app_state_v2"), ("S3_KEY", "uploads/report.csv"), ("AUTH", "oauth2_proxy")],
)
def test_an_identifier_or_a_relative_path_is_no_more_than_a_weak_secret(name, value):
    redactor = knowing(**{name: value})

    assert redactor.redact(f"load('{value}')\n{name}={value}") == f"load('{value}')\n{name}={REDACTED}"


def test_a_weak_secret_is_masked_nowhere_else():
    text = (
        "image: postgres:16\nPOSTGRES_USER=postgres\npassword = postgres.password\nif password == postgres:\n"
        "connect(password=password)\nself.password = password\nssh postgres@db"
    )

    assert knowing(A_PASSWORD="postgres", B_PASSWORD="password").redact(text) == text


def test_data_keeps_its_numbers_and_keys():
    redactor = knowing(DB_PASSWORD="postgres", TOKEN="123456789012")
    data = {"postgres": {"user": "postgres", "password": "postgres"}, "count": 123456789012}

    assert redactor.redact_data(data) == data | {"postgres": {"user": "postgres", "password": REDACTED}}


def test_a_dataclass_stays_one():
    masked = Redactor(["hunt2"]).redact_data(MemoryScope("", "operator", "default", "hunt2"))

    assert masked == MemoryScope("", "operator", "default", REDACTED)


def test_a_short_secret_of_the_runtimes_own_is_masked_as_a_word():
    assert Redactor(["hunt2"]).redact("hunt2, shunt25") == f"{REDACTED}, shunt25"


PIECES = ["sk-", "sk-sk-0123456789", "PASSWORD=", "postgres", "hunt2", " ", "x", "'", "aev_" + "0f" * 24]


@given(st.lists(st.sampled_from(PIECES)), st.lists(st.integers(0, 120)))
def test_a_stream_is_masked_as_its_whole_text_is_wherever_it_is_cut(pieces, cuts):
    redactor = Redactor(["sk-sk-0123456789", "hunt2"]) | knowing(PASSWORD="postgres")
    text, stream = "".join(pieces), RedactedStream(redactor)

    sent = "".join(stream.feed(text[start:end]) for start, end in pairwise([0, *sorted(cuts), None]))

    assert sent + stream.feed("", final=True) == redactor.redact(text)
