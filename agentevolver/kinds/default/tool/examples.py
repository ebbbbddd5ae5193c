"""Finding a case among the examples of a request, as in `leap_year(1900) -> False` or "1900 gives false"."""

import re

from agentevolver.component import Json, canonical

MAX_EXAMPLE_CHARS = 1000
_SIGNS = r"[\s)#:=>→➞]"
_WORDS = "should|must|returns?|gives?|becomes?|is|be|the|output"
_LEADS_TO = rf"{_SIGNS}++(?:(?:{_WORDS}){_SIGNS}++)*"


def is_example(request: str, body: Json) -> bool:
    """Whether the request spells out these arguments, and then this answer."""
    if not body["arguments"] or body.keys() - {"tolerance"} != {"arguments", "expect"}:
        return False
    if len(canonical(body)) > MAX_EXAMPLE_CHARS:
        return False
    given = r"\s*,\s*".join(
        rf"(?:{re.escape(name)}\s*[=:]\s*)?{_written(value)}" for name, value in body["arguments"].items()
    )
    return re.search(f"{given}{_LEADS_TO}{_written(body['expect'])}", request.replace("->", "→")) is not None


def _written(value: object) -> str:
    """Return a pattern for a value, in JSON or in Python."""
    match value:
        case str():
            return f"[\"']{re.escape(value)}[\"']"
        case list():
            return r"[\[(]\s*" + r"\s*,\s*".join(map(_written, value)) + r"\s*[\])]"
        case dict():
            items = (rf"{_written(key)}\s*:\s*{_written(each)}" for key, each in value.items())
            return r"\{\s*" + r"\s*,\s*".join(items) + r"\s*\}"
        case bool() | None:
            return rf"\b(?i:{value}|{canonical(value)})\b"
    return rf"(?<![\w.-]){re.escape(str(value))}(?:\.0)?(?!\w|\.\d)"
