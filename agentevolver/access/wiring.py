"""Having a gateway accept people's tokens, and end the connections and jobs of revoked ones."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway
from agentevolver.plugin import Plugins
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.store import Store

from .authenticators import Authenticators
from .restoring import check_restored_tokens
from .server import NamedTokens, stop_revoked_jobs
from .types import Authenticator


async def wire_home(store: Store, config: Config) -> None:
    await check_restored_tokens(store, config.home)  # Before any task resumes.


async def wire(services: Services, store: Store, sandbox: Sandbox) -> None:
    if store.shared:  # Workers have jobs too, and no gateway.
        tokens = NamedTokens(store)
        services.run_in_background(
            lambda: tokens.follow_revocations(lambda: stop_revoked_jobs(store, sandbox))
        )


async def wire_gateway(services: Services, gateway: Gateway, store: Store, plugins: Plugins) -> None:
    tokens = services.provide(NamedTokens(store))
    authenticators = services.provide(services.call(Authenticators))
    gateway.tokens.sources += [tokens, authenticators]
    services.run_in_background(authenticators.keep_checking)
    plugins.accept_parts(Authenticator, authenticators.add, services)
    if store.shared:
        services.run_in_background(lambda: tokens.follow_revocations(gateway.disconnect_revoked))
