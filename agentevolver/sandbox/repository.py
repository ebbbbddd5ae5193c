"""What confined git needs of a repository, and what of it must stay out of reach."""

import os
from contextlib import suppress
from pathlib import Path

from agentevolver.workspace import Repository, read_git_file

from .view import View


def share(view: View, repository: Repository, *, can_guard: bool) -> None:
    """Add the git folder of a repository that lies outside the workspace.

    Landlock cannot keep one file of a writable folder read-only. There, only a linked worktree can commit,
    since what that writes is in folders apart from the hooks and settings.
    """
    common, git_dir = repository.common, repository.git_dir
    if can_guard:
        view.writable.add(common)
        view.protected.add(common / "info/exclude")  # It decides what a subfolder's commands are shown.
        return
    view.readable.add(common)
    if git_dir != common and not (_has_worktree_settings(common) or (git_dir / "modules").exists()):
        parts = (git_dir, *(common / name for name in ("objects", "refs", "logs", "lfs", "rr-cache")))
        view.writable.update(part for part in parts if part.is_dir() and not part.is_symlink())


def guard(view: View, repository: Repository, workspace: Path) -> list[Path]:
    """Keep read-only whatever tells git which programs to run, and return the config files among it."""
    configs = repository.config_files()
    for folder in repository.git_folders():
        with suppress(OSError):
            (folder / "hooks").mkdir()  # Only what exists can be mounted.
    for config in configs:
        owner = repository.common if config.parent.parent.name == "worktrees" else config.parent
        if config.name == "config.worktree" and _has_worktree_settings(owner):
            with suppress(OSError):
                os.close(os.open(config, os.O_CREAT | os.O_EXCL, 0o666))
    view.protected.update(repository.control_paths())
    for folder, marker in repository.worktrees().items():
        if folder == repository.git_dir:
            view.protected |= {folder / "commondir", folder / "gitdir"}
        elif marker and not marker.is_relative_to(workspace) and os.path.exists(marker):
            # Its files are out of sight, so `git worktree prune` would take it for abandoned.
            view.protected = {each for each in view.protected if folder not in each.parents} | {folder}
    return [each for each in configs if each in view.protected and os.path.isfile(each)]


def _has_worktree_settings(git_folder: Path) -> bool:
    return b"worktreeconfig" in read_git_file(git_folder / "config").lower()
