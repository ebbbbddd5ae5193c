"""The files of a version, and the files that a case carries."""

import base64
import binascii
import os
import re
import unicodedata
from collections.abc import Mapping
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from agentevolver.capability import InvalidRequest, Kind, TooLarge
from agentevolver.config import decode_text
from agentevolver.workspace import DirectoryEntry, Workspace

from .text import canonical

MAX_FILES = 64
MAX_VERSION_BYTES = 400_000
MAX_CASE_FILE_BYTES = 50 * 1024 * 1024
MAX_ALL_FILES_BYTES = 4 * MAX_CASE_FILE_BYTES
"""For the different files of the cases that are handed in together."""
MAX_INLINE_BYTES = 64_000
FILE_KEYS = ("files", "expect_files")
MAX_NAME_BYTES = 200
_MAX_ENTRIES = 1000

CASES, HELD_OUT, DETAILS = "cases.json", "held_out.json", "component.json"
SAMPLES = "cases"
"""The folder for files that cases name with `from`. It is no part of the version."""
IGNORED_FILES = re.compile(
    r"\..*|__pycache__|Thumbs\.db|desktop\.ini|#.*#|.*(~|\.(sw[a-p]|tmp|bak|orig|pyc))|4913"
)

StoredFile = str | dict[str, Any]
"""Text, `{"base64": …}`, or for a large one `{"sha256": …, "size_bytes": …}`."""


class LargeFile(dict[str, Any]):
    """Names a file that `CaseFiles` has just stored. It is a class so that JSON cannot pose as one."""


def is_metadata(name: str) -> bool:
    """Whether a path in a component's folder is about the version, and so not one of its files."""
    return name.casefold() in (CASES, HELD_OUT, DETAILS) or name.startswith(f"{SAMPLES}/")


def source_files(workspace: Workspace, path: str = ".") -> dict[str, str]:
    """Find a version's files in a folder. Return their paths in the workspace, by their names in it."""
    root = workspace.relative(path)

    def name(entry: DirectoryEntry) -> str:
        return PurePosixPath(entry.path).relative_to(root).as_posix()

    def wanted(entry: DirectoryEntry) -> bool:
        return not (IGNORED_FILES.fullmatch(entry.name) or is_metadata(name(entry)) or name(entry) == SAMPLES)

    walked = list(islice(workspace.tree(path, enter=wanted), _MAX_ENTRIES))
    found = {name(each): each.path for each in walked if each.kind != "directory" and wanted(each)}
    if len(found) > MAX_FILES or len(walked) == _MAX_ENTRIES:
        raise TooLarge(f"The folder holds more than {MAX_FILES} files. Give the component one of its own.")
    return found


def read_version_files(workspace: Workspace, path: str, entry: str) -> dict[str, str]:
    """Read a folder, or a lone file as `entry`. Each file is opened inside the workspace and read once."""
    paths = source_files(workspace, path) if os.path.isdir(workspace.resolve(path)) else {entry: path}
    return {name: decode_text(_copy(workspace, each, MAX_VERSION_BYTES)) for name, each in paths.items()}


def _copy(workspace: Workspace, path: str, max_bytes: int) -> bytes:
    if workspace.resolve(path).name.startswith(".env"):
        raise InvalidRequest(f"{path} holds secrets, and other people can read a component and its cases.")
    return workspace.read(path, max_bytes=max_bytes)


def checked_version_files(files: Mapping[str, str], entry: str) -> dict[str, str]:
    """Return the files as they are stored, so that how an editor saved them does not change the digest."""
    if len(files) > MAX_FILES:
        raise TooLarge(f"A version may have at most {MAX_FILES} files.")
    if len(canonical(files).encode()) > MAX_VERSION_BYTES:
        raise TooLarge(f"A version's files may hold at most {MAX_VERSION_BYTES:,} bytes together.")
    texts = {
        name: text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        for name, text in sorted(_by_clean_name(files).items())
    }
    if entry not in texts:
        raise InvalidRequest(f"The files must include {entry}.")
    for name, text in texts.items():
        if "\0" in text:
            raise InvalidRequest(f"{name} is not text. A version holds only text files.")
    return texts


def parse_case_files(given: object, workspace: Workspace | None) -> dict[str, StoredFile]:
    """Return a case's files as they are stored, copying in those that come `from` the workspace."""
    return {
        name: content if isinstance(content, LargeFile) else stored(given_content(name, content, workspace))
        for name, content in named_case_files(given).items()
    }


def named_case_files(given: object) -> dict[str, Any]:
    if not isinstance(given, dict) or len(given) > MAX_FILES:
        raise InvalidRequest(f"Files are an object that maps up to {MAX_FILES} paths to their contents.")
    return _by_clean_name(given)


def stored(data: bytes) -> StoredFile:
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    return {"base64": base64.b64encode(data).decode()}


def inline_content(file: StoredFile) -> bytes:
    return file.encode() if isinstance(file, str) else base64.b64decode(file["base64"])


def hash_of(file: object) -> str | None:
    """Return the hash by which a case names a large file, or `None` if it holds the file itself."""
    match file:
        case {"sha256": str(sha256)} if re.fullmatch("[0-9a-f]{64}", sha256):
            return sha256
    return None


def large_files(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [each for key in FILE_KEYS for each in body.get(key, {}).values() if hash_of(each)]


def given_content(name: str, content: object, workspace: Workspace | None) -> bytes:
    match content:
        case str():
            return content.encode()
        case {"base64": str(encoded), **rest} if not rest:
            try:
                return base64.b64decode("".join(encoded.split()), validate=True)
            except (binascii.Error, ValueError):
                raise InvalidRequest(f"The content of {name} is not valid base64.") from None
        case {"from": str(path), **rest} if not rest:
            if workspace is None:
                raise InvalidRequest(f'{name} comes "from" a workspace, so a session must be named.')
            return _copy(workspace, path, MAX_CASE_FILE_BYTES)
    raise InvalidRequest(f'The file {name} must be text, {{"base64": …}} or {{"from": a workspace path}}.')


def is_printable_name(name: str) -> bool:
    """Unlike `str.isprintable`, this takes every kind of space, such as Japanese names and macOS use."""
    return name.isprintable() or all(
        each.isprintable() or unicodedata.category(each) == "Zs" for each in name
    )


def _by_clean_name(files: Mapping[str, Any]) -> dict[str, Any]:
    clean = {}
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise InvalidRequest(f"{name[:MAX_NAME_BYTES]!r} must be a relative path without '..'.")
        if not is_printable_name(name) or len(name.encode()) > MAX_NAME_BYTES:
            raise InvalidRequest(f"A file's name must be printable, and at most {MAX_NAME_BYTES} bytes.")
        clean[path.as_posix()] = content
    folders = {parent.as_posix() for name in clean for parent in PurePosixPath(name).parents}
    if len(clean) < len(files) or folders & clean.keys():
        raise InvalidRequest("Two of the files have the same path, or one is the folder of another.")
    return clean


ENTRY_FILES: dict[Kind, str] = {
    "skill": "SKILL.md",
    "agent": "agent.yaml",
    "environment": "environment.py",
    "tool": "tool.py",
}
"""In the order in which they tell a folder's kind: a skill may well have a script named tool.py."""
