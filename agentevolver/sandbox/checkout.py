"""What a command in a subfolder of a repository is shown of the files around it.

Without them git would report them all deleted, and `git commit -a` would commit that. So the tracked ones are
readable. The others, such as a `.env`, stay out of reach.
"""

import hashlib
import logging
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from agentevolver.workspace import GENERATED_FOLDERS, Repository, read_git_file

from .types import MIB, Policy, ResourceLimits
from .view import View

logger = logging.getLogger(__name__)

MAX_HIDDEN = 1000
"""Each hidden path is a mount, which slows the start of every command."""
SURVEY_TIMEOUT_S = 60

# Confined code can write the index, so what is ignored is listed without it.
SURVEY = r"""
list() { git -c core.fsmonitor=false -C "$GIT_WORK_TREE" ls-files -z "$@" && printf '/\0'; }
exec 2>/dev/null
list --others --directory &&
(export GIT_INDEX_FILE="$TMPDIR/none"; list --others --directory --ignored --exclude-standard) &&
list --cached --stage --ignored --exclude-standard &&
list --stage | grep -az '^160000 \|^/$'
"""
_NOT_PRIVATE = (GENERATED_FOLDERS | {".pytest_cache"}) - {".git", ".hg", ".svn"}
_COMPILED = (".o", ".pyc", ".class")
_SPECIAL = re.compile(r"[^\w/.-]")


@dataclass(frozen=True, slots=True)
class Checkout:
    """A repository whose git folder is outside the workspace. The sets are empty unless its top is too."""

    repository: Repository
    hidden: frozenset[Path] = field(default_factory=frozenset)
    shown: frozenset[Path] = field(default_factory=frozenset)
    """Tracked files that lie in a hidden folder."""

    def show(self, view: View) -> None:
        """Call this last. What the view has for another reason stays in it."""
        root = self.repository.root
        if view.covers(root):
            return
        view.hidden = {path for path in self.hidden if not view.covers(path) and os.path.exists(path)}
        view.links |= {path: os.readlink(path) for path in self.shown if path.is_symlink()}
        view.links = {
            path: target
            for path, target in view.links.items()
            if root not in path.parents or not view.hidden.isdisjoint(path.parents)
        }
        view.readable |= {root, *(path for path in self.shown if not path.is_symlink())}
        view.listable.add(root)

    def excludes(self, workspace: Path) -> str:
        """Return ignore rules for what is hidden, or `git add -A` would fail on it."""
        names = (
            path.relative_to(self.repository.root) for path in self.hidden if path not in workspace.parents
        )
        escaped = (
            _SPECIAL.sub(lambda found: f"\\{found[0]}" if " " <= found[0] <= "~" else "*", str(name))
            for name in names
        )
        return "".join(f"/{name}\n" for name in sorted(escaped))


def survey_policy(repository: Repository) -> Policy:
    env = {
        "GIT_DIR": str(repository.git_dir),
        "GIT_WORK_TREE": str(repository.root),
        "GIT_COMMON_DIR": str(repository.common),
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": "/usr/local/bin:/usr/bin:/bin",  # The server's may lead into the workspace.
    }
    return Policy(
        readable=(repository.root, repository.common), env=env, limits=ResourceLimits(output_bytes=32 * MIB)
    )


def surveyed(repository: Repository, workspace: Path, output: bytes) -> Checkout | None:
    """Read what `SURVEY` printed. None means that commands are not to have the repository."""
    root = repository.root
    untracked, ignored, forced, modules = (
        part.split("\0")[:-1] for part in re.split("(?<![^\0])/\0", os.fsdecode(output))[:4]
    )
    if any(workspace.is_relative_to(root / name) for name in ignored):
        return None

    def private(name: str) -> bool:
        path = root / name
        if (
            name.endswith(_COMPILED)
            or not _NOT_PRIVATE.isdisjoint(name.split("/"))
            or path.is_relative_to(workspace)
        ):
            return False
        # An index can name any path. A link shows nothing by itself, and a mount would follow it.
        return (
            root in path.parents and os.path.realpath(path.parent) == str(path.parent) and path.name != ".."
        )

    names = (*untracked, *ignored, *(entry.partition("\t")[2] for entry in modules))
    listed = {root / name for name in filter(private, names) if not os.path.islink(root / name)}
    folders = {path for path in listed if listed.isdisjoint(path.parents)}
    hidden, shown = set(folders), set()
    for entry in forced[: MAX_HIDDEN + 1]:
        described, _, name = entry.partition("\t")
        if private(name):
            if os.path.islink(path := root / name) or _is_blob(path, described.split()[1]):
                hidden.discard(path)
                shown |= set() if folders.isdisjoint(path.parents) else {path}
            else:
                hidden.add(path)  # As an unreadable file, which git does not take for a deleted one.
    if len(hidden) + len(forced) > MAX_HIDDEN:
        logger.warning(
            "Commands in %s get no git: %s has over %d untracked or ignored paths to hide.",
            workspace,
            root,
            MAX_HIDDEN,
        )
        return None
    return Checkout(repository, frozenset(hidden), frozenset(shown))


def _is_blob(path: Path, object_id: str) -> bool:
    """Whether the repository holds this very content, so that showing the file tells nothing new."""
    data = read_git_file(path)
    hashed = hashlib.new("sha1" if len(object_id) == 40 else "sha256", b"blob %d\0%b" % (len(data), data))
    return hashed.hexdigest() == object_id and os.path.isfile(path) and os.path.getsize(path) == len(data)
