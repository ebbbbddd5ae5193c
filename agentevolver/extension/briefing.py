"""What an agent is told about components at the start of a task, and after a summary."""

from agentevolver.capability import Context
from agentevolver.component import Components, LiveVersions, clip, fitting_request, rejected_versions
from agentevolver.kinds import Families
from agentevolver.model import Message

MAX_BRIEFED_REJECTIONS = 3
MAX_BRIEFED_CHARS = 400
MAX_LISTED_DRAFTS = 30
MAX_BRIEFED_WAITING = 3

# Kept out of the tool's description, since a small model copies whatever examples it is shown.
PROPOSING_TOOLS = """\
How to get propose_tool right the first time:
- `source` is one Python file with a function of the tool's name, type hints and a docstring. \
It returns JSON data, and reads and writes by paths relative to the working folder.
- It runs in a sandbox of its own, with no network and none of the packages that you installed with the \
shell. Ask for what it needs beyond the standard library at the top of the source, with only the lines \
that apply. An operator is then asked to grant them.
# /// script
# dependencies = ["pypdf"]
# [tool.agentevolver]
# hosts = ["api.example.com"]
# writes = true
# secrets = ["API_TOKEN"]
# ///
- `writes` allows more than GET. A secret is an environment variable, to put into a request as it is. \
Only to sign requests, or for protocols besides HTTP, ask for `network = true` in place of hosts.
- Checks send no write, so a case answers its own requests, and says which it expects: "http": \
[{"method": "POST", "url": "https://api.example.com/a", "status": 201, "json": {"id": 1}}], \
"expect_requests": [{"method": "POST", "url": "https://api.example.com/a", "json": {"n": 7}}]. \
A GET with no answer is sent once, after the grant.
- Build on existing tools, and never import one: list them in that block as `uses = ["name"]`, then use \
`from agentevolver import tools` with `tools.call(name, **arguments)` or `tools.map(name, [arguments])`. \
Have a tool handle one file, and map it over many. Work of over 30 s declares `timeout_s` in that block, \
and may report with `tools.progress(done, total)`.
- Raise ValueError to refuse bad input: the caller gets its message. A case for that is \
{"arguments": {…}, "expect_failure": true}, besides the three that must expect a result. \
A crash fails any case.
- Each case runs in an empty folder, not in the workspace. Its `files` put the inputs there, as text, \
base64 or a copy of a workspace file: {"arguments": {"path": "a.pdf"}, "files": {"a.pdf": \
{"from": "samples/a.pdf"}, "b.txt": "text", "c.bin": {"base64": "AAE="}}, "expect": 3}.
- A tool that writes files needs `mutates: true`, and a case with `expect_files`, which maps each path to \
its exact content in the same forms.
- `expect` is the whole return value. Where that varies, give a JSON Schema in `expect_schema`."""


class ComponentBriefing:
    def __init__(self, components: Components, live_versions: LiveVersions, families: Families) -> None:
        self._components = components
        self._live_versions = live_versions
        self._families = families

    async def guidance(self, ctx: Context) -> str:
        return PROPOSING_TOOLS if ctx.rights.allows("tool", "propose_tool") else ""

    async def drafts(self, ctx: Context) -> str:
        """List the session's drafts, so that an agent does not write one again after a summary."""
        entries = await self._live_versions.available(None, ctx)
        lines = [f"- the {each.key}, version {each.version}" for each in entries if each.draft]
        heading = "Drafts that passed their checks and work in this session:"
        return "\n".join([heading, *lines[:MAX_LISTED_DRAFTS]]) if lines else ""

    async def waiting(self, ctx: Context) -> str:
        """Name what fits the request and was written in another session, so that it is not written again."""
        request = ctx.optional(Message)
        if request is None or not ctx.rights.allows("tool", "find_component"):
            return ""
        found = fitting_request(request.text, await self._live_versions.waiting(ctx), MAX_BRIEFED_WAITING)
        lines = [
            clip(
                f"- {each.key.kind} {each.key.name}: {' '.join(each.description.split())}", MAX_BRIEFED_CHARS
            )
            for each in found
        ]
        heading = "Written for this user before, and waiting for review. If one fits, find_component gets it:"
        return "\n".join([heading, *lines]) if lines else ""

    async def briefing(self, ctx: Context) -> str:
        """Return what an agent should know at the start of a task. Usually that is nothing."""
        rejected = await self._components.store.read(
            lambda tx: rejected_versions(tx, ctx.session_id, MAX_BRIEFED_REJECTIONS)
        )
        lines = [
            f"An operator rejected your version {each.outline.version} of the {each.outline.key}: "
            f"{clip(each.rejection or '', MAX_BRIEFED_CHARS)}"
            for each in rejected
        ]
        unlisted = sum([await self._live_versions.unlisted(kind, ctx) for kind in self._families])
        if unlisted and ctx.rights.allows("tool", "find_component"):
            lines.append(f"{unlisted} more components are not listed. Use find_component before writing one.")
        return "\n".join(lines)
