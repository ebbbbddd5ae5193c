"""Telling a model which skills there are: a bounded list, and a search for the rest."""

import re
from collections.abc import Sequence

from .types import Skill

MAX_LINE_CHARS = 300
MAX_MATCHES = 10


def index(skills: Sequence[Skill], max_chars: int) -> str:
    """List as many skills as fit, in order, and count the others."""
    if not skills:
        return ""
    lines = ["Skills (load one before such work):"]
    for shown, skill in enumerate(skills):
        line = entry(skill)
        max_chars -= len(line) + 1
        if max_chars < 0:
            lines.append(f"{len(skills) - shown} more: give the skill tool a few words to search them.")
            break
        lines.append(line)
    return "\n".join(lines)


def entry(skill: Skill) -> str:
    origin = " (from the workspace)" if skill.source == "workspace" else ""
    line = f"- {skill.name}{origin}: {skill.description}"
    return line if len(line) <= MAX_LINE_CHARS else f"{line[: MAX_LINE_CHARS - 1]}…"


def search(skills: Sequence[Skill], query: str) -> list[Skill]:
    """Return the best matches. A word counts for more when it is in the name, and when it is rare."""
    scores = dict.fromkeys((skill.name for skill in skills), 0.0)
    for word in set(re.findall(r"[^\W_]+", query[:MAX_LINE_CHARS].casefold())):
        matching = [skill for skill in skills if word in f"{skill.name} {skill.description}".casefold()]
        for skill in matching:
            scores[skill.name] += (2 if word in skill.name else 1) / len(matching)
    ranked = sorted(skills, key=lambda skill: -scores[skill.name])
    return [skill for skill in ranked[:MAX_MATCHES] if scores[skill.name] or not query.strip()]
