"""The full-screen terminal - sessions, the chat, changed files and the review inbox."""
