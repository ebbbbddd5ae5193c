"""Killing servers at work, and checking that nothing is lost, repeated or left behind."""
