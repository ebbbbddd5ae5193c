"""The gateway's own commands."""
