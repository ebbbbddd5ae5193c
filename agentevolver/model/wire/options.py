"""Fitting the settings for thinking and effort to what a model takes.

Each generation of models drops some values. Few servers list them, but every refusal names the one at fault,
so a setting is a list of options, best first, and the first that the model has not refused is sent.
"""

import re

from ..types import Json, ModelError, ModelSettings
from .wire_format import TargetModel

DEFAULT_BUDGET_TOKENS = 4096

_MIN_BUDGET_TOKENS = 1024
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_THINKS_UNASKED = re.compile(r"claude-[a-z]+-[5-9]|gpt-[5-9]")
_GEMINI_THINKS_UNASKED = re.compile(r"gemini-(2\.5|[3-9]|[a-z-]+-latest)")
_GEMINI_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24_576}
# This only spares a refused request. A model that is not here loses nothing else.
_KNOWN_REFUSALS = {
    r"claude-[a-z]+-[5-9]": {"enabled"},
    r"claude-(sonnet|opus)-5-[5-9]\b": {"disabled"},
    r"gemini-2": {"level"},
    r"gpt-6\.[1-9]-sol|gpt-6(\.\d)?-astra": {"none", "minimal"},
}
_LEVEL = "|".join(_EFFORTS)
# A pattern's group is the option. With no group, the options are those beside it.
_REFUSALS = {
    r"thinking\.type\.(\w+)\W+ is not supported": (),
    r"instead of \W+type\W+(disabled)": (),
    r"(adaptive) thinking is not supported": (),
    rf"does not support (?:effort level )?'({_LEVEL})'": (),
    rf"unsupported value: '({_LEVEL})' is not supported": (),
    r"not support the effort parameter|unsupported parameter: 'reasoning[._]effort'": _EFFORTS,
    r"to generate reasoning summaries|unsupported parameter: 'reasoning\.summary'": ("summary",),
    rf"thinking level ({_LEVEL}) is not supported": (),
    r"thinking (level|budget) is not supported": (),
    r"budget 0 is invalid": ("none",),
    r"thinking is not (?:supported|enabled)|only enabled when thinking is enabled": ("thinking",),
}


def known_refusals(name: str) -> frozenset[str]:
    """Return the options that the model of this name is known to refuse."""
    return frozenset().union(*(each for model, each in _KNOWN_REFUSALS.items() if re.search(model, name)))


def refused_in(error: ModelError) -> frozenset[str]:
    """Return the options that an error refuses, if any."""
    for pattern, options in _REFUSALS.items():
        if error.message.startswith("HTTP 400") and (found := re.search(pattern, error.message.lower())):
            return frozenset(options or found.groups())
    return frozenset()


def messages_thinking(settings: ModelSettings, target: TargetModel) -> tuple[Json | None, str | None]:
    """Return the `thinking` and the effort of a Messages request."""
    adaptive = {"type": "adaptive", "display": "summarized"}
    budget = DEFAULT_BUDGET_TOKENS if isinstance(settings.thinking, bool | None) else settings.thinking
    budget = min(budget, settings.max_tokens - 1) if settings.max_tokens else budget
    budgeted = [{"type": "enabled", "budget_tokens": budget, "display": "summarized"}]
    budgeted = budgeted if budget >= _MIN_BUDGET_TOKENS else []
    options: list[Json]
    match settings.thinking:
        case None:
            options = [adaptive] if _THINKS_UNASKED.search(target.name) else []
        case False:
            options = [{"type": "disabled"}, {"type": "between_tools"}, adaptive]
        case True:
            options = [adaptive, *budgeted]
        case _:
            options = [*budgeted, adaptive]
    thinking = next((each for each in options if each["type"] not in target.refused), None)
    effort = settings.effort
    if settings.thinking is False and thinking is adaptive:
        effort = "low"  # The model cannot stop thinking, so this is the least that it can do.
    elif settings.thinking is False and effort in ("xhigh", "max"):
        effort = "high"  # The higher ones need thinking.
    return thinking, _nearest(effort, target.refused | {"none", "minimal"})


def openai_effort(settings: ModelSettings, target: TargetModel) -> str | None:
    """Return the effort of a request on either OpenAI API, where it also turns thinking off."""
    return _nearest("none" if settings.thinking is False else settings.effort, target.refused)


def wants_summary(settings: ModelSettings, target: TargetModel) -> bool:
    """Say whether to ask Responses to show the thinking."""
    thinks = _THINKS_UNASKED.search(target.name) if settings.thinking is None else settings.thinking
    return bool(thinks) and "summary" not in target.refused


def gemini_thinking(settings: ModelSettings, target: TargetModel) -> Json | None:
    """Return the `thinkingConfig` of a Gemini request. Before Gemini 3, an effort is sent as a budget."""
    if "thinking" in target.refused:
        return None
    effort = "none" if settings.thinking is False else settings.effort
    thinks = _GEMINI_THINKS_UNASKED.search(target.name) if settings.thinking is None else settings.thinking
    config: Json = {"includeThoughts": True} if thinks and effort != "none" else {}
    refused = target.refused | {"xhigh", "max"}
    if type(settings.thinking) is int and "budget" not in refused:
        config["thinkingBudget"] = min(settings.thinking, _GEMINI_BUDGETS["high"])
    elif "level" not in refused:
        if level := _nearest(effort, refused | {"none"}):
            config["thinkingLevel"] = level.upper()
    elif "budget" not in refused and (level := _nearest(effort, refused)):
        config["thinkingBudget"] = _GEMINI_BUDGETS[level]
    return config or None


def _nearest(effort: str | None, refused: frozenset[str]) -> str | None:
    """Return the effort, or the next one towards `medium` that is not refused."""
    if effort is None:
        return None
    start, end = _EFFORTS.index(effort), _EFFORTS.index("medium")
    levels = _EFFORTS[start : end + 1] or _EFFORTS[end : start + 1][::-1]
    return next((level for level in levels if level not in refused), None)
