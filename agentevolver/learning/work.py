"""What a task did, read from its events. No I/O."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from agentevolver.agent import AgentStarted, MessageCompleted, TaskCompleted, TaskSteered, TaskSubmitted
from agentevolver.component import Json, is_printable_name
from agentevolver.event import Event
from agentevolver.tool import ToolCompleted, ToolStarted

from .terms import FILE_NAME, MAX_READ_CHARS, all_words, asked_terms, libraries, operations, script_terms
from .types import Terms

MAX_CALLS = 200
MAX_CORRECTION_CHARS = 400
MIN_DOCUMENT_CHARS = 200

_ROUTINE_TOOLS = re.compile(
    r"read_file|list_dir|glob|grep|edit_file|think|todo|job|remember|ask_user|submit_plan|delegate"
    r"|load_tools|skill|send_file|search_sessions|python_state"
    r"|(find|read)_component|(install|remove)_skill|(\w+_)?schedules?"
)
_ROUTINE_COMMAND = re.compile(
    r"(?:\w+=\S* )*(?:(?:uv|poetry|pipenv) run |npx |timeout \d+ )?(?:\S*/)?(?:python[\d.]* -m )?"
    r"(?:ls|ll|tree|cat|head|tail|less|wc|pwd|cd|echo|printf|true|sleep|which|file|stat|du|df|date|env|ps|diff"
    r"|sort|nl|grep|rg|find(?!.* -(?:exec|delete))|sed -n|mkdir|touch|rm|cp|mv|chmod|source|export|git"
    r"|pytest|unittest|tox|nox|ruff|mypy|black|flake8|eslint|prettier|tsc|jest|vitest|rspec|ctest|venv|pip3?|uv"
    r"|make|(?:npm|pnpm|yarn|bun)(?: run)? (?:test|t|ci|install|lint|build)\S*"
    r"|(?:cargo|go|mvn|gradlew?|dotnet) (?:test|build|check|vet|clippy|fmt)"
    r"|(?:python[\d.]* |bash |sh )?\S*tests?(?:_\w+)?\.(?:py|sh)"
    r"|[a-z]+(?: [a-z]+)? (?:status|is-\w+|ps|ls|list|show|describe|logs)|journalctl"
    r"|python[\d.]* manage.py test|\S+ --(?:version|help))(?: |$)"
)
_SCRIPT = re.compile(r".+\.(py|sh|js|mjs|ts|rb|pl|awk|sql|r|jq)", re.I | re.S)
_DOCUMENT = re.compile(r".+(\.(?:md|txt|rst|html|eml|csv|json|tex))", re.I | re.S)
_HEADING = re.compile(r"(?m)^(?:#{1,4} (.{1,80})|([^\W\d][\w ]{1,30}):)")
_CORRECTION = re.compile(
    r"(?i)^\W*(?:no|nope|wrong|stop|again)[,.!:]|\b(?:don['’]?t|do not|never|always|instead|rather than"
    r"|you forgot|I (?:told you|said|asked)|should(?:n['’]t| not)? (?:be|have)|stop \w+ing)\b|, not \w"
)
_PATH = re.compile(r"""[^\s"'`,;:()\[\]{}<>|&=]{1,200}""")
_QUOTED = re.compile(r"""(?=(["'`])((?:(?!\1).){1,200})\1)""")
_SHELL_WORD = re.compile(r"""(?:\\.|[^\s\\"'`;()<>|&=]){1,200}""", re.ASCII)


@dataclass(slots=True)
class Work:
    request: str = ""
    said: list[str] = field(default_factory=list)
    """What the user added while it ran."""
    answer: str = ""
    steps: int = 0
    scripts: list[str] = field(default_factory=list)
    """The code, commands and calls that did its work, in order."""
    done: set[str] = field(default_factory=set)
    printed: str | None = None
    """What the last script printed. `None` if it ran none."""
    typed: dict[str, str] = field(default_factory=dict)
    """The files whose content the model wrote out."""
    read: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """The digests of the evolved versions that answered."""
    loaded: set[str] = field(default_factory=set)
    """The skills that it loaded and the agents that it ran, as `kind/name`."""
    crashed: dict[str, str] = field(default_factory=dict)
    """The call in which each digest crashed."""
    worked_around: str | None = None
    """The digest that failed, after which a script did the work."""
    proposed: bool = False

    @property
    def terms(self) -> Terms:
        code = self.script if self.printed is not None else ""  # A document's own words differ every time.
        done = frozenset(self.done)
        return Terms(
            asked_terms(self.request), done, all_words(code) - done, libraries(code), operations(code)
        )

    @property
    def script(self) -> str:
        return "\n\n".join(self.scripts)

    @property
    def is_candidate(self) -> bool:
        return bool(self.done) and not (self.used or self.proposed or self.worked_around)

    def correction(self, *, follows_an_answer: bool) -> str | None:
        said = [*self.said, *[self.request] * follows_an_answer]
        return next(
            (each for each in said if len(each) <= MAX_CORRECTION_CHARS and _CORRECTION.search(each)), None
        )

    def paths(self, workspace: str) -> set[str]:
        """Return whatever may name a file that it read, relative to the workspace."""
        text = "\n".join(each[:MAX_READ_CHARS] for each in (self.request, *self.scripts)).replace(
            f"{workspace}/", ""
        )
        found = {
            *(each.rstrip(".?!") for each in _PATH.findall(text)),
            *(each for _, each in _QUOTED.findall(text)),
        }
        found |= {re.sub(r"\\(.)", r"\1", each) for each in _SHELL_WORD.findall(text)}
        found |= {each.removeprefix(f"{workspace}/") for each in self.read}
        clean = (
            posixpath.normpath(each) for each in found if re.search(r"\w", each) and is_printable_name(each)
        )
        return {each for each in clean if not each.startswith(("/", ".."))}


def is_script(path: str) -> bool:
    return bool(_SCRIPT.fullmatch(path))


def read_work(events: Sequence[Event]) -> Work:
    """Read one task's events, its sub-agents' included."""
    work = Work()
    for event in events:
        match event.type:
            case TaskSubmitted.type:
                work.request = event.payload["content"]
                work.loaded.add(f"agent/{event.payload.get('agent')}")
            case AgentStarted.type:
                work.loaded.add(f"agent/{event.payload['agent']}")
            case TaskSteered.type:
                work.said.append(event.payload["content"])
            case MessageCompleted.type:
                work.steps += 1
            case TaskCompleted.type:
                work.answer = event.payload["text"]
    failed = None
    for call, result in _calls(events):
        if call.name.startswith("propose_"):
            work.proposed = True
        elif result.digest and result.success:
            work.used.add(result.digest)
            failed = work.worked_around = None
        elif result.digest:
            failed = result.digest
            if result.message.partition("\n")[0].partition(" ")[2].startswith("crashed."):
                work.crashed[result.digest] = call.call_id
        elif result.success and len(work.scripts) < MAX_CALLS and _note_call(work, call):
            work.printed, work.worked_around = result.message, failed
    if work.printed is None:
        for path, text in work.typed.items():
            _note_document(work, path, text)
    return work


def last_arguments(events: Iterable[Event], tool: str) -> Json | None:
    """Return the arguments of the last call of a tool that succeeded, if one did."""
    made = [call.arguments for call, result in _calls(events) if call.name == tool and result.success]
    return made[-1] if made else None


def _calls(events: Iterable[Event]) -> Iterator[tuple[ToolStarted, ToolCompleted]]:
    started: dict[tuple[str | None, str], ToolStarted] = {}
    for event in events:
        if event.type == ToolStarted.type:
            call = event.parse(ToolStarted)
            started[event.branch, call.call_id] = call
        elif event.type == ToolCompleted.type:
            result = event.parse(ToolCompleted)
            if began := started.pop((event.branch, result.call_id), None):
                yield began, result


def _note_call(work: Work, call: ToolStarted) -> bool:
    """Add a call that succeeded. Return whether it ran a script."""
    match call.name, call.arguments:
        case "write_file", {"path": str(path), "content": str(content)}:
            work.typed[posixpath.normpath(path)] = content
        case "edit_file", {"path": str(path), "old": str(old), "new": str(new)}:
            if (path := posixpath.normpath(path)) in work.typed:
                work.typed[path] = work.typed[path].replace(old, new, 1)
        case "read_file", {"path": str(path)}:
            work.read.append(path)
        case "skill", {"name": str(name)}:
            work.loaded.add(f"skill/{name.strip()}")
        case "python_run", {"code": str(code)}:
            _note_script(work, code)
            return True
        case "shell", {"command": str(command)}:
            return _note_command(work, command)
        case name, arguments if not (call.parent_call_id or _ROUTINE_TOOLS.fullmatch(name)):
            given = json.dumps(arguments, ensure_ascii=False)
            work.scripts.append(f"{name}({given})")
            # A search says nothing by its tool, which every question shares.
            work.done |= script_terms(given) | {
                f"{'run' if name.startswith(('web', 'fetch')) else 'tool'}:{name}"
            }
    return False


def _note_command(work: Work, command: str) -> bool:
    if "<<" not in command and all(map(_ROUTINE_COMMAND.match, _simple_commands(command))):
        return False
    for name in filter(is_script, (found[0] for found in FILE_NAME.finditer(command[:MAX_READ_CHARS]))):
        name = posixpath.basename(name)
        written = [text for path, text in work.typed.items() if posixpath.basename(path) == name]
        if written:
            _note_script(work, f"# {name}\n{written[-1]}")
        elif "<<" not in command:
            work.done.add(f"run:{name}")
    _note_script(work, command)
    return True


def _simple_commands(command: str) -> list[str]:
    # The line break stays before the `;`, since only that ends a comment.
    lines = command[:MAX_READ_CHARS].replace("\\\n", "").replace("\n", "\n ; ")
    lexer = shlex.shlex(lines, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for token in lexer:
            if token in (";", "&&", "||", "|"):
                commands.append([])
            else:
                commands[-1].append(token)
    except ValueError:
        return [command[:MAX_READ_CHARS]]
    return [" ".join(each)[:400] for each in commands if each]


def _note_script(work: Work, script: str) -> None:
    if script not in work.scripts:
        work.scripts.append(script)
        work.done |= script_terms(script)


def _note_document(work: Work, path: str, text: str) -> None:
    """Add what the model wrote in its own words. Its headings say what kind of document it is."""
    if (named := _DOCUMENT.fullmatch(path)) and len(text) >= MIN_DOCUMENT_CHARS:
        headings = " ".join(map("".join, _HEADING.findall(text[:MAX_READ_CHARS])))
        work.done |= {"document", named[1].lower(), *asked_terms(headings)}
        work.scripts.append(f"# {path}\n{text}")
