from urllib.parse import urlencode

from playwright.async_api import expect

from .browsing import IN_A_BROWSER, button, link, pick, serious_violations

pytestmark = IN_A_BROWSER


async def test_a_schedule_is_made_from_a_link_run_edited_and_deleted(served, visitor):
    given = {"name": "Read 100%", "cron": "30 7 * * MON", "timezone": "Asia/Tokyo", "tool": "read_file"}
    given |= {"arguments": '{"path": "a&b%20.txt"', "deliver_to": "http://127.0.0.1:1/"}
    page = await visitor.open(served, f"/schedules/new?{urlencode(given)}")
    main, arguments = page.get_by_role("main"), page.get_by_label("Arguments")

    await expect(main).to_contain_text("At 07:30 on Monday (Asia/Tokyo)")
    await expect(arguments).to_have_value(given["arguments"])
    await expect(page.get_by_label("Deliver to")).to_be_empty()
    await button(page, "Create").click()
    await expect(page.get_by_role("alert")).to_contain_text("not JSON")
    assert await serious_violations(page, "main") == []
    await arguments.fill('{"path": "absent.txt"}')
    await button(page, "Create").click()
    await button(page, "Run now").click()
    await expect(page.get_by_role("region", name="History")).to_contain_text("Failed")
    await expect(page.get_by_role("link", name="Schedules").first).to_contain_text("1")
    assert await serious_violations(page, "main") == []

    await button(page, "Edit").click()
    await pick(page, "It runs", "At each webhook")
    (saved,) = (await served.client.call("schedule.list"))["schedules"]
    await served.client.call("schedule.update", schedule_id=saved["schedule_id"], name="Renamed meanwhile")
    await button(page, "Save").click()
    await expect(page.get_by_role("dialog")).to_contain_text("whsec_")
    await button(page, "Done").click()
    await button(page, "Pause").click()
    await expect(main).to_contain_text("Paused by operator.")
    await link(main, "Schedules").click()
    await main.get_by_role("link", name="Renamed meanwhile At each webhook").click()
    await button(page, "Delete").click()
    await button(page.get_by_role("dialog"), "Delete").click()
    await expect(main).to_contain_text("No schedules yet")


async def test_a_name_that_is_in_use_is_refused(served, visitor):
    await served.client.call("schedule.create", name="Bread", every_s=3600, content="Go.")
    page = await visitor.open(served, "/schedules/new?name=Bread%20&content=Go.")
    name, alert = page.get_by_label("Name", exact=True), page.get_by_role("alert")

    await button(page, "Create").click()
    await expect(alert).to_contain_text("There is already a schedule named 'Bread'")
    await name.fill("Rolls")
    await button(page, "Create").dblclick()
    await button(page, "Edit").click()
    await name.fill("Bread")
    await button(page, "Save").click()
    await expect(alert).to_contain_text("There is already a schedule named 'Bread'")
    await name.fill("Rolls")
    await button(page, "Save").click()

    await expect(button(page, "Run now")).to_be_visible()
    schedules = (await served.client.call("schedule.list"))["schedules"]
    assert [each["name"] for each in schedules] == ["Rolls", "Bread"]


async def test_the_form_opens_on_what_the_schedule_is_now(served, visitor):
    saved = await served.client.call("schedule.create", name="Bread", every_s=3600, content="Old.")
    page = await visitor.open(served, f"/schedules/{saved['schedule_id']}")
    await button(page, "Edit").click()
    await expect(page.get_by_label("Request")).to_have_value("Old.")
    await link(page, "Memory").click()
    await expect(page.get_by_role("main")).to_contain_text("Nothing is remembered yet")

    await served.client.call("schedule.update", schedule_id=saved["schedule_id"], content="New.")
    await page.go_back()
    await expect(page.get_by_label("Request")).to_have_value("New.")

    await page.get_by_label("Request").fill("Typed with care.")
    await served.client.call("schedule.delete", schedule_id=saved["schedule_id"])
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("There is no such schedule.")
    await expect(page.get_by_label("Request")).to_have_value("Typed with care.")
