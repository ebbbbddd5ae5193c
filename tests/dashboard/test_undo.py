from pathlib import Path

from playwright.async_api import expect

from tests.undo.support import lay_out, shell

from .browsing import IN_A_BROWSER, button, say, serious_violations

pytestmark = IN_A_BROWSER


async def test_changed_files_are_shown_and_undone_one_or_all(served, visitor):
    session = await served.client.call("session.create")
    folder = lay_out(Path(session["workspace"]), {"src/app.py": "limit = 1\n", "old.txt": "kept\n"})
    served.model.play([shell("sed -i s/1/2/ src/app.py; rm old.txt; echo hi > new.txt"), "Done."])
    page = await visitor.open(served, f"/chat/{session['session_id']}")
    await say(page, "Raise the limit.")
    card = page.get_by_role("region", name="Changed files")

    await button(card, "3 files changed").click()
    await button(card, "src/app.py modified").click()
    await expect(card).to_contain_text("limit = 2")
    await button(card, "Undo old.txt").click()
    await expect(card).to_contain_text("1 undone")
    assert (folder / "old.txt").exists() and (folder / "new.txt").exists()

    (folder / "new.txt").write_text("mine")
    await button(card, "Undo").click()
    await expect(card).to_contain_text("new.txt: It was changed afterwards.")
    assert (folder / "src/app.py").read_text() == "limit = 1\n" and not await serious_violations(page)
    await button(card, "Overwrite").click()
    await expect(button(card, "Redo")).to_be_enabled()
    assert not (folder / "new.txt").exists()
    await button(card, "Redo").click()
    await expect(button(card, "Undo")).to_be_enabled()
    assert (folder / "new.txt").read_text() == "mine"
