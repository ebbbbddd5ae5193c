"""One agent that answers all the users of an application."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from agentevolver.agent import Agent, MessageDelta, Outcome
from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.event import Event
from agentevolver.model import Message, Models
from agentevolver.session import Session
from agentevolver.tool import Tool

from .conversations import session_of, user_of
from .running import RunningAgent, running
from .types import AgentLike, RunOptions

MAX_REQUEST_CHARS = 4_000_000
_BETWEEN_REPLIES = "\n\n"


class EmbeddedAgent:
    """Keeps one runtime open for many requests at once. The arguments are those of `run_agent`.

    Open it with `async with`, or give its `lifespan` to FastAPI or Starlette.
    """

    def __init__(
        self,
        agent: AgentLike,
        *,
        home: str | Path,
        tools: Iterable[Tool | type[Tool]] = (),
        team: Iterable[Agent | type[Agent]] = (),
        model: str | None = None,
    ) -> None:
        self._options = RunOptions(agent, tuple(tools), tuple(team), model, None, home)
        self._home = home
        self._stack = AsyncExitStack()
        self._opened: RunningAgent | None = None

    async def __aenter__(self) -> Self:
        self._opened = await self._stack.enter_async_context(running(self._options, self._home))
        return self

    async def __aexit__(self, *_: object) -> None:
        """Cancel the tasks that are still being waited for, and close the runtime."""
        self._opened = None
        await self._stack.aclose()

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        async with self:
            yield

    async def ask(
        self,
        request: str,
        *,
        user: str,
        tenant: str = "",
        conversation: str | None = None,
        model: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
    ) -> Outcome:
        """Run one task to its end and return the answer, or raise `TaskError`.

        Args:
            request: What the user said.
            user: Who that is, as your application has established. Never take it from the request's body.
            tenant: The group that the user belongs to. The same `user` in another is another person.
            conversation: Any id. This user's earlier requests with that id are carried on.
            model: `provider:model`, in place of the agent's.
            api_key: The user's own key for `model`, where `models.task_addresses` allows it.
            base_url: Where to send `api_key`. By default the provider's own address.
        """
        opened = self._require_open()
        session, events = await self._begin(request, user, tenant, conversation, model, api_key, base_url)
        async with aclosing(events):
            async for event in events:
                ending = event
        return replace(opened.outcome(await opened.whole_events(ending)), workspace=session.workspace)

    async def stream(
        self,
        request: str,
        *,
        user: str,
        tenant: str = "",
        conversation: str | None = None,
        model: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
    ) -> AsyncGenerator[str]:
        """As `ask`, but yield the agent's text as it is written. Closing this cancels the task.

        Each reply begins a paragraph, and so does a new attempt at one that broke off. An agent with an
        `output_schema` or an `output_template` yields only its finished answer.
        """
        opened = self._require_open()
        is_verbatim = opened.agent.output_schema is None and not opened.agent.output_template
        _, events = await self._begin(request, user, tenant, conversation, model, api_key, base_url)
        message_id, said = None, list[str]()
        async with aclosing(events):
            async for event in events:
                if is_verbatim and event.type == MessageDelta.type and event.branch is None:
                    delta = event.parse(MessageDelta)
                    if delta.part == "text":
                        if said and delta.message_id != message_id:
                            said = []
                            yield _BETWEEN_REPLIES
                        message_id = delta.message_id
                        said.append(delta.text)
                        yield delta.text
        # A provider need not stream, and a middleware may answer in its place.
        answer, last = opened.outcome(await opened.whole_events(event)).text, "".join(said)
        if answer.strip() != last.strip():
            yield answer.removeprefix(last) if answer.startswith(last) else _BETWEEN_REPLIES + answer

    def _require_open(self) -> RunningAgent:
        if self._opened is None:
            raise RuntimeError("Open the EmbeddedAgent first: use `async with`, or pass its `lifespan`.")
        return self._opened

    async def _begin(
        self,
        request: str,
        user: str,
        tenant: str,
        conversation: str | None,
        model: str | None,
        api_key: str | None,
        base_url: str | None,
    ) -> tuple[Session, AsyncGenerator[Event]]:
        if not (isinstance(request, str) and request.strip()):
            raise InvalidRequest("The request must be some text.")
        if len(request) > MAX_REQUEST_CHARS:
            raise TooLarge(f"A request may have at most {MAX_REQUEST_CHARS:,} characters.")
        opened, model = self._require_open(), model or self._options.model
        own = opened.runtime.require(Models).own(model, api_key, base_url)
        session = await session_of(opened.runtime, user_of(tenant, user), conversation)
        return session, opened.run(session, Message.user(request), model, own)
