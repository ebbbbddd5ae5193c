"""A component as plain files: what people edit, keep in git, and carry between homes."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError

from agentevolver.capability import (
    AgentEvolverError,
    Conflict,
    Forbidden,
    InvalidRequest,
    Kind,
    NotFound,
    TooLarge,
    describe_invalid,
)
from agentevolver.component import (
    CASES,
    DETAILS,
    ENTRY_FILES,
    FILE_KEYS,
    HELD_OUT,
    IGNORED_FILES,
    MAX_ALL_FILES_BYTES,
    MAX_CASE_FILE_BYTES,
    MAX_VERSION_BYTES,
    Grants,
    Json,
    Proposal,
    Record,
    StoredFile,
    is_metadata,
    source_files,
    stored,
)
from agentevolver.config import decode_text
from agentevolver.gate import MAX_CASES_BYTES
from agentevolver.kinds import read_block
from agentevolver.workspace import Workspace

MAX_COMPONENTS = 500
_SUFFIXES: dict[str, Kind] = {".py": "tool", ".md": "skill", ".yaml": "agent", ".yml": "agent"}


class Details(Record):
    """What `component.json` may say: whatever was declared with a version and is not in its files."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    description: str | None = None
    mutates: bool | None = None
    grants: Grants = Grants()


@dataclass(frozen=True, slots=True)
class Bundle:
    """One component, read from disk."""

    proposal: Proposal
    held_out: list[Json]


def component_folders(root: Path) -> list[Path]:
    """Return `root` if it holds a component, and otherwise the folders in it."""
    if not os.path.isdir(root) or any(os.path.exists(root / entry) for entry in ENTRY_FILES.values()):
        return [root]
    return subfolders(root) or [root]


def subfolders(root: Path) -> list[Path]:
    found = list(filter(os.path.isdir, _contents(root)))
    if len(found) > MAX_COMPONENTS:
        raise TooLarge(f"{root} holds more than {MAX_COMPONENTS} folders.")
    return found


def in_order_of_use(folders: Sequence[Path], home: Path) -> list[Path]:
    """Return the folders with each after those whose tools it uses, since the gate needs those first."""
    named = {folder.name: folder for folder in folders}
    needs = {folder: [named[name] for name in _uses(folder, home) if name in named] for folder in folders}
    try:
        return [*TopologicalSorter(needs).static_order()]
    except CycleError:  # The gate says what is wrong.
        return [*folders]


def _uses(folder: Path, home: Path) -> tuple[str, ...]:
    for kind in ("environment", "tool"):
        with suppress(AgentEvolverError, OSError):  # Any fault is reported when the folder is read whole.
            source = Workspace(folder, home).read(ENTRY_FILES[kind], max_bytes=MAX_VERSION_BYTES)
            return read_block(decode_text(source)).uses
    return ()


def loose_files(root: Path) -> list[Path]:
    """Return the files in `root` that look like components which were given no folder."""
    files = filter(os.path.isfile, _contents(root))
    named = (path for path in files if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme")
    return list(named)[:MAX_COMPONENTS]


def _contents(root: Path) -> list[Path]:
    return sorted(
        path for path in root.glob("*") if path.name.isprintable() and not IGNORED_FILES.fullmatch(path.name)
    )


def read_bundle(path: Path, home: Path, *, kind: Kind | None = None, name: str | None = None) -> Bundle:
    """Read a component's folder, or a lone file with the cases beside it. No link may lead out of it."""
    path = Path(os.path.abspath(path))
    if not os.path.exists(path):
        raise NotFound(f"{path} does not exist.")
    lone = not path.is_dir()
    folder = Workspace(path.parent if lone else path, home)
    if lone:
        kind = kind or _kind_of([path.name]) or _SUFFIXES.get(path.suffix.lower())
        names = {ENTRY_FILES[kind]: path.name} if kind else {}
    else:
        names = source_files(folder)
        kind = kind or _kind_of([*names])
    if kind is None or ENTRY_FILES[kind] not in names:
        wanted = ENTRY_FILES[kind] if kind else f"one of {', '.join(ENTRY_FILES.values())}"
        raise InvalidRequest(f"{path} is no component: it needs {wanted}.")
    # On a volume that minds case, `Cases.JSON` would otherwise be passed over in silence.
    beside = {each.name.casefold(): each.name for each in folder.entries()}
    try:
        details = Details.model_validate(_json(folder, beside.get(DETAILS, DETAILS), {}))
    except ValidationError as error:
        raise InvalidRequest(f"{DETAILS}: {describe_invalid(error)}.") from None
    named = (path.parent.name if path.name == ENTRY_FILES[kind] else path.stem) if lone else path.name
    proposal = Proposal.model_construct(
        kind=kind,
        name=name or details.name or named,
        files={
            each: decode_text(folder.read(file, max_bytes=MAX_VERSION_BYTES)) for each, file in names.items()
        },
        cases=_cases(folder, beside.get(CASES, CASES)),
        description=details.description,
        mutates=details.mutates,
        grants=details.grants,
    )
    return Bundle(proposal, _cases(folder, beside.get(HELD_OUT, HELD_OUT)))


def read_cases(path: Path, home: Path) -> list[Json]:
    """Return the cases in one file, which must have some."""
    if not os.path.isfile(path):
        raise NotFound(f"There is no file {path}.")
    if cases := _cases(Workspace(path.resolve().parent, home), path.resolve().name):
        return cases
    raise InvalidRequest(f"{path} holds no case.")


def write_folder(path: Path, home: Path, files: Mapping[str, str | bytes], *, replace: bool) -> list[str]:
    """Write what `laid_out` returned. Nothing is deleted: return the other files that a reader would take."""
    try:
        path.mkdir(parents=True, exist_ok=replace)
    except FileExistsError:
        raise Conflict(
            f"{path} exists already, and was left as it is. Overwrite it with --replace."
        ) from None
    except OSError as error:
        raise InvalidRequest(f"Cannot write {path}: {error.strerror}.") from None
    folder = Workspace(path, home)
    for name, content in files.items():
        folder.write(name, content.encode() if isinstance(content, str) else content)
    evidence = (each.name for each in folder.entries() if is_metadata(each.name))
    return [name for name in (*source_files(folder), *evidence) if name not in files]


def _cases(folder: Workspace, name: str) -> list[Json]:
    """Return the cases in a file, if there is one, with the files that come `from` beside it copied in."""
    cases = _json(folder, name, [])
    if not (isinstance(cases, list) and all(isinstance(case, dict) for case in cases)):
        raise InvalidRequest(f"{name} must hold a list of cases, as in [{{…}}, {{…}}].")
    room, copies = MAX_ALL_FILES_BYTES, dict[str, StoredFile]()
    for files, file, source in _file_references(cases):
        if source in copies:
            files[file] = copies[source]
            continue
        try:
            data = folder.read(source, max_bytes=MAX_CASE_FILE_BYTES)
        except (NotFound, Forbidden):
            raise NotFound(f"{name} takes {source!r}, which is not a file inside {folder.root}.") from None
        if (room := room - len(data)) < 0:
            raise TooLarge(f"Cases may bring at most {MAX_ALL_FILES_BYTES:,} bytes of files at a time.")
        files[file] = copies[source] = stored(data)
    return cases


def laid_out(
    files: Mapping[str, str], details: Details, cases: Sequence[Json], held_out: Sequence[Json]
) -> dict[str, str]:
    """Return the folder that `read_bundle` reads back as the same version."""
    if clash := next(filter(is_metadata, files), None):
        raise InvalidRequest(f"It has a file of its own named {clash}, where a folder keeps the cases.")
    beside = {
        CASES: cases,
        HELD_OUT: held_out,
        DETAILS: details.model_dump(mode="json", exclude_defaults=True),
    }
    return {**files} | {
        name: json.dumps(value, indent=2, ensure_ascii=False) + "\n"
        for name, value in beside.items()
        if value
    }


def _kind_of(names: Sequence[str]) -> Kind | None:
    return next((kind for kind, entry in ENTRY_FILES.items() if entry in names), None)


def _json(folder: Workspace, name: str, missing: object) -> Any:
    try:
        text = decode_text(folder.read(name, max_bytes=MAX_CASES_BYTES))
    except NotFound:
        return missing
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"{name}, line {error.lineno}, is not JSON: {_cause(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"{name} cannot be read: {error}.") from None


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest.strip():
        return "the file ends too early" if before else "the file is empty"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "remove the Markdown fence around it"
    if rest[0] in "'‘’“”":
        return f'write straight double quotes (") in place of {rest[0]}'
    # Python 3.13 points at a trailing comma, and earlier versions at the bracket after it.
    if trailing := re.match(r",\s*([]}])", before[-1:] + rest) or re.match(r",\s*([]}])", rest):
        return f"remove the comma before {trailing[1]}"
    return f"{error.msg.removesuffix(' at').lower()} at {rest[:20]!r}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"an object has the key {key[:40]!r} twice")
        found[key] = value
    return found


def _no_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON number")


def _file_references(cases: Sequence[Json]) -> Iterator[tuple[Json, str, str]]:
    for files in (case.get(key) for case in cases for key in FILE_KEYS):
        for name, content in files.items() if isinstance(files, dict) else ():
            match content:
                case {"from": str(source), **rest} if not rest and isinstance(files, dict):
                    yield files, name, source
