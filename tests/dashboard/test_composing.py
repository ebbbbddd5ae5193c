from playwright.async_api import expect

from tests.composing.support import QUADRUPLE, QUADRUPLES, cell, ship
from tests.extension.support import DOUBLES, double, new_session, play

from .browsing import IN_A_BROWSER, button, link

pytestmark = IN_A_BROWSER


async def test_both_directions_are_shown_and_a_rollback_names_who_is_affected(served, visitor):
    await ship(served, "double", double(), DOUBLES)
    await ship(served, "quadruple", QUADRUPLE, QUADRUPLES)
    session_id = await new_session(served.client)
    code = "tools.call('quadruple', x=1)\nlen(tools.map('double', [{'x': x} for x in (*range(20), 'two')]))"
    await play(served, session_id, cell(code))

    page = await visitor.open(served, f"/chat/{session_id}")
    await page.get_by_text("python_run").first.click()
    await expect(page.get_by_role("list", name="Calls that it made")).to_contain_text("20 of 21")

    page = await visitor.open(served, "/components/tool/quadruple")
    await link(page.get_by_role("list", name="Uses"), "double v1").click()
    await expect(page.get_by_role("list", name="Used by")).to_have_text("quadrupletool")
    await button(page, "Roll back").click()
    await expect(page.get_by_role("dialog")).to_contain_text("This affectsquadruple")
    await button(page, "Withdraw it").click()
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await link(page, "quadruple").click()
    await expect(page.get_by_role("list", name="Uses")).to_have_text("doubleMissing")
