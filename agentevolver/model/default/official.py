"""The providers that define the three APIs."""

from ..provider import Provider
from ..types import Api


class Anthropic(Provider):
    name: str = "anthropic"
    description: str = "Claude, on the Messages API."
    api: Api = "anthropic"
    base_url: str = "https://api.anthropic.com"
    base_url_variable: str | None = "ANTHROPIC_BASE_URL"
    key_variable: str | None = "ANTHROPIC_API_KEY"
    default_model: str | None = "claude-sonnet-5-6"
    priced_as: str | None = "anthropic"
    models_that_add_tools: str | None = r"claude-(?!sonnet-5(?!-[5-9]\b))[a-z]+-[5-9]"


class OpenAI(Provider):
    name: str = "openai"
    description: str = "OpenAI, on the Responses API."
    api: Api = "responses"
    base_url: str = "https://api.openai.com/v1"
    base_url_variable: str | None = "OPENAI_BASE_URL"
    key_variable: str | None = "OPENAI_API_KEY"
    default_model: str | None = "gpt-6.2-sol"
    priced_as: str | None = "openai"
    models_that_add_tools: str | None = r"gpt-(5\.[4-9]|[6-9])"


class OpenAIChat(Provider):
    name: str = "openai-chat"
    description: str = "OpenAI or any compatible server, on Chat Completions."
    base_url: str = "https://api.openai.com/v1"
    base_url_variable: str | None = "OPENAI_BASE_URL"
    key_variable: str | None = "OPENAI_API_KEY"
    # Later models take tools here only with their thinking off, and the newest cannot turn it off.
    default_model: str | None = "gpt-5.5"
    priced_as: str | None = "openai"
    max_tokens_field: str = "max_completion_tokens"
