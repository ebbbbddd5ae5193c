"""Tuning a skill from its page."""

from playwright.async_api import expect

from tests.skill.test_skills import write_skill
from tests.skill.test_tuning import GOOD, SHOULD, VAGUE, reader

from .browsing import IN_A_BROWSER, button

pytestmark = IN_A_BROWSER


async def test_a_description_is_tuned_and_saved_from_the_skills_page(served, visitor):
    write_skill(served.runtime.config.home / "skills", "tickets", VAGUE)
    served.model.play(reader())
    page = await visitor.open(served, "/components/skill/tickets")

    await button(page, "Tune").click()
    await page.get_by_label("Requests that should load it").fill("\n".join(SHOULD))
    await button(page, "Start tuning").click()
    await expect(page.get_by_role("dialog")).to_contain_text("4 of 4 held-out requests, against 2")
    await button(page, "Save it").click()

    await expect(page.get_by_role("main")).to_contain_text(GOOD)
