"""What a tool's author writes."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, ClassVar

from agentevolver.capability import Capability, Context, Response

NAME_PATTERN = r"[a-zA-Z0-9_-]{1,64}"
"""The names that every provider accepts."""
FILE_TOOLS = ("read_file", "write_file", "edit_file")
"""Each touches only the file at its `path`."""


class Tool(Capability, ABC):
    """Something that a model can call. Write `__call__`, and say in `description` when to reach for it.

    The parameters of `__call__` are the tool's arguments, except `ctx`, which receives the `Context`.
    """

    mutates: bool | None = None
    """Whether it changes anything. `None` means that it depends, which counts as `True`."""

    resolves_paths: ClassVar[bool] = True
    """Whether arguments named `path` or typed `Path` are resolved inside the workspace first."""
    repeatable: ClassVar[bool] = False
    """Whether a call that a crash interrupted may be run again although the tool mutates."""
    writes_workspace: ClassVar[bool] = True
    """Whether its effects can include files of the workspace, which are then saved before it runs."""

    if TYPE_CHECKING:
        # Each subclass has its own parameters, which no one signature could admit.
        __call__: ClassVar[Callable[..., Awaitable[Response]]]
    else:

        @abstractmethod
        async def __call__(self, **arguments):
            """Return a `Response`. Raise `ValueError` to refuse with a reason."""

    @property
    def implementation(self) -> Callable[..., Any]:
        """The callable whose signature and docstring give the schema."""
        return self.__call__

    async def is_available(self, ctx: Context) -> bool:
        """Whether the tool is of use to this caller now. If not, it is neither offered nor run."""
        return True

    def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | Awaitable[str | None] | None:
        """Why a person must allow this call first, whatever the mode, or `None`. It may be `async`."""
        return None

    def approval_prefixes(self, arguments: dict[str, Any]) -> tuple[str, ...]:
        """The groups of calls that this one belongs to, widest first. A person is offered the last."""
        return ()

    async def approval_diff(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        """The unified diff that the call would make, for the person who is asked."""
        return None
