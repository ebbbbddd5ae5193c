"""Taking in the files that come with cases. A large one is stored by its content, and the case names it."""

import asyncio

from agentevolver.capability import InvalidRequest, TooLarge, User
from agentevolver.component import (
    FILE_KEYS,
    MAX_ALL_FILES_BYTES,
    MAX_CASE_FILE_BYTES,
    Case,
    CaseFiles,
    Json,
    StoredFile,
    canonical,
    fingerprint,
    given_content,
    hash_of,
    large_files,
    named_case_files,
    stored,
)
from agentevolver.config import Redactor
from agentevolver.workspace import Workspace

MAX_HASHED_WHOLE_BYTES = 2_000_000


class Attachments:
    """The files of the cases that one user hands in together. Each is read once, however many name it."""

    def __init__(self, files: CaseFiles, user: User, workspace: Workspace | None, redactor: Redactor) -> None:
        self._files = files
        self._user = user
        self._workspace = workspace
        self._redactor = redactor
        self._taken: dict[str, StoredFile] = {}
        self._room = MAX_ALL_FILES_BYTES

    async def taken_in(self, case: Json) -> Json:
        """Return a case with its files as they are stored."""
        return case | {key: await self.files(case[key]) for key in FILE_KEYS if key in case}

    async def files(self, given: object) -> dict[str, StoredFile]:
        return {name: await self._file(name, content) for name, content in named_case_files(given).items()}

    async def identified(self, case: Case) -> Case:
        """Give a case the id that it has with its files written out, as stored cases of up to 2 MB do."""
        if not 0 < sum(each["size_bytes"] for each in large_files(case.body)) <= MAX_HASHED_WHOLE_BYTES:
            return case
        whole = dict(case.body)
        for key in whole.keys() & FILE_KEYS:
            whole[key] = {name: stored(data) for name, data in (await self._files.read(whole[key])).items()}
        return Case(await asyncio.to_thread(fingerprint, whole), case.body)

    async def _file(self, name: str, content: object) -> StoredFile:
        source = await asyncio.to_thread(canonical, content)
        if source not in self._taken:
            if sha256 := hash_of(content):
                data = await self._files.content(sha256, self._user)
            else:
                data = await asyncio.to_thread(given_content, name, content, self._workspace)
            self._room -= len(data)
            if len(data) > MAX_CASE_FILE_BYTES:
                raise TooLarge(
                    f"{name} is larger than the {MAX_CASE_FILE_BYTES:,} bytes that a file may have."
                )
            if self._room < 0:
                raise TooLarge(f"Cases may bring at most {MAX_ALL_FILES_BYTES:,} bytes of files at a time.")
            if await asyncio.to_thread(self._redactor.finds_secret_in, data):
                raise InvalidRequest(
                    f"{name} holds the value of a secret. Ask for the secret by name instead."
                )
            self._taken[source] = await self._files.put(data, self._user.name)
        return self._taken[source]
