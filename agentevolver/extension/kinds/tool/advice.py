"""What an author should try after a failure. Told when it is needed, it takes no room in every prompt."""

import re

from ...types import Version
from .runner import Answer

_ASK = """\
Packages, the network and secrets (as environment variables) need an operator's grant. Ask for those you \
need at the top of the source:
# /// script
# dependencies = ["package"]
# [tool.agentevolver]
# network = true
# secrets = ["API_TOKEN"]
# ///"""
_UNSET_VARIABLE = re.compile(r"KeyError: '[A-Z][A-Z0-9_]+'")
_FILE_REFUSED = re.compile(r"Read-only file system|Permission denied: ")


def advice(version: Version, answer: Answer) -> str | None:
    if answer.crash == "ModuleNotFoundError" or _UNSET_VARIABLE.match(answer.message):
        return _ASK
    if answer.outcome == "blocked" and _FILE_REFUSED.search(answer.message):
        return "To write files, set mutates to true." if version.mutates is False else None
    if answer.outcome == "blocked" and not version.grants.network:
        return _ASK
    if answer.outcome == "rejected" and answer.message.startswith("No such file"):
        return 'Give a case its files: "files": {"a.txt": "text", "b.xlsx": {"from": "a workspace path"}}.'
    if answer.outcome == "refused":
        return 'If it should refuse, the case needs "expect_failure": true in place of expect.'
    return None
