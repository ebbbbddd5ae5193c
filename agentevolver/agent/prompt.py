"""What a model has been told apart from the conversation, and the words for a change in it. No I/O."""

import json
from collections.abc import Iterator, Sequence

from agentevolver.model import ToolSchema

from .events import PromptFixed, PromptUpdated
from .offering import CALL_TOOL

MAX_QUOTED_CHARS = 80


class FixedPrompt:
    """The system prompt and the tools that every request repeats, and what updates have made of them."""

    def __init__(self, fixed: PromptFixed) -> None:
        self.fixed = fixed
        self.system = "\n\n".join(filter(None, fixed.paragraphs))
        self.paragraphs = [*fixed.paragraphs]
        """Those that hold now."""
        self.tools = {tool.name: tool for tool in fixed.tools if tool.name != CALL_TOOL}
        """Those that the model knows of now, each as it was last described."""
        self.compared: list[ToolSchema] | None = None
        """The tools on offer when this run last looked for changes."""
        self._ever_named = {tool.name for tool in fixed.tools}

    def apply(self, update: PromptUpdated) -> tuple[ToolSchema, ...]:
        """Take in an update, and return the tools whose names are new to the conversation."""
        new_tools = tuple(tool for tool in update.tools if tool.name not in self._ever_named)
        self._ever_named.update(tool.name for tool in new_tools)
        self.paragraphs = [each for each in self.paragraphs if each not in update.withdrawn]
        self.paragraphs += update.paragraphs
        self.tools |= {tool.name: tool for tool in update.tools}
        for name in update.removed_tools:
            self.tools.pop(name, None)
        return new_tools

    def can_become(self, now: PromptFixed) -> bool:
        """Whether an update can lead to `now`. Without `call_tool`, no other tool can be reached."""
        was = self.fixed
        same = (was.agent, was.model, was.paragraphs[0]) == (now.agent, now.model, now.paragraphs[0])
        has_call_tool = any(tool.name == CALL_TOOL for tool in was.tools)
        return same and (has_call_tool or all(tool in was.tools for tool in now.tools))

    def update_to(self, paragraphs: Sequence[str], tools: Sequence[ToolSchema]) -> PromptUpdated | None:
        """Return the event that tells the model of all that differs, if anything does."""
        added = [each for each in paragraphs if each not in self.paragraphs]
        withdrawn = [each for each in self.paragraphs if each not in paragraphs]
        described = [tool for tool in tools if self.tools.get(tool.name) != tool]
        removed = sorted(self.tools.keys() - {tool.name for tool in tools})
        text = "\n\n".join([*_paragraph_changes(added, withdrawn), *self._tool_changes(described, removed)])
        if not text:
            return None
        return PromptUpdated(
            text=text,
            paragraphs=(*added,),
            withdrawn=(*withdrawn,),
            tools=(*described,),
            removed_tools=(*removed,),
        )

    def _tool_changes(self, described: list[ToolSchema], removed: list[str]) -> Iterator[str]:
        if removed:
            yield f"These tools are no longer available: {', '.join(removed)}."
        for tool in described:
            if tool in self.fixed.tools:
                yield f"The tool {tool.name} is available again, as your list of tools describes it."
                continue
            news = "has changed" if tool.name in self.tools else "is now available"
            schema = json.dumps(tool.parameters, ensure_ascii=False, separators=(",", ":"))
            yield (
                f"The tool {tool.name} {news}. To use it, call {CALL_TOOL} with its name.\n"
                f"What it does: {tool.description}\nIts arguments: {schema}"
            )


def _paragraph_changes(added: list[str], withdrawn: list[str]) -> Iterator[str]:
    """Word each change. A paragraph that keeps its first line is taken for a new version of the old one."""
    unmatched = [*withdrawn]
    for new in added:
        lines = new.splitlines()
        old = next((each for each in unmatched if each.splitlines()[:1] == lines[:1]), None)
        if old is None:
            yield new
            continue
        unmatched.remove(old)
        known = set(old.splitlines())
        if known < set(lines):
            yield "\n".join([f"Add to {_named(old)}:", *(line for line in lines if line not in known)])
        else:
            yield f"In place of {_named(old)}:\n{new}"
    for old in unmatched:
        yield f"Disregard {_named(old)}. It no longer holds."


def _named(paragraph: str) -> str:
    first_line = paragraph.partition("\n")[0]
    return f'the earlier paragraph that begins "{first_line[:MAX_QUOTED_CHARS]}"'
