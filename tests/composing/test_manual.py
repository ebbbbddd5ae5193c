"""The examples of docs/composing.md."""

import json

import pytest

from agentevolver.kinds.default.tool.cases import parse_case
from tests.support.docs import code_blocks

from .support import TOTAL, TOTALS, run_cell, ship


@pytest.mark.slow
async def test_the_code_adds_up_invoices(served, session_id, folder):
    in_bulk, built_of_tools = code_blocks("docs/composing.md")
    await ship(served, "pdf_total", TOTAL.replace("def total", "def pdf_total"), TOTALS)
    cases = [{"arguments": {"folder": "f"}, "files": {"f/a.pdf": f"{n}"}, "expect": n} for n in (1, 2, 3)]
    folder_total = await ship(served, "folder_total", built_of_tools, cases)
    for name, text in {"a": "3", "b": "4"}.items():
        (folder / "in" / f"{name}.pdf").write_text(text)

    assert (await folder_total.call(session_id, folder="in"))["data"] == 7
    (folder / "in" / "c.pdf").write_text("torn")
    assert (await run_cell(served.client, session_id, in_bulk))["message"].startswith("7\nin/c.pdf invalid")


def test_the_case_is_one():
    (case,) = map(json.loads, code_blocks("docs/composing.md", "jsonc"))

    assert parse_case(case, None) == case
