"""What an author should try after a failure. Told when it is needed, it takes no room in every prompt.

A small model copies whatever it is shown, so advice holds no made-up value.
"""

import json
import re

from agentevolver.component import Version

from ...answers import Answer

_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_UNSET_VARIABLE = re.compile(r"KeyError: '([A-Z][A-Z0-9_]+)'")
_ADDRESS = re.compile(r"""["']https?://([A-Za-z0-9.-]{1,253}(?::\d{1,5})?)[/?"']""")
_MAX_HOSTS = 8
_FILE_REFUSED = re.compile(r"Read-only file system|Permission denied: ")


def advice(version: Version, answer: Answer) -> str | None:
    if answer.crash == "ModuleNotFoundError" and (module := _MISSING_MODULE.search(answer.message)):
        asking = _asking("A package", f'dependencies = ["{module[1]}"]')
        return f"{asking}\nIf the package's name is not its module's, give the package's."
    if variable := _UNSET_VARIABLE.match(answer.message):
        return _asking("A secret", "[tool.agentevolver]", f'secrets = ["{variable[1]}"]')
    if answer.outcome == "blocked" and _FILE_REFUSED.search(answer.message):
        return "To write files, set mutates to true." if version.mutates is False else None
    if answer.outcome == "blocked" and not version.grants.reaches_out:
        hosts = sorted({host for text in version.files.values() for host in _ADDRESS.findall(text)})
        line = f"hosts = {json.dumps(hosts[:_MAX_HOSTS])}" if hosts else "network = true"
        return _asking("The network", "[tool.agentevolver]", line)
    if answer.outcome == "blocked" and version.grants.hosts and not answer.requests.exchanges:
        return "Its hosts are reached only through HTTPS_PROXY. Use urllib.request, requests or httpx."
    if answer.outcome == "rejected" and answer.message.startswith("No such file"):
        return (
            'Add "files" to the case. It maps each path that the tool reads to its text, '
            'or to an object whose "from" is the path of a workspace file.'
        )
    if answer.outcome == "refused":
        return 'If it should refuse, the case needs "expect_failure": true in place of expect.'
    return None


def _asking(what: str, *lines: str) -> str:
    block = "".join(f"\n# {line}" for line in ("/// script", *lines, "///"))
    return f"{what} needs an operator's grant. Ask for it at the top of the source, in one such block:{block}"
