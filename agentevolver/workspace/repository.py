"""The git repository that a workspace belongs to, found without running git.

An agent can write a `.git` file that names any folder. So a repository elsewhere counts only if it names the
workspace in return, in a file that the agent could not have written from there.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import no_links
from .dotfiles import holds_user_home

MAX_GIT_FILE_BYTES = 1024 * 1024
_MAX_MODULE_FOLDERS = 2000
_OF_A_GIT_FOLDER = ("objects", "refs", "logs", "lfs", "rr-cache", "hooks", "info", "branches")
_NO_PROJECTS = (Path("/etc"), Path("/tmp"))
_WORKTREE_KEY = re.compile(r"^\s*worktree\s*=\s*\"?(.+?)\"?\s*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Repository:
    """Real paths, any of which may lie outside the workspace."""

    root: Path
    """The top of the checked-out files."""
    git_dir: Path
    """Holds `HEAD` and the index."""
    common: Path
    """Holds the history, the hooks and the settings. It differs from `git_dir` in a linked worktree."""

    def git_folders(self) -> list[Path]:
        """Return `common`, and the like folder of each submodule."""
        modules = (
            each for each in self._module_folders()[:_MAX_MODULE_FOLDERS] if os.path.isfile(each / "config")
        )
        return [self.common, *modules]

    def worktrees(self) -> dict[Path, Path | None]:
        """Return the `git_dir` of each linked worktree, with the `.git` file that it names."""
        return {each: _named_in(each / "gitdir") for each in _subfolders(self.common / "worktrees")}

    def config_files(self) -> list[Path]:
        """Return the files that git takes settings from. They need not exist."""
        shared = [folder / name for folder in self.git_folders() for name in ("config", "config.worktree")]
        return [*shared, *(folder / "config.worktree" for folder in self.worktrees())]

    def control_paths(self) -> list[Path]:
        """Return what tells git which programs to run."""
        below = self._module_folders()
        folders = (self.common, self.common / "worktrees", *self.worktrees(), *below)
        # A folder that cannot be searched to its end might hold some of these, so it counts as a whole.
        unsearched = [
            each for each in folders if os.path.isdir(each) and not os.access(each, os.R_OK | os.X_OK)
        ]
        unsearched += self._module_roots() if len(below) > _MAX_MODULE_FOLDERS else []
        return [*(folder / "hooks" for folder in self.git_folders()), *self.config_files(), *unsearched]

    def remove_redirections(self) -> None:
        """Undo any `commondir` file that sends git elsewhere for its hooks and settings."""
        for folder in self.git_folders():
            if os.path.lexists(folder / "commondir"):
                with suppress(OSError), no_links.exact_folder(folder) as opened:
                    os.unlink("commondir", dir_fd=opened)
        for folder in self.worktrees():
            if _named_in(folder / "commondir") != self.common:
                with suppress(OSError), no_links.exact_folder(folder) as opened:
                    no_links.replace(opened, "commondir", b"../..\n")

    def _module_roots(self) -> list[Path]:
        return [each / "modules" for each in (self.common, *self.worktrees())]

    def _module_folders(self) -> list[Path]:
        """A submodule's name may have slashes, so its folder can be at any depth."""
        found = self._module_roots()
        for folder in found:
            if len(found) > _MAX_MODULE_FOLDERS:
                break
            passed_over = _OF_A_GIT_FOLDER if os.path.isfile(folder / "config") else ()
            found.extend(each for each in _subfolders(folder) if each.name not in passed_over)
        return found


def repository_of(workspace: Path, home: Path) -> Repository | None:
    """Return the repository of a real path. One above it must not take in either home folder."""
    for root in (workspace, *workspace.parents):
        if root != workspace and (
            holds_user_home(root) or (home in workspace.parents and home not in root.parents)
        ):
            return None
        if root != workspace and root in _NO_PROJECTS:
            return None
        if os.path.lexists(root / ".git"):
            with suppress(OSError):
                found = _repository_at(root)
                # As git does, distrust a `.git` that someone else has put in a shared folder.
                if found and (root == workspace or found.common.stat().st_uid == workspace.stat().st_uid):
                    return found
            return None
    return None


def read_git_file(path: Path) -> bytes:
    """Return a small regular file, which is empty if it is missing or reached by a link."""
    with suppress(OSError), no_links.exact_folder(path.parent) as folder:
        return no_links.read(folder, path.name, MAX_GIT_FILE_BYTES)
    return b""


def _repository_at(root: Path) -> Repository | None:
    marker = root / ".git"
    if marker.is_dir():
        return None if marker.is_symlink() else Repository(root, marker, marker)
    git_dir = _named_in(marker, "gitdir: ")
    if git_dir is None or git_dir.is_relative_to(root):
        return None
    if git_dir.parent.name == "worktrees":
        common, names_root = git_dir.parents[1], _named_in(git_dir / "gitdir") == marker
    else:
        common, key = git_dir, _WORKTREE_KEY.search(os.fsdecode(read_git_file(git_dir / "config")))
        names_root = key is not None and Path(os.path.realpath(git_dir / key[1])) == root
    is_repository = (common / "HEAD").is_file() and (common / "objects").is_dir()
    return Repository(root, git_dir, common) if names_root and is_repository else None


def _named_in(file: Path, prefix: str = "") -> Path | None:
    text = os.fsdecode(read_git_file(file)).rstrip("\r\n")
    if not text or "\0" in text or not text.startswith(prefix):
        return None
    return Path(os.path.realpath(file.parent / text.removeprefix(prefix)))


def _subfolders(folder: Path) -> Iterator[Path]:
    with suppress(OSError), no_links.exact_folder(folder) as opened, os.scandir(opened) as listing:
        yield from [folder / each.name for each in listing if each.is_dir(follow_symlinks=False)]
