"""`agentevolver onboard`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import remark, request, say

if TYPE_CHECKING:
    from agentevolver.model import ProviderInfo

MAX_TRIES = 3
MAX_KEY_BYTES = 16 * 1024

app = typer.Typer()


@app.command()
def onboard(
    provider: Annotated[str | None, typer.Option(help="A provider's name, in place of asking.")] = None,
    model: Annotated[str | None, typer.Option(help="That provider's name for a model.")] = None,
    address: Annotated[
        str | None,
        typer.Option(help="A local server or a proxy, in place of the provider's present address."),
    ] = None,
    channel: Annotated[
        str | None, typer.Option(help="A chat app to set up, such as telegram, in place of a model.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="One of that channel's settings, in place of asking."
        ),
    ] = None,
) -> None:
    """Set up a model or a chat app, test it, and save it. A model's test costs a few tokens.

    The key is asked for, or read from standard input, and is only ever sent to the address that is shown.
    Nothing is saved unless the model answers.

    A channel's secrets are asked for too, or read from standard input, one to a line.
    Nothing is saved unless the channel signs in.
    """
    if channel is not None:
        from .onboard_channel import set_up_channel

        if provider or model or address:
            raise typer.BadParameter("Set up the model and the channel with one command each.")
        set_up_channel(channel, assignments or [])
        return
    if assignments:
        raise typer.BadParameter("--set needs --channel.")
    from agentevolver.model import ProviderList

    providers = {each.name: each for each in request(ProviderList, "model.providers").providers}
    chosen = _choose_provider(providers, provider)
    name = model or _ask("model", chosen.default_model)
    spec = f"{chosen.name}:{name.removeprefix(chosen.name + ':')}"
    for variable in _save(chosen, spec, address):
        remark(f"{variable} is set, and wins over what was saved until you unset it.")
    say(f"Saved {spec} as the default model. Start with: agentevolver chat")


def _choose_provider(providers: dict[str, "ProviderInfo"], given: str | None) -> "ProviderInfo":
    numbered = {str(number): provider for number, provider in enumerate(providers.values(), 1)}
    if given is None and sys.stdin.isatty():
        for number, provider in numbered.items():
            say(f"{number:>3}  {provider.name:<12} {provider.description}")
    while True:
        name = given or _ask("provider", "anthropic")
        if chosen := (providers | numbered).get(name.lower()):
            return chosen
        if given or not sys.stdin.isatty():
            raise typer.BadParameter(f"There is no provider {name!r}. Choose from: {', '.join(providers)}.")
        remark(f"There is no provider {name!r}. Give a name or a number from the list.")


def _ask(what: str, default: str | None) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(what.capitalize(), default)).strip()
    if default is None:
        raise typer.BadParameter(f"There is no terminal to ask on. Give --{what}.")
    return default


def _save(provider: "ProviderInfo", spec: str, address: str | None) -> list[str]:
    """Save the model once it has answered, and return the variables that win over what was saved."""
    from agentevolver.capability import Unavailable
    from agentevolver.config import hide_passwords
    from agentevolver.settings import ModelSaved

    if not (address or provider.address) and provider.base_url_variable and sys.stdin.isatty():
        address = _ask("address", None)
    if where := hide_passwords(address) or provider.address:
        remark(f"Requests go to {where}." + " Choose another address with --address." * (not address))
    for tries_left in reversed(range(MAX_TRIES if sys.stdin.isatty() else 1)):
        key = _read_key(provider)
        remark(f"Asking {spec} for a word…")
        saved = request(ModelSaved, "model.save", model=spec, key=key, base_url=address or None)
        probe = saved.probe
        if probe.ok:
            say(f"It answered in {probe.latency_s:.1f} s.")
            if key:
                say(f"Saved the key as {provider.key_variable}, in a file that only you can read.")
            return saved.overridden
        if not tries_left or probe.kind not in ("auth", "unconfigured"):
            break
        remark(probe.message)
    raise Unavailable(f"{probe.message.rstrip('.')}. Nothing was saved.")


def _read_key(provider: "ProviderInfo") -> str | None:
    from agentevolver.config import decode_text

    if not provider.key_variable:
        return None
    if not sys.stdin.isatty():
        return decode_text(sys.stdin.buffer.read(MAX_KEY_BYTES)).strip() or None
    optional = provider.configured or not provider.key_required
    label = provider.key_variable + " (Enter leaves it as it is)" * optional
    default = "" if optional else None
    return str(typer.prompt(label, default, hide_input=True, show_default=False)).strip() or None
