"""The manual, as it ships with this server."""

import re
from functools import cached_property
from pathlib import Path

from pydantic import Field

from agentevolver.capability import NotFound, compute_in_thread
from agentevolver.config import decode_text
from agentevolver.protocol import Call, Commands, Id, Params, command

from ..manual import search
from ..results import Document, DocumentEntry, DocumentList, DocumentMatches

PACKAGE = Path(__file__).parents[2]
PAGES = ("docs/guide-*.md", "docs/**/*.md", "cookbook/**/*.md")
"""In the order of reading. A page stands where it is first matched."""


class DocumentParams(Params):
    path: Id
    """As `docs.list` gives it."""


class SearchDocumentsParams(Params):
    query: str = Field(max_length=200)


class DocsCommands(Commands):
    @command(role="user")
    async def _command_docs_list(self, params: Params, call: Call) -> DocumentList:
        """List the guides, the other pages of the manual, and then the recipes of the cookbook."""
        pages = map(self._read, self._files)
        return DocumentList(documents=[DocumentEntry(path=page.path, title=page.title) for page in pages])

    @command(role="user")
    async def _command_docs_get(self, params: DocumentParams, call: Call) -> Document:
        """Read one page of the manual."""
        # Only a listed name is opened, so no path can lead anywhere else.
        if params.path not in self._files:
            raise NotFound(f"There is no document {params.path!r}. docs.list names them.")
        return self._read(params.path)

    @command(role="user")
    async def _command_docs_search(self, params: SearchDocumentsParams, call: Call) -> DocumentMatches:
        """Find the sections that have all of the words."""
        pages = map(self._read, self._files)
        return DocumentMatches(matches=await compute_in_thread(search, pages, params.query))

    @cached_property
    def _files(self) -> dict[str, Path]:
        # A wheel carries the pages inside the package, and a checkout has them beside it.
        root = PACKAGE if (PACKAGE / "docs").is_dir() else PACKAGE.parent
        files = (file for pattern in PAGES for file in sorted(root.glob(pattern)))
        return {file.relative_to(root).as_posix().removeprefix("docs/"): file for file in files}

    def _read(self, path: str) -> Document:
        content = decode_text(self._files[path].read_bytes())
        heading = re.search(r"^# +(.+)", content, re.MULTILINE)
        return Document(path=path, title=heading[1].strip() if heading else path, content=content)
