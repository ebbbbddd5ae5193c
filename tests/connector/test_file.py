import json
from pathlib import Path

import pytest

from agentevolver.config import Config, ConfigError
from agentevolver.connector.file import read_servers
from tests.support.docs import code_blocks

SERVERS = {"café": {"command": "run", "args": ["http://x/*a*/", 'a",]', "8080"], "env": {"DEBUG": "true"}}}
PLAIN = json.dumps({"mcpServers": SERVERS}, indent=2, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    config = Config.load(tmp_path, environ={"TRACKER_TOKEN": "the-trackers-token", "HOME": "/home/analyst"})

    def read(data):
        (tmp_path / "mcp.json").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_servers(tmp_path / "mcp.json", config)

    read.config = config
    return read


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        "// mine\n" + PLAIN.replace('"run",', '"run", /* "why",\n */').replace('"true"', '"true", // on'),
        PLAIN.replace('"8080"', "8080").replace('"true"', "true"),
        PLAIN.replace("mcpServers", "servers").replace('"run",', '"run", "cwd": null,'),
    ],
    ids=["windows", "utf-16", "cp1252", "comments", "unquoted-values", "vs-code"],
)
def test_the_file_means_the_same_however_it_was_saved(read, saved):
    assert read(saved) == read(PLAIN)
    assert read(saved)["café"].spec.args == ("http://x/*a*/", 'a",]', "8080")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{“mcpServers”: {}}", "straight double quotes"),
        ('{"mcpServers": {"a": {}, "a": {}}}', "'a' appears twice"),
        ("```json\n{}\n```", "Markdown fence"),
        ('{"time": {"command": "x"}}', "must look like"),
        ('/* a\n b */ {"mcpServers": {"a": {"cwd": "C:\\Users"}}}', "line 2.*escape"),
        ("[" * 100_000, "recursion"),
        ('"' + '\\"' * 200_000, "Unterminated"),
        (" " * 2_000_000, "larger than the limit"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(ConfigError, match=cause):
        read(text)


def test_an_empty_file_has_no_servers(read):
    assert read("") == read("{}") == read('{"mcpServers": {}}') == {}


def test_variables_come_from_saved_secrets_too_and_only_secrets_are_hidden(read):
    read.config.secrets.set("SAVED", "a-saved-value")
    entry = {"command": "x", "args": ["${SAVED}", "${env:HOME}/notes", "${NONE:-a:b}", "${NONE:-}", "$HOME"]}

    spec = read(json.dumps({"mcpServers": {"a": entry}}))["a"].spec

    assert spec.args == ("a-saved-value", "/home/analyst/notes", "a:b", "", "$HOME")
    assert read.config.redactor.redact(" ".join(spec.args[:2])) == "[redacted] /home/analyst/notes"


def test_the_manuals_example_is_valid(read):
    entries = read(code_blocks("docs/mcp.md", "json")[0])

    assert [(each.spec.transport, each.warnings) for each in entries.values()] == [
        ("stdio", ()),
        ("http", ()),
    ]


def test_the_editors_variables_are_filled_in(read, tmp_path):
    read.config.secrets.set("INPUT_API_ID", "a-saved-input")
    config = Config.load(tmp_path, environ={}, **{"mcp.workspace_folder": "/srv/shop"})
    args = ["server", "${workspaceFolder}${/}docs", "${workspaceFolderBasename}", "${userHome}"]
    entry = {"command": "npx", "args": [*args, "${input:api-id}", "${input:region}"]}
    read(json.dumps({"servers": {"a": entry}, "inputs": [{"id": "region", "default": "eu"}]}))

    spec = read_servers(tmp_path / "mcp.json", config)["a"].spec

    assert spec.args == ("server", "/srv/shop/docs", "shop", str(Path.home()), "a-saved-input", "eu")


@pytest.mark.parametrize(
    ("command", "args", "said"),
    [
        ("serve", ["${workspaceFolder}"], "config set mcp.workspace_folder"),
        ("serve", ["${input:api-key}"], "It needs INPUT_API_KEY"),
        ("serve", ["${file}"], "Only an editor knows ${file}"),
        ("${workspaceFolder}/serve", [], "would run code from the workspace"),
        ("node", ["${workspaceFolder}/build"], "would run code from the workspace"),
        ("/bin/sh", ["-c", "cd ${workspaceRoot} && make serve"], "would run code from the workspace"),
    ],
)
def test_an_editors_variable_that_cannot_be_used_says_why(read, command, args, said):
    assert said in read(json.dumps({"servers": {"a": {"command": command, "args": args}}}))["a"].error
