"""The groups of entry points. They are apart from `types.py` because `--help` must not import pydantic."""

ENTRY_POINTS = "agentevolver.plugins"
CLI_ENTRY_POINTS = "agentevolver.cli"
