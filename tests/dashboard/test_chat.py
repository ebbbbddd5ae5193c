import asyncio
import re
from pathlib import Path

from playwright.async_api import expect

from agentevolver.model import Call, HttpError, Turn

from .browsing import (
    IN_A_BROWSER,
    button,
    composer,
    conversation,
    link,
    pick,
    replies,
    requests,
    say,
    serious_violations,
    session_of,
)

pytestmark = IN_A_BROWSER

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


async def workspace_of(served, page):
    return Path((await served.client.call("session.get", session_id=session_of(page)))["workspace"])


async def test_a_task_shows_its_thinking_edits_sub_agents_to_do_list_and_cost(served, visitor):
    served.model.play(
        [
            Turn(
                "I will **write** it.",
                [Call("write_file", {"path": "a.py", "content": "answer = 42\n"})],
                thinking="A file will do.",
            ),
            Turn(calls=[Call("delegate", {"agent": "researcher", "request": "Check the answer."})]),
            "The answer holds.",
            Turn(calls=[Call("todo", {"items": ["[x] Write", "[>] Publish"]})]),
            "Finished.",
        ]
    )
    page = await visitor.open(served)
    await say(page, "Write the answer down.")

    await expect(replies(page).last).to_have_text("Finished.")
    await expect(replies(page).first.locator("strong")).to_have_text("write")
    await expect(page.get_by_text("A file will do.")).to_be_hidden()
    await button(page, "Thinking").click()
    await expect(page.get_by_text("A file will do.")).to_be_visible()
    await expect(page.locator(".diff-code-insert")).to_have_text("answer = 42")
    await expect(button(page, "1 of 2 done Publish")).to_be_visible()
    await expect(page.locator("header")).to_contain_text(re.compile(r"600 tokens · \$0\.00\d"))

    await page.reload()
    await page.get_by_role("button", name="researcher Check the answer.").click()
    await expect(page.get_by_role("region", name="Sub-agent researcher")).to_contain_text("The answer holds.")


async def test_a_call_waits_for_approval_and_a_question_for_its_answer(served, visitor):
    write = Call("write_file", {"path": "note.txt", "content": "hello"})
    question = Call("ask_user", {"question": "Which format?", "options": ["CSV", "JSON"]})
    served.model.play([Turn(calls=[write]), Turn(calls=[write]), Turn(calls=[question]), "Done."])
    page = await visitor.open(served)
    await pick(page, re.compile("^Mode(:|$)"), "Asks before every call")
    await say(page, "Leave a note.")

    await page.get_by_label("A note for the agent").fill("Not yet.")
    await button(page, "Reject").click()
    await expect(page.get_by_text("Declined")).to_be_visible()
    await expect(button(page, "Allow once")).to_be_visible()
    note = await workspace_of(served, page) / "note.txt"
    assert not note.exists()
    assert "Not yet." in served.model.prompts[1].messages[-1].results[0].content

    await button(page, "Allow once").click()
    await button(page.get_by_role("region", name="The agent has a question"), "JSON").click()
    await expect(replies(page).last).to_have_text("Done.")
    assert note.read_text() == "hello"
    assert served.model.prompts[3].messages[-1].results[0].content == "JSON"


async def test_a_running_task_can_be_steered_queued_behind_stopped_and_retried(served, visitor):
    first, never = asyncio.Event(), asyncio.Event()
    served.model.play(
        [
            Turn("Looking around.", [Call("list_dir", {"path": "."})], pause=first),
            Turn("This takes for ever.", pause=never),
            HttpError(400, "The provider refused."),
            "Second task done.",
        ]
    )
    page = await visitor.open(served)
    await say(page, "First task.")
    await expect(replies(page).first).to_contain_text("Looking")
    await say(page, "Only the top folder.")
    await composer(page).fill("Second task.")
    await button(page, "Queue").click()
    await expect(requests(page).last).to_contain_text("Queued")

    first.set()
    await expect(replies(page).last).to_contain_text("This")
    assert "Only the top folder." in served.model.prompts[1].messages[-1].text
    await button(page, "Stop").click()
    await expect(page.get_by_text("Stopped", exact=True)).to_be_visible()

    failure = page.get_by_role("alert").filter(has_text="The task failed")
    await expect(failure).to_contain_text("The provider refused.")
    await button(failure, "Retry").click()
    await expect(replies(page).last).to_have_text("Second task done.")
    await expect(requests(page).last).to_have_text("Second task.")


async def test_a_stopped_reply_stays_and_is_marked_also_after_a_reload(served, visitor):
    served.model.play([Turn("The first half. The second half.", pause=asyncio.Event())])
    page = await visitor.open(served)
    await say(page, "Write two halves.")
    await expect(replies(page).last).to_contain_text("The first")
    stopped = re.compile("The first.*stopped before its end")

    await button(page, "Stop").click()
    await expect(replies(page).last).to_have_text(stopped)
    await page.reload()
    await expect(replies(page).last).to_have_text(stopped)


async def test_the_enter_that_confirms_a_composition_does_not_send(served, visitor):
    served.model.play(["はい"])
    page = await visitor.open(served)
    await composer(page).fill("日本")
    await composer(page).dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await composer(page).dispatch_event("compositionend")
    await composer(page).dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    await composer(page).press("Shift+Enter")
    await page.keyboard.insert_text("語")
    await composer(page).press("Enter")

    await expect(replies(page)).to_have_text(["はい"])
    assert [prompt.messages[-1].text for prompt in served.model.prompts] == ["日本\n語"]


async def test_the_pickers_and_attachments_reach_the_model_and_the_workspace(served, visitor):
    served.model.play(["Seen."])
    sheet = b'\xef\xbb\xbfcity,note\r\nOslo,"cold, dark"\r\n'
    page = await visitor.open(served)
    await pick(page, "Agent: default", "toolsmith")
    await pick(page, "Model: claude", "openai-chat")
    await page.locator("input[type=file]").set_input_files(
        [
            {"name": "cities.csv", "mimeType": "text/csv", "buffer": sheet},
            {"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL},
        ]
    )
    await say(page, "Look at these.")

    await expect(replies(page)).to_have_text(["Seen."])
    (prompt,) = served.model.prompts
    assert (prompt.api, list(prompt.tools)) == ("chat", ["propose_tool"])
    assert [part.type for part in prompt.messages[-1].parts] == ["text", "image"]
    assert "uploads/cities.csv" in prompt.messages[-1].text

    await button(page, "Files").click()
    await link(page, "uploads").click()
    await page.get_by_role("main").get_by_role("link", name="cities.csv").click()
    await expect(page.get_by_role("cell")).to_have_text(["Oslo", "cold, dark"])
    async with page.expect_download() as saved:
        await button(page, "Download").click()
    assert Path(await (await saved.value).path()).read_bytes() == sheet


async def test_what_models_tools_and_files_say_stays_text(served, visitor):
    script = "document.title = 'ran'"
    files = {
        "page.html": f"<script>{script}</script>",
        "shape.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{script}"/>',
        "notes.md": "![local](shape.svg) ![remote](https://example.invalid/a.png)",
    }
    reply = f'<img src=x onerror="{script}"> '
    reply += "[run](javascript:alert(1)) ![far](//example.invalid/b.png) [notes](notes.md)"
    writes = [Call("write_file", {"path": path, "content": text}) for path, text in files.items()]
    served.model.play([Turn(calls=writes), reply])
    page = await visitor.open(served)
    await say(page, "<b>Hello</b>")

    await expect(replies(page).last).to_contain_text("<img src=x onerror=")
    await expect(replies(page).last.get_by_role("link")).to_have_text(["notes"])
    await expect(requests(page)).to_have_text(["<b>Hello</b>"])
    await expect(conversation(page).locator("img, script, b")).to_have_count(0)

    await link(page, "notes").click()
    panel = page.get_by_role("complementary", name="Files")
    await expect(panel.get_by_alt_text("local")).to_have_js_property("naturalWidth", 9)
    await expect(panel.get_by_alt_text("local")).to_have_attribute("src", re.compile("^data:"))
    await expect(panel).to_contain_text("Image not shown: remote")
    await button(page, "Up one folder").click()
    await page.get_by_role("link", name="page.html").click()
    await expect(panel).to_contain_text(files["page.html"])
    assert await page.title() != "ran"


async def test_a_session_can_be_found_renamed_exported_forked_and_deleted_by_keyboard(served, visitor):
    served.model.play(["Quinces ripen in October."])
    page = await visitor.open(served)
    await expect(composer(page)).to_be_focused()
    await page.keyboard.type("When?\n")
    await expect(button(page, "Fork from here")).to_be_visible()

    async def choose(item):
        await button(page, "More actions").press("Enter")
        await page.get_by_role("menuitem", name=item).press("Enter")

    await choose("Rename")
    await expect(page.get_by_label("Name", exact=True)).to_be_focused()
    assert await serious_violations(page) == []
    await page.keyboard.press("Control+A")
    await page.keyboard.type("Orchard\n")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Orchard")

    async with page.expect_download() as saved:
        await choose("Export as JSON Lines")
    assert "Quinces ripen" in Path(await (await saved.value).path()).read_text()

    sessions = page.get_by_role("region", name="Sessions").get_by_role("link")
    await button(page, "Fork from here").press("Enter")
    await expect(sessions).to_have_count(2)
    await choose("Delete")
    await button(page.get_by_role("dialog"), "Delete").press("Enter")
    await expect(sessions).to_have_text(["Orchard"])

    await page.get_by_label("Search sessions").fill("pears")
    await expect(sessions).to_have_count(0)
    await page.get_by_label("Search sessions").fill("quince")
    await expect(sessions).to_contain_text(["Quinces ripen"])


async def test_a_folder_chosen_after_a_failed_upload_is_where_the_session_works(serve, visitor, tmp_path):
    served = await serve(workspaces={"max_upload_mb": 1})
    served.model.play(["Here."])
    (folder := tmp_path / "project").mkdir()
    page = await visitor.open(served)
    large = {"name": "large.bin", "mimeType": "application/octet-stream", "buffer": bytes(1_100_000)}
    await page.locator("input[type=file]").set_input_files(large)
    await say(page, "Look.")
    await expect(page.get_by_text("Your message was not sent")).to_be_visible()

    await button(page, "Remove large.bin").click()
    await page.get_by_role("button", name="Workspace:").click()
    await page.get_by_role("menuitem", name="A folder on the server").click()
    await page.get_by_label("Folder", exact=True).fill(str(folder))
    await button(page, "Use it").click()
    await button(page, "Send").click()

    await expect(replies(page)).to_have_text(["Here."])
    assert (await served.client.call("session.get", session_id=session_of(page)))["workspace"] == str(folder)
