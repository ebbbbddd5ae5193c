"""Reading the cases that come with a proposal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agentevolver.capability import InvalidRequest, NotFound, TooLarge, with_pauses
from agentevolver.component import Case, Json, canonical, fingerprint
from agentevolver.workspace import Workspace

from .types import Family

MAX_CASES = 500
MAX_CASES_BYTES = 16_000_000


def parse_cases(family: Family, given: Sequence[Json], workspace: Workspace | None) -> list[Case]:
    """Return the cases with their ids, or raise an error that names the faulty one."""
    if len(given) > MAX_CASES:
        raise TooLarge(f"Give at most {MAX_CASES} cases at a time.")
    cases, room = [], MAX_CASES_BYTES
    for number, each in enumerate(with_pauses(given), 1):
        with naming_case(number):
            canonical(each)
            body = family.parse_case(each, workspace)
        room -= len(canonical(body))
        if room < 0:
            raise TooLarge(f"The cases may hold at most {MAX_CASES_BYTES:,} bytes together.")
        cases.append(Case(fingerprint(body), body))
    return cases


@contextmanager
def naming_case(number: int) -> Iterator[None]:
    try:
        yield
    except (InvalidRequest, NotFound, TooLarge) as error:
        raise type(error)(f"Case {number}: {error.message}") from None
