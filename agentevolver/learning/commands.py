"""What was noticed in your own work."""

from dataclasses import dataclass

from agentevolver.protocol import Call, Commands, Id, Params, command

from .accepting import Acceptance
from .results import Accepted, SavingsOverview, SuggestionList
from .savings import Savings
from .server import Suggestions


class ListSuggestionsParams(Params):
    decided: bool = False
    """Also those that were accepted or dismissed."""


class SuggestionParams(Params):
    suggestion_id: Id


class AcceptSuggestionParams(SuggestionParams):
    model: Id | None = None
    """By default, that of the latest of its tasks."""


class SavingsParams(Params):
    timezone: Id = "UTC"
    """In which to look for regular times. An IANA name, such as `Europe/Berlin`."""


@dataclass
class SuggestionCommands(Commands):
    suggestions: Suggestions
    acceptance: Acceptance
    savings: Savings

    @command(role="user")
    async def _command_suggestion_list(self, params: ListSuggestionsParams, call: Call) -> SuggestionList:
        """List what was noticed in your own tasks, newest first, and for an operator in the components."""
        found = await self.suggestions.of(call.user, decided=params.decided)
        return SuggestionList(suggestions=[shown for _, shown in found])

    @command(role="user", changes=True, repeatable=True, spends=True)
    async def _command_suggestion_accept(self, params: AcceptSuggestionParams, call: Call) -> Accepted:
        """Start a session whose task writes what is suggested. A second time, it gives the same task."""
        return await self.acceptance.accept(call.user, params.suggestion_id, params.model)

    @command(role="user", changes=True, repeatable=True)
    async def _command_suggestion_dismiss(self, params: SuggestionParams, call: Call) -> None:
        """Stop suggesting this, however often it recurs. It can still be accepted."""
        await self.suggestions.dismiss(call.user, params.suggestion_id)

    @command(role="user")
    async def _command_savings_get(self, params: SavingsParams, call: Call) -> SavingsOverview:
        """Say what components have saved in your tasks, or for an operator in all, and what to schedule."""
        return await self.savings.overview(call.user, params.timezone)
