"""The numbers of a Word file's clauses and headings, such as 3.2 or (b).

A file does not hold them: Word counts them as it shows the text. mammoth would begin again at 1 after every
plain paragraph, so they are written into the text before it reads the file.
"""

import io
import re
import zipfile
from collections import defaultdict
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

_DOCUMENT, _NUMBERING, _STYLES = (f"word/{name}.xml" for name in ("document", "numbering", "styles"))
_ROMAN = (
    *(("m", 1000), ("cm", 900), ("d", 500), ("cd", 400), ("c", 100), ("xc", 90)),
    *(("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1)),
)


def with_numbers_as_text(file: BinaryIO) -> BinaryIO:
    """Return a copy in which each numbered paragraph is a plain one that begins with its number."""
    copy = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy, "w") as target:
        parts = {name: source.read(name) for name in source.namelist() if name.endswith((".xml", ".rels"))}
        if _DOCUMENT in parts and _NUMBERING in parts:
            document = fromstring(parts[_DOCUMENT])
            lists = _Lists(fromstring(parts[_NUMBERING]), fromstring(parts.get(_STYLES, b"<styles/>")))
            for paragraph in _shown_paragraphs(document):
                if (label := lists.count(paragraph)) is not None:
                    _begin_with(paragraph, label)
            parts[_DOCUMENT] = tostring(document)
        for name, data in parts.items():
            target.writestr(name, data)
    return copy


class _Lists:
    """Every list of one document, and how far each has counted."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._lists = _by(numbering, "num", "numId")
        self._definitions = _by(numbering, "abstractNum", "abstractNumId")
        self._linked = {_value(each, "styleLink"): each for each in self._definitions.values()}
        self._styles = _by(styles, "style", "styleId")
        # Lists with one definition go on from each other, unless the later one sets its own start.
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[Element, int]] = set()

    def count(self, paragraph: Element) -> str | None:
        """Count a paragraph and return its label, or `None` if it has a bullet or is in no list."""
        depth = int(self._setting(paragraph, "ilvl") or 0)
        own = self._lists.get(self._setting(paragraph, "numId"))
        if own is None or (definition := self._definitions.get(_value(own, "abstractNumId"))) is None:
            return None
        if link := _value(definition, "numStyleLink"):
            definition = self._linked.get(link, definition)
        levels = _by(definition, "lvl", "ilvl") | _by(own, "lvlOverride/{*}lvl", "ilvl")
        if (level := levels.get(str(depth))) is None:
            return None

        counts = self._counts[definition]
        for deeper in [each for each in counts if each > depth]:
            if _value(levels.get(str(deeper)), "lvlRestart") != "0":
                del counts[deeper]
        for above in range(depth + 1):
            restart = _value(_by(own, "lvlOverride", "ilvl").get(str(above)), "startOverride")
            if above not in counts or (restart and above == depth and (own, depth) not in self._begun):
                counts[above] = int(restart or _value(levels.get(str(above)), "start") or 0)
            elif above == depth:
                counts[depth] += 1
        self._begun.add((own, depth))
        if _value(level, "numFmt") == "bullet":
            return None

        def written(mark: re.Match[str]) -> str:
            at, only_digits = int(mark[1]) - 1, level.find("{*}isLgl") is not None
            return _in_format(counts.get(at, 0), "" if only_digits else _value(levels.get(str(at)), "numFmt"))

        return re.sub("%([1-9])", written, _value(level, "lvlText"))

    def _setting(self, paragraph: Element, name: str) -> str:
        """Return what the paragraph says of its list, or else the nearest of its styles that does."""
        path, style_id, seen = f"pPr/{{*}}numPr/{{*}}{name}", _value(paragraph, "pPr/{*}pStyle"), set()
        found = _value(paragraph, path)
        while not found and style_id not in seen and (style := self._styles.get(style_id)) is not None:
            seen.add(style_id)
            found, style_id = _value(style, path), _value(style, "basedOn")
        return found


def _shown_paragraphs(document: Element) -> list[Element]:
    """A text box is saved twice, and mammoth reads its fallback. A tracked deletion has no number."""
    doubled = {*document.iterfind(".//{*}Choice//{*}p")}
    paragraphs = document.iterfind(".//{*}p")
    return [each for each in paragraphs if each not in doubled and each.find("{*}pPr/{*}rPr/{*}del") is None]


def _begin_with(paragraph: Element, label: str) -> None:
    space = paragraph.tag.removesuffix("p")
    for properties in paragraph.findall("{*}pPr"):
        properties[:] = [each for each in properties if each.tag != f"{space}numPr"]
        no_list = SubElement(properties, f"{space}numPr")
        for name in ("ilvl", "numId"):
            SubElement(no_list, space + name, {f"{space}val": "0"})
    paragraph.insert(0, run := Element(f"{space}r"))
    SubElement(run, f"{space}t").text = label and f"{label} "


def _in_format(number: int, form: str) -> str:
    if form.endswith("Letter") and number > 0:
        rounds, place = divmod(number - 1, 26)
        text = chr(ord("a") + place) * (rounds + 1)
    elif form.endswith("Roman") and number > 0:
        text = ""
        for letters, worth in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    else:
        text = {"none": "", "decimalZero": f"{number:02}"}.get(form, str(number))
    return text.upper() if form.startswith("upper") else text


def _by(parent: Element, path: str, key: str) -> dict[str, Element]:
    return {_attribute(each, key): each for each in parent.iterfind(f"{{*}}{path}")}


def _value(parent: Element | None, path: str) -> str:
    child = None if parent is None else parent.find(f"{{*}}{path}")
    return "" if child is None else _attribute(child, "val")


def _attribute(element: Element, name: str) -> str:
    return element.get(f"{element.tag.rpartition('}')[0]}}}{name}", "")
