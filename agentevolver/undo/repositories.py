"""What undo must know of git's folders. It never runs git. No I/O."""

from collections.abc import Callable, Sequence

from agentevolver.workspace import is_git_hook_or_config

from .types import Change, is_folder


def git_folder_of(path: str) -> str | None:
    """Return the `.git` that a path is, or lies in."""
    above, git, _ = f"/{path}/".partition("/.git/")
    return f"{above}/.git"[1:] if git else None


def is_index(path: str) -> bool:
    return f"/{path}".endswith("/.git/index")


def is_git_config(path: str) -> bool:
    return git_folder_of(path) is not None and path.endswith(("/config", "/config.worktree"))


def is_object(path: str) -> bool:
    return "objects" in path.partition(".git/")[2].split("/")


def hooks_and_settings(found: Sequence[Change], is_harmless: Callable[[Change], bool]) -> list[Change]:
    """Return the changes by which a repository that was there already could be made to run a program."""
    by_path = {change.path: change for change in found}

    def came_or_went(path: str) -> bool:
        return path in by_path and None in by_path[path][1:3]

    def is_redirected(repository: str) -> bool:
        git = by_path.get(repository)
        return bool(git and git.before and git.after and not (is_folder(git.before) and is_folder(git.after)))

    def runs_programs(change: Change, repository: str) -> bool:
        inside = change.path[len(repository) + 1 :].split("/")
        if change.path == repository or inside[0] in ("refs", "logs"):
            return False
        # A submodule and a worktree each have a folder of their own, further in.
        own = inside[: inside.index("hooks")] if "hooks" in inside else inside[:-1]
        if not is_git_hook_or_config((".git", *inside)) or came_or_went("/".join((repository, *own))):
            return False
        if "hooks" in inside:
            return not (change.path.endswith(".sample") and change.before is None)
        return inside[-1] == "commondir" or not is_harmless(change)

    return [
        change
        for change in found
        if (repository := git_folder_of(change.path))
        and (is_redirected(repository) or runs_programs(change, repository))
    ]
