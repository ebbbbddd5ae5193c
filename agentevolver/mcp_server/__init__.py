"""Offering the evolved tools to an MCP host."""
