"""The server and the command line, as real processes."""

import asyncio
import json
import logging
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from agentevolver.capability import AgentEvolverError
from agentevolver.client import Address, Client
from agentevolver.config import Redactor
from agentevolver.gateway import serve_stdio
from agentevolver.gateway.logs import Formatter
from agentevolver.model import Call, HttpError, ScriptedServer, Turn
from agentevolver.terminal.output import print_json, print_table
from tests.support.gateway import (
    TOKEN,
    WAIT_S,
    ServerProcess,
    clean_environment,
    run_cli,
    run_task,
    stored_payloads,
)

from .wire import http, new_session

KEY = "sk-ant-planted-4f9c1e7b2a"
SAVED = "crm-planted-83d1b6e0c5"


@pytest.mark.slow
async def test_serve_prints_an_address_that_works_refuses_a_rival_and_stops_cleanly(tmp_path):
    async with ServerProcess(tmp_path / "home", AGENTEVOLVER_GATEWAY_TOKEN="") as server:
        async with Client(server.announcement.split()[-1]) as client:
            assert (await client.call("hello"))["role"] == "operator"

        same_home = await run_cli(server.home, "serve", "--port", 0)
        same_port = await run_cli(tmp_path / "other", "serve", "--port", server.port)

        assert await server.stop() == 0
        assert Address.find(server.home) is None
    for (status, output, errors), reason in [(same_home, "is using"), (same_port, "is taken")]:
        assert (status, output, errors.count("\n"), reason in errors) == (1, "", 1, True)


@pytest.mark.slow
async def test_stdio_speaks_the_same_messages_one_a_line(tmp_path):
    lines = [
        b'\xef\xbb\xbf{"id": 1, "method": "session.create"}\r',
        b"",
        b"\xff not json",
        b'{"id": 2, "method": "hello", "params": {"x": "' + b"x" * 5_000_000 + b'"}}',
        b'{"id": 3, "method": "hello"}',
    ]

    status, output, _ = await run_cli(tmp_path, "serve", "--transport", "stdio", stdin=b"\n".join(lines))

    responses = {
        each["id"]: each["ok"] or each["error"]["code"] for each in map(json.loads, output.splitlines())
    }
    assert (status, responses) == (0, {1: True, None: "invalid_json", 2: "too_large", 3: True})


async def test_stdio_streams_events_and_ends_with_its_input(served):
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    session_id = await new_session(served.client)
    command = {"id": 1, "method": "session.subscribe", "params": {"session_id": session_id, "after_seq": 0}}
    with theirs:
        serving = asyncio.create_task(serve_stdio(served.gateway, theirs.fileno(), theirs.fileno()))
        writer.write(json.dumps(command).encode() + b"\n")
        frames = [json.loads(await reader.readline()) for _ in range(2)]
        writer.close()
        await asyncio.wait_for(serving, WAIT_S)

    assert [(frame["kind"], frame.get("type")) for frame in frames] == [
        ("response", None),
        ("event", "session.created"),
    ]


@pytest.mark.slow
async def test_local_commands_share_one_gateway_which_gives_way_and_exits_when_idle(tmp_path):
    patient = {"AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "100"}
    created = await asyncio.gather(
        *(run_cli(tmp_path, "token", "create", name, **patient) for name in ("analyst", "reviewer"))
    )
    first = psutil.Process(Address.find(tmp_path).pid)
    try:
        _, listed, _ = await run_cli(tmp_path, "token", "list", "--json", **patient)
        assert [status for status, *_ in created] == [0, 0]
        assert [each["name"] for each in json.loads(listed)["tokens"]] == ["analyst", "reviewer"]
        assert Address.find(tmp_path).pid == first.pid

        _, model, _ = await run_cli(tmp_path, "config", "get", "model", AGENTEVOLVER_MODEL="openai:other")

        assert model == "openai:other\n"
        async with asyncio.timeout(WAIT_S):
            while Address.find(tmp_path):
                await asyncio.sleep(0.1)
    finally:
        if first.is_running():
            first.send_signal(signal.SIGKILL)


@pytest.mark.slow
async def test_a_commands_gateway_gives_way_to_a_command_of_another_release(tmp_path):
    home, patient = tmp_path / "home", {"AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "100"}
    (earlier := tmp_path / "site/agentevolver-0.0.1.dist-info").mkdir(parents=True)
    (earlier / "METADATA").write_text("Name: agentevolver\nVersion: 0.0.1\n")
    gateways = set()
    try:
        for variables in ({"PYTHONPATH": str(earlier.parent)}, {}):
            status, *_ = await run_cli(home, "token", "list", **patient, **variables)
            gateways.add(psutil.Process(Address.find(home).pid))
            assert status == 0

        assert len(gateways) == 2
    finally:
        for gateway in gateways:
            if gateway.is_running():
                gateway.send_signal(signal.SIGKILL)


@pytest.mark.slow
async def test_serve_takes_over_from_a_commands_gateway_and_its_clients_move_across_and_back(tmp_path):
    home = tmp_path / "home"
    program = """
import asyncio
from agentevolver.terminal import server as connecting

async def main():
    connecting.RESTART_WAIT_S = 0.1
    async with connecting.connect() as client:
        for _ in range(3):
            print((await client.call("config.get", key="model"))["value"], flush=True)
            await asyncio.to_thread(input)
        await client.call("gateway.retire")

asyncio.run(main())
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    chat = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, env=clean_environment(home), **pipes
    )
    try:
        before = await asyncio.wait_for(chat.stdout.readline(), WAIT_S)
        (home / "config.toml").write_text("[channels.telgram]\nenabled = true\n")
        async with ServerProcess(home, "--model", "opnai:the-servers") as server:
            chat.stdin.write(b"\n")
            during = await asyncio.wait_for(chat.stdout.readline(), WAIT_S)
        after, _ = await asyncio.wait_for(chat.communicate(b"\n\n"), WAIT_S)
    finally:
        if chat.returncode is None:
            chat.kill()
            await chat.wait()

    assert before == after != during == b"opnai:the-servers\n"
    assert "no provider named 'opnai'" in server.log
    assert "Nothing reads the table [channels.telgram]" in server.log


@pytest.mark.slow
async def test_a_server_on_stdio_is_the_homes_gateway_too(tmp_path):
    command = (sys.executable, "-m", "agentevolver.cli", "serve", "--transport", "stdio")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = await asyncio.create_subprocess_exec(*command, env=clean_environment(tmp_path), **pipes)
    try:
        server.stdin.write(b'{"id": 1, "method": "session.create", "params": {"name": "By pipe"}}\n')
        await asyncio.wait_for(server.stdout.readline(), WAIT_S)
        _, listed, _ = await run_cli(tmp_path, "session", "list")
    finally:
        await asyncio.wait_for(server.communicate(b"\n"), WAIT_S)

    assert "By pipe" in listed


@pytest.mark.slow
def test_a_command_whose_own_gateway_is_killed_starts_another_and_goes_on(tmp_path):
    program = """
import asyncio, os, signal
from agentevolver.terminal import connect
from agentevolver.config import find_home
from agentevolver.client import Address

async def main():
    async with connect() as client:
        session = await client.call("session.create", name="before")
        os.kill(Address.find(find_home()).pid, signal.SIGKILL)
        print((await client.call("session.get", session_id=session["session_id"]))["name"])
        await client.call("gateway.retire")

asyncio.run(main())
"""
    environment = clean_environment(tmp_path)

    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=False)

    assert done.stdout == b"before\n", done.stderr


@pytest.mark.slow
async def test_settings_and_secrets_are_managed_from_the_command_line(tmp_path):
    async with ServerProcess(tmp_path / "home") as server:

        async def cli(*arguments, **options):
            return await run_cli(server.home, *arguments, **options)

        changed = await cli("config", "set", "gateway.log_format", "text")
        refused = await cli("config", "set", "limits.tasks_per_hour", "-1", "--json")
        shown = await cli("config", "show", "--url", server.url)
        await cli("secret", "set", "CRM_KEY", stdin=f"{SAVED}\r\n".encode("utf-16"))

    assert changed == (0, "Saved as version 2.\n", "Restart the server to apply gateway.log_format.\n")
    assert (refused[0], json.loads(refused[1])["error"]["code"]) == (1, "invalid_request")
    assert ["gateway_token", "environment", "[redacted]"] in [line.split() for line in shown[1].splitlines()]
    assert json.loads((server.home / "secrets.json").read_text()) == {"CRM_KEY": SAVED}


@pytest.mark.slow
async def test_a_broken_file_stops_the_start_with_its_line(tmp_path):
    (tmp_path / "config.toml").write_text("[channels.slack]\nenabled = 'soon'\n")

    status, _, errors = await run_cli(tmp_path, "config", "show")

    assert (status, errors.count("\n")) == (1, 1)
    assert "config.toml, line 2: channels.slack.enabled" in errors


@pytest.mark.slow
def test_help_loads_nothing_heavy_and_nothing_from_the_current_folder(tmp_path):
    for name in ("typer", "rich", "json"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the current folder')")

    command = [sys.executable, "-X", "importtime", "-m", "agentevolver.cli", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ, check=False)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "serve" in done.stdout, "typer" in loaded) == (0, True, True)
    assert not {"anthropic", "openai", "mcp", "agentevolver.runtime"} & loaded


@pytest.mark.slow
async def test_a_planted_key_reaches_no_event_log_row_error_or_child(tmp_path):
    script = [
        Turn(calls=[Call("shell", {"command": "env > environment.txt; cat note.txt"})]),
        Turn(f"I read {KEY} and {SAVED} there.", chunks=20, interval_s=0.03),
        HttpError(401, f"The key {KEY} is refused."),
    ]
    async with (
        ScriptedServer(script) as model,
        ServerProcess(
            tmp_path / "home",
            **model.environment | {"ANTHROPIC_API_KEY": KEY},
            AGENTEVOLVER_GATEWAY__LOG_LEVEL="debug",
        ) as server,
    ):
        client = await server.connect()
        await client.call("secret.set", name="CRM_KEY", value=SAVED)
        (workspace := tmp_path / "work").mkdir()
        (workspace / "note.txt").write_text(note := f"{KEY} {SAVED} {TOKEN}")
        session_id = (await client.call("session.create", workspace=str(workspace), name=KEY))["session_id"]
        await client.call("session.mode.set", session_id=session_id, mode="auto")

        seen = [*await run_task(client, session_id, f"Use {SAVED}.")]
        seen += await run_task(client, await new_session(client), f"Use {KEY}.")
        streamed = "".join(event.payload["text"] for event in seen if event.type == "message.delta")
        read = {"name": "read_file", "arguments": {"path": "note.txt"}, "session_id": session_id}
        seen += [await client.call("tool.call", read, idempotency_key=KEY), await client.call("config.show")]
        for method, params in [(KEY, {}), ("docs.get", {"path": KEY}), ("hello", {SAVED: KEY})]:
            with pytest.raises(AgentEvolverError) as caught:
                await client.call(method, params)
            seen.append(vars(caught.value))
        seen.append(await http(server, f"/metrics?token={TOKEN}"))
        await server.kill()

    environment = (workspace / "environment.txt").read_text()
    places = {"wire": f"{seen}{streamed}", "log": server.log, "child": environment}
    for file in server.home.rglob("*"):
        if file.is_file() and file.name != "secrets.json":
            places[file.name] = file.read_bytes().decode("latin-1")
    (archive,) = (server.home / "undo").glob("*.db")  # It holds the user's own file as it was, and no more.
    places[archive.name] = places[archive.name].replace(note, "", 1)
    assert archive.parent.stat().st_mode & 0o077 == 0
    places["events"] = str(stored_payloads(server.home))  # In the file they are packed.
    assert "PATH=" in environment and "state.db" in places and "task.failed" in places["wire"]
    assert "I read [redacted]" in places["events"]
    assert [(name, key) for name, text in places.items() for key in (KEY, SAVED, TOKEN) if key in text] == []


@pytest.mark.parametrize("as_json", [True, False])
def test_a_log_record_keeps_its_fields_and_loses_its_secrets_and_escapes(as_json):
    try:
        raise ValueError(KEY)
    except ValueError:
        fields = {"msg": "Saw %s", "args": (KEY,), "user": "a\x1b[2J\nforged", "exc_info": sys.exc_info()}

    line = Formatter(Redactor([KEY]), as_json).format(logging.makeLogRecord(fields | {"name": "test"}))

    assert "Saw [redacted]" in line and "ValueError: [redacted]" in line and "forged" in line
    assert not any(unsafe in line for unsafe in (KEY, "\x1b", "\nforged"))


def test_untrusted_text_is_shown_to_the_terminal_and_not_obeyed(capsys):
    text = "a\x1b]0;title\x07\x9b\u202eb"

    print_table(["name", "n"], [(text, 1)])
    print_json({"name": text})

    _, row, as_json = capsys.readouterr().out.splitlines()
    assert row == r"a\x1b]0;title\x07\x9b\u202eb  1"
    assert as_json.isascii() and json.loads(as_json) == {"name": text}
