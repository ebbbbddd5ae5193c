"""Copying a home's files so that the copy needs nothing of the original."""

import glob
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

from agentevolver.config import UNSAVED, Config
from agentevolver.gateway import GatewaySettings
from agentevolver.sandbox import LOCATION
from agentevolver.session import SCRATCH, WORKSPACES
from agentevolver.store import RESTORED_FROM
from agentevolver.undo import SAVED, back_up_saved_files
from agentevolver.workspace import DirectoryEntry, Workspace, copy_entries

_TEMPORARY = (
    *("data", "runtime.lock", "gateway.json", "gateway.log*", ".secrets.json.*", ".token.*"),
    f".*{UNSAVED}",
    *("sandbox/running", "sandbox/unfinished", "sandbox/workspaces/*/home/.cache"),
    *(f"{WORKSPACES}/{SCRATCH}_*", "packages/staging-*"),
)
"""What belongs to one run, or is made again when it is needed. The database is copied through SQLite."""
_SECRETS = ("secrets.json*", ".env*", "*.env", "token", "mcp-logins", "chat_history", "*.key", "*.pem")
"""The patterns also cover an editor's copies, such as `.env~`. The chat's history is as it was typed."""
_OF_SESSIONS = (WORKSPACES, "sandbox")


def copy_home(config: Config, draft: Path, *, workspaces: bool, secrets: bool) -> list[str]:
    """Copy all but the database, and return a sentence for each thing that the copy lacks unasked."""
    home, private = config.home, () if secrets else (*_SECRETS, *_tls_key(config))
    left_out = (*_TEMPORARY, SAVED, *private, *(() if workspaces else _OF_SESSIONS))
    copy = _Copy(home, draft, left_out)
    copy.everything()
    if workspaces:
        copy.remarks += map(_unreadable, back_up_saved_files(home, draft, outside_too=secrets))
    for record in (draft / RESTORED_FROM, *([draft / LOCATION] if workspaces else [])):
        if not record.exists():  # The copy of a copy still comes from the first home.
            record.parent.mkdir(mode=0o700, exist_ok=True)
            record.write_text(str(home), encoding="utf-8")
    return copy.remarks


def _tls_key(config: Config) -> list[str]:
    """Return a pattern for the file that holds the gateway's private key, if that is in the home."""
    settings = config.section(GatewaySettings)
    given = settings.tls_key or settings.tls_cert
    path = given and given.expanduser().resolve()
    if path is None or not path.is_relative_to(config.home):
        return []
    return [glob.escape(str(path.relative_to(config.home)))]


@dataclass
class _Copy:
    home: Path
    draft: Path
    left_out: Sequence[str]
    remarks: list[str] = field(default_factory=list)
    places: dict[Path, PurePath] = field(default_factory=dict)
    """The real path of each folder that is copied, and its place in the home."""

    def everything(self) -> None:
        items = [item for item in self.home.iterdir() if self._wants(PurePath(item.name))]
        self.places = {item.resolve(): PurePath(item.name) for item in items if item.is_dir()}
        self.places[self.home] = PurePath()
        for item in items:
            self._content(item.resolve(), PurePath(item.name))

    def _wants(self, place: PurePath) -> bool:
        return len(place.parts) > 5 or not any(("/" / place).match(f"/{each}") for each in self.left_out)

    def _content(self, real: Path, place: PurePath) -> None:
        def wants(entry: DirectoryEntry) -> bool:
            return self._wants(place / entry.path)

        if not (os.access(real, os.R_OK) and (real.is_dir() or real.is_file())):
            self.remarks.append(_unreadable(self.home / place))
        elif real.is_file():
            shutil.copy2(real, self.draft / place)
        else:
            # Through a `Workspace`, since an agent could swap a folder for a link to somewhere else.
            source, target = Workspace(real, self.home), self.draft / place
            entries = [*filter(wants, source.tree(enter=wants))]
            missed = copy_entries(source, entries, target, partial(self._link, real, place))
            self.remarks += [_unreadable(self.home / place / path) for path in missed]
            shutil.copystat(real, target)

    def _link(self, root: Path, root_place: PurePath, path: str, text: str, copy: Path) -> None:
        link, place = root / path, root_place / path
        named = Path(os.path.normpath(link.parent / text))
        if not os.path.isabs(text) and named.is_relative_to(root):
            copy.symlink_to(text)
        elif (inside := self._place_of(named, {root: root_place})) is not None:
            copy.symlink_to(os.path.relpath(self.draft / inside, copy.parent))
        elif _is_installed_by_link(place, link):
            self._content(link.resolve(), place)
        else:
            copy.symlink_to(text if os.path.isabs(text) else named)
            if place.parts[0] not in _OF_SESSIONS:  # There, each Python environment has some.
                self.remarks.append(f"{self.home / place} is a link to {named}, which is not in the copy.")

    def _place_of(self, named: Path, also: dict[Path, PurePath]) -> PurePath | None:
        places = self.places | also
        for path in (named, Path(os.path.realpath(named.parent), named.name)):
            for folder in (path, *path.parents):
                if folder in places:
                    return places[folder] / path.relative_to(folder)
        return None


def _is_installed_by_link(place: PurePath, link: Path) -> bool:
    """Whether it is a skill, a group of skills or an agent that the operator keeps outside the home."""
    match place.parts:
        case ("skills" | "agents", _):
            return link.exists()
        case ("skills", _, _):
            return any(link.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")) or link.name.lower() == "skill.md"
    return False


def _unreadable(path: Path) -> str:
    return f"Could not copy, and left out: {path}"
