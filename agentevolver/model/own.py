"""A model that one task brings with its own key and address. Nothing here is ever written down."""

from urllib.parse import urlsplit

from agentevolver.capability import Context, Forbidden, InvalidRequest
from agentevolver.config import Config, Redactor

from .provider import Provider
from .settings import ModelsSettings, is_http
from .shared import SharedModel
from .types import Endpoint, Usage

ANY_ADDRESS = "*"
MAX_KEY_CHARS = 8192
MAX_ADDRESS_CHARS = 2048


class OwnModel:
    """It is used only where it is passed in place of a model's name. Making one contacts nobody."""

    def __init__(self, config: Config, provider: Provider, spec: str, key: str, base_url: str | None) -> None:
        self.id = spec
        self.provider = provider
        self.endpoint = _allowed_endpoint(config.section(ModelsSettings), provider, key.strip(), base_url)
        self.redactor = Redactor([key])
        """Not the runtime's, which forgets nothing, and would let one user mask a word for everyone."""
        self.shared: SharedModel | None = None

    def close(self) -> None:
        """Close its connections once the replies under way have ended. Another request opens new ones."""
        if self.shared is not None:
            self.shared.retire()
            self.shared = None


def with_own_key(redactor: Redactor, ctx: Context) -> Redactor:
    """Return a redactor that also masks the key which the context's task brought, if it brought one."""
    own = ctx.optional(OwnModel)
    return redactor | own.redactor if own else redactor


def at_no_cost(usage: Usage) -> Usage:
    """Costs are what the operator pays, and the key's owner pays for this."""
    return usage.model_copy(update={"cost_usd": 0.0})


def _allowed_endpoint(settings: ModelsSettings, provider: Provider, key: str, url: str | None) -> Endpoint:
    if not settings.task_addresses:
        raise Forbidden("A task may not bring its own key. An operator allows it with models.task_addresses.")
    if provider.key_variable is None:  # It would sign in as the server.
        raise InvalidRequest(f"{provider.name} takes no key, so a task cannot bring one for it.")
    if not (0 < len(key) <= MAX_KEY_CHARS and key.isascii() and key.isprintable()):
        raise InvalidRequest(f"api_key: give 1 to {MAX_KEY_CHARS} printable ASCII characters.")
    # Never the address in the settings, which may be the operator's proxy and hold its password.
    address = ((url or "").strip() or provider.own_address({})).rstrip("/")
    if not _is_plain(address):
        raise InvalidRequest("base_url: give an http:// or https:// address with no password and no query.")
    if not {ANY_ADDRESS, address} & {each.rstrip("/") for each in settings.task_addresses}:
        raise Forbidden(f"A task may not use {address}. An operator can add it to models.task_addresses.")
    return Endpoint(address, key, settings.silence_timeout_s, from_settings=False)


def _is_plain(address: str) -> bool:
    if len(address) > MAX_ADDRESS_CHARS or not address.isprintable() or {"?", "#", " "} & set(address):
        return False
    return is_http(address) and "@" not in urlsplit(address).netloc
