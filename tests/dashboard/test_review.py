import re

from playwright.async_api import expect

from . import kinds, showcase
from .browsing import IN_A_BROWSER, button, link, pick
from .durations import (
    BRITTLE,
    FIRST,
    FORGETFUL,
    HELD_OUT,
    KEY,
    SECOND,
    SECOND_OWN,
    live_version,
    propose,
    review_of,
)

pytestmark = IN_A_BROWSER


def checks(page):
    return page.get_by_role("region", name="Checks")


async def test_a_failed_case_is_shown_with_expected_beside_actual_and_bars_promotion(served, visitor):
    await served.client.call("extension.cases.add", **KEY, cases=HELD_OUT)
    page = await visitor.open(served, review_of(await propose(served.client, FORGETFUL)))

    await expect(checks(page)).to_contain_text(re.compile(r'"1H".*Expected: 3600Actual: refused'))
    await expect(button(page, "Promote")).to_be_disabled()


async def test_a_revision_shows_its_diff_and_changed_answers_and_can_be_rejected(served, visitor):
    await propose(served.client, FIRST, live=True)
    await served.client.call("tool.call", name=KEY["name"], arguments={"text": "1.5h"})
    page = await visitor.open(served, "/review")
    await expect(page.get_by_text("Nothing waits for review")).to_be_visible()

    await propose(served.client, SECOND, SECOND_OWN)
    await page.get_by_role("link", name="Replaces v1").click()
    await expect(checks(page)).to_contain_text("Answered before: 18000Answers now: 5400")
    await expect(page.locator(".diff-code-insert").first).to_contain_text('"d": 86400')

    await button(page, "Reject").click()
    await page.get_by_label("Reason").fill("A day is 8 hours here.")
    await button(page.get_by_role("dialog"), "Reject").click()
    await expect(page.get_by_text("This version was rejected")).to_be_visible()
    assert (await served.client.call("extension.get", **KEY))["versions"][-1][
        "rejection"
    ] == "A day is 8 hours here."


async def test_the_page_says_when_the_live_version_moves_under_the_reviewer(served, visitor):
    page = await visitor.open(served, review_of(await propose(served.client, SECOND, SECOND_OWN)))
    await expect(button(page, "Promote")).to_be_enabled()

    await propose(served.client, FIRST, live=True)

    await expect(page.get_by_text("The live version changed while you were reading")).to_be_visible()
    await expect(button(page, "Promote")).to_be_disabled()
    await button(page, "Check again").click()
    await button(page, "Promote").click()
    await expect(page.get_by_text("parse_duration v1 is live")).to_be_visible()


async def test_a_call_that_was_tried_can_be_saved_as_a_held_out_case(served, visitor):
    page = await visitor.open(served, f"{review_of(await propose(served.client, FIRST))}/try")
    await page.get_by_label("text string").fill("3m")
    await button(page, "Run").click()
    await expect(page.get_by_role("region", name="Result")).to_contain_text("180")
    await button(page, "Save as a held-out case").click()

    await expect(page.get_by_text("The evidence is out of date")).to_be_visible()
    saved = (await served.client.call("extension.cases.list", **KEY))["cases"]
    assert [(each["role"], each["case"]) for each in saved] == [
        ("held_out", {"arguments": {"text": "3m"}, "expect": 180})
    ]


async def test_a_disputed_case_is_settled_and_grants_are_given_on_the_page(serve, visitor):
    served = await serve(examiner="anthropic:claude-sonnet-5-6")
    page = await visitor.open(served, review_of(await showcase.dispute(served)))
    await expect(checks(page)).to_contain_text('The others answer: "cafe"It answers: "caf"')
    await expect(checks(page)).to_contain_text('Second author 3"cafe"')
    await expect(button(page, "Promote")).to_be_disabled()
    await button(page, "The tool is right").click()
    await expect(button(page, "Promote")).to_be_enabled()

    await served.client.call("secret.set", name="RATES_KEY", value="a-key-for-rates")
    await showcase.ask_for_grants(served)
    await page.get_by_role("link", name=re.compile("^Review")).first.click()
    await page.get_by_role("link", name="Needs a grant").click()
    asked = page.get_by_role("status").filter(has_text="It asks for more")
    await expect(asked.get_by_role("listitem")).to_have_text(
        [re.compile("anywhere on the network"), "Can read the value of RATES_KEY"]
    )
    await button(page, "Grant and check").click()
    await expect(button(page, "Promote")).to_be_enabled()


def comparison(page):
    return page.get_by_role("region", name="Compared with what was live")


async def test_a_skill_is_shown_beside_what_was_live_with_each_of_its_files(serve, visitor):
    served = await serve(trials={"runs": 1})
    page = await visitor.open(served, review_of(await kinds.propose_skill(served, loads=False)))
    await expect(comparison(page)).to_contain_text(re.compile("No better.*never loaded"))

    await kinds.propose_skill(served)

    await expect(comparison(page).get_by_text("Better", exact=True)).to_be_visible()
    await expect(comparison(page).get_by_role("definition")).to_have_text(
        ["3 of 3 passed5.5K tokens", "1 of 3 passed2.8K tokens"]
    )
    await expect(comparison(page)).to_contain_text("loaded in 3 runs")
    await expect(checks(page)).to_contain_text(re.compile("2027-01-01.*2026-W53.*1 of 1, against 0"))
    files = page.get_by_role("region", name="A new skill").get_by_role("button")
    await expect(files).to_contain_text(["SKILL.md", "references/year-ends.md"])
    await button(page, "Promote").click()
    await expect(page.get_by_text("reporting-weeks v1 is live")).to_be_visible()


async def test_an_environments_case_is_shown_step_by_step(served, visitor):
    page = await visitor.open(served, review_of(await kinds.propose_environment(served)))

    await expect(checks(page)).to_contain_text(
        re.compile(r'"backup"}Expected: 2Actual: 2.*take {}Expected: "export"Actual: "backup"')
    )
    await expect(checks(page).get_by_role("mark")).to_have_text(['"backup"'])


async def test_any_two_versions_compare_and_a_rollback_names_what_will_be_live(served, visitor):
    await propose(served.client, FORGETFUL, live=True)
    await propose(served.client, FIRST, live=True)
    await propose(served.client, SECOND, SECOND_OWN, live=True)
    page = await visitor.open(served, "/components/tool/parse_duration/compare")
    await pick(page, "From:", "v1")
    await pick(page, "To:", "v2")
    await expect(page.locator(".diff-code-insert")).to_have_text([re.compile(r"text\.lower")])

    await button(page, "Roll back").click()
    await expect(page.get_by_role("dialog")).to_contain_text("v2 will be live")
    await served.client.call("extension.rollback", **KEY)
    await button(page, "Roll back to v2").click()
    await expect(page.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    assert await live_version(served.client) == 2

    await button(page, "Cancel").click()
    await button(page, "Roll back").click()
    await button(page, "Roll back to v1").click()
    await expect(page.get_by_text("parse_duration v1 is live again")).to_be_visible()
    assert await live_version(served.client) == 1


async def test_an_automatic_rollback_raises_a_notice_with_the_call_that_caused_it(served, visitor):
    await propose(served.client, FIRST, live=True)
    await propose(served.client, BRITTLE, live=True)
    page = await visitor.open(served, "/components")
    await expect(page.get_by_text("v2 live")).to_be_visible()

    await served.client.call("tool.call", name=KEY["name"], arguments={"text": "1w 2h"})

    notice = page.get_by_role("dialog", name="parse_duration v2 was rolled back automatically")
    await expect(notice).to_contain_text(re.compile(r'v1 is live again.*"1w 2h".*KeyError'))
    await link(notice, "See its versions").click()
    await expect(page.get_by_role("main")).to_contain_text('"1w 2h"')
    await expect(button(page, "Have an agent fix it")).to_be_visible()

    # Whoever was not looking is told at their next visit.
    await page.evaluate("localStorage.removeItem('agentevolver:last-announced')")
    await page.reload()
    await expect(notice).to_contain_text('"1w 2h"')
