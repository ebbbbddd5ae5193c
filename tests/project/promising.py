"""Recording promises, and telling an addition from a break. `make generate` runs this.

A line of `promises/*.txt` is a subject, an aspect and a list. The aspect says how the list may change:

    is      not at all
    has     it may grow: names, members, flags, and the fields that are always sent
    begins  it may grow at its end: positional arguments
    needs   it may shrink: what a caller must give
    takes   it may grow or widen: the types and values that are accepted
    gives   it may shrink or narrow: the types that are sent
    limits  each may loosen or go

An empty list is not written. Once a subject is recorded, a missing aspect therefore means an empty one.

A break is recorded only if the changelog announces it, as CONTRIBUTING.md describes.
"""

import json
import re
from pathlib import Path

from .surfaces import SURFACES

FOLDER = Path(__file__).with_name("promises")
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"


def offered(surface):
    return {(subject, aspect): values for subject, aspect, values in SURFACES[surface]() if values}


def recorded(surface):
    path, promises = FOLDER / f"{surface}.txt", {}
    for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
        head, _, values = line.partition(": ")
        subject, _, aspect = head.rpartition(" ")
        promises[subject, aspect] = json.loads(values)
    return promises


def announced(changelog):
    """Return the subjects that the unreleased section says it breaks, in an item that goes on to say more."""
    unreleased = changelog.partition("\n## Unreleased\n")[2].partition("\n## ")[0]
    headings = re.findall(r"^- \*\*Breaks ((?:`[^`]+`[^`*]*)+)\*\*(?: |\n  )\S", unreleased, re.MULTILINE)
    return {subject for heading in headings for subject in re.findall(r"`([^`]+)`", heading)}


def broken(old, new, accepted=()):
    """Return what a change from `old` to `new` takes away, by subject and aspect, unless it is accepted."""
    known = {subject for subject, _ in old}
    present = {subject for subject, _ in new}
    parts_of_removed = tuple(each + joint for each in set(accepted) & (known - present) for joint in " .([")
    found = {}
    for key in sorted(old.keys() | new.keys()):
        (subject, aspect), before, now = key, old.get(key, []), new.get(key, [])
        if subject not in known or subject in accepted:
            continue
        if subject not in present:
            if not subject.startswith(parts_of_removed):
                found[key] = f"{subject} is gone"
        elif not _keeps(aspect, before, now):
            lost, added = ([each for each in a if each not in b] for a, b in ((before, now), (now, before)))
            change = f"lost {lost} and gained {added}" if lost or added else f"changed from {before} to {now}"
            found[key] = f"`{subject} {aspect}` {change}"
    return found


def _keeps(aspect, before, now):
    match aspect:
        case "is":
            return before == now
        case "begins":
            return now[: len(before)] == before
        case "has":
            return set(before) <= set(now)
        case "needs":
            return set(now) <= set(before)
        case "takes":
            return all(_covers(now, each) for each in before)
        case "gives":
            return all(_covers(before, each) for each in now)
        case "limits":
            return all(any(_allows(limit, each) for each in before) for limit in now)
    raise ValueError(f"{aspect!r} is not an aspect.")


def _covers(forms, form):
    wider = "number" if form == "integer" else "string" if form.startswith("=") else form
    return bool({form, wider, "anything"} & set(forms))


def _allows(limit, earlier):
    (name, _, now), (earlier_name, _, before) = limit.partition("="), earlier.partition("=")
    if name != earlier_name or now == before:
        return name == earlier_name
    if "max" in name.lower():
        return float(now) > float(before)
    return "min" in name.lower() and float(now) < float(before)


def updated(old, new, accepted=()):
    """Return `new`, except that whatever it breaks stays as it was promised, unless that is accepted."""
    breaks = broken(old, new, accepted)
    return {key: values for key, values in new.items() if key not in breaks} | {
        key: old[key] for key in breaks if key in old
    }


def record(surface):
    accepted = announced(CHANGELOG.read_text(encoding="utf-8"))
    promises = updated(recorded(surface), offered(surface), accepted)
    lines = (f"{' '.join(key)}: {json.dumps(values)}\n" for key, values in sorted(promises.items()))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{surface}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    for name in SURFACES:
        record(name)
