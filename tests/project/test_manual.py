"""What DOC-STANDARD.md asks of every page: links that lead somewhere, code that runs, records in shape."""

import ast
import json
import re
import tomllib
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from agentevolver.cli.server import build
from tests.support.docs import ROOT, written_blocks
from tests.support.examples import blocks_taken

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


def blocks(page):
    """Yield each fenced block's language, and its number among those of that language."""
    seen = Counter()
    for token in parse(page):
        if token.type == "fence":
            yield token.info, seen[token.info]
            seen[token.info] += 1


def test_a_test_takes_every_block_of_the_readme_and_the_recipes_and_all_python_in_the_manual():
    """tests/support/examples.py then fails the test's file unless the block was executed."""
    tests = [path for path in own_files() if path.match("test_*.py")]
    taken = {block[1:] for path in tests for block in blocks_taken((ROOT / path).read_text(encoding="utf-8"))}
    wanted = [
        (page.as_posix(), language, number)
        for page in PAGES
        for language, number in blocks(page)
        if page.parts[0] in ("README.md", "cookbook") or (page.parts[0], language) == ("docs", "python")
    ]

    unrun = ["code_blocks({!r}, {!r})[{}]".format(*block) for block in wanted if block not in taken]

    assert wanted
    assert not unrun, f"No test runs {', '.join(unrun)}"


@pytest.mark.parametrize(
    ("language", "read"), [("python", ast.parse), ("json", json.loads), ("toml", tomllib.loads)]
)
def test_every_block_is_well_formed_even_if_only_a_slow_test_runs_it(language, read):
    for page in PAGES:
        for block in written_blocks(page, language):
            try:
                read(block)
            except (SyntaxError, ValueError) as error:
                pytest.fail(f"{page}: {error}\n{block}")


def spans(tokens):
    """Yield inline code and shell blocks."""
    for token in tokens:
        if token.type == "code_inline" or token.info in ("sh", "console"):
            yield token.content
        yield from spans(token.children or ())


def test_every_source_file_and_test_that_the_pages_for_developers_name_exists():
    files = [path for path in own_files() if path.suffix == ".py"]
    tests = "".join((ROOT / path).read_text(encoding="utf-8") for path in files if path.parts[0] == "tests")
    named = [
        (page, span)
        for page in PAGES
        if page.name in ("README.md", "CONTRIBUTING.md", "architecture.md") or page.parts[0] in SECTIONS
        for span in spans(parse(page))
        if re.fullmatch(r"[\w/]+\.py|test_\w+", span)
    ]

    def exists(page, name):
        if not name.endswith(".py"):
            return f"def {name}(" in tests
        below = page.parent if page.name == "README.md" else ""
        return any(path.match(name) and path.is_relative_to(below) for path in files)

    missing = [f"{page}: {name}" for page, name in named if not exists(page, name)]

    assert named
    assert not missing, f"These do not exist: {'; '.join(missing)}"


def fault_in_command(command, words):
    """Return why the command line would refuse these words, without running anything."""
    shared = command.params
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        name, *words = words
        if (command := command.commands.get(name)) is None:
            return f"no command {name}"
    options = {name for each in (*shared, *command.params) for name in (*each.opts, *each.secondary_opts)}
    flags = (word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word))
    return next((f"no option {flag}" for flag in flags if flag not in {*options, "--help"}), None)


def test_every_command_and_option_that_a_page_shows_exists():
    cli = get_command(build())
    shown = [
        (page, line)
        for page in PAGES
        if page.as_posix() != "docs/cli.md"  # It is generated, and has placeholders.
        for span in spans(parse(page))
        for line in re.findall(r"(?<![\w./@-])agentevolver ((?:[a-z]|--)[^#|<>\n…]*)", span)
        if (page.as_posix(), line) != ("cookbook/module.md", "notes list")  # The recipe adds it.
    ]

    wrong = [
        f"{page}: {line}: {fault}" for page, line in shown if (fault := fault_in_command(cli, line.split()))
    ]

    assert shown
    assert not wrong, "; ".join(wrong)


def test_the_readme_leads_to_every_page_and_names_every_extra():
    (readme,) = (page for page in PAGES if page.as_posix() == "README.md")
    pages = {page.as_posix() for page in PAGES if page.parts[0] == "docs"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    assert pages - {urlsplit(link).path for link in links(parse(readme))} == set()
    assert project["optional-dependencies"].keys() - set(spans(parse(readme))) == {"dev"}
