"""Names that look the same and are not, such as a screenshot's with its narrow space before `PM`."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches

from agentevolver.capability import AgentEvolverError, NotFound

from .server import Workspace

MAX_OFFERED = 3
_MAX_COMPARED = 2000
_LIKENESS = 0.85
# Quotation marks, signs that stand in for those a file name cannot hold, and Cyrillic and Greek twins.
_TWINS = str.maketrans(
    "‘’‚ʼ`“”„«»−꞉∶авекмнорстухіјѕαβεζηικμνορτυχ", "'''''\"\"\"\"\"-::abekmhopctyxijsabezhikmnoptyx"
)


@contextmanager
def offering_near_names(workspace: Workspace, path: str) -> Iterator[None]:
    """Add to a `NotFound` the paths that may have been meant. This lists folders, so use it in a thread."""
    try:
        yield
    except NotFound as error:
        near: list[str] = []
        with suppress(AgentEvolverError):
            near = _near(workspace, workspace.relative(path))
        if not near:
            raise
        # Escaped as well, or the reader would see no difference, and send the same name again.
        shown = (each if each.isascii() else f"{each} (in JSON, {json.dumps(each)})" for each in near)
        offer = " or ".join(shown).encode(errors="replace").decode()
        raise NotFound(f"{error.message} Did you mean {offer}?") from None


def _near(workspace: Workspace, path: str) -> list[str]:
    found = ["."]
    for part in path.split("/"):
        names: dict[str, list[str]] = {}
        for folder in found:
            with suppress(AgentEvolverError):
                for entry in workspace.entries(folder):
                    names.setdefault(_appearance(entry.name), []).append(entry.path)
        wanted = _appearance(part)
        compared = list(names)[:_MAX_COMPARED]
        close = [wanted] if wanted in names else get_close_matches(wanted, compared, MAX_OFFERED, _LIKENESS)
        found = [each for name in close for each in names[name]][:MAX_OFFERED]
    return [each for each in found if each != path]


def _appearance(name: str) -> str:
    """Return a name without its case, accents, invisible characters and kinds of dash, space and quote."""
    kinds = ((each, unicodedata.category(each)) for each in unicodedata.normalize("NFKD", name.casefold()))
    plain = "".join("-" if kind == "Pd" else each for each, kind in kinds if kind not in ("Mn", "Cf"))
    return " ".join(plain.translate(_TWINS).split())
