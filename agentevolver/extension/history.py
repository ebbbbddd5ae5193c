"""The one history of a component: every check, grant, ruling, rejection and move, put into words."""

from collections.abc import Iterator
from functools import cache

from agentevolver.capability import OPERATOR, User
from agentevolver.component import (
    MAX_REASON_CHARS,
    ComponentEvent,
    ExtensionChangesRequested,
    ExtensionExamined,
    ExtensionFlagged,
    ExtensionPromoted,
    ExtensionProposed,
    ExtensionRejected,
    ExtensionRolledBack,
    ExtensionSeconded,
    ExtensionUpdated,
    ExtensionVerified,
    Key,
    clip,
    component_events,
    counted,
    event_types,
    fitting,
    version_status,
)
from agentevolver.event import Event, timestamp
from agentevolver.protocol import MAX_INTEGER
from agentevolver.store import Transaction

from .reports import summarize, version_states
from .types import ClosedEntry, ClosedPage, HistoryItem, Promotion

PAGE_ITEMS = 200
PAGE_CLOSED = 50


def read_items(
    tx: Transaction, key: Key, user: User, before_seq: int
) -> tuple[list[HistoryItem], int | None]:
    """Return a page of the history, newest first, and where the next begins.

    A `user` is shown only what concerns the versions that they may see, and no author's reason.
    """
    states = version_states(tx, key)

    @cache
    def may_see(digest: str | None) -> bool:
        return digest is not None and summarize(version_status(tx, key, digest), states, user) is not None

    events = component_events(tx, key, event_types(), before_seq, PAGE_ITEMS + 1)
    page = fitting(_item(event, user) for event in events[:PAGE_ITEMS])
    shown = [item for item in page if user.is_operator or may_see(item.digest)]
    return shown, page[-1].seq_no if len(page) < len(events) else None


def read_closed(tx: Transaction, before_seq: int) -> ClosedPage:
    """Return a page of the decisions on all components, newest first."""
    types = (ExtensionPromoted.type, ExtensionRejected.type, ExtensionRolledBack.type)
    events = component_events(tx, None, types, before_seq, PAGE_CLOSED + 1)
    entries = [
        ClosedEntry(kind=each.payload["kind"], name=each.payload["name"], **dict(_item(each, OPERATOR)))
        for each in events[:PAGE_CLOSED]
    ]
    return ClosedPage(entries=entries, next_cursor=str(entries[-1].seq_no) if events[PAGE_CLOSED:] else None)


def last_promotion(tx: Transaction, key: Key, digest: str) -> Promotion | None:
    event = _latest(tx, key, digest, ExtensionPromoted.type)
    if event is None:
        return None
    said = event.parse(ExtensionPromoted)
    return Promotion(
        at=timestamp(event.time_ms),
        by=said.by,
        note=said.reason,
        replaced=said.previous,
        replaced_version=version_status(tx, key, said.previous).outline.version if said.previous else None,
    )


def has_changes_requested(tx: Transaction, key: Key, digest: str) -> bool:
    return _latest(tx, key, digest, ExtensionChangesRequested.type) is not None


def _latest(tx: Transaction, key: Key, digest: str, event_type: str) -> Event | None:
    events = component_events(tx, key, [event_type], MAX_INTEGER, PAGE_ITEMS)
    return next((each for each in events if each.payload["digest"] == digest), None)


def last_refusal(tx: Transaction, key: Key, digest: str) -> HistoryItem | None:
    """Return this version's latest rejection, or else a refused grant that nobody has overruled since."""
    types = (ExtensionRejected.type, ExtensionUpdated.type)
    items = [_item(each, OPERATOR) for each in component_events(tx, key, types, MAX_INTEGER, PAGE_ITEMS)]
    own = (each for each in items if each.digest == digest and each.action in ("rejected", "grant_refused"))
    grants = (each for each in items if each.action in ("granted", "grant_refused"))
    latest = next(own, None)
    if latest is None and version_status(tx, key, digest).verdict == "needs_grant":
        latest = next(grants, None)
    return None if latest is None or latest.action == "granted" else latest


def _item(event: Event, user: User) -> HistoryItem:
    said = event.parse(event_types()[event.type])
    action, by, detail = _told(said)
    return HistoryItem(
        seq_no=event.seq_no,
        at=timestamp(event.time_ms),
        action=action,
        version=event.payload.get("version"),
        digest=event.payload.get("digest"),
        by=by,
        detail=detail if user.is_operator or action != "proposed" else "",
    )


def _told(event: ComponentEvent) -> tuple[str, str | None, str]:
    """Return what happened, who did it, and the rest in a sentence or two."""
    match event:
        case ExtensionProposed(author=author):
            return (
                "proposed",
                f"{author.name}'s agent" if author.kind == "agent" else author.name,
                event.reason,
            )
        case ExtensionVerified():
            return "checked", None, " ".join(_findings(event))
        case ExtensionExamined():
            return "examined", None, event.error or f"{event.model} wrote {counted(event.cases, 'case')}."
        case ExtensionSeconded():
            wrote = f"{event.model} wrote {counted(event.authors, 'implementation')}."
            return "seconded", None, f"{wrote} {event.error or ''}".strip()
        case ExtensionPromoted():
            return "promoted", event.by, event.reason
        case ExtensionChangesRequested():
            on_lines = [f"{each.path}:{each.line}: {each.text}" for each in event.comments]
            return (
                "changes_requested",
                event.by,
                clip(" ".join([event.note, *on_lines]).strip(), MAX_REASON_CHARS),
            )
        case ExtensionRolledBack():
            live = f"Version {event.live_version} is live again." if event.live else "No version is live."
            return "rolled_back", event.by, f"{live} {event.reason}".strip()
        case ExtensionRejected():
            return "grant_refused" if event.grant else "rejected", event.by, event.reason
        case ExtensionFlagged():
            return "flagged", None, event.reason
        case ExtensionUpdated():
            case = f"Case {event.case}." if event.case else ""
            return event.change, event.by, f"{case} {event.reason}".strip()
    return event.type.removeprefix("extension."), None, ""


def _findings(event: ExtensionVerified) -> Iterator[str]:
    yield "It needs a grant." if event.verdict == "needs_grant" else f"{event.verdict.capitalize()}."
    if event.verdict == "passed" and event.evidence == "author_only":
        yield "Checked only by its author."
    for check in event.checks:
        if check.status in ("failed", "disputed") or check.changed or check.unfixed:
            yield check.detail.partition("\n")[0]
