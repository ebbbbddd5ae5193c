"""`Broker`: the proxy in the server, of which each call or command gets a part of its own."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from agentevolver.config import Config
from agentevolver.sandbox import Policy, Sandbox

from .types import Access, stand_in

if TYPE_CHECKING:
    from .authority import Authority
    from .traffic import Traffic
    from .tunnels import Admit, Tunnels
    from .upstream import Upstream

_TRUST = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
    *("PIP_CERT", "HTTPLIB2_CA_CERTS", "AWS_CA_BUNDLE"),
)


class Broker:
    """It opens no port of its own, and loads its libraries when they are first needed."""

    def __init__(self, sandbox: Sandbox, config: Config) -> None:
        self._sandbox = sandbox
        self._config = config
        self._made: Authority | None = None
        self._making = asyncio.Lock()

    @property
    def enforced(self) -> bool:
        """Whether confined code has no way round the broker. If it has, hosts mean the whole network."""
        return self._sandbox.enforces_proxy

    async def confine(self, policy: Policy, secrets: Iterable[str] = ()) -> Policy:
        """Return the policy with a route to the broker, trust in its authority, and these stand-ins."""
        certificate = (await self._authority()).certificate
        env = {**policy.env, **{name: stand_in(name) for name in secrets}}
        env |= dict.fromkeys(_TRUST, str(certificate))
        env["GIT_CONFIG_NOSYSTEM"] = "1"  # Landlock refuses /etc/gitconfig, and git takes that for an error.
        return replace(policy, proxied=True, readable=(*policy.readable, certificate), env=env)

    def open(self, access: Access) -> "Traffic":
        """Return the `proxy` for one call under a policy from `confine`. Use it in `async with`."""
        from .traffic import Traffic

        return Traffic(access, self._config, self._upstream, self._authority)

    def tunnels(self, admit: "Admit") -> "Tunnels":
        """Return the `proxy` for one command under a `proxied` policy. Nothing is decrypted."""
        from .tunnels import Tunnels

        return Tunnels(admit, self._upstream)

    @cached_property
    def _upstream(self) -> "Upstream":
        from .upstream import Upstream

        return Upstream(self._config)

    async def _authority(self) -> "Authority":
        def make() -> "Authority":
            from .authority import Authority

            return Authority(self._sandbox.temporary_folder())

        async with self._making:
            self._made = self._made or await asyncio.to_thread(make)
        return self._made
