"""Having a gateway accept named tokens, and end the connections and jobs of revoked ones."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.store import Store

from .restoring import check_restored_tokens
from .server import NamedTokens, stop_revoked_jobs


async def wire_home(store: Store, config: Config) -> None:
    await check_restored_tokens(store, config.home)  # Before any task resumes.


async def wire(services: Services, store: Store, sandbox: Sandbox) -> None:
    if store.shared:  # Workers have jobs too, and no gateway.
        tokens = NamedTokens(store)
        services.run_in_background(
            lambda: tokens.follow_revocations(lambda: stop_revoked_jobs(store, sandbox))
        )


async def wire_gateway(services: Services, gateway: Gateway, store: Store) -> None:
    tokens = services.provide(NamedTokens(store))
    gateway.tokens.sources.append(tokens)
    if store.shared:
        services.run_in_background(lambda: tokens.follow_revocations(gateway.disconnect_revoked))
