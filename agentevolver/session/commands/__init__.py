"""The commands for sessions, their tasks, their events and their files."""
