"""An open page, while someone else changes what it shows."""

from pathlib import Path

from playwright.async_api import expect

from tests.support.gateway import run_task
from tests.undo.support import shell

from .browsing import IN_A_BROWSER, button
from .durations import FIRST, KEY, propose, review_of

pytestmark = IN_A_BROWSER


async def test_a_schedule_or_a_task_that_is_deleted_leaves_its_page(served, visitor):
    client = served.client
    schedule = await client.call("schedule.create", name="Bread", every_s=3600, content="Go.")
    session_id = (await client.call("session.create"))["session_id"]
    served.model.play(["Done."])
    task_id = (await run_task(client, session_id, "Bake."))[0].task_id
    of_schedule = (await visitor.open(served, f"/schedules/{schedule['schedule_id']}")).get_by_role("main")
    of_task = (await visitor.open(served, f"/activity/{task_id}")).get_by_role("main")
    await expect(of_schedule).to_contain_text("Next run")
    await expect(of_task).to_contain_text("Bake.")

    await client.call("schedule.delete", schedule_id=schedule["schedule_id"])
    await client.call("session.delete", session_id=session_id)

    await expect(of_schedule).to_contain_text("There is no such schedule.")
    await expect(of_task).to_contain_text("Not found")


async def test_a_file_that_is_undone_leaves_its_preview(served, visitor):
    session = await served.client.call("session.create")
    served.model.play([shell("expr 6000 + 7 > sum.txt"), "Done."])
    await run_task(served.client, session["session_id"])
    page = await visitor.open(served, f"/chat/{session['session_id']}?file=sum.txt")
    content = page.get_by_text("6007", exact=True)
    await expect(content).to_be_visible()

    await button(page, "Undo").click()
    await expect(content).to_have_count(0)
    assert not Path(session["workspace"], "sum.txt").exists()
    await button(page, "Redo").click()
    await expect(content).to_be_visible()


async def test_a_new_secret_and_a_new_host_appear_in_the_settings(served, visitor):
    main = (await visitor.open(served, "/settings/access")).get_by_role("main")
    await expect(main).to_contain_text("None is saved")
    await expect(main).to_contain_text("None is allowed")

    await served.client.call("secret.set", name="RATES_KEY", value="a-value-for-the-test")
    await served.client.call("network.allow", hosts=["rates.example"])

    await expect(main).to_contain_text("RATES_KEY")
    await expect(main).to_contain_text("rates.example")


async def test_a_user_sees_the_decision_on_their_version(served, visitor):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    report = await propose(await served.connect(token), FIRST)
    main = (await visitor.open(served, review_of(report), token=token)).get_by_role("main")
    await expect(main.get_by_role("region", name="Checks")).to_be_visible()
    await expect(main.get_by_text("Live", exact=True)).to_have_count(0)

    await served.client.call("extension.promote", **KEY, digest=report["digest"])

    await expect(main.get_by_text("Live", exact=True).first).to_be_visible()
