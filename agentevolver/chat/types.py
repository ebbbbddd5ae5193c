"""Approvals and questions: their wording, and what a typed answer means."""

from dataclasses import dataclass
from typing import Any, Self

from agentevolver.approval import ApprovalRequested

_YES, _ALWAYS, _NO = ("y", "yes"), ("a", "always"), ("n", "no")
_FOREVER = ("f", "forever")


@dataclass(frozen=True, slots=True)
class Request:
    """An `approval.requested` that waits for a person."""

    approval_id: str
    kind: str
    prompt: str
    name: str
    arguments: dict[str, Any]
    options: tuple[str, ...]
    scope: str
    prefix: str
    diff: str
    host: str = ""

    @classmethod
    def of(cls, asked: ApprovalRequested) -> Self:
        return cls(
            asked.approval_id,
            asked.kind,
            asked.prompt,
            asked.name,
            asked.arguments,
            asked.options,
            asked.scope,
            asked.prefix,
            asked.diff,
            asked.host,
        )

    @classmethod
    def for_secret(cls, name: str) -> Self:
        """Return the chat's own request for a secret's value, which is never shown or kept."""
        return cls("", "secret", "", name, {}, (), "", "", "")

    @property
    def title(self) -> str:
        asked = f"{self.name} to reach {self.host}" if self.host else self.name
        titles = {"tool": f"Allow {asked}?", "plan": "Accept this plan?", "question": "A question"}
        return (titles | {"secret": "A secret"}).get(self.kind, f"Grant this to {self.name}?")

    @property
    def hint(self) -> str:
        """What may be typed."""
        match self.kind:
            case "question":
                return "Type a number, or your own answer" if self.options else "Type your answer"
            case "tool" if self.host:
                return "y: once · a: in this session · f: forever, in all your sessions · n: no · or say why"
            case "tool":
                covered = self.scope or self.name
                alike = f"p: always, for {self.prefix} … · " * bool(self.prefix)
                return f"y: once · {alike}a: always, for {covered} here · n: no · or say what to do instead"
            case "secret":
                return f"{self.name} is not set. Type its value, which is not shown · Ctrl-C: go back"
            case "plan":
                return "y: go ahead · n: no · or say what to change"
            case _:
                return f"y: grant it · n: no · or say why not · /review {self.name} shows the code"

    def answer(self, typed: str) -> dict[str, str]:
        """Return the parameters of `approval.respond`. Only an explicit yes allows anything."""
        word = typed.strip().lower()
        if self.kind == "question":
            numbered = {str(number): option for number, option in enumerate(self.options, 1)}
            decision, comment = "allow_once", numbered.get(word, typed)
        elif word == "p" and self.prefix:
            decision, comment = "allow_prefix", ""
        elif word in _FOREVER and self.host:
            decision, comment = "allow_always", ""
        elif word in _YES or word in _ALWAYS:
            decision, comment = (
                "allow_session" if word in _ALWAYS and self.kind == "tool" else "allow_once",
                "",
            )
        else:
            decision, comment = "reject", "" if word in _NO else typed
        return {"approval_id": self.approval_id, "decision": decision, "comment": comment}
