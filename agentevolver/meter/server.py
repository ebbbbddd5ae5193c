"""`Meter`: the one way to a model, which counts every request and holds it to the caps."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from agentevolver.capability import RateLimited, Unavailable, User
from agentevolver.config import Config
from agentevolver.event import Journal
from agentevolver.gateway import LimitSettings
from agentevolver.model import (
    DeltaPart,
    Model,
    Models,
    OnDelta,
    OwnModel,
    Progress,
    Reply,
    Request,
    Usage,
    estimate,
)
from agentevolver.store import Store, new_id, now_ms

from .ledger import add_charge, spent
from .periods import DAY_MS, midnight_ms
from .reservations import Reservations, require_room
from .tallies import RequestTallies
from .types import Account, Cap, CapReached, Charge, Measurement, Selection, Spent

logger = logging.getLogger(__name__)

RETRY_S = 1.0
CLOSE_WAIT_S = 2.0


class Meter:
    def __init__(self, store: Store, config: Config, models: Models) -> None:
        self.tallies = RequestTallies()
        self.observers: list[Callable[[Measurement], None]] = [self.tallies.count]
        """Each is shown every request that this process has made. It must neither block nor raise."""
        self.reservations = Reservations(store)
        self._store = store
        self._config = config
        self._models = models
        self._writes: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        await self.reservations.start()

    async def close(self) -> None:
        if self._writes:
            _, late = await asyncio.wait(self._writes, timeout=CLOSE_WAIT_S)
            for write in late:
                write.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def model(
        self, spec: str | OwnModel | None, account: Account, journal: Journal | None = None
    ) -> "MeteredModel":
        """Return a model whose requests `account` pays for. Raises `ModelError` if it cannot be used.

        Give `journal` if each reply is posted to it at once. The charge then shares that commit.
        """
        own = spec if isinstance(spec, OwnModel) else None
        return MeteredModel(self, await self._models.get(spec), account, journal, own)

    async def spent(self, selection: Selection) -> Spent:
        return await self._store.read(partial(spent, selection=selection))

    def cap_usd(self, user: User) -> float | None:
        cap: float | None = self._config.section(LimitSettings).applied_to(user, "daily_spend_usd")
        return cap

    async def admit(self, user: User) -> None:
        """Raise `RateLimited` if the user's cap is spent, so that no work is taken on only to fail."""
        if (usd := self.cap_usd(user)) is not None:
            try:
                await self._store.read(partial(require_room, cap=Cap(usd, user.name)))
            except CapReached as reached:
                wait_s = math.ceil((midnight_ms() + DAY_MS - now_ms()) / 1000)
                raise RateLimited(reached.message, retry_after_s=wait_s) from None

    async def charge(self, charge: Charge | None, reservation: str | None = None) -> None:
        """Write a charge. Cancelling this does not stop it, and through an outage it is tried again."""
        await self._write_soon(charge, reservation).wait()

    async def _ask(
        self, metered: "MeteredModel", request: Request, on_delta: OnDelta, on_loss: Callable[[Usage], None]
    ) -> Reply:
        user = metered.account.user
        usd = None if metered.own else self.cap_usd(user)
        reservation = None if usd is None else new_id("r")
        try:
            if reservation and usd is not None:
                await self._reserve(reservation, Cap(usd, user.name), metered, request)
        except BaseException:
            await self.charge(None, reservation)
            raise
        progress, started_ns = Progress(), time.time_ns()

        def count(part: DeltaPart, text: str) -> None:
            progress.written_chars += len(text)
            on_delta(part, text)

        outcome: Reply | BaseException
        try:
            outcome = await metered.model.reply(replace(request, progress=progress), count)
        except BaseException as error:
            outcome = error
        charge = _charge_for(metered, request, progress, outcome)
        redactor = self._config.redactor | metered.own.redactor if metered.own else self._config.redactor
        for observer in self.observers:
            observer(Measurement(charge, request, outcome, started_ns, metered.branch, redactor))
        if isinstance(outcome, BaseException):
            if charge.estimated:
                on_loss(charge.usage)
            await self.charge(charge, reservation)
            raise outcome
        if metered.journal and not reservation:
            metered.journal.carry(partial(add_charge, charge=charge), partial(self._write_soon, charge, None))
        else:
            await self.charge(charge, reservation)
        return outcome

    async def _reserve(self, name: str, cap: Cap, metered: "MeteredModel", request: Request) -> None:
        price = await self._models.pricing(metered.id)
        most_usd = self._models.most_usd(metered.id, request, price)
        if most_usd is None:
            raise CapReached(
                f"There is a daily cap on spending, but no price for {metered.id}, so it cannot be used. "
                "An operator can give it one in [models.prices], which may be 0."
            )
        if_lost = Charge(
            metered.account, metered.id, price(estimate(request, Progress())), answered=False, estimated=True
        )
        await self.reservations.reserve(name, cap, most_usd, if_lost)

    def _write_soon(self, charge: Charge | None, reservation: str | None) -> asyncio.Event:
        """Return an event that is set once the first attempt has ended."""
        tried = asyncio.Event()
        with self._store.guarded(None):  # It was spent, even if the task is now another worker's.
            write = asyncio.create_task(self._write(charge, reservation, tried))
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)
        write.add_done_callback(lambda _: tried.set())
        return tried

    async def _write(self, charge: Charge | None, reservation: str | None, tried: asyncio.Event) -> None:
        while True:
            try:
                if reservation:
                    await self.reservations.settle(reservation, charge)
                elif charge:
                    await self._store.write(partial(add_charge, charge=charge))
                return
            except Unavailable as outage:
                if not tried.is_set():
                    logger.warning("What a model request cost cannot be recorded yet. %s", outage)
                tried.set()
                await asyncio.sleep(RETRY_S)


@dataclass(frozen=True, slots=True)
class MeteredModel:
    """A `Model`. A request that a cap forbids raises `CapReached`, and one that has no room yet waits."""

    meter: Meter
    model: Model
    account: Account
    journal: Journal | None
    own: OwnModel | None
    """Set if the task brought this model. Its tokens are counted, but it costs nothing and has no cap."""

    @property
    def id(self) -> str:
        return self.model.id

    @property
    def branch(self) -> str | None:
        return self.journal.branch if self.journal else None

    async def reply(
        self, request: Request, on_delta: OnDelta, on_loss: Callable[[Usage], None] = lambda _: None
    ) -> Reply:
        """`on_loss` is told what was paid for a request that then failed or was stopped."""
        return await self.meter._ask(self, request, on_delta, on_loss)

    async def context_window(self) -> int | None:
        return await self.model.context_window()


def _charge_for(
    metered: MeteredModel, request: Request, progress: Progress, outcome: Reply | BaseException
) -> Charge:
    charge = partial(Charge, metered.account, metered.id, answered=isinstance(outcome, Reply))
    if isinstance(outcome, Reply):
        if outcome.usage.input_tokens or outcome.usage.output_tokens or outcome.usage.cost_usd:
            return charge(outcome.usage)
    elif isinstance(outcome, Exception) and not (
        progress.accepted or progress.written_chars or progress.reported.input_tokens
    ):
        return charge(Usage())  # Providers do not bill a request that they refuse.
    if progress.price is None:
        return charge(Usage())  # It was never sent.
    return charge(progress.price(estimate(request, progress)), estimated=True)
