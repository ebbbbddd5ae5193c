"""A real job with real packages, installed from the package index that this machine is set up to use."""

import asyncio
import zipfile
from pathlib import Path

import pytest

from agentevolver.model import Call, Turn

from .support import Evolved, next_event, play, proposing

SOURCE = '''
# /// script
# dependencies = ["pandas", "openpyxl"]
# ///
import pandas as pd

def clean_statement(path: str, out: str):
    """Turn the bank's XLSX statement into a CSV of date, payee and amount."""
    sheet = pd.read_excel(path, header=None, dtype=str)
    top = sheet.index[sheet[0] == "Booking date"][0]
    rows = sheet.loc[top + 1 :].set_axis(sheet.loc[top].str.strip(), axis=1).rename(columns=RENAMED)
    dates = pd.to_datetime(rows["Booking date"], format="%d.%m.%Y", errors="coerce")
    amounts = rows["Amount"].str.replace(".", "").str.replace(",", ".").astype(float)
    table = pd.DataFrame({"date": dates, "payee": rows["Payee"].str.strip(), "amount": amounts})
    table.dropna(subset="date").to_csv(out, index=False, float_format="%.2f")
    return {"rows": int(dates.notna().sum())}
'''
NAME = "clean_statement"
_XMLNS = "http://schemas.openxmlformats.org"


def write_statement(path, month, amount_column="Amount"):
    rows = [
        ["Statement of account"],
        [],
        ["Booking date", " Payee ", amount_column],
        [f"02.{month:02}.2026", "  Grocer ", "-1.234,50"],
        [],
        [f"28.{month:02}.2026", "Müller, Söhne", "99,00"],
        ["Closing balance", "", "-1.135,50"],
    ]
    cells = (
        "".join(f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' for text in row)
        for row in rows
    )
    main, relations = (
        f'xmlns="{_XMLNS}/spreadsheetml/2006/main"',
        f"{_XMLNS}/officeDocument/2006/relationships",
    )
    sheet = "".join(f"<row>{row}</row>" for row in cells)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_XMLNS}/package/2006/content-types">'
        '<Override PartName="/xl/workbook.xml" '
        'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/></Types>',
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{relations}">'
        '<sheets><sheet name="S" sheetId="1" r:id="s"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_XMLNS}/package/2006/relationships">'
        f'<Relationship Id="s" Type="{relations}/worksheet" Target="sheet.xml"/></Relationships>',
        "xl/sheet.xml": f"<worksheet {main}><sheetData>{sheet}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(zipfile.ZipInfo(name), text)


def clean(month):
    return (
        f'date,payee,amount\n2026-{month:02}-02,Grocer,-1234.50\n2026-{month:02}-28,"Müller, Söhne",99.00\n'
    )


def cases(*months):
    return [
        {
            "arguments": {"path": "in.xlsx", "out": "out.csv"},
            "files": {"in.xlsx": {"from": f"{month}.xlsx"}},
            "expect_files": {"out.csv": clean(month)},
        }
        for month in months
    ]


async def granting(served, session_id, *turns):
    """Play a task, giving the one grant that it asks for."""
    task = asyncio.create_task(play(served, session_id, *turns))
    async with served.client.subscribe(session_id) as events:
        asked = await next_event(events, "approval.requested")
    await served.client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")
    return await task


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.release
async def test_a_pandas_tool_is_written_reused_and_revised_when_the_bank_renames_a_column(served):
    tool = Evolved(served.client, NAME)
    first, later = [await served.client.call("session.create") for _ in range(2)]
    for month in (1, 2, 3):
        write_statement(Path(first["workspace"], f"{month}.xlsx"), month)
    for month, column in {3: "Amount", 4: "Amount", 5: "Amount (EUR)"}.items():
        write_statement(Path(later["workspace"], f"{month}.xlsx"), month, column)
    april, may = (Turn(calls=[Call(NAME, {"path": f"{n}.xlsx", "out": f"{n}.csv"})]) for n in (4, 5))
    original = proposing(SOURCE.replace("RENAMED", "{}"), cases(1, 2, 3), NAME, mutates=True)
    revised = proposing(
        SOURCE.replace("RENAMED", '{"Amount (EUR)": "Amount"}'), cases(3, 4, 5), NAME, mutates=True
    )

    (written,) = await granting(served, first["session_id"], original)
    if "could not be installed" in written["message"]:
        pytest.skip(f"No package index serves pandas here: {written['message']}")
    assert written["success"], written["message"]
    await tool.ask("promote", digest=written["data"]["digest"])
    # The revision has the same packages, so it asks for no grant.
    reused, broken, revision, mended = await play(served, later["session_id"], april, may, revised, may)

    assert (reused["data"], reused["version"]) == ({"rows": 2}, 1)
    assert "KeyError" in broken["message"] and mended["version"] == 2
    assert [Path(later["workspace"], f"{month}.csv").read_text() for month in (4, 5)] == [clean(4), clean(5)]
    assert (await tool.evidence(revision["data"]["digest"], "inherited_cases"))["detail"] == "3 cases passed."
    await tool.ask("promote", digest=revision["data"]["digest"])
    assert (await tool.ask("usage"))["versions"][0]["sessions"] == 1
