"""A web page as Markdown. This runs in a sandbox worker, since a hostile page can keep a parser busy."""

import re
from contextlib import suppress
from urllib.parse import urljoin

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
    try:
        text = MarkdownConverter(
            heading_style=ATX, escape_underscores=False, escape_asterisks=False
        ).convert_soup(page)
    except RecursionError:
        text = page.get_text("\n", strip=True)
    return {"title": title, "text": text.strip()}
