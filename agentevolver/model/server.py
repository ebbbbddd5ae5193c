"""The registry of providers, and the models that one runtime has open."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from agentevolver.capability import InvalidRequest, Manager
from agentevolver.config import Config, hide_passwords

from .endpoints import find_address, find_endpoint
from .estimates import most_input_tokens
from .own import OwnModel, at_no_cost
from .provider import Provider
from .remote import RemoteModel
from .settings import ModelsSettings
from .shared import SharedModel
from .types import (
    Message,
    Model,
    ModelError,
    ModelSettings,
    OnDelta,
    Pricing,
    Probe,
    ProviderInfo,
    Reply,
    Request,
    ToolSchema,
    Usage,
)
from .wire.anthropic import DEFAULT_MAX_TOKENS
from .wire.reasoning import ReasoningStream, without_markup

MAX_OPEN_MODELS = 64
MAX_SPEC_CHARS = 256
MOST_OUTPUT_TOKENS = 128_000
"""The longest reply that is reckoned with, where a request states no limit."""
PROBE_TIMEOUT_S = 30
WARM_UP_DELAY_S = 0.5
"""An import competes with the loop for the interpreter, so start-up and brief commands go first."""

# Some models answer, but not to a request with tools, and every task sends tools.
_PROBE_TOOL = ToolSchema(
    name="note",
    description="Keep a note. It is not needed here.",
    parameters={"type": "object", "properties": {"text": {"type": "string"}}},
)

provider_manager: Manager[Provider] = Manager("provider", Provider, described=False)


class Models:
    """Turns `provider:model` into a model that follows the configuration as it changes."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._shared_models: dict[str, SharedModel] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        """Load the default model's SDK in the background. Nobody is contacted."""
        self._own(asyncio.create_task(self._warm_up()))

    async def close(self) -> None:
        self._shared_models.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def own(self, spec: str | None, key: str | None, base_url: str | None) -> OwnModel | None:
        """Return the model that a task brings, if it gives a key or an address, or say why it may not."""
        if key is None and base_url is None:
            return None
        if not spec or key is None:
            raise InvalidRequest("A task that brings its own key or address needs both model and api_key.")
        if self._config.settings.temporal_address:
            raise InvalidRequest(
                "A task cannot bring its own key to a cluster: it would have to be stored to reach a worker."
            )
        try:
            return OwnModel(self._config, provider_of(spec), spec, key, base_url)
        except ModelError as error:
            raise InvalidRequest(error.message) from None

    async def get(self, spec: str | OwnModel | None = None) -> Model:
        """Return a model, by default the configured one. Raises `ModelError` at once if it cannot be used."""
        if isinstance(spec, OwnModel):
            return _TasksModel(spec.id, spec, self)
        spec = spec or self._config.settings.model
        find_endpoint(self._config, provider_of(spec))
        return _ConfiguredModel(spec, self)

    async def pricing(self, spec: str) -> Pricing:
        """Return what prices this model's tokens. Raises `ModelError` if the model cannot be opened."""
        shared = self._shared_model(spec)
        try:
            async with shared.use() as model:
                return self._pricing(spec, model)
        except ModelError as error:
            raise self._explained(error, spec, shared) from None

    def most_usd(self, spec: str, request: Request, price: Pricing) -> float | None:
        """Return the most that a request can cost, or `None` if the model has no price."""
        longest = DEFAULT_MAX_TOKENS if provider_of(spec).api == "anthropic" else MOST_OUTPUT_TOKENS
        given = most_input_tokens(request)
        written = request.settings.max_tokens or self._config.section(ModelsSettings).max_tokens or longest
        if type(thinking := request.settings.thinking) is int:
            written += thinking
        costs = [
            price(Usage(input_tokens=given, output_tokens=written, cache_write_tokens=cached)).cost_usd
            for cached in (0, given)
        ]
        return max((cost for cost in costs if cost is not None), default=None)

    def providers(self) -> list[ProviderInfo]:
        """List every provider, and whether it has what it needs."""
        return [
            ProviderInfo(
                **provider.model_dump(include=set(ProviderInfo.model_fields)),
                address=hide_passwords(find_address(self._config, provider)),
                configured=self._is_configured(provider),
            )
            for provider in provider_manager.list()
        ]

    async def probe(
        self, spec: str | None = None, key: str | None = None, base_url: str | None = None
    ) -> Probe:
        """Ask a model for a word, which costs a few tokens, and report what happened.

        `key` and `base_url` are tried in place of the saved ones. Nothing else will use them.
        """
        spec = spec or self._config.settings.model
        self._config.redactor.add((key or "").strip())
        request = Request("", [Message.user("Say OK.")], [_PROBE_TOOL], ModelSettings(max_tokens=16))
        started = time.monotonic()
        problem = reply = None
        try:
            async with asyncio.timeout(PROBE_TIMEOUT_S):
                shared = self._shared_model(spec, key, base_url)
                reply = await self._reply(spec, shared, request, lambda *_: None)
        except TimeoutError:
            problem = ModelError(f"{spec} did not answer within {PROBE_TIMEOUT_S} s.", "transient")
        except ModelError as error:
            problem = error
        return Probe(
            model=spec,
            ok=problem is None,
            message=problem.message if problem else f"{spec} answers.",
            kind=problem.kind if problem else None,
            latency_s=time.monotonic() - started,
            priced=reply is not None and reply.usage.cost_usd is not None,
            usage=reply.usage if reply else Usage(),
        )

    async def _reply(
        self, spec: str, shared: SharedModel, request: Request, on_delta: OnDelta, own: OwnModel | None = None
    ) -> Reply:
        if not request.settings.max_tokens and (limit := self._config.section(ModelsSettings).max_tokens):
            request = replace(request, settings=request.settings.model_copy(update={"max_tokens": limit}))
        stream = ReasoningStream(on_delta)
        try:
            async with shared.use() as model:
                if request.progress is not None:
                    request.progress.price = at_no_cost if own else self._pricing(spec, model)
                reply = without_markup(await model.reply(request, stream.add))
            stream.flush()
        except ModelError as error:
            raise self._explained(error, spec, shared, own) from None
        if own:
            return replace(reply, usage=at_no_cost(reply.usage))
        if price := self._config.section(ModelsSettings).prices.get(spec):
            return replace(reply, usage=price.add_cost(reply.usage))
        return reply

    def _pricing(self, spec: str, model: Model) -> Pricing:
        if price := self._config.section(ModelsSettings).prices.get(spec):
            return price.add_cost
        return model.prices.add_cost if isinstance(model, RemoteModel) else lambda usage: usage

    def _explained(
        self, error: ModelError, spec: str, shared: SharedModel, own: OwnModel | None = None
    ) -> ModelError:
        advice = ""
        if error.kind == "auth" and shared.provider.key_variable:
            advice = f" (check {'api_key' if own else shared.provider.key_variable})"
        elif error.kind == "invalid" and error.message.startswith(("HTTP 404", "HTTP 405")):
            advice = f" (check the model's name, and the address {shared.endpoint.base_url})"
        elif shared.provider.name == "openai-chat" and "/v1/responses" in error.message:
            advice = f" (choose openai:{spec.partition(':')[2]}, which uses that API)"
        # Providers quote the key that they refuse.
        redactor = self._config.redactor | own.redactor if own else self._config.redactor
        message = redactor.redact(hide_passwords(f"{spec}: {error.message}{advice}"))
        return ModelError(message, error.kind, error.retry_after_s)

    async def context_window(self, spec: str) -> int | None:
        if window := self._config.section(ModelsSettings).context_windows.get(spec):
            return window
        with suppress(ModelError):
            async with self._shared_model(spec).use() as model:
                return await model.context_window()
        return None

    def _shared_model(self, spec: str, key: str | None = None, base_url: str | None = None) -> SharedModel:
        provider = provider_of(spec)
        endpoint = find_endpoint(self._config, provider, key, base_url)
        shared = self._shared_models.pop(spec, None)
        if (
            shared is None
            or shared.provider is not provider
            or shared.endpoint != endpoint
            or shared.task.done()
        ):
            if shared is not None:
                shared.retire()
            shared = SharedModel(provider, spec.partition(":")[2], endpoint)
            self._own(shared.task)
        self._shared_models[spec] = shared  # Last in the dict is most recently used.
        if len(self._shared_models) > MAX_OPEN_MODELS:
            self._shared_models.pop(next(iter(self._shared_models))).retire()
        return shared

    def _opened(self, own: OwnModel) -> SharedModel:
        """It is kept apart from the shared models, so that no other task is ever handed it."""
        if own.shared is None or own.shared.task.done():
            own.shared = SharedModel(own.provider, own.id.partition(":")[2], own.endpoint)
            self._own(own.shared.task)
        return own.shared

    def _is_configured(self, provider: Provider) -> bool:
        with suppress(ModelError):
            find_endpoint(self._config, provider)
            return True
        return False

    async def _warm_up(self) -> None:
        await asyncio.sleep(WARM_UP_DELAY_S)
        with suppress(ModelError):
            self._shared_model(self._config.settings.model)

    def _own(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


@dataclass(frozen=True, slots=True)
class _ConfiguredModel:
    """Looks its key and address up on every request, so a long task notices a new one."""

    id: str
    models: Models

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self.models._reply(self.id, self.models._shared_model(self.id), request, on_delta)

    async def context_window(self) -> int | None:
        return await self.models.context_window(self.id)


@dataclass(frozen=True, slots=True)
class _TasksModel:
    id: str
    own: OwnModel
    models: Models

    async def reply(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self.models._reply(self.id, self.models._opened(self.own), request, on_delta, self.own)

    async def context_window(self) -> int | None:
        with suppress(ModelError):
            async with self.models._opened(self.own).use() as model:
                if window := await model.context_window():
                    return window
        return self.models._config.section(ModelsSettings).context_windows.get(self.id)


def provider_of(spec: str) -> Provider:
    provider, _, name = spec.partition(":")
    if not name.strip() or len(spec) > MAX_SPEC_CHARS or not spec.isprintable():
        raise ModelError(
            f"{spec[:MAX_SPEC_CHARS]!r} does not name a model. Write provider:model, such as "
            "anthropic:claude-sonnet-5-6.",
            "invalid",
        )
    return provider_named(provider)


def provider_named(name: str) -> Provider:
    if name not in provider_manager:
        known = ", ".join(each.name for each in provider_manager.list())
        raise ModelError(f"There is no provider named {name!r}. Choose from: {known}.", "invalid")
    return provider_manager.get(name)
