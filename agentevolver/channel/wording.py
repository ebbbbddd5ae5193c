"""What the channel itself says in a chat, and the commands that it reads there. No I/O."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

DECISIONS = {"allow": "allow_once", "always": "allow_session", "forever": "allow_always", "reject": "reject"}
MAX_ARGUMENT_CHARS = 6000

_COMMAND = re.compile(
    r"[/!](?:(new|stop|help|start)|(allow|always|forever|reject)(?:[_ ]([0-9a-f]{4}))?)(?:@\w+)?(?:\s+(.*))?",
    re.IGNORECASE | re.DOTALL,
)


class ChatCommand(NamedTuple):
    verb: str
    code: str
    comment: str


def read_command(text: str) -> ChatCommand | None:
    if not (found := _COMMAND.fullmatch(text.strip())):
        return None
    return ChatCommand((found[1] or found[2]).lower(), (found[3] or "").lower(), found[4] or "")


def code_of(request: Mapping[str, Any]) -> str:
    """Typed with an answer, so that a late yes cannot allow a request that its writer never saw."""
    return str(request["approval_id"][-4:])


def help_text(prefix: str) -> str:
    return (
        f"Write what you need, with files if you like. {prefix}stop cancels what is running, "
        f"and {prefix}new starts a fresh conversation."
    )


def request_text(request: Mapping[str, Any], prefix: str, *, unprompted: bool = False) -> str:
    """Word an `approval.requested`. The next message does not answer an `unprompted` question."""
    prompt = request["prompt"]
    # The underscore makes the whole of it one link in Telegram.
    allow, always, forever, reject = (f"{prefix}{verb}_{code_of(request)}" for verb in DECISIONS)
    if request["operator_only"]:
        return f"{prompt}\n\nAn operator must answer this, in the dashboard or the terminal."
    if request["kind"] == "question":
        how = [f"\nReply {allow} and your answer."] if unprompted else []
        return "\n".join([prompt, *(f"- {option}" for option in request["options"]), *how])
    if request["kind"] == "plan":
        return f"{prompt}\n\nReply {allow} to go ahead, or {reject} and what to change."
    # With no backtick in them, the arguments cannot close their block and pass for our words.
    shown = json.dumps(request["arguments"], indent=2, ensure_ascii=False).replace("`", r"\u0060")
    covered = f"{request['scope']}, in" if request.get("scope") else "for"
    lasting = f", {forever} (in all your conversations)" if request.get("host") else ""
    unseen = len(shown) - MAX_ARGUMENT_CHARS
    return "\n\n".join(
        [
            f"May I run `{request['name']}`? {prompt}",
            f"```json\n{shown[:MAX_ARGUMENT_CHARS]}\n```",
            *([f"**{unseen:,} more characters are not shown.**"] if unseen > 0 else []),
            f"Reply {allow}, {always} ({covered} this conversation){lasting} or {reject}.",
        ]
    )
