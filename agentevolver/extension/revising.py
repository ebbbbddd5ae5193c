"""Sending a reviewer's comments to an agent, and finding the revision that it proposes."""

from collections.abc import Mapping, Sequence

from agentevolver.agent import DEFAULT_AGENT, TaskSubmitted
from agentevolver.capability import InvalidRequest, NotFound, User
from agentevolver.component import (
    ENTRY_FILES,
    Components,
    ExtensionChangesRequested,
    Key,
    LineComment,
    Version,
    announce,
    clip,
    component_events,
    fitting,
    latest_versions,
    load_case,
    show,
    version_status,
)
from agentevolver.event import Log, timestamp
from agentevolver.protocol import MAX_INTEGER
from agentevolver.session import Sessions, Tasks
from agentevolver.store import Transaction

from .repair import MAX_QUOTED_CHARS, PreparedTask
from .reports import summarize, version_states
from .types import ChangeRequest

MAX_REQUESTS = 50
MAX_VERSIONS = 200
MAX_LINE_CHARS = 200
_REQUEST = """\
A reviewer asks for changes to version {version.version} of the {version.kind} {version.name}. Make them, \
and propose the result with propose_{version.kind} under the same name. Keep the cases that still hold, and \
add one for each behaviour that changes. If you will not make a change, say why.

{remarks}

Its cases, which are also in cases.json: {cases}

Its source is in the folder {folder}:

```
{source}
```"""


class Revisions:
    def __init__(self, components: Components, log: Log, sessions: Sessions, tasks: Tasks) -> None:
        self._components = components
        self._log = log
        self._sessions = sessions
        self._tasks = tasks

    async def request(
        self, version: Version, note: str, comments: Sequence[LineComment], by: User, model: str | None
    ) -> ExtensionChangesRequested:
        """Start a session of the reviewer's own, since the author's may be another person's, or gone."""
        if not (note.strip() or comments):
            raise InvalidRequest("Say what should change, in a note or a comment on a line.")
        digests = {each.digest or version.digest for each in comments}
        commented = {digest: await self._components.version(version.key, digest) for digest in digests}
        remarks = [_remark(each, commented[each.digest or version.digest], version) for each in comments]
        cases = await self._components.store.read(lambda tx: _own_cases(tx, version))
        folder = f"{version.name}.v{version.version}"
        content = _REQUEST.format(
            version=version,
            remarks="\n\n".join(filter(None, [note.strip(), *remarks])),
            cases=show(cases, MAX_QUOTED_CHARS),
            folder=folder,
            source=clip(version.files[ENTRY_FILES[version.kind]], MAX_QUOTED_CHARS),
        )
        files = {f"{folder}/{name}": text.encode() for name, text in version.files.items()}
        files["cases.json"] = show(cases, MAX_INTEGER).encode()
        work = PreparedTask(f"Revise {version.name}", content, files)
        session = await self._sessions.create(by, name=work.title)
        await work.lay_out(session.workspace)
        task = TaskSubmitted(content=content, agent=DEFAULT_AGENT, model=model, generated=True)
        requested = ExtensionChangesRequested(
            **version.ref,
            by=by.name,
            note=note.strip(),
            comments=tuple(comments),
            session_id=session.id,
            task_id=await self._tasks.submit(session, task),
        )
        await self._components.change(lambda tx: announce(self._log, tx, requested))
        return requested

    async def requests(self, key: Key, digest: str, user: User) -> list[ChangeRequest]:
        """Return the requests that led to this version and those made of it, oldest first."""
        found = await self._components.store.read(lambda tx: _requests(tx, key, digest, user))
        return [each.model_copy(update={"working": await self._is_working(each, user)}) for each in found]

    async def _is_working(self, request: ChangeRequest, user: User) -> bool:
        if request.revision and request.revision.verdict != "failed":
            return False
        try:
            return (await self._tasks.get(request.task_id, user)).finished_ms is None
        except NotFound:
            return False


def _remark(comment: LineComment, commented: Version, version: Version) -> str:
    text = commented.files.get(comment.path)
    lines = text.removesuffix("\n").split("\n") if text else []
    if comment.line > len(lines):
        raise InvalidRequest(f"Version {commented.version} has no line {comment.line} in {comment.path}.")
    of = "" if commented.digest == version.digest else f" of version {commented.version}"
    quoted = clip(lines[comment.line - 1].strip(), MAX_LINE_CHARS)
    return f"{comment.path}, line {comment.line}{of}:\n> {quoted}\n\n{comment.text}"


def _own_cases(tx: Transaction, version: Version) -> list[Mapping[str, object]]:
    case_ids = version_status(tx, version.key, version.digest).submission.cases
    return [load_case(tx, each).body for each in dict.fromkeys(case_ids)]


def _requests(tx: Transaction, key: Key, digest: str, user: User) -> list[ChangeRequest]:
    version_status(tx, key, digest)
    events = component_events(tx, key, [ExtensionChangesRequested.type], MAX_INTEGER, MAX_REQUESTS)
    checked = [each for each in latest_versions(tx, key, MAX_VERSIONS) if each.verdict] if events else []
    states, lineage, found = version_states(tx, key), {digest}, []
    for event in events:
        asked = event.parse(ExtensionChangesRequested)
        answers = [
            each
            for each in checked
            if each.submission.author.session_id == asked.session_id and each.outline.digest != asked.digest
        ]
        if any(each.outline.digest in lineage for each in answers):
            lineage.add(asked.digest)
        if asked.digest in lineage:
            revision = summarize(answers[0], states, user) if answers else None
            found.append(ChangeRequest(**dict(asked), at=timestamp(event.time_ms), revision=revision))
    return fitting(found)[::-1]
