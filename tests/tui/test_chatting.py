"""The chat of `agentevolver tui`, driven by Textual's pilot against a real gateway."""

import asyncio
import shlex

import pytest
from rich.text import Text
from textual import events

from agentevolver.client import Client
from agentevolver.client.socket import SocketLink
from agentevolver.model import Call, Turn
from agentevolver.tui import chatting, pane
from tests.extension.support import double, proposing
from tests.support.docs import code_blocks
from tests.support.gateway import run_cli, run_task
from tests.terminal.emulator import CTRL_D

pytestmark = pytest.mark.slow
HOSTILE = "[bold]b[/] [@click=app.quit]x[/x] \x1b[2J"
SHOWN = r"[bold]b[/] [@click=app.quit]x[/x] \x1b[2J"


async def test_a_task_shows_its_thinking_checklist_sub_agent_and_calls_and_they_unfold(served, opened):
    thought, written = asyncio.Event(), asyncio.Event()
    planning = Call("todo", {"items": ["[x] Plan", "[>] Count", "Report"]})
    steps = [
        Turn("Sure.", [planning], thinking=f"Let me see. {'Hm. ' * 60}\nThe last thought.", pause=thought),
        Turn(calls=[Call("delegate", {"agent": "toolsmith", "request": "Look around."})]),
        Turn(calls=[Call("shell", {"command": "seq 101 109"})]),
        Turn("First **half**. Other half.....", pause=written),
    ]
    looking = [Turn(calls=[Call("list_dir", {"path": "."})]), "Empty."]
    served.model.play(lambda prompt: (steps if prompt.text == "Go." else looking)[prompt.step])

    async with opened(size=(80, 60)) as person:
        await person.send("Go.")
        await person.sees("Thinking ·", "Hm. Hm.")
        thought.set()
        await person.sees("First half.", "Writing ·", "Checklist 1/3 ▸ Count", "◆ toolsmith finished")
        written.set()
        await person.sees("Other half.", "tokens in", "∴ Let me see.", "109", without=["Writing ·"])
        assert person.style("half").bold
        assert not any(text in person.screen for text in ("The last thought.", "list_dir", "102\n"))

        await person.pilot.click(offset=person.place("● shell"))
        await person.sees("102\n", without=["The last thought."])
        await person.press("ctrl+o")
        await person.sees("The last thought.", "toolsmith ✗ list_dir")

        start, y = person.place("First half.")
        await person.pilot.mouse_down(offset=(start, y))
        await person.pilot.hover(offset=(start + 9, y))
        await person.pilot.mouse_up(offset=(start + 9, y))
        await person.pilot.pause()
        assert person.app.clipboard == "First half"

        await person.pilot.resize_terminal(130, 30)
        await person.sees("│ ▸ Count", "│ · Report", without=["Checklist 1/3 ▸"])


async def test_text_from_a_model_a_tool_or_a_paste_stays_text_everywhere(served, opened):
    calls = [Call("todo", {"items": [HOSTILE]}), Call("write_file", {"path": "[red]a", "content": HOSTILE})]
    asking = Call("ask_user", {"question": HOSTILE})
    served.model.play([Turn(HOSTILE, calls, thinking=HOSTILE), Turn(calls=[asking]), "Over."])

    async with opened(size=(110, 50)) as person:
        person.paste(HOSTILE)
        await person.sees(f"│ {SHOWN}")
        await person.press("enter")
        await person.sees(
            f"› {SHOWN}", f"∴ {SHOWN}", f"▸ {SHOWN}", f"+{SHOWN}", f"│ {SHOWN}", "Type your answer"
        )
        await person.send("Yes.")
        await person.sees("Over.")
        await person.press("f2")
        await person.sees("Search", "Over.")
        assert person.screen.splitlines()[2].endswith(SHOWN)
        await person.press("f3")
        await person.sees("+ [red]a", f"+{SHOWN}", f"1 file · {SHOWN}")
        await person.press("down", "u")
        await person.sees("Undo [red]a?")
        assert "\x1b" not in person.screen


async def test_an_approval_sets_a_half_typed_message_aside_and_ctrl_c_cancels(served, opened, folder):
    typed = asyncio.Event()
    writes = [Call("write_file", {"path": name, "content": f"in {name}\n"}) for name in "abc"]
    served.model.play([Turn("One moment.", writes, pause=typed)])

    async with opened(mode="ask") as person:
        await person.send("Go.")
        person.paste("yes")
        await person.sees("│ yes")
        typed.set()
        await person.sees("Allow write_file?", "+in a", "y: once", "Chat (1)", without=["│ yes"])
        await person.press("enter", "y", "enter")
        await person.sees("+in b")
        await person.send("not that one")
        await person.sees("+in c", "Refused: not that one")
        await person.press("ctrl+c")
        await person.sees("Cancelled.", "│ yes", without=["y: once"])

    assert [path.name for path in folder.iterdir()] == ["a"]


async def test_slash_commands_complete_and_the_history_is_that_of_chat(served, opened, folder):
    (folder / "notes.txt").write_text("hello from the file\n")
    history = served.runtime.config.home / "chat_history"
    history.write_text("\n# then\n+an old line\n\n# then\n+a later one\n")
    served.model.play(["Read."])

    async with opened() as person:
        person.paste("/mode p")
        await person.sees("Change nothing until")
        await person.press("tab", "enter")
        await person.sees("The mode is now plan.", "· plan")
        await person.send("/reveiw")
        await person.sees("Did you mean /review?")

        # Over a slow line, keys arrive together.
        for key, character in [("a", "a"), ("x", "x"), ("backspace", None), ("b", "b"), ("ctrl+j", None)]:
            person.app.post_message(events.Key(key, character))
        person.paste("See @no")
        await person.sees("notes.txt")
        await person.press("down", "enter", "enter")
        await person.sees("Read.")

        await person.press("up")
        await person.sees("│ ab", "│ See @notes.txt")
        await person.press("ctrl+c")
        person.paste("old")
        await person.press("ctrl+r")
        await person.sees("an old line", without=["a later one"])
        await person.press("enter")
        await person.sees("│ an old line")

    assert served.model.prompts[0].text.startswith("ab\nSee @notes.txt")
    assert b"hello from the file" in served.model.prompts[0].raw and "+/mode plan" in history.read_text()


async def test_a_grants_secret_is_neither_shown_nor_kept(served, opened):
    header = '# /// script\n# [tool.agentevolver]\n# secrets = ["DESK_TOKEN"]\n# ///\nimport os'
    source = double('return x * 2 * (len(os.environ["DESK_TOKEN"]) == 14)', header=header)
    served.model.play([proposing(source), "It is written."])

    async with opened() as person:
        await person.send("Write it.")
        await person.sees("y: grant it")
        await person.send("y")
        await person.sees("DESK_TOKEN is not set")
        person.paste("a-typed-secret")
        await person.sees("•" * 14, without=["a-typed-secret"])
        await person.press("enter")
        await person.sees("It is written.")

    assert "passed its checks" in served.model.prompts[-1].results[0].content
    assert "a-typed-secret" not in (served.runtime.config.home / "chat_history").read_text()


async def test_a_dropped_connection_is_shown_and_loses_neither_the_reply_nor_what_was_typed(served, opened):
    dropped, reachable, links = asyncio.Event(), asyncio.Event(), []
    reachable.set()
    served.model.play([Turn("First half. Other half.", pause=dropped), "Heard."])

    async def dial():
        await reachable.wait()
        links.append(await SocketLink.open(served.url, served.token, None))
        return links[-1]

    async with Client(dial) as client, opened(client=client) as person:
        await person.send("Go.")
        await person.sees("First half.")
        reachable.clear()
        await links[0].close()
        await person.sees("Reconnecting…")
        dropped.set()
        await person.send("And then?")
        await person.sees("│ And then?")
        reachable.set()
        await person.sees("First half. Other half.", "tokens in", without=["Reconnecting…"])
        await person.press("enter")
        await person.sees("› And then?", "Heard.")
        assert person.screen.count("First half.") == 1


async def test_a_request_and_a_checklist_from_before_the_replay_come_back(served, opened, monkeypatch):
    monkeypatch.setattr(chatting, "REPLAYED_EVENTS", 2)
    calls = [Call("todo", {"items": ["[>] Count"]}), Call("ask_user", {"question": "Sure?"})]
    served.model.play([Turn(calls=calls[:1]), Turn(calls=calls[1:]), "Over."])
    session_id = (await served.client.call("session.create"))["session_id"]
    task = asyncio.create_task(run_task(await served.connect(), session_id))
    async with served.client.subscribe(session_id) as stream:
        while (await anext(stream)).type != "approval.requested":
            pass
    for name in "abc":
        await served.client.call("session.rename", session_id=session_id, name=name)

    async with opened(resume=session_id) as person:
        await person.sees("Sure?", "Type your answer", "Checklist 0/1 ▸ Count")
        await person.send("Quite.")
        await person.sees("Over.")
    await task


async def test_a_path_that_is_no_command_answers_a_question(served, opened):
    served.model.play([Turn(calls=[Call("ask_user", {"question": "Where?"})]), "Over."])

    async with opened() as person:
        await person.send("Go.")
        await person.sees("Where?", "Type your answer")
        await person.send("/tmp")
        await person.sees("Over.")

    assert served.model.prompts[-1].results[0].content == "/tmp"


async def test_a_long_transcript_lays_out_only_what_is_in_view_and_keeps_the_readers_place(opened):
    laid_out = []

    class Entry:
        def __init__(self, number):
            self.number = number

        def __rich__(self):
            laid_out.append(self.number)
            return Text(f"line {self.number}.")

    async with opened() as person:
        canvas, count = person.app.conversation.canvas, pane.MAX_ENTRIES + 500
        for number in range(count):
            canvas.print(Entry(number))
        await person.sees(f"line {count - 1}.")
        await person.press("pageup", "pageup")
        await person.sees("↓ more", without=[f"line {count - 1}."])
        reading = person.screen.splitlines()[1]
        for number in range(count, count + 3000):
            canvas.print(Entry(number))
        await person.pilot.resize_terminal(100, 24)
        await person.press("ctrl+o")
        assert person.screen.splitlines()[1] == reading
        await person.press("ctrl+home")
        await person.sees(pane.DROPPED)
        await person.press("escape")
        await person.sees(f"line {count + 2999}.", without=["↓ more"])

    assert len(laid_out) < 300


async def test_the_manuals_example_works_in_a_real_terminal(served, launch, folder):
    command = code_blocks("docs/terminal.md", "sh")[1]
    served.model.play([Turn(calls=[Call("write_file", {"path": "hello.txt", "content": "hi\n"})]), "Over."])
    terminal = await launch(*shlex.split(command)[1:])

    await terminal.shows("· ask")
    terminal.send("Write hello.txt.")
    await terminal.shows("y: once")
    terminal.send("y")
    await terminal.shows("Over.")
    assert (folder / "hello.txt").exists()
    terminal.type("\x1bOR")  # F3
    await terminal.shows("+++ b/hello.txt")
    terminal.type("u")
    await terminal.shows("y: yes")
    terminal.type("y")
    await terminal.shows("1 file removed.")
    terminal.type(CTRL_D)

    assert await terminal.exit_status() == 0 and terminal.echoes
    assert "Resume with: agentevolver tui -r s_" in terminal.text and not (folder / "hello.txt").exists()


async def test_without_the_extra_or_a_terminal_it_says_what_is_missing(tmp_path):
    (tmp_path / "textual.py").write_text("raise ModuleNotFoundError(name='textual')")

    status, _, errors = await run_cli(tmp_path / "home", "tui", PYTHONPATH=str(tmp_path))
    assert status == 1 and errors.startswith("error: ") and 'pip install ".[tui]"' in errors
    status, _, errors = await run_cli(tmp_path / "home", "tui")
    assert status == 1 and "needs a terminal" in errors
