"""Signing in to servers, and keeping their tokens. The SDK does the OAuth. Importing this imports it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mcp.client import oauth
from pydantic import ValidationError

from agentevolver.capability import InvalidRequest, Unavailable
from agentevolver.config import Config, Redactor

from .types import LOGINS_FOLDER, ServerSpec

_OWNER = "home"
"""Tokens are the home's, as its servers are, whichever operator signed in."""


class Logins:
    """Tokens are kept under a server's name and address together, so a changed address gets none."""

    def __init__(self, config: Config, spec_of: Callable[[str], ServerSpec | None]) -> None:
        self._redactor = config.redactor
        self._spec_of = spec_of
        self._challenges: dict[tuple[str | None, str], oauth.Challenge] = {}
        files = oauth.FileOAuthStore(config.home / LOGINS_FOLDER, encryption_key=None)
        self._app = oauth.OAuthApp(
            "AgentEvolver", store=_MaskingStore(files, config.redactor), server_settings=self._settings
        )

    def auth(self, name: str, spec: ServerSpec) -> oauth.UserAuth:
        return self._app.auth(spec.url, user_id=_OWNER, account=name)

    async def has_tokens(self, name: str, spec: ServerSpec) -> bool:
        return await self.auth(name, spec).get_tokens() is not None

    def asks_for_login(self, error: BaseException) -> bool:
        """Say whether signing in would cure an error. If so, the next sign-in asks for what was missing."""
        if not isinstance(error, oauth.AuthorizationRequiredError):
            return False
        if error.context and error.challenge:
            self._challenges[error.context.account, error.context.server_url] = error.challenge
        return True

    async def start(self, name: str, spec: ServerSpec, origin: str, person: str) -> tuple[str, str]:
        """Return the page at which `person` signs in, and the `state` that their browser will bring back."""
        with self._explained():
            request = await self.auth(name, spec).start_authorization(
                self._challenges.get((name, spec.url)),
                session_id=person,
                redirect_uri=f"{origin}/oauth/{{issuer_hash}}/callback",
            )
        return request.url, request.state

    async def finish(self, callback_url: str, person: str) -> str:
        """Exchange the code for tokens, and return the server's name."""
        with self._explained():
            result = await self._app.finish_authorization(callback_url, user_id=_OWNER, session_id=person)
        self._challenges.pop((result.account, result.server_url), None)
        return str(result.account)

    async def forget(self, name: str, spec: ServerSpec) -> None:
        with self._explained():
            await self.auth(name, spec).delete_tokens()

    async def _settings(self, context: oauth.AuthContext) -> oauth.ServerSettings:
        spec = self._spec_of(str(context.account))
        if spec is None or spec.url != context.server_url:
            return oauth.ServerSettings()
        given, client = spec.oauth, None
        if given.issuer and given.client_id:
            client = oauth.RegisteredClient(
                issuer=given.issuer, client_id=given.client_id, client_secret=given.client_secret
            )
        return oauth.ServerSettings(client=client, scopes=given.scopes)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except oauth.PreRegistrationRequiredError as error:
            raise InvalidRequest(
                f"{error.issuer} does not register clients by itself. Register one there with the redirect "
                f'URI {error.redirect_uri}, and add "oauth": {{"issuer": "{error.issuer}", "clientId": "…"}} '
                "to the server's entry."
            ) from None
        except (oauth.OAuthError, ValueError) as error:
            kind = Unavailable if isinstance(error, oauth.OAuthUnavailableError) else InvalidRequest
            raise kind(f"Signing in failed. {self._redactor.redact(str(error)).rstrip('.')}.") from None


class _MaskingStore:
    """Tells the redactor of each token before anything can use it."""

    def __init__(self, store: oauth.OAuthStore, redactor: Redactor) -> None:
        self._store = store
        self._redactor = redactor

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        value = await self._store.get(key)
        self._mask(key, value)
        return value

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        self._mask(key, value)
        return await self._store.compare_and_set(key, expected, value, ttl)

    def _mask(self, key: oauth.StoreKey, value: str | None) -> None:
        if key.kind != "tokens" or value is None:
            return
        with suppress(ValidationError):  # The SDK reports a value that it cannot read.
            if tokens := oauth.StoredTokens.model_validate_json(value).tokens:
                client_secret = tokens.client.client_secret if tokens.client else None
                for secret in filter(None, (tokens.access_token, tokens.refresh_token, client_secret)):
                    self._redactor.add(secret)
