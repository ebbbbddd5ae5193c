"""The compilers and interpreters that the user has on `PATH` outside the system's folders.

Only their programs and libraries are shown. What lies beside those, such as `~/.cargo/credentials.toml`, a
prefix's `etc/npmrc` or the rest of `~/.local`, may hold credentials.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from agentevolver.workspace import WritableFolders, holds_user_home, user_home

from .view import View

_PROGRAMS = (
    *("node", "npm", "npx", "pnpm", "yarn", "corepack", "deno", "bun", "python3", "pypy3", "pyenv", "rbenv"),
    *("ruby", "perl", "php", "go", "cargo", "rustc", "java", "mvn", "gradle", "kotlinc", "scala", "julia"),
    *("Rscript", "ghc", "ocaml", "erl", "elixir", "swift", "dart", "gcc", "clang", "cmake"),
)
_OF_A_PREFIX = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg"),
    *("jmods", "release", "conf/security", "conf/logging", "conf/*.properties", "boot"),  # Java and Maven
    *("shims", "versions", "version", "plugins", "pyenv.d", "rbenv.d"),  # pyenv and rbenv
    *("*-conda-linux-gnu", "package.json"),
)
_OF_GO = ("pkg", "src", "VERSION", "go.env")
_OF_RUSTUP = ("toolchains", "settings.toml", "update-hashes", "downloads", "tmp")
"""rustup stops if it can neither find nor make the last three."""
_HOME_VARIABLES = ("JAVA_HOME", "GOROOT")


def add_toolchains(view: View, writable: WritableFolders, home: Path) -> tuple[list[Path], dict[str, str]]:
    """Add the toolchains to `view`. Return the usable folders of `PATH` and the variables that they need."""
    usable, env = [], {}
    for folder in map(Path, filter(os.path.isabs, dict.fromkeys(os.environ.get("PATH", "").split(":")))):
        if view.covers(Path(os.path.realpath(folder))):
            usable.append(folder)
            continue
        # An agent could have put a link to anywhere in a folder that it can write.
        programs = [each for each in _programs_in(folder) if not writable.holding(each)]
        for program in programs:
            view.show(program)
        for place in {folder.resolve(), *(each.resolve().parent for each in programs)} if programs else ():
            if place.name in ("bin", "shims"):
                show_prefix(view, place.parent, home)
        usable += [folder] * bool(programs)
        if programs and (folder / "rustup").exists():
            rustup = Path(os.environ.get("RUSTUP_HOME") or user_home() / ".rustup")
            view.show(*(each for name in _OF_RUSTUP if not writable.holding(each := rustup / name)))
            env["RUSTUP_HOME"] = str(rustup)
    for manager, name in (("pyenv", "PYENV_ROOT"), ("rbenv", "RBENV_ROOT")):
        if shutil.which(manager, path=":".join(map(str, usable))):
            env[name] = os.environ.get(name) or str(user_home() / f".{manager}")
    for name in _HOME_VARIABLES:
        if (value := os.environ.get(name)) and view.covers(Path(value, "bin").resolve()):
            env[name] = value
    return usable, env


def show_prefix(view: View, prefix: Path, home: Path) -> None:
    """Show the parts of one installation, unless its folder is one that holds other things too."""
    shared = holds_user_home(prefix) or prefix == user_home() / ".local"
    # A project may have a `bin/node` of its own. pyenv is a repository too.
    project = (prefix / ".git").exists() and not (prefix / "shims").is_dir()
    if not (shared or project or prefix.is_relative_to(home) or view.covers(prefix)):
        names = (*_OF_A_PREFIX, *(_OF_GO if (prefix / "pkg/tool").is_dir() else ()))
        parts = (part for name in names for part in (prefix.glob(name) if "*" in name else [prefix / name]))
        view.readable.update(
            part for part in parts if os.path.exists(part) and os.path.realpath(part) == str(part)
        )
        view.links |= {
            link: os.readlink(link) for name in ("bin", "lib64") if (link := prefix / name).is_symlink()
        }


def _programs_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [
            folder / name
            for name in sorted(set(os.listdir(folder)).intersection(_PROGRAMS))
            if (folder / name).is_file()
        ]
    return []
