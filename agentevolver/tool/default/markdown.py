"""A web page as Markdown. This runs in a sandbox worker, since a hostile page can keep a parser busy."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

HANDLER = f"{__name__}:convert"
_NOT_CONTENT = ("head", "script", "style", "noscript", "template", "svg", "iframe", "nav")


def convert(request: dict[str, str]) -> dict[str, str]:
    """Turn `html`, found at `url`, into its `title` and `text`."""
    from bs4 import BeautifulSoup
    from markdownify import ATX, MarkdownConverter

    page = BeautifulSoup(request["html"], "html.parser")
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for element in page.find_all(_NOT_CONTENT):
        # A page that never closes its head has its whole body inside it.
        if not element.find("body"):
            element.extract()
    for tag, attribute in (("a", "href"), ("img", "src")):
        for element in page.find_all(tag):
            target = str(element.attrs.pop(attribute, ""))
            with suppress(ValueError):
                if target and not target.startswith(("data:", "javascript:")):
                    element[attribute] = urljoin(request["url"], target)
    for words in page.find_all(string=re.compile(r"\|")):
        if words.find_parent(("td", "th")):
            words.replace_with(str(words).replace("|", "\\|"))  # Or it would begin another column.
    for table in reversed(page.find_all("table")):
        _fill_under_tall_cells(page, table)
        if table.find_parent(("td", "th")):
            _put_on_one_line(table)
    try:
        text = MarkdownConverter(
            heading_style=ATX, escape_underscores=False, escape_asterisks=False, sup_symbol="^"
        ).convert_soup(page)
    except RecursionError:
        text = page.get_text("\n", strip=True)
    return {"title": title, "text": text.strip()}


def _fill_under_tall_cells(page: "BeautifulSoup", table: "Tag") -> None:
    """Markdown has no cell that spans rows, so those beside it would move into its column."""
    covered_until: dict[int, int] = {}
    rows = (row for row in table.find_all("tr") if row.find_parent("table") is table)
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(("td", "th"), recursive=False):
            while covered_until.get(column, 0) > number:
                cell.insert_before(page.new_tag(cell.name))
                column += 1
            for _ in range(_span(cell, "colspan")):
                covered_until[column] = number + _span(cell, "rowspan")
                column += 1


def _put_on_one_line(table: "Tag") -> None:
    """Markdown has no table inside a cell, so its columns would be taken for the outer table's."""
    for row in table.find_all("tr"):
        for cell in row.find_all(("td", "th"))[1:]:
            cell.insert_before(" \\| ")
        row.insert_before(" [")
        row.insert_after("] ")
    for part in (table, *table.find_all(("caption", "thead", "tbody", "tfoot", "tr", "td", "th"))):
        part.name = "span"


def _span(cell: "Tag", attribute: str) -> int:
    given = str(cell.get(attribute))
    return int(given) if re.fullmatch("[1-9][0-9]{0,2}", given) else 1
