"""The `extension.*` commands."""
