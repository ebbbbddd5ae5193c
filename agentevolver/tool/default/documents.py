"""The text of a PDF, a Word file, a workbook or a notebook.

This runs in a sandbox worker, since a small file can keep a parser busy or fill the memory.
"""

import csv
import datetime
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.config import decode_text
from agentevolver.workspace import Workspace

from . import markdown
from .paging import PAGE_CHARS, clipped, page_of

HANDLER = f"{__name__}:read"
MAX_OUTPUT_CHARS = 4000
"""Of each output of a notebook's cell."""

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def kind_of(path: str, start: bytes) -> str | None:
    """Return which reader a file is for, going by its content wherever that tells."""
    suffix = PurePosixPath(path).suffix.lower()
    if start.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in start[:1024]):
        return "PDF"
    if start.startswith(_ZIP):
        if suffix in (".docx", ".docm") or b"word/document.xml" in start:
            return "Word file"
        if suffix in (".xlsx", ".xlsm") or b"xl/workbook.xml" in start:
            return "workbook"
    if start.startswith(_OLD_OFFICE) and suffix in (".docx", ".xlsx", ".doc", ".xls"):
        raise InvalidRequest(
            f"{path} is a binary file: it has a password, or the format of Office 2003. "
            "Ask for a copy as .docx or .xlsx, without a password."
        )
    return "notebook" if suffix == ".ipynb" else None


def read(request: dict[str, Any]) -> dict[str, Any]:
    """Answer with the `text` and `data` of one page of results, or with a `refusal`."""
    workspace = Workspace.from_json(request["workspace"])
    path, kind, first, limit = (request[key] for key in ("path", "kind", "first", "limit"))
    try:
        with workspace.open(path) as file:
            if kind == "PDF":
                text, data = _pdf(path, file, first, limit)
            else:
                readers = {"Word file": _word, "notebook": _notebook}
                blocks = readers[kind](file) if kind in readers else _workbook(file, request["sheet"])
                lines = (clipped(f"{line}\n") for block in blocks for line in block.split("\n"))
                text, data = page_of(path, lines, first, limit)
    except AgentEvolverError as error:
        return {"refusal": error.message}
    except MemoryError:
        raise
    except Exception as error:  # Each library has many ways to say that a file is damaged.
        cause = ascii(error)[:200]
        return {"refusal": f"{path} is damaged, or is not a {kind}: {cause}", "damaged": True}
    return {"text": text.encode(errors="replace").decode(), "data": data}


def _pdf(path: str, file: BinaryIO, first: int, limit: int) -> tuple[str, dict[str, object]]:
    """Here `first` and `limit` count pages, so that reading on never extracts the earlier ones again."""
    from pypdf import PdfReader

    reader = PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidRequest(f"{path} needs a password. Ask for a copy without one.")
    if first > (count := len(reader.pages)):
        raise InvalidRequest(f"{path} has only {count} pages. In a PDF, `offset` counts pages.")
    shown: list[str] = []
    any_clipped = False
    for number in range(first, min(first + limit, count + 1)):
        text, left_out = clipped(_pdf_page(reader.pages[number - 1]))
        if shown and sum(map(len, shown)) + len(text) > PAGE_CHARS:
            break
        any_clipped = any_clipped or left_out > 0
        rest = f"[{left_out:,} more characters on this page]" if left_out else ""
        shown.append(f"[Page {number} of {count}]\n{text}{rest}\n")
    following = after if (after := first + len(shown)) <= count else None
    ending = f"[Pages {first} to {after - 1}. Continue with offset={after}.]" if following else ""
    data = {"path": path, "offset": first, "pages": count, "next_offset": following, "clipped": any_clipped}
    return "".join(shown) + ending, dict(data)


def _pdf_page(page: Any) -> str:
    # What was typed into a form is not part of the page's text.
    widgets = (each.get_object() for each in page.annotations or ())
    fields = (each if "/T" in each else each.get("/Parent", each).get_object() for each in widgets if each)
    filled = dict.fromkeys(
        f"[Field {each['/T']}: {each['/V']}]" for each in fields if "/T" in each and each.get("/V")
    )
    text = "\n".join([page.extract_text().strip(), *filled]).strip()
    return text or "[This page has no text. It may be a scan or a picture.]"


def _word(file: BinaryIO) -> Iterator[str]:
    import mammoth

    from .word_numbers import with_numbers_as_text

    html = mammoth.convert_to_html(
        with_numbers_as_text(file),
        style_map="comment-reference => sup\np.Title => h1:fresh",
        convert_image=mammoth.images.img_element(lambda image: {"alt": image.alt_text or "picture"}),
    ).value
    yield markdown.convert({"html": html, "url": ""})["text"] or "[It has no text.]"
    yield from _headers_and_footers(file)


def _headers_and_footers(file: BinaryIO) -> Iterator[str]:
    """mammoth leaves these out, and they may hold a letter's only address or date."""
    from xml.etree.ElementTree import fromstring

    with zipfile.ZipFile(file) as archive:
        for name in sorted(archive.namelist(), reverse=True):
            if part := re.fullmatch(r"word/(header|footer)\d*\.xml", name):
                paragraphs = fromstring(archive.read(name)).iterfind(".//{*}p")
                words = ("".join(map(_characters, each.iterfind(".//{*}r/*"))) for each in paragraphs)
                if text := " ".join(" ".join(words).split()):
                    yield f"[Page {part[1]}: {text}]"


def _characters(element: Any) -> str:
    """Return what one part of a run of text shows."""
    shown = {"t": element.text or "", "noBreakHyphen": "-"} | dict.fromkeys(("tab", "ptab", "br", "cr"), " ")
    return shown.get(element.tag.rpartition("}")[2], "")


def _workbook(file: BinaryIO, chosen: str | None) -> Iterator[str]:
    from openpyxl import load_workbook

    values, formulas = (load_workbook(file, read_only=True, data_only=each) for each in (True, False))
    names = [sheet.title for sheet in values.worksheets]
    if not names:
        raise InvalidRequest(
            "The workbook has no sheet that can be read. It may be saved as Strict Open XML. "
            "Ask for a copy as an ordinary Excel workbook."
        )
    wanted = [name for name in names if not chosen or name.casefold() == chosen.casefold()]
    if not wanted:
        raise InvalidRequest(f"There is no sheet {chosen!r}. The sheets are: {', '.join(names)}.")
    stale = _awaits_calculation(file)
    if len(wanted) > 1:
        yield f"[Sheets: {', '.join(names)}. Give `sheet` to read only one.]"
    for name in wanted:
        hidden = " (hidden)" * (values[name].sheet_state != "visible")
        yield f"[Sheet {name}{hidden}: each row's number, then its cells from column A as CSV]"
        yield from _rows(values[name], formulas[name], stale=stale)


def _awaits_calculation(file: BinaryIO) -> bool:
    """openpyxl cannot tell, since it takes this attribute for true where it is absent."""
    with zipfile.ZipFile(file) as archive, suppress(KeyError):
        return bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))
    return False


def _rows(values: Any, formulas: Any, *, stale: bool) -> Iterator[str]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    for number, (row, written) in enumerate(zip(values.rows, formulas.values, strict=True), 1):
        cells = [_cell(cell, formula, stale=stale) for cell, formula in zip(row, written, strict=True)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            csv.writer(line := io.StringIO()).writerow(cells)
            yield f"{number}: {line.getvalue()[:-2]}"


def _cell(cell: Any, formula: Any, *, stale: bool) -> str:
    written = str(getattr(formula, "text", formula) or "")
    if stale and written.startswith("=") and cell.value == 0:
        return written  # XlsxWriter, which pandas uses, saves 0 as the result of every formula.
    match cell.value:
        case None:
            # A formula has no result until a spreadsheet program has saved the file.
            return "" if cell.data_type == "str" else written
        case bool(value):
            return str(value).upper()
        case datetime.datetime() as moment:
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.timedelta() as length:
            hours, rest = divmod(abs(length), datetime.timedelta(hours=1))
            return "-" * (length.days < 0) + str(hours) + str(rest).removeprefix("0")
        case str(text):
            return re.sub("_x000D_\n?", "\n", text)  # As Excel saves a carriage return.
        case int(number) | float(number) if re.fullmatch(r"[#0.,]+ ?%", cell.number_format):
            return f"{number * 100:.15g}%"
        case int(number) if re.fullmatch("0+", cell.number_format):
            return str(number).zfill(len(cell.number_format))  # As postal codes are kept.
        case float(number):
            return f"{number:.15g}"
        case value:
            return str(value)


def _notebook(file: BinaryIO) -> Iterator[str]:
    cells = json.loads(decode_text(file.read()))["cells"]
    yield "[A notebook. To see its JSON, which is what edit_file changes, give encoding=utf-8.]"
    for number, cell in enumerate(cells, 1):
        yield f"[Cell {number}: {cell['cell_type']}]"
        yield "".join(cell["source"]).removesuffix("\n")
        for output in cell.get("outputs", ()):
            text = _COLOUR.sub("", _output(output)).removesuffix("\n")
            if (left_out := len(text) - MAX_OUTPUT_CHARS) > 0:
                half = MAX_OUTPUT_CHARS // 2
                text = f"{text[:half]}[{left_out:,} characters left out]{text[-half:]}"
            yield f"[Output]\n{text}"


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return "\n".join(output.get("traceback") or [f"{output['ename']}: {output['evalue']}"])
    data = output.get("data", {})
    text = "".join(output.get("text") or data.get("text/markdown") or data.get("text/plain", ""))
    others = (f"[{kind}, not shown]" for kind in data if kind.startswith("image/") or not text)
    return "\n".join(filter(None, chain([text], others)))
