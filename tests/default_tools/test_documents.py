"""`read_file` on PDF, Word, Excel and notebook files."""

import datetime
import io
import json
import re
import zipfile

import openpyxl
import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject, TextStringObject

pytestmark = pytest.mark.slow

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf_object(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if type(value) is str else value
            for key, value in entries.items()
        }
    )


def write_pdf(path, pages, password=None):
    writer = PdfWriter()
    for text in pages:
        page = writer.add_blank_page(600, 800)
        font = pdf_object(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page[NameObject("/Resources")] = pdf_object(Font=pdf_object(F=font))
        (content := StreamObject()).set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.add_annotation(
        0, pdf_object(Subtype="/Widget", T=TextStringObject("Floor"), V=TextStringObject("3"))
    )
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(path)


async def test_a_pdf_is_read_by_pages_and_says_why_when_it_cannot_be(session, workspace):
    for name, password in (
        ("lease.pdf", None),
        ("download", None),
        ("no-printing.pdf", ""),
        ("locked.pdf", "x"),
    ):
        write_pdf(workspace / name, ["Rent is due", "", "Signed"], password)
    (workspace / "cut.pdf").write_bytes((workspace / "lease.pdf").read_bytes()[:200])
    write_pdf(workspace / "long.pdf", [f"{number} " + "word " * 4000 for number in range(5)])

    for name in ("lease.pdf", "download", "no-printing.pdf"):
        assert await session.ok("read_file", path=name) == (
            "[Page 1 of 3]\nRent is due\n[Field Floor: 3]\n"
            "[Page 2 of 3]\n[This page has no text. It may be a scan or a picture.]\n[Page 3 of 3]\nSigned\n"
        )
    assert (await session.ok("read_file", path="long.pdf")).endswith(
        "[Pages 1 to 2. Continue with offset=3.]"
    )
    assert (await session.ok("read_file", path="long.pdf", offset=5)).startswith("[Page 5 of 5]\n4 word")
    assert "only 3 pages" in await session.refusal("read_file", path="lease.pdf", offset=4)
    assert "needs a password" in await session.refusal("read_file", path="locked.pdf")
    assert "damaged" in await session.refusal("read_file", path="cut.pdf")


async def test_a_word_file_is_read_with_its_tables_and_header_and_without_what_was_struck_out(
    session, workspace
):
    def paragraph(text):
        return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"

    struck = "<w:del><w:r><w:delText>900</w:delText></w:r></w:del>"
    changed = f"<w:p>{struck}<w:ins><w:r><w:t>950 €</w:t></w:r></w:ins></w:p>"
    table = f"<w:tbl><w:tr><w:tc>{paragraph('Rent|month')}</w:tc><w:tc>{changed}</w:tc></w:tr></w:tbl>"
    with zipfile.ZipFile(workspace / "lease.docx", "w") as file:
        body = paragraph("2 * 3 &lt;b&gt; a_b") + table
        file.writestr("word/document.xml", f"<w:document {WORD}><w:body>{body}</w:body></w:document>")
        file.writestr("word/header1.xml", f"<w:hdr {WORD}>{paragraph('Draft')}</w:hdr>")
    (workspace / "locked.docx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))

    text = await session.ok("read_file", path="lease.docx")

    assert text.startswith("2 * 3 <b> a_b\n") and text.endswith(
        "| Rent\\|month | 950 € |\n[Page header: Draft]\n"
    )
    assert "password" in await session.refusal("read_file", path="locked.docx")


async def test_a_word_files_clauses_have_the_numbers_that_word_shows(session, workspace):
    def setting(name, value):
        return f'<w:{name} w:val="{value}"/>'

    def level(depth, form, text):
        settings = setting("start", 1) + setting("numFmt", form) + setting("lvlText", text)
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    def listed(number, depth=0):
        return f"<w:numPr>{setting('ilvl', depth)}{setting('numId', number)}</w:numPr>"

    def paragraph(text, properties=""):
        return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"

    clauses = level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2") + level(2, "lowerLetter", "(%3)")
    definitions = [clauses, level(0, "upperRoman", "Part %1"), level(0, "bullet", "o")]
    restart = f'<w:lvlOverride w:ilvl="0">{setting("startOverride", 9)}</w:lvlOverride>'
    numbering = "".join(
        f'<w:abstractNum w:abstractNumId="{number}">{levels}</w:abstractNum>'
        f'<w:num w:numId="{number}">{setting("abstractNumId", number)}</w:num>'
        for number, levels in enumerate(definitions, 1)
    )
    numbering += f'<w:num w:numId="4">{setting("abstractNumId", 1)}{restart}</w:num>'
    style = f'<w:style w:type="paragraph" w:styleId="Heading1"><w:pPr>{listed(2)}</w:pPr></w:style>'
    heading = setting("pStyle", "Heading1")
    shown = {
        "# Part I Terms": paragraph("Terms", heading),
        "1. Rent": paragraph("Rent", listed(1)),
        "1.1 Amount": paragraph("Amount", listed(1, 1)),
        "It is due monthly.": paragraph("It is due monthly."),
        "2. Notice": paragraph("Notice", listed(1)),
        "2.1 Form": paragraph("Form", listed(1, 1)),
        "(a) By post": paragraph("By post", listed(1, 2)),
        "* Signed": paragraph("Signed", listed(3)),
        "(b) By hand": paragraph("By hand", listed(1, 2)),
        "# Part II Annex": paragraph("Annex", heading),
        "9. Keys": paragraph("Keys", listed(4)),
        "10. Meters": paragraph("Meters", listed(4)),
    }
    with zipfile.ZipFile(workspace / "lease.docx", "w") as file:
        body = "".join(shown.values())
        file.writestr("word/document.xml", f"<w:document {WORD}><w:body>{body}</w:body></w:document>")
        file.writestr("word/numbering.xml", f"<w:numbering {WORD}>{numbering}</w:numbering>")
        file.writestr("word/styles.xml", f"<w:styles {WORD}>{style}</w:styles>")

    assert (await session.ok("read_file", path="lease.docx")).strip().split("\n\n") == [*shown]


async def test_a_workbook_is_read_by_sheets_with_its_values_as_they_are_shown(session, workspace):
    book = openpyxl.Workbook()
    book.active.title = "Orders"
    for number in range(2500):
        book.active.append([number])
    sheet = book.create_sheet("Résumé")
    sheet.append([])
    sheet.append(
        ["a, b", None, datetime.date(2024, 2, 1), 0.075, 501, 0.1 + 0.2, False, 0, "=SUM(Orders!A:A)"]
    )
    sheet["D2"].number_format, sheet["E2"].number_format = "0.0%", "00000"
    book.save(workspace / "shop.xlsx")

    first = await session.call("read_file", path="shop.xlsx")
    rest = await session.ok("read_file", path="shop.xlsx", offset=first["data"]["next_offset"])
    one = await session.ok("read_file", path="shop.xlsx", sheet="résumé")

    assert (
        first["message"].startswith("[Sheets: Orders, Résumé.") and "\n1998: 1997\n[Lines" in first["message"]
    )
    assert rest.startswith("1999: 1998\n") and rest.endswith(one)
    assert one.endswith('\n2: "a, b",,2024-02-01,7.5%,00501,0.3,FALSE,0,=SUM(Orders!A:A)\n')
    assert "Orders, Résumé" in await session.refusal("read_file", path="shop.xlsx", sheet="Other")


async def test_a_notebook_is_read_by_cells_and_as_json_on_request_or_when_broken(session, workspace):
    outputs = [
        {"output_type": "stream", "text": ["one\n", "two\n"]},
        {"output_type": "display_data", "data": {"image/png": "A" * 90_000, "text/plain": "<Figure>"}},
        {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 'a'"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": "# Café"},
        {"cell_type": "code", "source": ["a = 1\n", "plot()"], "outputs": outputs},
    ]
    (workspace / "a.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}, indent=1))
    (workspace / "conflict.ipynb").write_text("{\n<<<<<<< HEAD\n")

    assert (await session.ok("read_file", path="a.ipynb")).partition("\n")[2] == (
        "[Cell 1: markdown]\n# Café\n[Cell 2: code]\na = 1\nplot()\n[Output]\none\ntwo\n"
        "[Output]\n<Figure>\n[image/png, not shown]\n[Output]\nKeyError: 'a'\n"
    )
    assert (await session.ok("read_file", path="a.ipynb", encoding="utf-8")).startswith('{\n "cells"')
    assert await session.ok("read_file", path="conflict.ipynb") == "{\n<<<<<<< HEAD\n"


def write_word(path, body, header=""):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("word/document.xml", f"<w:document {WORD}><w:body>{body}</w:body></w:document>")
        file.writestr("word/header1.xml", f"<w:hdr {WORD}>{header}</w:hdr>")


async def test_the_cells_beside_a_merged_one_stay_in_their_columns(session, workspace):
    def cell(text, form=""):
        return f"<w:tc><w:tcPr>{form}</w:tcPr><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>"

    top, under, wide = '<w:vMerge w:val="restart"/>', "<w:vMerge/>", '<w:gridSpan w:val="2"/>'
    rows = [
        [cell("North", top), cell(1), cell(2), cell(3)],
        [cell("", under), cell("Shut", wide + top), cell(4)],
        [cell("", under), cell("", wide + under), cell(5)],
        [cell("South"), cell(6), cell(7), cell(8)],
    ]
    table = "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows)
    write_word(workspace / "sales.docx", f"<w:tbl>{table}</w:tbl>")

    assert (await session.ok("read_file", path="sales.docx")).splitlines()[2:] == [
        "| North | 1 | 2 | 3 |",
        "|  | Shut | | 4 |",
        "|  |  |  | 5 |",
        "| South | 6 | 7 | 8 |",
    ]


async def test_figures_that_a_word_file_sets_apart_are_not_run_together(session, workspace):
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    header = "<w:p><w:r><w:t>Invoice 1</w:t><w:t>2</w:t><w:tab/><w:t>34</w:t><w:br/><w:t>56</w:t></w:r></w:p>"
    write_word(workspace / "a.docx", f"<w:p><w:r><w:t>10</w:t></w:r>{raised}</w:p>", header)

    assert await session.ok("read_file", path="a.docx") == "10^6^\n[Page header: Invoice 12 34 56]\n"


def write_workbook(path, rows, changes):
    """Save a workbook with these bytes replaced, as another program would have written it."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as file:
        for name in source.namelist():
            data = source.read(name)
            for old, new in changes.items():
                data = re.sub(old, new, data)
            file.writestr(name, data)


async def test_a_formula_that_was_never_worked_out_is_not_read_as_zero(session, workspace):
    zero = {rb"<v ?/>|<v></v>": b"<v>0</v>"}
    write_workbook(workspace / "fresh.xlsx", [[0, 5, "=A1+B1"]], zero)
    write_workbook(workspace / "saved.xlsx", [[0, 5, "=A1*B1"]], zero | {b'fullCalcOnLoad="1"': b""})

    assert (await session.ok("read_file", path="fresh.xlsx")).endswith("1: 0,5,=A1+B1\n")
    assert (await session.ok("read_file", path="saved.xlsx")).endswith("1: 0,5,0\n")


async def test_a_workbook_shows_hours_and_line_breaks_as_a_spreadsheet_does(session, workspace):
    hours = [datetime.timedelta(hours=each) for each in (36.5, -6)]
    write_workbook(workspace / "a.xlsx", [[*hours, "1 High St_x000D_\nYork"]], {})

    assert (await session.ok("read_file", path="a.xlsx")).endswith('1: 36:30:00,-6:00:00,"1 High St\nYork"\n')


async def test_a_workbook_whose_sheets_cannot_be_read_says_so(session, workspace):
    strict = {
        b"schemas.openxmlformats.org/spreadsheetml/2006": b"purl.oclc.org/ooxml/spreadsheetml",
        b"schemas.openxmlformats.org/officeDocument/2006": b"purl.oclc.org/ooxml/officeDocument",
    }
    write_workbook(workspace / "strict.xlsx", [[1]], strict)

    assert "Strict Open XML" in await session.refusal("read_file", path="strict.xlsx")


async def test_a_search_that_finds_nothing_says_that_it_passed_over_documents(session, workspace):
    write_word(workspace / "lease.docx", "<w:p><w:r><w:t>Rent</w:t></w:r></w:p>")
    (workspace / "notes.txt").write_text("Deposit")

    for where in ({}, {"path": "lease.docx"}):
        assert "not searched, such as lease.docx" in await session.ok("grep", pattern="Rent", **where)
    assert await session.ok("grep", pattern="Deposit") == "notes.txt:1:Deposit"


async def test_a_table_inside_a_cell_stays_in_that_cell(session, workspace):
    def table(*rows):
        cells = ("".join(f"<w:tc>{each}</w:tc>" for each in row) for row in rows)
        return f"<w:tbl>{''.join(f'<w:tr>{each}</w:tr>' for each in cells)}</w:tbl>"

    def texts(*words):
        return [f"<w:p><w:r><w:t>{each}</w:t></w:r></w:p>" for each in words]

    parts = table(texts("bolt", 12), texts("nut", 30))
    write_word(workspace / "order.docx", table(texts("Parts", "Total"), [parts, *texts(42)]))

    last = (await session.ok("read_file", path="order.docx")).splitlines()[-1]
    assert " ".join(last.split()) == r"| [ bolt \| 12 ] [ nut \| 30 ] | 42 |"


async def test_a_search_that_finds_nothing_says_that_it_passed_over_a_binary_file(session, workspace):
    (workspace / "server.log").write_bytes(b"ERROR disk full\n\0\0\0\0started\n")

    assert "not searched, such as server.log" in await session.ok("grep", pattern="ERROR")
