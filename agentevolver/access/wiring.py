"""Having a gateway accept named tokens, and end the connections of revoked ones."""

from agentevolver.gateway import Gateway
from agentevolver.runtime import Services
from agentevolver.store import Store

from .server import NamedTokens


async def wire_gateway(services: Services, gateway: Gateway, store: Store) -> None:
    tokens = services.provide(NamedTokens(store))
    gateway.tokens.sources.append(tokens)
    if store.shared:
        services.run_in_background(lambda: tokens.follow_revocations(gateway.disconnect_revoked))
