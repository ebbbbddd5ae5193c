"""The sessions, the changes and the review inbox of `agentevolver tui`."""

import pytest

from agentevolver.model import Call, Turn
from tests.support.gateway import run_task
from tests.terminal.samples import DOUBLE, KEY

pytestmark = pytest.mark.slow


async def test_sessions_are_previewed_searched_opened_renamed_and_deleted(served, opened):
    asking = Turn(calls=[Call("ask_user", {"question": "Sure?"})])
    served.model.play(lambda prompt: asking if prompt.text == "Ask me." else f"Heard {prompt.text}")
    earlier = (await served.client.call("session.create", name="Quarterly"))["session_id"]
    await run_task(served.client, earlier, "the zebra count")

    async with opened() as person:
        await person.send("Ask me.")
        await person.sees("Sure?")
        await person.press("ctrl+n")
        await person.sees("Sessions (1)", without=["Sure?"])
        await person.pilot.click(offset=person.place("Sessions"))
        await person.sees("waiting Ask me.", "Quarterly")

        await person.press("slash")
        await person.sees("Search every session")
        await person.send("zebra")
        await person.sees("Heard the zebra count", without=["Ask me.", "Search every session"])
        await person.press("r")
        await person.sees("Its new name")
        await person.send("Yearly")
        await person.sees("It is now named Yearly.", "This session is now named Yearly.")
        await person.press("enter")
        await person.sees("Heard the zebra count", "New session")
        await person.send("more")
        await person.sees("Heard more", "Message ·")

        await person.press("shift+tab")
        await person.sees("waiting Ask me.", "Heard more")
        await person.press("d")
        await person.sees("Delete Yearly for good?", "Its workspace is deleted too.")
        await person.press("y")
        await person.sees("Deleted Yearly.")
        await person.press("escape")
        await person.sees("This session was deleted.")


async def test_an_earlier_tasks_file_is_undone_and_a_later_edit_is_overwritten_only_if_confirmed(
    served, opened, folder
):
    def script(prompt):
        calls = [
            Call("write_file", {"path": name, "content": f"in {name}\n"}) for name in prompt.text.split()
        ]
        return Turn(calls=calls) if prompt.step == 0 and prompt.text != "Talk." else f"Did {prompt.text}"

    served.model.play(script)
    async with opened() as person:
        await person.press("f3")
        await person.sees("No task of this session has changed a file.")
        for request in ("a b", "Talk.", "c"):
            await run_task(served.client, person.app.conversation.session_id, request)
        await person.press("f1", "f3")
        await person.sees("1 file · c", "+in c")
        await person.press("left")
        await person.sees("2 files · a b", "+in a", "+in b")
        assert person.style("+in a").color.name == "green"

        (folder / "a").write_text("mine\n")
        await person.press("down")
        await person.sees("+in a", without=["+in b"])
        for answer, outcome in [("n", "1 left alone."), ("y", "1 file removed.")]:
            assert (folder / "a").read_text() == "mine\n"
            await person.press("u")
            await person.sees("Undo a?")
            await person.press("y")
            await person.sees("Overwrite all the same?")
            await person.press(answer)
            await person.sees(outcome, without=["Overwrite"])
            await person.sees("+in a")
        await person.sees("+ a undone", "(undone)")
        assert sorted(path.name for path in folder.iterdir()) == ["b", "c"]

        await person.press("r")
        await person.sees("Redo a?")
        await person.press("y")
        await person.sees("+in a", without=["undone", "Redo a?"])
        assert (folder / "a").exists()


async def test_versions_are_promoted_rejected_and_rolled_back_from_the_inbox(served, opened):
    async def propose(body):
        source = DOUBLE["source"].replace("n * 2", body)
        served.model.play([Turn(calls=[Call("propose_tool", DOUBLE | {"source": source})]), "Over."])
        await run_task(served.client, (await served.client.call("session.create"))["session_id"])

    async def live():
        return (await served.client.call("extension.get", KEY))["live_version"]

    async with opened(size=(130, 36)) as person:
        await person.press("f4")
        await person.sees("Nothing waits for review")
        await propose("n * 2")
        await person.sees("Review (1)", "needs promotion tool double v1", "3 cases passed.", "p Promote")
        await person.press("p")
        await person.sees("Make tool double v1 live?", "Checked only by its author.")
        await person.press("enter", "n")
        await person.sees("p Promote", without=["Make tool"])
        assert await live() is None
        await person.pilot.click(offset=person.place("Promote"))
        await person.sees("Make tool double v1 live?")
        await person.press("y")
        await person.sees("Promoted tool double v1.", "b Roll back", without=["Review (1)", "p Promote"])
        assert await live() == 1

        await propose("n + n")
        await person.sees("needs promotion tool double v2")
        await person.press("up")
        await person.sees("-    return n * 2", "+    return n + n", "x Reject")
        await person.press("x")
        await person.sees("Why do you reject tool double v2?")
        await person.send("No gain.")
        await person.sees("Rejected tool double v2.", "b Roll back", without=["needs promotion"])

        await person.press("b")
        await person.sees("Roll back tool double v1?", "No version will be live.")
        await person.press("y")
        await person.sees("double is now withdrawn.")
        assert await live() is None


async def test_a_grant_from_the_inbox_says_what_it_allows_and_hides_its_secret(served, opened):
    header = '# /// script\n# [tool.agentevolver]\n# secrets = ["DESK_TOKEN"]\n# ///\nimport os\n'
    source = header + DOUBLE["source"].replace("n * 2", 'n * 2 * (len(os.environ["DESK_TOKEN"]) == 14)')
    await served.client.call("extension.propose", KEY, files={"tool.py": source}, cases=DOUBLE["cases"])

    async with opened() as person:
        await person.press("f4")
        await person.sees("needs grant", "a Grant")
        await person.press("a")
        await person.sees("Grant this to tool double v1?", "DESK_TOKEN")
        await person.press("y")
        await person.sees("DESK_TOKEN is not set. Type")
        person.paste("a-typed-secret")
        await person.sees("•" * 14, without=["a-typed-secret"])
        await person.press("enter")
        await person.sees("Granted it", "3 cases passed.", "v Check again", without=["a Grant"])
        await person.press("v")
        await person.sees("Checked tool double v1 again.")


async def test_someone_who_is_no_operator_is_told_why_there_is_no_inbox(served, opened):
    async with opened(client=await served.connect_as("reader"), workspace=None) as person:
        await person.press("f4")
        await person.sees("operator", without=["Promote"])
