"""The part of the file system that a confined process sees. Both confining levels are built from it."""

import glob
import importlib.util
import os
import site
import sys
from dataclasses import dataclass, field
from pathlib import Path

from agentevolver.workspace import hidden_in, holds_user_home, protection, route, user_home

from .types import SandboxError

PYTHON = os.path.normpath(sys.executable)
"""Normalised, because a path such as `../venv/bin/python` leads through a folder that the sandbox lacks."""
SUPERVISOR = Path(__file__).resolve().parent / "supervisor"

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
# Named one by one: /etc also holds password hashes, private keys and other services' credentials.
_ETC = (
    *("passwd", "group", "nsswitch.conf", "hosts", "localtime", "timezone", "os-release", "debian_version"),
    *("ld.so.cache", "ld.so.conf", "ld.so.conf.d", "ld-musl-*", "alternatives", "terminfo", "locale.alias"),
    *("mime.types", "magic", "protocols", "services", "fonts", "matplotlibrc", "ssl/openssl.cnf", "python3*"),
    *("java*", "perl", "R", "texmf", "ImageMagick*", "crypto-policies", "chromium", "chromium.d"),
    *("firefox-esr", "libreoffice", "ghostscript", "papersize", "groff", "xml", "sgml", "maven/m2.conf"),
    *("maven/logging", "php/*/mods-available", "php/*/cli/conf.d", "ocamlfind.conf*", "shells"),
)
_ETC_FOR_NETWORK = (
    *("resolv.conf", "host.conf", "gai.conf", "ssl/certs", "ssl/cert.pem", "ca-certificates"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem"),
)
# Not the whole prefix, which may be ~/.local, or a project that was made its own virtual environment.
_OF_A_PYTHON = ("bin", "lib", "lib64", "include", "pyvenv.cfg", "ssl", "share/zoneinfo", "share/terminfo")


@dataclass(slots=True)
class View:
    """Real paths, and the links by which programs will reach them."""

    readable: set[Path] = field(default_factory=set)
    writable: set[Path] = field(default_factory=set)
    links: dict[Path, str] = field(default_factory=dict)
    protected: set[Path] = field(default_factory=set)
    """The server's own files and git's, inside what is writable. Only bubblewrap can keep them read-only."""
    hidden: set[Path] = field(default_factory=set)
    """What stays out of reach inside a readable folder."""
    listable: set[Path] = field(default_factory=set)
    """Readable folders that Landlock must let be listed, although it grants them around what is hidden."""

    def show(self, *paths: Path | str) -> None:
        """Make the paths readable, passing over those that do not exist."""
        for path in paths:
            if os.path.exists(path):
                self.readable.add(self.trace(Path(path)))

    def admit(self, folder: Path, *, writable: bool) -> None:
        """Add a real path for an agent to work in, without the dot entries of the user's home folder."""
        parts = [folder]
        if holds_user_home(folder):
            # Entry by entry, so that the home folder itself is not writable and gains no `.zshenv`.
            parts = around(folder, *hidden_in(folder), user_home() / ".profile")
            self.links |= {part: os.readlink(part) for part in parts if part.is_symlink()}
            parts = [part for part in parts if part not in self.links]
        own = protection(folder)
        for part in parts:
            (self.writable if writable and not own.covers(part) else self.readable).add(part)
        if writable:
            self.protected.update(own.read_only)

    def show_python(self, executable: Path, hidden: Path) -> None:
        """Show the installation behind a virtual environment's `python`.

        Confined code can point that link anywhere. So its target must prove to be a Python installation
        outside `hidden`, and no link inside it is followed.
        """
        way = View()
        real = way.trace(executable)
        prefix = real.parent.parent
        plausible = real.name.startswith(("python", "pypy")) and not real.is_relative_to(hidden)
        if plausible and any(prefix.glob("lib/p*3*/os.py")):
            parts = (prefix / part for part in _OF_A_PYTHON)
            self.readable |= {
                part
                for part in parts
                if part.exists() and not part.is_symlink() and not part.parent.is_symlink()
            }
            self.links |= way.links

    def trace(self, path: Path) -> Path:
        """Return the real path, noting each link on the way."""
        *links, real = route(path)
        self.links |= {link: os.readlink(link) for link in links}
        return real

    def covers(self, path: Path) -> bool:
        return f"{path}/".startswith(self._prefixes())

    def simplify(self, hidden: Path) -> None:
        """Drop what is shown anyway by a folder above it. Nothing above `hidden` shows what is inside it."""
        self.readable -= {hidden, *self.writable}
        everywhere, secret = self._prefixes(), f"{hidden}/"
        within = tuple(prefix for prefix in everywhere if prefix.startswith(secret))

        def shown_from_above(path: Path) -> bool:
            return str(path).startswith(within if str(path).startswith(secret) else everywhere)

        self.readable = {path for path in self.readable if path == path.parent or not shown_from_above(path)}
        self.links = {path: target for path, target in self.links.items() if not shown_from_above(path)}

    def _prefixes(self) -> tuple[str, ...]:
        return tuple(os.path.join(path, "") for path in (*self.readable, *self.writable))


def system_view(*, network: bool) -> View:
    """Return a view of the system's programs and of the interpreter that runs the supervisor."""
    view = View()
    names = (*_ETC, *_ETC_FOR_NETWORK) if network else _ETC
    view.show(*_SYSTEM, *(path for name in names for path in glob.glob(f"/etc/{name}")), SUPERVISOR)
    view.show(*(Path(prefix, part) for prefix in {sys.prefix, sys.base_prefix} for part in _OF_A_PYTHON))
    view.trace(Path(PYTHON))
    return view


def code_for(handler: str) -> tuple[list[Path], dict[str, Path]]:
    """Return the folders of installed packages, and where `handler`'s package and our own are.

    Of an editable install this shows the package's folder, never the checkout, which may hold a `.env`.
    """
    name = handler.partition(":")[0].partition(".")[0]
    if name == SUPERVISOR.name:
        return [], {}
    installed = [*site.getsitepackages(), *([site.USER_SITE] if site.USER_SITE in sys.path else [])]
    folders = [Path(each) for each in installed if each]
    packages = {}
    for package in dict.fromkeys((name, __name__.partition(".")[0])):
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            raise SandboxError(f"The handler {handler!r} cannot be found.")
        packages[package] = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
    return folders, packages


def around(folder: Path, *holes: Path) -> list[Path]:
    """Return paths that together cover `folder` except for the holes, which need not exist."""
    inside = [hole for hole in holes if hole.is_relative_to(folder)]
    if not inside:
        return [folder]
    if folder in inside or not folder.is_dir():
        return []
    return [path for child in folder.iterdir() for path in around(child, *inside)]
