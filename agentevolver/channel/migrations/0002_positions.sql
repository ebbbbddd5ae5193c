-- How far a chat or a mailbox has been read. It outlasts the chat's session, as the messages seen do.
CREATE TABLE channel_positions (
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    -- The service's own number for the last message. Later messages have greater ones.
    last_read BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    PRIMARY KEY (channel, chat)
);
