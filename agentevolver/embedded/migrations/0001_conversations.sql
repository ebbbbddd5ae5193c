-- The session behind each id that an application has given to one of a user's conversations.
CREATE TABLE embedded_conversations (
    owner TEXT NOT NULL,
    conversation TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    PRIMARY KEY (owner, conversation)
);
CREATE INDEX embedded_conversations_by_session ON embedded_conversations (session_id);
