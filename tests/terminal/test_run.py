"""`agentevolver run`."""

import asyncio
import json
import shlex
import sys

import pytest
from typer.testing import CliRunner

from agentevolver.chat.cli.run import app
from agentevolver.client import Address
from agentevolver.model import Call, HttpError, ScriptedServer, Stop, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import clean_environment, run_cli

from .emulator import CTRL_C

WRITING = Turn("I will write it.", [Call("write_file", {"path": "note.txt", "content": "hello"})])


async def test_the_answer_is_alone_on_standard_output_and_the_work_is_in_this_folder(served, home, folder):
    served.model.play([WRITING, "It is **doné**.\x1b[2J"])

    status, output, errors = await run_cli(
        home, "run", "Note", "it.", stdin="café\r\n".encode("utf-16"), cwd=folder, PYTHONIOENCODING="ascii"
    )

    assert (status, output) == (0, "It is **doné**.\\x1b[2J\n")
    assert "write_file note.txt" in errors
    assert served.model.prompts[0].text == "Note it.\n\ncafé"
    assert (folder / "note.txt").read_text() == "hello"


@pytest.mark.slow
async def test_json_gives_this_tasks_events_whole_and_continue_finds_the_session(served, home, folder):
    answer = "long " * 250_000
    served.model.play(["First.", answer])
    assert await run_cli(home, "run", "-q", "One.", cwd=folder) == (0, "First.\n", "")

    status, output, errors = await run_cli(home, "run", "--continue", "--json", stdin=b"Two.", cwd=folder)

    events = [json.loads(line) for line in output.splitlines()]
    assert (status, errors, events[0]["type"], events[-1]["type"]) == (
        0,
        "",
        "task.submitted",
        "task.completed",
    )
    assert events[-1]["payload"]["text"] == answer and len({event["task_id"] for event in events}) == 1
    assert [message.text for message in served.model.prompts[1].messages] == ["One.", "First.", "Two."]


@pytest.mark.slow
async def test_a_task_brings_its_own_key_from_a_variable_which_the_gateway_is_not_given(tmp_path, folder):
    example = code_blocks("docs/terminal.md", "sh")[3]
    home, key = tmp_path / "home", "the-tasks-own-key"
    home.mkdir()
    async with ScriptedServer(["Yours."]) as theirs:
        (home / "config.toml").write_text(f'[models]\ntask_addresses = ["{theirs.url}"]\n')
        arguments = [*shlex.split(example)[1:], "--base-url", theirs.url]
        arguments[arguments.index("MY_KEY")] = (
            "ANTHROPIC_API_KEY"  # A gateway would take this one as its own.
        )
        variables = {"ANTHROPIC_BASE_URL": theirs.url, "AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "60"}

        status, output, errors = await run_cli(
            home, *arguments, cwd=folder, ANTHROPIC_API_KEY=key, **variables
        )
        async with Address.client(home, reconnect_s=0) as client:
            configured = (await client.call("model.providers"))["configured"]
            await client.call("gateway.retire")

    assert (status, output, configured) == (0, "Yours.\n", False), errors
    assert {prompt.headers["authorization"] for prompt in theirs.prompts} == {f"Bearer {key}"}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["-m", "anthropic:a", "--api-key-env", "sk-a-key"], "exported"),
        (["-m", "anthropic:a", "--base-url", "http://127.0.0.1"], "both"),
        (["--api-key-env", "PATH"], "both"),
    ],
)
def test_an_own_key_that_is_not_fully_given_is_refused_and_not_repeated(options, advice):
    result = CliRunner().invoke(app, options)

    assert result.exit_code == 2 and advice in result.output and "sk-a-key" not in result.output


async def test_an_answer_that_is_cut_short_is_printed_with_a_warning(served, home, folder):
    served.model.play([Turn("It begins", stop=Stop.MAX_TOKENS)])

    status, output, errors = await run_cli(home, "run", "-q", "Go.", cwd=folder)

    assert (status, output) == (0, "It begins\n") and "end is missing" in errors


async def test_a_failed_task_exits_with_1_and_gives_the_reason(served, home, folder):
    served.model.play([HttpError(400, "No such model.")])

    status, output, errors = await run_cli(home, "run", "Go.", cwd=folder)

    assert (status, output) == (1, "") and "No such model." in errors


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--auto-approve",)])
async def test_an_unattended_run_never_waits_and_approves_only_if_told_to(served, home, folder, flags):
    served.model.play([Turn(calls=[Call("ask_user", {"question": "Sure?"})]), WRITING, "Over."])

    status, output, errors = await run_cli(home, "run", "--mode", "ask", *flags, "Go.", cwd=folder)

    assert (status, output) == (0, "Over.\n")
    assert "unattended" in served.model.prompts[1].results[0].content
    assert (folder / "note.txt").exists() == bool(flags) == ("--auto-approve" not in errors)


@pytest.mark.slow
async def test_in_a_terminal_it_asks_and_ctrl_c_stops_the_task_itself(served, launch, folder):
    served.model.play([WRITING, Turn("Never finished.", pause=asyncio.Event())])
    terminal = await launch("run", "--mode", "ask", "Go.")

    await terminal.shows("y: once")
    await served.client.call("config.set", key="limits.users.operator.commands_per_minute", value=1)
    await served.client.call("hello")  # That was the one, so the gateway refuses the first answer.
    terminal.send("y")
    await terminal.shows("error: You may send 1 commands")
    await terminal.until(lambda: "y: once" in terminal.text.rpartition("error: You may")[2])
    served.runtime.config.path.write_text("")
    served.runtime.config.reload()
    terminal.send("y")
    await served.model.received(2)
    await terminal.shows("● write_file")
    terminal.type(CTRL_C)

    assert await terminal.exit_status() == 130
    assert [task["status"] for task in (await served.client.call("task.list"))["tasks"]] == ["cancelled"]
    assert (folder / "note.txt").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "reason"),
    [
        ((), b" \n", 2, "Say what to do"),
        (("Go.",), b"x" * (2 * 1024 * 1024 + 1), 1, "over 2 MiB"),
        (("Go.",), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 1, "not text"),
        (("Go.", "--continue"), b"", 1, "no session to continue"),
        (("Go.", "--agent", "nobody"), b"", 1, "no agent named"),
    ],
    ids=["empty", "huge", "binary", "no session", "refused"],
)
async def test_bad_input_names_its_cause_and_starts_nothing(served, home, arguments, stdin, status, reason):
    result = await run_cli(home, "run", *arguments, stdin=stdin)

    assert result[:2] == (status, "") and reason in result[2]
    assert (await served.client.call("session.list"))["sessions"] == []


@pytest.mark.slow
async def test_this_shells_model_is_used_although_the_gateway_has_another(served, home, folder):
    served.model.play(["Done."])

    await run_cli(home, "run", "Go.", cwd=folder, AGENTEVOLVER_MODEL="openai-chat:my-own")

    assert [prompt.body["model"] for prompt in served.model.prompts] == ["my-own"]


@pytest.mark.slow
async def test_an_operator_continues_their_own_session_and_not_a_users_later_one(served, home):
    async def run(token, *words):
        given = ("--url", served.url, "run", "-q", *words)
        assert (await run_cli(home, *given, AGENTEVOLVER_GATEWAY_TOKEN=token))[0] == 0

    analyst = (await served.client.call("token.create", name="analyst", role="user"))["token"]
    served.model.play(["First.", "Second.", "Third."])
    await run(served.token, "Mine.")
    await run(analyst, "Theirs.")

    await run(served.token, "--continue", "Private.")

    assert [message.text for message in served.model.prompts[-1].messages] == ["Mine.", "First.", "Private."]


@pytest.mark.slow
@pytest.mark.parametrize("words", [("run", "Go."), ("backup", "copy")])
async def test_a_current_folder_that_was_deleted_is_named_as_the_cause(home, folder, words):
    process = await asyncio.create_subprocess_exec(
        *("sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", sys.executable, "-m", "agentevolver.cli", *words),
        cwd=folder,
        env=clean_environment(home),
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    (line,) = (await process.communicate())[1].decode().splitlines()

    assert process.returncode == 1 and line.startswith("error: The current folder was deleted.")
