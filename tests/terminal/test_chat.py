"""`agentevolver chat`, as a person sees it."""

import asyncio
import re
from pathlib import Path

import pytest

from agentevolver.model import Call, Stop, Turn
from tests.default_tools.test_fetch_approvals import serve_site
from tests.extension.support import double, proposing
from tests.support.gateway import run_cli, run_task

from .emulator import CTRL_C, CTRL_D, CTRL_U, ENTER, TAB, UP
from .samples import DOUBLE, KEY

pytestmark = pytest.mark.slow
IDLE = "· /help"


@pytest.fixture
def chat(launch):
    async def chat(*arguments, **options):
        terminal = await launch("chat", *arguments, **options)
        await terminal.shows(IDLE)
        return terminal

    return chat


async def only_session(served):
    (session,) = (await served.client.call("session.list"))["sessions"]
    return session


async def test_an_answer_taller_than_the_screen_is_shown_once_whole_and_in_order(served, chat):
    paragraphs = "".join(f"Paragraph line{n}.\n\n" for n in range(30))
    code = "```python\n" + "".join(f"line{n} = 1\n" for n in range(30, 90)) + "```\n\n"
    items = "".join(f"- item line{n}\n" for n in range(90, 130))
    served.model.play(
        [Turn(f"# Report\n\n{paragraphs}{code}{items}\nThe **end**.", chunks=80, interval_s=0.02)]
    )
    terminal = await chat(rows=16)

    terminal.send("Report, please.")
    await terminal.shows("tokens in")
    await terminal.until(lambda: IDLE in terminal.screen)

    assert re.findall(r"line(\d+)", terminal.text) == [str(n) for n in range(130)]
    assert terminal.cell("end.").bold and not terminal.cell("The end").bold
    assert not any(mark in terminal.text for mark in ("```", "**", "# Report", "Writing ·"))
    assert terminal.text.count("─" * 79) == 1


async def test_a_reply_shows_as_it_streams_and_ctrl_c_cancels_only_the_task(served, chat):
    served.model.play([Turn("First half. Other half.", pause=asyncio.Event()), "Still here."])
    terminal = await chat()

    terminal.send("Go.")
    await terminal.shows("First half.")
    terminal.type(CTRL_C)
    await terminal.shows("Cancelled.")
    terminal.send("Again.")
    await terminal.shows("Still here.")
    terminal.type(CTRL_D)

    assert await terminal.exit_status() == 0
    assert "Other half" not in terminal.text and terminal.text.count("First half.") == 1
    assert f"agentevolver chat -r {(await only_session(served))['session_id']}" in terminal.text
    assert terminal.echoes


async def test_an_answer_that_is_cut_short_says_so(served, chat):
    served.model.play([Turn("It begins", stop=Stop.MAX_TOKENS)])
    terminal = await chat()

    terminal.send("Go.")

    await terminal.shows("its end is missing")


async def test_escapes_from_a_model_or_a_tool_are_shown_and_not_obeyed(served, chat):
    printing = Call("shell", {"command": r"printf 'tool \033]0;title\007'"})
    served.model.play([Turn("model \x1b[2J\x1b[31mred [bold]<b> a&#x202e;b", [printing]), "Over."])
    terminal = await chat()

    terminal.send("Go.")
    await terminal.shows("Over.")

    assert r"model \x1b[2J\x1b[31mred [bold]<b> a\u202eb" in terminal.screen
    assert r"tool \x1b]0;title\x07" in terminal.screen
    assert terminal.emulated.title == "" and terminal.cell("red [").fg == "default"


async def test_a_host_is_allowed_forever_with_one_letter(served, chat):
    async with serve_site() as site:
        served.model.play([Turn(calls=[Call("shell", {"command": f"curl -s {site.url}"})]), "Over."])
        terminal = await chat()

        terminal.send("Go.")
        await terminal.shows("f: forever")
        assert f"Allow shell to reach {site.host}?" in terminal.text
        terminal.send("f")
        await terminal.shows("Over.")

    assert site.seen == ["/"]
    assert [each["host"] for each in (await served.client.call("network.list"))["hosts"]] == [site.host]


async def test_an_approval_shows_the_real_arguments_and_keeps_a_half_typed_line_out_of_it(
    served, chat, folder
):
    typed = asyncio.Event()
    content = "".join(f"row {n}\n" for n in range(40))
    writes = [Call("write_file", {"path": name, "content": content}) for name in "abcd"]
    served.model.play([Turn("One moment.", writes, pause=typed), "Over."])
    terminal = await chat("--mode", "ask")

    terminal.send("Go.")
    terminal.type("yes and another thing")
    await terminal.shows("› yes and another thing")
    typed.set()
    await terminal.shows("y: once")
    assert all(f"│ +row {n} " in terminal.text for n in range(40)) and "path: a" in terminal.text
    assert "another thing" not in terminal.screen
    terminal.type(f"y{ENTER}y{ENTER}")  # The second was typed before the next call was shown.
    await terminal.shows("typed ahead was not sent")
    await terminal.shows("path: b")
    terminal.send("not that one")
    await terminal.shows("path: c")
    terminal.send("a")
    await terminal.until(lambda: IDLE in terminal.screen)

    assert sorted(path.name for path in folder.iterdir()) == ["a", "c", "d"]
    assert "not that one" in served.model.prompts[-1].results[1].content
    assert "› yes and another thing" in terminal.screen and "+row 0" in terminal.text


async def test_a_question_is_answered_by_number_or_from_another_client(served, chat):
    asking = Turn(calls=[Call("ask_user", {"question": "Which colour?", "options": ["red", "blue"]})])
    served.model.play(lambda prompt: asking if prompt.step < 2 else "Over.")
    terminal = await chat()

    terminal.send("Go.")
    await terminal.shows("2. blue")
    terminal.send("2")
    await terminal.shows("2. blue", times=2)
    (waiting,) = (await served.client.call("approval.list"))["approvals"]
    answer = {"approval_id": waiting["request"]["approval_id"], "decision": "allow_once", "comment": "green"}
    await served.client.call("approval.respond", answer)
    await terminal.shows("Over.")
    await terminal.until(lambda: IDLE in terminal.screen)

    assert [prompt.results[0].content for prompt in served.model.prompts[1:]] == ["blue", "green"]


async def test_a_path_that_is_no_command_answers_a_question_and_may_begin_a_message(served, home, folder):
    asking = Turn(calls=[Call("ask_user", {"question": "Where?"})])
    served.model.play([asking, asking, asking, "Over.", "Heard."])
    lines = ["Go.", "/help", "/tmp", "/", "/models please", "/tmp is full", "/reveiw sums", "/tmp"]

    _, output, _ = await run_cli(home, "chat", stdin="\n".join(lines).encode(), cwd=folder)

    _, *answered, last = served.model.prompts
    assert [prompt.results[0].content for prompt in answered] == ["/tmp", "/", "/models please"]
    assert last.text == "/tmp is full"
    assert all(each in output for each in ("/rollback NAME", "Did you mean /review?", "There is no /tmp."))


async def test_a_sub_agent_takes_one_line_while_it_works(served, chat):
    seen = asyncio.Event()

    def script(prompt):
        if prompt.text == "Go.":
            delegating = Call("delegate", {"agent": "toolsmith", "request": "Look around."})
            return Turn(calls=[delegating]) if prompt.step == 0 else "Over."
        return (
            Turn(calls=[Call("list_dir", {"path": "."})]) if prompt.step == 0 else Turn("Hm. Ok.", pause=seen)
        )

    served.model.play(script)
    terminal = await chat()

    terminal.send("Go.")
    await terminal.shows("toolsmith (1 call) thinking")
    seen.set()
    await terminal.shows("Over.")

    assert "◆ toolsmith finished after 1 call" in terminal.text and "list_dir" not in terminal.text


async def test_a_line_typed_during_a_task_steers_it(served, chat):
    steered = asyncio.Event()
    served.model.play([Turn("Looking now.", [Call("list_dir", {"path": "."})], pause=steered), "Over."])
    terminal = await chat()

    terminal.send("Go.")
    await terminal.shows("Lookin")
    terminal.send("Be brief.")
    await terminal.until(lambda: re.search(r"› Be brief\..*─{79}", terminal.screen, re.S))
    steered.set()
    await terminal.shows("Over.")

    assert served.model.prompts[1].text == "Be brief."
    assert len((await served.client.call("task.list"))["tasks"]) == 1


async def test_leaving_keeps_the_task_and_continuing_brings_back_the_session_and_history(
    served, chat, launch, home
):
    served.model.play([Turn("I must ask.", [Call("ask_user", {"question": "Sure?"})]), "Over."])
    first = await chat()
    first.send("Remember this.")
    await first.shows("Type your answer")
    first.type(CTRL_D)
    assert await first.exit_status() == 0 and "The task goes on." in first.text

    second = await launch("chat", "--continue")
    await second.shows("Type your answer")
    assert "› Remember this." in second.text and "I must ask." in second.text
    second.send("Quite.")
    await second.until(lambda: "Over." in second.screen and IDLE in second.screen)
    second.type(UP)
    await second.shows("› Remember this.", times=2)

    assert (home / "chat_history").stat().st_mode & 0o777 == 0o600


async def test_slash_commands_and_their_arguments_complete(served, chat):
    served.model.play(["Over."])
    terminal = await chat()

    terminal.type("/mod")
    await terminal.shows("Show or change the model.")
    terminal.type(CTRL_U + "/mode p")
    await terminal.shows("Change nothing until")
    terminal.type(TAB + ENTER)
    await terminal.shows("· plan · /help")
    terminal.send("/model openai-chat:other")
    terminal.send("/etc/hosts is a path, not a command.")
    await terminal.shows("Over.")

    assert (served.model.prompts[0].api, served.model.prompts[0].model) == ("chat", "other")
    assert (await only_session(served))["mode"] == "plan"


async def test_a_proposal_is_reviewed_promoted_and_rolled_back_from_the_chat(served, chat):
    served.model.play([Turn(calls=[Call("propose_tool", DOUBLE)]), "Over."])
    terminal = await chat()

    terminal.send("/promote")
    await terminal.shows("Look at a version first")
    terminal.send("Write it.")
    await terminal.shows("Over.")
    assert "tool double v1: passed" in terminal.text
    terminal.send("/review")
    await terminal.shows("needs promotion")
    terminal.send("/review double")
    await terminal.shows("/promote or /reject")
    assert terminal.cell("+    return n * 2").fg == "green"
    terminal.send("/promote")
    await terminal.shows("Promoted tool double v1.")
    assert (await served.client.call("extension.get", KEY))["live_version"] == 1
    terminal.send("/rollback double")
    await terminal.shows("double is now withdrawn.")

    assert (await served.client.call("extension.get", KEY))["live"] is None


async def test_through_a_pipe_each_line_waits_its_turn_and_a_mistake_ends_nothing(served, home, folder):
    served.model.play(lambda prompt: f"Heard {prompt.text}")
    earlier = (await served.client.call("session.create", name="Quarterly"))["session_id"]
    await run_task(served.client, earlier, "the zebra count")
    skill = folder / ".agents/skills/brewing"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: brewing\ndescription: Make tea.\n---\nBoil the water.\n")
    expected = {
        "one": "Heard one",
        "two": "Heard two",
        "/help": "/rollback NAME",
        "/reveiw": "Did you mean /review?",
        "/model nowhere:x": "The providers are",
        "/mode fast": "The modes are",
        "/agent nobody": "There is no agent named nobody",
        "/agent toolsmith": "The next task goes to toolsmith",
        "/resume": "Write it as: /resume ID",
        "/review nothing": "There is no component named nothing",
        "/skills": "Make tea.",
        "/skills brewing": "Boil the water.",
        "/mcp": "No MCP server is listed",
        "/sessions zebra": "the zebra count",
        f"/resume {earlier[:10]}": "Heard the zebra count",
        "/new": str(folder),
        "/quit": "Resume with",
    }

    status, output, errors = await run_cli(
        home, "chat", stdin="\n".join([*expected, "unread"]).encode(), cwd=folder
    )

    assert (status, errors) == (0, "")
    assert re.search(".*".join(map(re.escape, expected.values())), output, re.S), output
    assert "\x1b" not in output and "unread" not in output


async def test_a_pipe_waits_for_a_task_that_it_rejoins_and_a_new_session_keeps_the_mode(served, home, folder):
    served.model.play([Turn(calls=[Call("shell", {"command": "sleep 1"})]), "Rested."])
    await run_cli(home, "chat", "--mode", "ask", stdin=b"Rest.\n", cwd=folder)

    _, output, _ = await run_cli(home, "chat", "--continue", stdin=b"y\n/new\n", cwd=folder)

    assert output.index("Rested.") < output.index("/new")
    assert [each["mode"] for each in (await served.client.call("session.list"))["sessions"]] == ["ask", "ask"]


async def test_a_command_after_a_bang_is_shown_whole_asks_no_model_and_is_seen_by_the_next_task(served, chat):
    served.model.play(["It counted."])
    terminal = await chat(rows=40)

    terminal.send("!seq 101 112")
    await terminal.shows("112\n")
    terminal.send("!echo $((6 * 7))x; exit 3")
    await terminal.shows("42x")
    terminal.send("What did that do?")
    await terminal.shows("It counted.")

    (prompt,) = served.model.prompts
    assert all(f"{n}\n" in terminal.text for n in range(101, 113)) and terminal.text.count("42x") == 1
    assert b"107" in prompt.raw and b"42x" in prompt.raw


async def test_a_commands_changes_are_shown_undone_and_redone(served, chat):
    terminal = await chat()
    made = Path((await only_session(served))["workspace"], "my note")
    terminal.send("!echo $((6 * 7))x | tee 'my note'")
    await terminal.shows("42x")
    await terminal.until(lambda: IDLE in terminal.screen)

    terminal.send("/diff")
    await terminal.shows("+42x")
    terminal.send("/undo 'my note'")
    await terminal.shows("1 file removed.")
    assert not made.exists() and "removed  my note" in terminal.text
    terminal.send("/redo")
    await terminal.shows("1 file restored.")
    assert made.read_text() == "42x\n"
    terminal.type(CTRL_D)
    assert await terminal.exit_status() == 0


async def test_a_grant_asks_for_a_secret_that_is_not_set_and_never_shows_it(served, chat):
    header = '# /// script\n# [tool.agentevolver]\n# secrets = ["DESK_TOKEN"]\n# ///\nimport os'
    source = double('return x * 2 * (len(os.environ["DESK_TOKEN"]) == 14)', header=header)
    await served.client.call("config.set", key="examiner", value="off")
    served.model.play([proposing(source), "It is written."])
    terminal = await chat()

    terminal.send("Write it.")
    await terminal.shows("y: grant it")
    terminal.send("y")
    await terminal.shows("DESK_TOKEN is not set. Type its value")
    terminal.send("a-typed-secret")
    await terminal.shows("It is written.")
    terminal.type(CTRL_D)

    assert await terminal.exit_status() == 0 and "a-typed-secret" not in terminal.text
    assert "passed its checks" in served.model.prompts[-1].results[0].content


async def test_a_mentioned_file_goes_with_the_message_and_compact_replaces_it_with_a_summary(served, chat):
    served.model.play(["It says hello.", "THE SUMMARY", "Going on."])
    terminal = await chat()
    session = await only_session(served)
    (Path(session["workspace"]) / "my notes").mkdir()
    (Path(session["workspace"]) / "my notes" / "day.txt").write_text("hello from the file\n")

    terminal.send("/compact")
    terminal.type("Use @property as in @my")
    await terminal.shows("my notes/")
    terminal.type(TAB + "d")
    await terminal.shows("my notes/day.txt")
    terminal.type(TAB)
    await terminal.shows('@"my notes/day.txt"')
    terminal.type(ENTER)
    await terminal.shows("It says hello.")
    terminal.send("/compact the greeting")
    await terminal.shows("reads a summary")
    await terminal.until(lambda: IDLE in terminal.screen)
    terminal.send("And now?")
    await terminal.shows("Going on.")
    terminal.send("/cost")
    await terminal.shows("Tokens out")

    first, summarising, last = (str(each) for each in served.model.prompts)
    assert "hello from the file" in first and "Attached: property" not in first
    assert "the greeting" in summarising and "hello from the file" in summarising
    assert "THE SUMMARY" in last and "hello from the file" not in last and "Summarise the" not in last
    usage = (await only_session(served))["usage"]
    assert re.search(rf"Tokens in +{usage['input_tokens']:,},", terminal.text)
