"""Reading a `SKILL.md` as people really write and save it."""

import json
import re
import unicodedata
from typing import Any

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.config import decode_text

from .types import MAX_SKILL_FILE_BYTES, SKILL_FILE, SkillFile

MAX_FRONTMATTER_CHARS = 16_000
MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
MAX_COMPATIBILITY_CHARS = 500

_FENCE = re.compile(r"^(?:-{3,}|\.{3})[^\S\n]*$", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[^\S\n]*:(.*(?:\n(?![\w-]+[^\S\n]*:).*)*)", re.MULTILINE)
_STANDARD_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


def parse_skill_file(data: bytes, folder: str = "") -> SkillFile:
    """Read a `SKILL.md` that was found in a folder of this name, if in any.

    Raises `InvalidRequest` or `TooLarge`, naming the cause, only if no model could use it.
    """
    if len(data) > MAX_SKILL_FILE_BYTES:
        raise TooLarge(
            f"{SKILL_FILE} is over {MAX_SKILL_FILE_BYTES:,} bytes. Move details into files beside it."
        )
    frontmatter, body = _split(decode_text(data))
    warnings: list[str] = []
    fields = {key.lower(): value for key, value in _fields(frontmatter, warnings).items()}
    description = _line(fields, "description")
    if not description:
        raise InvalidRequest(f"{SKILL_FILE} has no description. Say what the skill does and when to use it.")
    if len(description) > MAX_DESCRIPTION_CHARS:
        warnings.append(f"The description was cut to {MAX_DESCRIPTION_CHARS:,} characters.")
    return SkillFile(
        name=_name(_line(fields, "name"), unicodedata.normalize("NFKC", folder), warnings),
        description=description[:MAX_DESCRIPTION_CHARS],
        body=body.strip("\n").rstrip(),
        compatibility=_line(fields, "compatibility")[:MAX_COMPATIBILITY_CHARS],
        warnings=tuple(warnings),
    )


def with_description(text: str, description: str) -> str:
    """Return a `SKILL.md` with another description, and all else as it was."""
    text = decode_text(text.encode())
    frontmatter, _ = _split(text)
    start = text.index("\n", text.index(text.lstrip()[:3])) + 1
    for field in _FIELD.finditer(frontmatter):
        if field[1].lower() == "description":
            end = field.start() + len(re.sub(r"(\n(#.*)?)+\Z", "", field[0]))
            line = f"description: {json.dumps(description, ensure_ascii=False)}"
            changed = text[: start + field.start()] + line + text[start + end :]
            if parse_skill_file(changed.encode(), "any").description == description:
                return changed
    raise InvalidRequest(f"The description in {SKILL_FILE} could not be replaced. Edit it to: {description}")


def one_line(text: str) -> str:
    kept = (each for each in text if each.isspace() or unicodedata.category(each) not in ("Cc", "Cs"))
    return " ".join("".join(kept).split())


def _split(text: str) -> tuple[str, str]:
    opening, _, rest = text.lstrip().partition("\n")
    if not _FENCE.match(opening):
        raise InvalidRequest(f"{SKILL_FILE} must begin with a line of ---, then its name and description.")
    closing = _FENCE.search(rest, 0, MAX_FRONTMATTER_CHARS)
    if closing is None:
        raise InvalidRequest(
            f"The frontmatter of {SKILL_FILE} has no closing line of --- "
            f"in {MAX_FRONTMATTER_CHARS:,} characters."
        )
    # Text pasted from a web page has no-break spaces, which YAML does not take for spaces.
    return rest[: closing.start()].replace("\xa0", " "), rest[closing.end() :]


def _fields(frontmatter: str, warnings: list[str]) -> dict[str, Any]:
    try:
        fields = _mapping(frontmatter)
    except ValueError as error:
        fields = {key: _field(key, value) for key, value in _FIELD.findall(frontmatter)}
        if not fields:
            raise InvalidRequest(f"The frontmatter of {SKILL_FILE} is not YAML ({error}).") from None
        warnings.append(f"The frontmatter is not YAML ({error}), so it was read as text. Quote its values.")
    else:
        if re.search(r"^description: +[^\s\"'|>].* #", frontmatter, re.MULTILINE):
            warnings.append("YAML takes the description to end at its ` #`. Quote it to keep the rest.")
    return fields


def _field(key: str, written: str) -> Any:
    """Read one field of a broken frontmatter: as YAML if it is, else as the words that it holds."""
    try:
        value = _mapping(f"{key}: {written}").get(key)
    except ValueError:
        value = None
    return value if isinstance(value, str) else re.sub(r"^\s*[|>][+-]?\n", "", written)


def _mapping(text: str) -> dict[str, Any]:
    import yaml

    from agentevolver.config import ShallowBrackets

    class Loader(ShallowBrackets, yaml.BaseLoader):
        """Makes only strings, so `name: 2048` and `name: no` stay as they were written."""

    try:
        value = yaml.load(text, Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 2}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from None
    except (yaml.YAMLError, OverflowError, RecursionError):
        raise ValueError("it has an impossible character, or is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it has no `key: value` lines")
    return value


def _line(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    if not isinstance(value, str):
        raise InvalidRequest(f"The {key} in {SKILL_FILE} must be text. Put it in quotes.")
    return one_line(value)


def _name(written: str, folder: str, warnings: list[str]) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", written or folder).lower())
    name = "-".join(words)[:MAX_NAME_CHARS].rstrip("-")
    if not name:
        raise InvalidRequest(f"{SKILL_FILE} needs a name, of lowercase letters, digits and hyphens.")
    if not written:
        warnings.append("It has no name, so its folder's is used.")
    elif name != unicodedata.normalize("NFKC", written) or not _STANDARD_NAME.fullmatch(name):
        warnings.append(f"A name is up to 64 lowercase letters, digits and hyphens. It is known as {name}.")
    elif folder and name != folder:
        warnings.append(f"Its name differs from its folder's, {folder}.")
    return name
