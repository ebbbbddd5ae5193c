-- In 0.1.0: migration 9.

CREATE TABLE channel_chats (
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    PRIMARY KEY (channel, chat)
);
CREATE INDEX channel_chats_by_session ON channel_chats (session_id);

-- One row for each message that was handled. It outlasts its session, so that a repeat is still known.
CREATE TABLE channel_messages (
    -- A hash of the channel, the chat and the service's id.
    id TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    sender TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
CREATE INDEX channel_messages_by_sender ON channel_messages (channel, sender, created_ms);
CREATE INDEX channel_messages_by_age ON channel_messages (created_ms);

-- One row for each task whose answer has not all reached its chat.
CREATE TABLE channel_replies (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    sender TEXT NOT NULL,
    -- The event that is being delivered, and how many of its parts have gone.
    seq_no BIGINT NOT NULL DEFAULT 0,
    parts BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX channel_replies_by_chat ON channel_replies (channel, chat);
