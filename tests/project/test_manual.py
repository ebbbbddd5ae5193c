"""What DOC-STANDARD.md asks of every page: links that lead somewhere, code that runs, records in shape."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.docs import ROOT

from .checkout import own_files

PAGES = [path for path in own_files() if path.suffix == ".md"]
SECTIONS = {
    "decisions": ["Decision", "Why", "Alternatives that lost"],
    "postmortems": ["Mechanism", "Why it was missed", "The guard"],
}


@cache
def parse(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return MarkdownIt().enable("table").parse(re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.S))


def links(tokens):
    for token in tokens:
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href") or token.attrs.get("src", "")
        elif token.type in ("html_block", "html_inline"):
            yield from re.findall(r'\b(?:href|src|srcset)="([^"]*)"', token.content)
        yield from links(token.children or ())


def headings(page):
    """Yield each heading's level and text, and whether anything but another heading follows it."""
    tokens = parse(page)
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            words = (
                each.content for each in tokens[place + 1].children if each.type in ("text", "code_inline")
            )
            following = tokens[place + 3 : place + 4]
            yield token.tag, "".join(words), any(each.tag not in ("h1", "h2") for each in following)


def anchors(page):
    """Yield the anchors that GitHub gives to the headings."""
    seen = Counter()
    for _, text, _ in headings(page):
        slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def fault_of(link, page):
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return None
    target = ((ROOT / page).parent / unquote(parts.path) if parts.path else ROOT / page).resolve()
    if not target.exists() or not target.is_relative_to(ROOT.resolve()):
        return "no such file"
    if parts.fragment and target.suffix == ".md" and unquote(parts.fragment) not in anchors(target):
        return "no such heading"
    return None


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    found = [(page, link) for page in PAGES for link in links(parse(page))]

    broken = [f"{page}: {link}: {fault}" for page, link in found if (fault := fault_of(link, page))]

    assert found
    assert not broken, "; ".join(broken)


@pytest.mark.parametrize("tree", SECTIONS)
def test_every_record_has_a_title_and_its_three_sections_filled_in(tree):
    wanted = [("h2", section, True) for section in SECTIONS[tree]]

    for path in (path for path in own_files() if path.parts[0] == tree):
        assert re.fullmatch(rf"{tree}/[a-z0-9]+(-[a-z0-9]+)*\.md", path.as_posix()), f"Rename {path}"
        outline = [heading for heading in headings(path) if heading[0] in ("h1", "h2")]
        assert [level for level, _, _ in outline[:1]] == ["h1"], f"{path} needs a title"
        assert outline[1:] == wanted, f"{path} needs text under exactly these: {SECTIONS[tree]}"


def test_every_recipe_and_every_page_with_python_is_read_by_a_test_that_runs_code():
    tests = [path for path in own_files() if path.match("test_*.py") and path.parts[1] != "project"]
    sources = [(ROOT / path).read_text(encoding="utf-8") for path in tests]
    runners = "".join(source for source in sources if "code_blocks(" in source)
    with_code = [
        page.as_posix()
        for page in PAGES
        if page.parts[0] == "cookbook"
        or (page.parts[0] in ("docs", "README.md") and any(token.info == "python" for token in parse(page)))
    ]

    unrun = [page for page in with_code if f'"{page}"' not in runners]

    assert with_code
    assert not unrun, f"No test runs the code of {unrun}. See tests/support/docs.py."
