from playwright.async_api import expect

from tests.plugin.support import lay_out_source
from tests.plugin.test_parts import VAULT

from .browsing import IN_A_BROWSER, button, link, serious_violations

pytestmark = IN_A_BROWSER


async def test_a_plugins_settings_are_rolled_back_from_its_own_history(
    served, visitor, tmp_path, monkeypatch
):
    lay_out_source(tmp_path / "site", "shelf", VAULT)
    monkeypatch.syspath_prepend(tmp_path / "site")
    call = served.client.call
    await call("plugin.enable", name="shelf")
    for key, value in [("plugins.shelf.size", 2), ("plugins.shelf.size", 3), ("tasks.max_queued", 7)]:
        await call("config.set", key=key, value=value)

    page = await visitor.open(served, "/settings/integrations")
    await button(page, "History of its settings").click()
    await expect(page.locator(".diff-code-insert")).to_have_text(["size = 3", "size = 2"])
    assert await serious_violations(page) == []
    await button(page, "Roll back to #2").click()
    await button(page, "Roll back").click()

    await expect(button(page, "Roll back to #3")).to_be_visible()
    assert (await call("config.get", key="plugins.shelf.size"))["value"] == 2
    assert (await call("config.get", key="tasks.max_queued"))["value"] == 7

    await link(page, "Configuration").click()
    await expect(page.get_by_role("region", name="Plugins · shelf").get_by_role("listitem")).to_have_count(3)
    await expect(page.get_by_text("AGENTEVOLVER_PLUGINS__SHELF__API_KEY")).to_be_visible()
