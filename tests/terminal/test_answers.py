"""The command line reads answers and events into the models that the gateway wrote them from."""

import ast
import json
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from pydantic import Field
from websockets.asyncio.server import serve

from agentevolver.chat import Transcript
from agentevolver.event import payload_types
from agentevolver.protocol import Envelope, Result, builtin_commands
from agentevolver.terminal import Canvas, print_json, read_payload
from tests.project.home import HOMES, ask, restore
from tests.support.docs import ROOT
from tests.support.gateway import run_cli, serving

PACKAGE = ROOT / "agentevolver"
TOKEN = {"name": "kim", "role": "user", "tenant": "", "created_at": "2027-01-31T00:00:00Z", "connections": 0}


@asynccontextmanager
async def another_release(answer=None, *, error=None):
    """Yield the address of a gateway that answers or refuses every command so."""
    outcome = {"ok": False, "error": error | {"details": {}}} if error else {"ok": True, "result": answer}

    async def respond(connection):
        async for frame in connection:
            await connection.send(json.dumps({"kind": "response", "id": json.loads(frame)["id"], **outcome}))

    async with serve(respond, "127.0.0.1", 0) as server:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def sent_commands():
    """Yield (place, model, method) for each call of `request`, `ask` or `pages`."""
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(
                    func=ast.Name("request" | "ask" | "pages") | ast.Attribute(attr="ask"),
                    args=[*_, ast.Name(model), ast.Constant(str(method))],
                ):
                    yield f"{path.relative_to(ROOT)}:{node.lineno}", model, method


def test_each_answer_is_read_as_the_model_that_its_command_declares():
    declared = {command.method: command.result.__name__ for command in builtin_commands()}
    sent = list(sent_commands())

    assert {"memory.get", "session.list", "extension.promote"} <= {method for *_, method in sent}
    assert [(place, model) for place, model, method in sent if declared.get(method) != model] == []


def test_every_model_reads_the_fields_that_it_writes():
    for model in [*(command.result for command in builtin_commands()), *payload_types().values()]:
        read, written = (model.model_json_schema(mode=mode) for mode in ("validation", "serialization"))
        assert fields_of(read) == fields_of(written), model


def fields_of(schema):
    parts = [schema, *schema.get("$defs", {}).values()]
    return {
        part["title"]: (set(part["properties"]), part.get("required"))
        for part in parts
        if "properties" in part
    }


def test_json_has_the_names_that_were_sent_and_no_default_that_was_not(capsys):
    class Renamed(Result):
        sender: str = Field(alias="from")
        note: str = ""

    print_json({"found": [Renamed.model_validate({"from": "kim"})]})

    assert json.loads(capsys.readouterr().out) == {"found": [{"from": "kim"}]}


async def test_json_keeps_the_fields_that_a_later_release_added(tmp_path):
    answer = {"tokens": [TOKEN | {"expires_at": None}], "total": 1}
    async with another_release(answer) as url:
        status, output, _ = await run_cli(tmp_path, "--url", url, "token", "list", "--json")

    assert (status, output) == (0, json.dumps(answer) + "\n")


async def test_an_answer_that_does_not_fit_is_a_one_line_error(tmp_path):
    async with another_release({"tokens": [TOKEN | {"connections": "many"}]}) as url:
        status, output, errors = await run_cli(tmp_path, "--url", url, "token", "list")

    (line,) = errors.splitlines()
    assert (status, output) == (1, "")
    assert "token.list" in line and "tokens.0.connections" in line and "another release" in line


@pytest.mark.parametrize(
    ("code", "message", "is_the_release"),
    [
        ("invalid_request", "pinned: Extra inputs are not permitted", True),
        ("unknown_method", "There is no method 'session.list'.", True),
        ("invalid_request", "limit: Input should be greater than 0", False),
        ("invalid_request", "cases.0.limit: Extra inputs are not permitted", False),
    ],
)
async def test_a_command_or_parameter_that_the_gateway_lacks_is_put_down_to_its_release(
    tmp_path, code, message, is_the_release
):
    async with another_release(error={"code": code, "message": message}) as url:
        status, _, errors = await run_cli(tmp_path, "--url", url, "session", "list")

    (line,) = errors.splitlines()
    assert status == 1 and message in line
    assert ("another release" in line) == is_the_release


def test_an_event_of_an_unknown_type_is_passed_over(capsys):
    transcript = Transcript(Canvas())
    place = {"session_id": "s", "task_id": None, "seq_no": 1, "timestamp": ""}

    transcript.read(Envelope(type="weather.changed", payload={"name": 5}, **place))
    transcript.read(Envelope(type="session.renamed", payload={"name": "Plans", "by": "kim"}, **place))

    assert capsys.readouterr().out == "This session is now named Plans.\n"


@pytest.mark.parametrize("release", sorted(path.name for path in HOMES.glob("*")))
async def test_what_a_release_stored_is_read_back_whole(release, tmp_path, capsys):
    models = {command.method: command.result for command in builtin_commands()}
    transcript = Transcript(Canvas())
    questions = restore(HOMES / release, home := tmp_path / "home")

    async with serving(home) as served:
        for question in questions:
            answer = await ask(served, question, home)
            print_json(models[question["method"]].model_validate(answer))
            assert capsys.readouterr().out == json.dumps(answer, ensure_ascii=False) + "\n"

        sessions = (await served.client.call("session.list"))["sessions"]
        for stream in [None, *(each["session_id"] for each in sessions)]:
            async with served.client.subscribe(stream) as events:
                while events.cursor < events.last_seq:
                    event = await anext(events)
                    assert read_payload(event) is not None
                    transcript.read(event)

    shown = capsys.readouterr().out
    assert "› " in shown and "tool double v1 is live" in shown


def test_results_import_no_service():
    modules = [f"agentevolver.{path.parent.name}.results" for path in PACKAGE.glob("*/results.py")]
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    files = {
        name for name in imported.stdout.split() if name.startswith("agentevolver.") and name.count(".") > 1
    }
    data = (".results", ".types", ".events", ".views", "component.evidence", "component.proposals")
    data += ("broker.hosts", "component.text", "meter.amounts")  # These are rules for text, with no I/O.
    assert {
        name
        for name in files
        if not name.endswith(data) and name.split(".")[1] not in ("capability", "discovery")
    } == set()
