"""Adding, changing, testing and removing servers through the gateway."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from agentevolver.capability import Conflict, InvalidRequest, NotFound
from agentevolver.cli.server import run
from agentevolver.client import Address
from agentevolver.connector.editing import with_entry
from agentevolver.connector.file import written_entries

from .support import plain

FILES = [
    "",
    "{}",
    '{"mcpServers": {}}',
    '{"mcpServers": {"a": 1}}',
    '// kept {\n{"inputs": [{"a": "}"}], "servers": {"a": {"x": [1,],} /* kept, */ , "b": 2, // kept\n}}',
    '{"mcpServers": {\n  "b": {"a": 1}, // kept\n  "a": "é, \\" }"\n}}',
]


@pytest.mark.parametrize("text", FILES)
def test_an_edit_changes_one_entry_and_keeps_the_comments(text):
    before, inputs = written_entries(text, Path())
    for name, entry in [*((each, {"url": "é"}) for each in "abc"), *((each, None) for each in before)]:
        edited = with_entry(text, name, entry)
        expected = {key: value for key, value in (before | {name: entry}).items() if value is not None}
        assert written_entries(edited, Path()) == (expected, inputs)
        assert edited.count("kept") == text.count("kept")


@pytest.mark.slow
async def test_a_server_is_tested_saved_edited_without_showing_its_secrets_and_removed(served):
    call, path = served.client.call, served.runtime.config.home / "mcp.json"
    tried = await call("mcp.test", name="plain", entry=plain())
    assert (tried["state"], bool(tried["tools"]), path.exists()) == ("connected", True, False)
    assert (await call("mcp.save", name="plain", entry=plain()))["tools"] == tried["tools"]

    secrets = {"args": ["--api-key", "s1", "--token=s2"], "env": {"KEY": "s3", "OTHER_KEY": "${HOME}"}}
    await call("mcp.save", name="off", entry={"command": "absent", "disabled": True} | secrets)
    shown = (await call("mcp.get", name="off"))["entry"]
    assert shown["args"] == ["--api-key", "[redacted]", "--token=[redacted]"]
    assert shown["env"] == {"KEY": "[redacted]", "OTHER_KEY": "${HOME}"}
    edited = shown | {"args": ["-v", *shown["args"]], "env": shown["env"] | {"TZ": "UTC"}}
    await call("mcp.save", name="off", entry=edited, replaces=shown)
    saved = json.loads(path.read_text())["mcpServers"]["off"]
    assert (saved["args"], saved["env"]["KEY"]) == (["-v", *secrets["args"]], "s3")

    for error, reason, params in [
        (Conflict, "already a server", {"name": "off", "entry": edited}),
        (Conflict, "has changed", {"name": "off", "entry": edited, "replaces": shown}),
        (InvalidRequest, "Write it out", {"name": "copy", "entry": edited}),
        (InvalidRequest, "either a command or a url", {"name": "empty", "entry": {}}),
    ]:
        with pytest.raises(error, match=reason):
            await call("mcp.save", params)
    await call("mcp.remove", name="plain")
    assert [each["name"] for each in (await call("mcp.list"))["servers"]] == ["off"]
    with pytest.raises(NotFound):
        await call("mcp.remove", name="plain")

    path.write_text("{")
    with pytest.raises(InvalidRequest, match="line 1"):
        await call("mcp.save", name="plain", entry=plain())
    assert path.read_text() == "{"


@pytest.mark.slow
async def test_the_terminal_adds_a_server_lists_people_and_changes_settings_together(served, capsys):
    home = served.runtime.config.home

    def invoke(arguments):
        with pytest.raises(SystemExit) as ended:
            run(["--home", str(home), *arguments])
        assert ended.value.code == 0, capsys.readouterr()
        return capsys.readouterr().out

    async def cli(*arguments):
        return await asyncio.to_thread(invoke, arguments)

    command = ("--", plain()["command"], *plain()["args"])
    with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
        assert "plain__echo" in await cli("connector", "add", "plain", "--env", "A=b", *command)
        await cli("connector", "add", "plain", "--replace", *command)
        assert (await served.client.call("mcp.get", name="plain"))["entry"] == plain() | {"env": {"A": "b"}}
        assert "Removed" in await cli("connector", "remove", "plain")
        assert "operator" in await cli("token", "people")
        assert "version 2" in await cli("config", "set", "examiner", "off", "limits.connections", "9")
        await cli("config", "unset", "examiner", "limits.connections")
    assert served.runtime.config.text.strip() == "[limits]"
