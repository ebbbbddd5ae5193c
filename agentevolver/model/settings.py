"""What an operator can say about models in `config.toml`."""

from base64 import b64encode
from functools import lru_cache
from urllib.parse import unquote_to_bytes, urlsplit

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt

from agentevolver.config import Section

from .types import Usage


class Price(BaseModel):
    """US dollars for a million tokens. Cached tokens cost as much as other input unless stated."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def add_cost(self, usage: Usage) -> Usage:
        return usage.model_copy(update={"cost_usd": self.cost_usd(usage)})

    def cost_usd(self, usage: Usage) -> float:
        fresh_tokens = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
        charges = (
            (fresh_tokens, self.input),
            (usage.cache_read_tokens, self.cache_read),
            (usage.cache_write_tokens, self.cache_write),
            (usage.output_tokens, self.output),
        )
        return sum(tokens * (self.input if rate is None else rate) for tokens, rate in charges) / 1e6


class ModelsSettings(Section):
    """The `[models]` table."""

    table = "models"

    silence_timeout_s: float = Field(300, gt=0, description="How long a model may send nothing but pings.")
    max_tokens: PositiveInt | None = Field(
        None,
        description="The most tokens in one reply, for agents that set none. Unset, Messages is sent 64,000.",
    )
    machine_credentials: bool = Field(
        False, description="Whether bedrock and vertex may ask a cloud's metadata service for credentials."
    )
    base_urls: dict[str, str] = Field(
        default_factory=dict, description="Addresses by provider, where its *_BASE_URL variable is not set."
    )
    task_addresses: tuple[str, ...] = Field(
        (),
        description="Where a task may send a key of its own, such as https://api.openai.com/v1. Default: "
        'nowhere. "*" is any address, those in the server\'s own network included.',
    )
    context_windows: dict[str, PositiveInt] = Field(
        default_factory=dict, description="Input tokens by provider:model, where the server does not say."
    )
    prices: dict[str, Price] = Field(
        default_factory=dict,
        description="Dollars a million tokens by provider:model, in place of the table's.",
    )


@lru_cache(maxsize=64)  # Asked at every step.
def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


@lru_cache(maxsize=64)
def split_login(url: str) -> tuple[str, str]:
    """Return an address without its `user:password@`, and those as Basic authentication has them, if any."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    if not login:
        return url, ""
    pair = unquote_to_bytes(login if ":" in login else f"{login}:")
    return parts._replace(netloc=host).geturl(), b64encode(pair).decode()
