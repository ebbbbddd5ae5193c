"""`agentevolver doctor` names what is wrong, and the fix, with or without a gateway."""

import json
import socket
import sys

import pytest

from agentevolver.capability import Unavailable
from agentevolver.model import HttpError, ScriptedServer
from agentevolver.store import DATABASE_FILE, check_database, open_store
from tests.support.gateway import ServerProcess, run_cli

ANY_PORT = {"AGENTEVOLVER_GATEWAY__PORT": "0"}


async def doctor(home, *arguments, **variables):
    status, output, errors = await run_cli(home, "doctor", "--json", *arguments, **(ANY_PORT | variables))
    assert output, errors
    report = json.loads(output)
    assert status == (0 if report["ok"] else 1)
    assert all(check["fix"] for check in report["checks"] if check["status"] in ("warn", "fail"))
    return report["ok"], {check["check"]: check for check in report["checks"]}


@pytest.mark.slow
async def test_a_home_that_is_serving_passes_with_a_warning_for_a_model_of_unknown_price(tmp_path):
    async with ScriptedServer(["OK"]) as model, ServerProcess(tmp_path / "home") as server:
        healthy, checks = await doctor(server.home, AGENTEVOLVER_MODEL="anthropic:own", **model.environment)

    assert healthy
    assert set(checks) == {"settings", "sandbox", "database", "disk", "port", "dashboard", "model", "mcp"}
    assert f"gateway answers at {server.url}" in checks["port"]["detail"]
    assert "is sound" in checks["database"]["detail"]
    assert checks["model"]["status"] == "warn" and "[models.prices]" in checks["model"]["fix"]


@pytest.mark.slow
async def test_every_fault_is_named_in_one_run_although_no_gateway_could_start(tmp_path):
    (database := tmp_path / DATABASE_FILE).parent.mkdir()
    database.write_text("This is not a database. " * 100)
    (tmp_path / "config.toml").write_text("[tasks]\nmax_queued = 0\n")
    servers = {"tickets": {"command": sys.executable, "args": ["-c", "raise SystemExit(3)"]}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))

    async with ScriptedServer([HttpError(401, "scripted-anthropic-key is wrong")]) as model:
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = {"AGENTEVOLVER_GATEWAY__PORT": str(taken.getsockname()[1])}
            healthy, checks = await doctor(
                tmp_path, AGENTEVOLVER_SANDBOX="process", **port, **model.environment
            )

    causes = {
        "settings": "max_queued",
        "database": "not a database",
        "port": "Another program",
        "model": "ANTHROPIC_API_KEY",
        "mcp": "tickets",
    }
    assert not healthy
    for name, cause in causes.items():
        assert checks[name]["status"] == "fail" and cause in checks[name]["detail"], checks[name]
    assert checks["sandbox"]["status"] == "warn" and "Not blocked" in checks["sandbox"]["detail"]
    assert "scripted-anthropic-key" not in json.dumps(checks)
    assert database.read_text() == "This is not a database. " * 100


@pytest.mark.slow
async def test_a_new_home_is_told_how_to_get_a_model_and_a_broken_file_is_told_its_line(tmp_path):
    (tmp_path / "config.toml").write_text("[http]\n[web]\n[trials]\n[channels.slack]\n[channels.telgram]\n")
    status, output, _ = await run_cli(tmp_path, "doctor", "--offline", **ANY_PORT)
    assert "Nothing reads [channels.telgram] in" in output
    assert status == 1 and "Set ANTHROPIC_API_KEY" in output and "Fix: " in output

    (tmp_path / "config.toml").write_text('fallback_model = "olama:qwen3"\n')
    assert "no provider named 'olama'" in (await doctor(tmp_path, "--offline"))[1]["settings"]["detail"]

    (tmp_path / "config.toml").write_text("# Settings\nmodel = \n")
    status, output, _ = await run_cli(tmp_path, "doctor", **ANY_PORT)
    assert status == 1 and "line 2" in output


async def test_a_database_from_a_newer_release_or_with_a_damaged_page_is_told_apart(tmp_path):
    store = await open_store(tmp_path)
    await store.execute("INSERT INTO migrations VALUES (9999, 0)")
    await store.close()
    with pytest.raises(Unavailable, match="newer"):
        check_database(tmp_path)

    with (tmp_path / DATABASE_FILE).open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(Unavailable) as refusal:
        check_database(tmp_path)
    assert refusal.value.details == {"damaged": True}
