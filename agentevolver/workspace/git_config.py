"""Which changes to a repository's settings are harmless.

A harmless one cannot make git run a program, or send the user's next push to an address of the agent's.
"""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from agentevolver.capability import Forbidden

from . import no_links
from .repository import MAX_GIT_FILE_BYTES
from .writable import WritableFolders

Setting = tuple[str, str]

_GIT_TIMEOUT_S = 10
# A list of what is allowed, since git and the tools built on it keep adding keys that run programs.
_ANY_VALUE = re.compile(
    r"""user\.(name|email) | (author|committer)\.(name|email)
    | branch\..+\.(merge|rebase|description) | branch\.(autosetupmerge|autosetuprebase|sort)
    | remote\..+\.(fetch|tagopt|prune) | submodule\..+\.(active|branch)
    | core\.(autocrlf|eol|safecrlf|filemode|quotepath|whitespace|abbrev|longpaths)
    | pull\.(rebase|ff) | push\.(default|autosetupremote|followtags) | fetch\.prune
    | merge\.(ff|conflictstyle) | rebase\.(autostash|autosquash|updaterefs) | rerere\.(enabled|autoupdate)
    | diff\.(algorithm|renames|colormoved) | status\.(short|branch) | log\.(date|decorate) | tag\.sort
    | init\.defaultbranch | gc\.auto | color\..+ | advice\..+""",
    re.VERBOSE,
)
_NAMES_A_REMOTE = re.compile(r"branch\..+\.(remote|pushremote)|remote\.pushdefault")
_SUBMODULE_ADDRESS = re.compile(r"submodule\..+\.url")
# Not a folder, whose own hooks a push would run, nor `helper::`, nor a host that looks like an option.
_ON_THE_NETWORK = re.compile(
    r"((https?|ssh|git)://(\w[\w.-]*@)?\w[\w.-]*(:\d+)?/|(\w[\w.-]*@)?\w[\w.-]*:(?![:-]|//))[\w.~/%+@-]*",
    re.ASCII,
)
# Other programs read this file with parsers of their own, so a new line must be one that all read alike.
_PLAIN_LINE = re.compile(rb'\[[\w.-]+( "[^"\\\0-\x1f]*")?\]|\t[\w-]+ = ([^\\\0-\x1f]|\\[nt"\\])*|')


def check_git_config(before: bytes, after: bytes, home: Path) -> None:
    """Raise `Forbidden`, naming the keys, unless the change from one text to the other is harmless."""
    old, new = _settings(before, home), _settings(after, home)
    added, removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
    of_branches = {(key.rpartition(".")[2], value) for key, value in old if _is_of_a_branch(key)}

    def may_add(key: str, value: str) -> bool:
        if _is_of_a_branch(key) and (key.rpartition(".")[2], value) in of_branches:
            return True  # It follows a branch that is renamed or copied.
        if _NAMES_A_REMOTE.fullmatch(key):
            return value in (".", *_remotes(old))
        if _SUBMODULE_ADDRESS.fullmatch(key):  # As `git submodule init` sets it.
            return key not in dict(old) and bool(_ON_THE_NETWORK.fullmatch(value))
        return bool(_ANY_VALUE.fullmatch(key))

    refused = [key for key, value in added if not may_add(key, value)]
    refused += [key for key, _ in removed if not _is_listed(key)]
    if refused:
        raise Forbidden(
            f"{', '.join(dict.fromkeys(refused))} cannot be changed that way here, because it could make "
            "git run a program outside the sandbox, or push to another address. "
            "Use `git -c key=value`, or ask the user."
        )
    same_order = [each for each in old if not _is_listed(each[0])] == [
        each for each in new if not _is_listed(each[0])
    ]
    new_lines = set(after.splitlines()) - set(before.splitlines())
    if not (same_order and all(map(_PLAIN_LINE.fullmatch, new_lines))):
        raise Forbidden("The repository's settings can be changed only as `git config` writes them.")


def commit_git_config(path: Path, home: Path) -> None:
    """Finish what git began, by putting the text of `config.lock` into `config`, if the change is harmless.

    It is written in place. Renaming would take the read-only mount off it in every running sandbox.
    """
    lock = f"{path.name}.lock"
    with no_links.exact_folder(path.parent) as folder:
        before, after = (no_links.read(folder, name, MAX_GIT_FILE_BYTES) for name in (path.name, lock))
        check_git_config(before, after, home)
        with open(os.open(path.name, os.O_WRONLY | no_links.NO_SURPRISES, dir_fd=folder), "wb") as file:
            file.write(after.ljust(len(before), b"\n"))  # So that it is valid before it is cut to length.
            file.truncate(len(after))
            os.fsync(file.fileno())
        os.unlink(lock, dir_fd=folder)


def _is_of_a_branch(key: str) -> bool:
    return key.startswith("branch.") and key.count(".") > 1


def _is_listed(key: str) -> bool:
    return _is_of_a_branch(key) or any(
        each.fullmatch(key) for each in (_ANY_VALUE, _NAMES_A_REMOTE, _SUBMODULE_ADDRESS)
    )


def _remotes(settings: list[Setting]) -> set[str]:
    return {found[1] for key, _ in settings if (found := re.fullmatch(r"remote\.(.+)\.url", key))}


def _settings(text: bytes, home: Path) -> list[Setting]:
    """Have git parse the text, away from any repository, and without the files that it includes."""
    if (git := WritableFolders(home).which("git")) is None:
        raise Forbidden("The repository's settings cannot be checked, because the server finds no git.")
    ask = [git, "config", "--no-includes", "--null", "--list", "--file", "-"]
    env = {"GIT_DIR": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        said = subprocess.run(
            ask, input=text, capture_output=True, cwd="/", env=env, timeout=_GIT_TIMEOUT_S, check=True
        )
    except (OSError, subprocess.SubprocessError):
        raise Forbidden("git cannot read the repository's settings.") from None
    pairs = (each.partition("\n") for each in os.fsdecode(said.stdout).split("\0")[:-1])
    return [(key, value if has_value else "true") for key, has_value, value in pairs]
