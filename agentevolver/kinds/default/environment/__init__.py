"""Environments as a kind of component."""
