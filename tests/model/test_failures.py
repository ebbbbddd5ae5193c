from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from agentevolver.model.wire.failures import failure


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (None, {"type": "overloaded_error", "message": "Overloaded"}, "transient"),
        (None, {"type": "invalid_request_error", "message": "No."}, "invalid"),
        (None, {"type": "authentication_error"}, "auth"),
        (None, {"code": 402, "message": "Pay."}, "quota"),
        (None, "Something broke.", "transient"),
        (429, {"error_code": "enforced_spend_limit_reached"}, "quota"),
        (429, {"message": "Rate limit: this exceeds the context tokens allowed a minute"}, "transient"),
        (400, {"message": "Your credit balance is too low."}, "quota"),
        (400, {"message": "API key not valid."}, "auth"),
        (400, {"message": "This model's maximum context length is 8192 tokens."}, "overflow"),
        (400, {"message": "the request exceeds the available context size"}, "overflow"),
        (500, {"type": "exceed_context_size_error"}, "overflow"),
        (413, "<html>Too large</html>", "overflow"),
        (400, {"code": "invalid_encrypted_content"}, "replay"),
        (400, {"message": "Item 'fc_1' was provided without its required 'reasoning' item."}, "replay"),
        (400, {"message": "messages.2.content.1.image.source.base64: image exceeds 5 MB maximum"}, "image"),
        (400, {"message": "You uploaded an unsupported image.", "code": "image_parse_error"}, "image"),
        (400, {"message": "Invalid schema for function 'process_image'."}, "invalid"),
        (400, {"message": "thinking.type: adaptive is not supported"}, "invalid"),
        (502, "<html>Bad gateway</html>", "transient"),
        (307, "", "invalid"),
    ],
)
def test_an_error_is_judged_by_its_words_as_well_as_its_status(status, error, kind):
    assert failure({"error": error}, status).kind == kind


def test_the_provider_may_forbid_a_retry():
    assert failure("Down.", 500, {"x-should-retry": "false"}).kind == "invalid"


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_a_sane_number_or_absent(headers, wait_s):
    assert failure("Wait.", 429, headers).retry_after_s == wait_s


def test_retry_after_may_be_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)

    assert 3000 < failure("Wait.", 429, {"retry-after": later}).retry_after_s <= 3600


def test_a_huge_error_page_is_shortened():
    assert len(failure("x" * 10**6, 502).message) < 3000
