"""What the examiner and second authors are told. It never holds a version's code, or an expected value."""

import json
from collections.abc import Sequence

from agentevolver.agent import TaskSubmitted
from agentevolver.component import Author, Case, Components, Contract, Json, Submission, Version, clip
from agentevolver.event import find_events
from agentevolver.model import Message
from agentevolver.store import Transaction

from .api_cases import sample_answers

MAX_REQUEST_CHARS = 6000
MAX_SAMPLE_FILES = 4
MAX_SAMPLE_CHARS = 2000


async def brief_for(
    components: Components, version: Version, contract: Contract, submission: Submission, own: Sequence[Case]
) -> Json:
    request = await components.store.read(lambda tx: request_behind(tx, submission.author))
    brief: Json = {
        "request": clip(request or submission.reason, MAX_REQUEST_CHARS),
        "name": version.name,
        "description": contract.description,
        "schema": contract.interface,
    }
    if version.grants.hosts:
        brief["sample_answers"] = sample_answers(own)
    samples = await _sample_files(components, own)
    return brief | ({"sample_files": samples} if samples else {})


def as_message(brief: Json) -> Message:
    return Message.user(json.dumps(brief, ensure_ascii=False, indent=1))


def request_behind(tx: Transaction, author: Author, *, for_a_person: bool = False) -> str:
    """Return what the author's task was asked. It is never copied, so that it goes with its session.

    Of a request that the runtime wrote, a person gets only the first sentence. The rest instructs the model.
    """
    if not (author.session_id and author.task_id):
        return ""
    found = find_events(tx, author.session_id, [TaskSubmitted.type], task_id=author.task_id, limit=1)
    content = str(found[0].payload["content"]) if found else ""
    if for_a_person and found and found[0].payload.get("generated"):
        return "".join(content.partition(". ")[:2]).strip()
    return content


async def _sample_files(components: Components, own: Sequence[Case]) -> list[Json]:
    """Return how some input files begin. Only the author's are shown, since others' are private."""
    files: list[Json] = []
    for case in own:
        if "expect_failure" not in case.body:
            named = ({name: content} for name, content in case.body.get("files", {}).items())
            files += [each for each in named if each not in files][: MAX_SAMPLE_FILES - len(files)]
    return [_sample(*item) for each in files for item in (await components.files.read(each)).items()]


def _sample(name: str, data: bytes) -> Json:
    start = data[: 4 * MAX_SAMPLE_CHARS]
    if b"\0" in start:
        return {"name": name, "binary": True, "size_bytes": len(data)}
    return {"name": name, "text": clip(start.decode(errors="replace"), MAX_SAMPLE_CHARS)}
