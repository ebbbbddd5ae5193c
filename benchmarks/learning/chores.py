"""Three chores. Each round has fresh inputs, other words, and an answer that is worked out here."""

import json
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROWS = 200
"""Too many for a model to work through by reading."""


@dataclass(frozen=True, slots=True)
class Round:
    request: str
    given: str
    content: str
    wanted: str
    answer: object

    def is_solved(self, workspace: Path) -> bool:
        try:
            return bool(json.loads((workspace / self.wanted).read_text("utf-8")) == self.answer)
        except (OSError, ValueError):
            return False


def sales(number: int, draw: random.Random) -> Round:
    given, wanted = f"sales-{number}.csv", f"totals-{number}.json"
    lines, totals = ["order,region,amount,status"], Counter[str]()
    for order in range(ROWS):
        region, amount = draw.choice(("north", "south", "east", "west")), draw.randint(5, 2500)
        status = draw.choice(("paid", "paid", "paid", "refunded"))
        lines.append(f'{order},{region},"{amount:,}",{status}')
        totals[region] += amount * (status == "paid")
    opening = ("Total the sales by region in", "Add up each region's sales in", "I need regional totals from")
    request = (
        f"{opening[number % 3]} {given}. Its columns are order, region, amount and status. "
        "Count only the status paid. An amount may be written as 1,200. "
        f"Write a JSON object from region to whole number to {wanted}."
    )
    return Round(request, given, "\n".join([*lines, ""]), wanted, totals)


def errors(number: int, draw: random.Random) -> Round:
    given, wanted = f"access-{number}.log", f"errors-{number}.json"
    lines, failures = [], Counter[str]()
    for _ in range(ROWS):
        path, status = (
            draw.choice(("/cart", "/login", "/search", "/pay")),
            draw.choice((200, 200, 404, 500, 503)),
        )
        lines.append(f"GET {path}{draw.choice(('', f'?id={draw.randint(1, 99)}'))} {status}")
        failures.update([path] * (status >= 500))
    opening = (
        "Count the server errors for each path in",
        "Which paths had server errors in",
        "Tally errors in",
    )
    request = (
        f"{opening[number % 3]} {given}. A line is like GET /cart?id=3 500. "
        "Count statuses of 500 and over, and leave out the query. "
        f"Write a JSON object from path to count to {wanted}."
    )
    return Round(request, given, "\n".join([*lines, ""]), wanted, failures)


def contacts(number: int, draw: random.Random) -> Round:
    given, wanted = f"signups-{number}.csv", f"mailing-{number}.json"
    lines, subscribed = ["email,subscribed"], {}
    for _ in range(ROWS):
        email = f"member{draw.randint(1, 60)}@example.com"
        subscribed[email] = draw.choice(("yes", "yes", "no"))
        lines.append(f"{draw.choice((email, email.upper(), f' {email}'))},{subscribed[email]}")
    opening = ("Make the mailing list from", "Clean up the mailing list in", "I need a mailing list out of")
    request = (
        f"{opening[number % 3]} {given}. Its columns are email and subscribed. "
        "Trim each address and put it in lower case. Keep those whose last row says yes. "
        f"Write them as a sorted JSON list to {wanted}."
    )
    answer = sorted(email for email, said in subscribed.items() if said == "yes")
    return Round(request, given, "\n".join([*lines, ""]), wanted, answer)


CHORES: dict[str, Callable[[int, random.Random], Round]] = {
    each.__name__: each for each in (sales, errors, contacts)
}


def round_of(chore: str, number: int) -> Round:
    return CHORES[chore](number, random.Random(f"{chore} {number}"))
