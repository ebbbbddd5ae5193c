"""Which key goes to which address.

A key that was saved with an address goes there and nowhere else. One that was given alone, in a variable or
with `secret set`, goes to the address in the settings. Trying another address takes a key of its own.
"""

from agentevolver.config import Config, Destination, hide_passwords

from .provider import Provider
from .settings import ModelsSettings, is_http, split_login
from .types import Endpoint, ModelError


def find_endpoint(
    config: Config, provider: Provider, key: str | None = None, url: str | None = None
) -> Endpoint:
    """Return where to send a request, and with which key. `key` and `url` are tried in place of the saved."""
    key_name, url_name = provider.key_variable, provider.base_url_variable
    given = (key or "").strip()
    key = given or ((key_name and config.secrets.get(key_name)) or "").strip()
    if key_name and provider.key_required and not key:
        raise ModelError(
            f"No model is configured: {provider.name} needs a key. Set {key_name} in the environment or "
            f"in {config.env_file}, or choose another with `agentevolver onboard`.",
            "unconfigured",
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{key_name} holds a character that no key has. Copy it again.", "unconfigured")
    address = find_address(config, provider, url)
    configured = next(iter(_named(config, provider)), _own_address(config, provider))
    settings = config.section(ModelsSettings)
    endpoint = Endpoint(
        address,
        key or None,
        settings.silence_timeout_s,
        from_settings=_same(address, configured),
        variables=_other_variables(config, provider),
        machine_credentials=settings.machine_credentials,
    )
    provider.check_endpoint(endpoint)
    if (address or url_name) and not is_http(address):
        from_variable = url_name and address == _variable(config, provider)
        where = url_name if from_variable else f"The base_url of {provider.name}"
        advice = " In a user or password, write / as %2F, ? as %3F and # as %23." if "@" in address else ""
        raise ModelError(
            f"{where} must be an address that begins http:// or https://.{advice}", "unconfigured"
        )
    if login := split_login(address)[1]:
        config.redactor.add(login)  # A proxy may quote the header that it refuses.
    saved = _saved(config, provider)
    if key and not given and not _same(address, meant := saved.address if saved else configured):
        raise ModelError(
            hide_passwords(
                f"{key_name} is for {meant}, so it was not sent to {address}. Enter the key for that "
                "address, in Settings or with `agentevolver onboard`."
            ),
            "unconfigured",
        )
    return endpoint


def find_address(config: Config, provider: Provider, url: str | None = None) -> str:
    """Return `url`. None means the address in force, and empty the variable's or else the provider's own."""
    if url is not None:
        return url.strip() or _variable(config, provider) or _own_address(config, provider)
    named, saved = _named(config, provider), _saved(config, provider)
    # A setting that is newer than the saved key is meant to be obeyed, though not with that key.
    if saved and (not named or named[0] in saved.in_place_of):
        return saved.address
    return named[0] if named else _own_address(config, provider)


def destination_for(config: Config, provider: Provider, address: str) -> Destination:
    """Return what to save with a key that has been entered for this address."""
    return Destination(address=address, in_place_of=_named(config, provider))


def _named(config: Config, provider: Provider) -> tuple[str, ...]:
    """Return the addresses that the settings give the provider, the strongest first."""
    in_file = config.section(ModelsSettings).base_urls.get(provider.name, "").strip()
    return tuple(filter(None, (_variable(config, provider), in_file)))


def _variable(config: Config, provider: Provider) -> str:
    return ((provider.base_url_variable and config.variable(provider.base_url_variable)) or "").strip()


def _own_address(config: Config, provider: Provider) -> str:
    return provider.own_address(_other_variables(config, provider))


def _other_variables(config: Config, provider: Provider) -> dict[str, str]:
    return {name: value for name in provider.variables if (value := (config.variable(name) or "").strip())}


def _saved(config: Config, provider: Provider) -> Destination | None:
    return config.secrets.destination(provider.key_variable) if provider.key_variable else None


def _same(one: str, other: str) -> bool:
    return one.rstrip("/") == other.rstrip("/")
