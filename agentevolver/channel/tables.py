"""What one channel keeps in the database, so that a restart or another node can carry on."""

import hashlib
import json
from dataclasses import dataclass

from agentevolver.capability import User
from agentevolver.session import TaskOrigin, task_exists, task_origins
from agentevolver.store import Row, Store, Transaction, now_ms

from .types import Incoming

HOUR_MS = 3_600_000
REMEMBERED_MS = 90 * 24 * HOUR_MS


@dataclass(frozen=True, slots=True)
class PendingReply:
    """A task whose answer has not all reached its chat."""

    task_id: str
    session_id: str
    owner: User
    sender: str
    reply_to: str
    submitted_seq: int
    seq_no: int
    """The event that is being delivered."""
    parts: int
    """How many of that event's parts have gone."""


@dataclass(frozen=True, slots=True)
class ChatPosition:
    chat: str
    group: bool
    last_read: int


class ChannelTables:
    def __init__(self, store: Store, channel: str) -> None:
        self._store = store
        self._channel = channel

    def key(self, message: Incoming) -> str:
        return hashlib.sha256(json.dumps([self._channel, message.chat, message.id]).encode()).hexdigest()

    async def seen(self, message: Incoming) -> bool:
        found = await self._store.one("SELECT 1 FROM channel_messages WHERE id = ?", (self.key(message),))
        return found is not None

    async def count_last_hour(self, sender: str) -> int:
        (row,) = await self._store.all(
            "SELECT COUNT(*) AS n FROM channel_messages WHERE channel = ? AND sender = ? AND created_ms > ?",
            (self._channel, sender, now_ms() - HOUR_MS),
        )
        return int(row["n"])

    async def record(self, message: Incoming, task_id: str | None = None) -> None:
        """Note that a message is handled and, if it started a task, that its reply is pending."""

        def write(tx: Transaction) -> None:
            tx.execute("DELETE FROM channel_messages WHERE created_ms < ?", (now_ms() - REMEMBERED_MS,))
            tx.execute(
                "INSERT INTO channel_messages (id, channel, sender, created_ms) VALUES (?, ?, ?, ?) "
                "ON CONFLICT DO NOTHING",
                (self.key(message), self._channel, message.sender, now_ms()),
            )
            if task_id is not None and task_exists(tx, task_id):
                tx.execute(
                    "INSERT INTO channel_replies (task_id, channel, chat, reply_to, sender) "
                    "VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    (task_id, self._channel, message.chat, message.reply_to or message.chat, message.sender),
                )

        await self._store.write(write)

    async def position(self, chat: str) -> int:
        """Return how far a chat or a mailbox has been read, or 0."""
        row = await self._store.one(
            "SELECT last_read FROM channel_positions WHERE channel = ? AND chat = ?", (self._channel, chat)
        )
        return 0 if row is None else int(row["last_read"])

    async def recent_positions(self, limit: int, *, groups: bool) -> list[ChatPosition]:
        rows = await self._store.all(
            "SELECT * FROM channel_positions WHERE channel = ? AND is_group <= ? "
            "ORDER BY updated_ms DESC LIMIT ?",
            (self._channel, int(groups), limit),
        )
        return [ChatPosition(row["chat"], bool(row["is_group"]), row["last_read"]) for row in rows]

    async def advance(self, chat: str, position: int, *, group: bool = False) -> None:
        await self._store.execute(
            "INSERT INTO channel_positions (channel, chat, is_group, last_read, updated_ms) "
            "VALUES (?, ?, ?, ?, ?) ON CONFLICT (channel, chat) DO UPDATE "
            "SET last_read = excluded.last_read, updated_ms = excluded.updated_ms "
            "WHERE channel_positions.last_read < excluded.last_read",
            (self._channel, chat, int(group), position, now_ms()),
        )

    async def session(self, chat: str) -> str | None:
        row = await self._store.one(
            "SELECT session_id FROM channel_chats WHERE channel = ? AND chat = ?", (self._channel, chat)
        )
        return None if row is None else str(row["session_id"])

    async def attach(self, chat: str, session_id: str) -> None:
        await self._store.execute(
            "INSERT INTO channel_chats (channel, chat, session_id) VALUES (?, ?, ?)",
            (self._channel, chat, session_id),
        )

    async def detach(self, chat: str) -> None:
        await self._store.execute(
            "DELETE FROM channel_chats WHERE channel = ? AND chat = ?", (self._channel, chat)
        )

    async def chats_with_pending_replies(self) -> list[str]:
        rows = await self._store.all(
            "SELECT DISTINCT chat FROM channel_replies WHERE channel = ?", (self._channel,)
        )
        return [row["chat"] for row in rows]

    async def pending_replies(self, chat: str) -> list[PendingReply]:
        """Return them in the order in which their tasks run."""

        def read(tx: Transaction) -> list[PendingReply]:
            rows = tx.all(
                "SELECT * FROM channel_replies WHERE channel = ? AND chat = ?", (self._channel, chat)
            )
            if not (replies := {row["task_id"]: row for row in rows}):
                return []
            return [_pending_reply(task, replies[task.task_id]) for task in task_origins(tx, [*replies])]

        return await self._store.read(read)

    async def record_progress(self, task_id: str, seq_no: int, parts: int) -> None:
        await self._store.execute(
            "UPDATE channel_replies SET seq_no = ?, parts = ? WHERE task_id = ?", (seq_no, parts, task_id)
        )

    async def remove_reply(self, task_id: str) -> None:
        await self._store.execute("DELETE FROM channel_replies WHERE task_id = ?", (task_id,))


def chat_of(tx: Transaction, session_id: str) -> tuple[str, str] | None:
    """Return the channel and the chat whose conversation this session is, if it is one's."""
    row = tx.one("SELECT channel, chat FROM channel_chats WHERE session_id = ?", (session_id,))
    return None if row is None else (row["channel"], row["chat"])


def _pending_reply(task: TaskOrigin, reply: Row) -> PendingReply:
    return PendingReply(
        *(task.task_id, task.session_id, User(task.owner), reply["sender"], reply["reply_to"]),
        *(task.seq_no, reply["seq_no"], reply["parts"]),
    )
