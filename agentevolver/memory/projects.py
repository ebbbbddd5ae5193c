"""Which project a folder belongs to, and whether a fact says that it is about one."""

import re
from pathlib import Path

from agentevolver.workspace import repository_of

_NOUN = r"(project|repo|repository|monorepo|code ?base|workspace)"
_ABOUT_ONE = re.compile(
    rf"\b(this|the current) {_NOUN}\b|^\W*((in|for) )?(the|our) {_NOUN}\b(?! (manager|lead|owner))", re.I
)
_UNPRINTABLE = re.compile("[\0-\x1f\ud800-\udfff]")


def project_of(folder: Path, home: Path) -> str:
    """Return the top of the folder's git repository, which its worktrees share, or else the folder."""
    if repository := repository_of(folder, home):
        common = repository.common
        if common.name == ".git":
            folder = common.parent
        else:
            folder = repository.root if repository.git_dir == common else common
    return _UNPRINTABLE.sub("\ufffd", str(folder))


def speaks_of_a_project(text: str) -> bool:
    return _ABOUT_ONE.search(text) is not None
