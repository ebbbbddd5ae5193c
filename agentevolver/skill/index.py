"""Telling a model which skills there are: every name, as many descriptions as fit, and a search."""

import re
from collections.abc import Callable, Sequence

from .types import Skill

MAX_LINE_CHARS = 300
MAX_MATCHES = 10
MAX_SUGGESTIONS = 5
MAX_NAMES_CHARS = 16_000
MAX_QUERY_CHARS = 2000
MIN_REQUEST_WORD_CHARS = 3


def index(skills: Sequence[Skill], max_chars: int) -> str:
    """Describe the skills that fit, in order, and name the others. It is the same for every request."""
    if not skills:
        return ""
    described = _described(skills, max_chars)
    named = _fitting(skills[len(described) :], _label, MAX_NAMES_CHARS)
    lines = ["Skills (load one before such work):", *described]
    if named:
        lines.append(f"By name only: {', '.join(named)}")
    if left := len(skills) - len(described) - len(named):
        lines.append(f"{left} more: give the skill tool a few words to search them.")
    return "\n".join(lines)


def suggestions(skills: Sequence[Skill], max_chars: int, request: str) -> str:
    """Describe those that match a request best, of the skills that `index` does not describe."""
    described = _described(skills, max_chars)
    if len(described) == len(skills):
        return ""
    words = [each for each in _words(request) if len(each) >= MIN_REQUEST_WORD_CHARS or not each.isascii()]
    known = {skill.name for skill in skills[: len(described)]}
    best = [skill for skill in _ranked(skills, words) if skill.name not in known][:MAX_SUGGESTIONS]
    lines = _fitting(best, entry, max_chars // 2)
    return "\n".join(["Skills that may suit this request:", *lines]) if lines else ""


def entry(skill: Skill) -> str:
    line = f"- {_label(skill)}: {skill.description}"
    return line if len(line) <= MAX_LINE_CHARS else f"{line[: MAX_LINE_CHARS - 1]}…"


def search(skills: Sequence[Skill], query: str) -> list[Skill]:
    """Return the best matches, or the first skills for an empty query."""
    return (_ranked(skills, _words(query)) if query.strip() else [*skills])[:MAX_MATCHES]


def _label(skill: Skill) -> str:
    return f"{skill.name} (from the workspace)" if skill.source == "workspace" else skill.name


def _described(skills: Sequence[Skill], max_chars: int) -> list[str]:
    """Where they do not all fit, half of the room is left for `suggestions`."""
    lines = _fitting(skills, entry, max_chars)
    return lines if len(lines) == len(skills) else _fitting(skills, entry, max_chars // 2)


def _fitting(skills: Sequence[Skill], worded: Callable[[Skill], str], max_chars: int) -> list[str]:
    lines = []
    for line in map(worded, skills):
        max_chars -= len(line) + 1
        if max_chars < 0:
            break
        lines.append(line)
    return lines


def _words(text: str) -> list[str]:
    """Return the words without a final s, so that each matches both its singular and its plural."""
    words = re.findall(r"[^\W_]+", text[:MAX_QUERY_CHARS].casefold())
    return sorted({word.removesuffix("s") if len(word) > 3 else word for word in words})


def _ranked(skills: Sequence[Skill], words: Sequence[str]) -> list[Skill]:
    """Return those that match, best first. A word counts for more in the name, and when it is rare."""
    texts = {skill.name: f"{skill.name} {skill.description}".casefold() for skill in skills}
    scores = dict.fromkeys(texts, 0.0)
    for word in words:
        matching = [name for name, text in texts.items() if word in text]
        for name in matching:
            scores[name] += (2 if word in name else 1) / len(matching)
    return sorted((skill for skill in skills if scores[skill.name]), key=lambda skill: -scores[skill.name])
