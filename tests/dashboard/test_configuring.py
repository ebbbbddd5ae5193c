"""Settings with two tabs open, restarts to come, tables, and a broken file."""

import re

import trustme
from playwright.async_api import expect

from agentevolver.model import Turn, Usage
from tests.connector.support import plain
from tests.support.gateway import run_task

from .browsing import IN_A_BROWSER, button, link, pick, serious_violations

pytestmark = IN_A_BROWSER


def dialog(page, name):
    return page.get_by_role("dialog", name=name)


async def setting(served, key):
    return (await served.client.call("config.get", key=key))["value"]


async def test_a_stale_page_replaces_nothing_that_it_has_not_shown(served, visitor):
    call = served.client.call
    await call("config.set", key="limits.connections", value=9)
    page = await visitor.open(served, "/settings/history")
    await button(page, "Roll back to #1").click()
    await call("config.set", key="limits.tasks_per_hour", value=7)
    await button(page, "Roll back").click()
    await expect(dialog(page, "Roll the settings")).to_contain_text("has changed since you read it")
    await expect(dialog(page, "Roll the settings")).to_contain_text("tasks_per_hour = 7")
    assert await setting(served, "limits.tasks_per_hour") == 7
    await button(page, "Roll back").click()
    await expect(page.get_by_role("listitem").filter(has_text="In force")).to_contain_text("restore 1")

    await link(page, "General").click()
    await page.get_by_label("Model", exact=True).fill("older")
    await call("config.set", key="model", value="anthropic:newer")
    served.model.play(["OK", "OK"])
    await button(page, "Test and save").click()
    await expect(page.get_by_text("The default is now anthropic:newer")).to_be_visible()
    await button(page, "Test and save").click()
    await expect(page.get_by_text("anthropic:older answered")).to_be_visible()


async def test_a_certificate_tables_a_broken_file_and_secrets(served, visitor, tmp_path):
    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    page = await visitor.open(served, "/settings/configuration")
    await page.get_by_label("Filter settings").fill("tls_")
    await button(page, "gateway.tls_cert: Not set").click()
    await page.get_by_label("Certificate chain").fill(str(tmp_path / "absent.pem"))
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("Cannot load")
    await page.get_by_label("Certificate chain").fill(str(pem))
    await button(page, "Save").click()
    await expect(button(page, f"gateway.tls_cert: {pem}")).to_be_visible()
    await button(page, "Reset gateway.tls_cert").click()
    await expect(page.get_by_text("Needs a restart")).to_be_hidden()

    await page.get_by_label("Filter settings").fill("allow")
    await page.get_by_role("textbox", name="channels.telegram.allow").fill("123\n\n 456 \n")
    await button(page, "Save").click()
    await expect(page.get_by_role("textbox", name="channels.telegram.allow")).to_have_value("123\n456")
    assert await setting(served, "channels.telegram.allow") == ["123", "456"]
    await page.get_by_label("Filter settings").fill("models.prices")
    await button(page, "Add to models.prices").click()
    for label, text in {"Model": "ollama:qwen2.5", "Input": "0.1", "Output": "2"}.items():
        await page.get_by_label(label, exact=True).fill(text)
    assert await serious_violations(page, "[role=dialog]:has(form)") == []
    await button(page, "Save").click()
    await button(page, "Edit ollama:qwen2.5").click()
    await page.get_by_label("Output").fill("3")
    await button(page, "Save").click()
    await expect(page.get_by_role("row").last).to_contain_text("ollama:qwen2.50.13")

    path = served.runtime.config.path
    path.write_text(good := f"{path.read_text()}\n[limit]\nconnections = 2\n")
    await served.client.call("config.show")
    path.write_text("model = \n")
    await link(page, "History").click()
    await expect(page.get_by_text("Nothing reads the table [limit]")).to_be_visible()
    await button(page, "Restore the last good version").click()
    await button(page, "Restore").click()
    await expect(page.get_by_text("config.toml is broken")).to_be_hidden()
    assert path.read_text() == good

    await served.client.call("secret.set", name="TRACKER_KEY", value="the-first-value")
    await link(page, "Access").click()
    await button(page, "Add a secret").click()
    await page.get_by_label("Name", exact=True).fill("TRACKER_KEY")
    await page.get_by_label("Value").fill("the-second-value")
    await button(page, "Save").click()
    await expect(dialog(page, "Replace TRACKER_KEY?")).to_be_visible()
    assert served.runtime.config.secrets.get("TRACKER_KEY") == "the-first-value"
    await button(page, "Replace").click()
    await expect(page.get_by_label("Value")).to_be_hidden()
    assert served.runtime.config.secrets.get("TRACKER_KEY") == "the-second-value"


async def test_an_mcp_server_is_tested_added_edited_and_removed(served, visitor):
    page = await visitor.open(served, "/settings/integrations")
    await button(page, "Add a server").click()
    await page.get_by_label("Name", exact=True).fill("plain")
    await pick(page, "Runs:", "As a program")
    await page.get_by_role("textbox", name="Command").fill(plain()["command"])
    await page.get_by_label("Arguments").fill("\n".join(plain("calm")["args"]))
    await page.get_by_label("Variables").fill("API_KEY=a-written-secret")
    await button(page, "Test").click()
    await expect(page.get_by_text("It connects, and has")).to_be_visible()
    assert await serious_violations(page, "[role=dialog]:has(form)") == []
    await button(page, "Save").click()
    await button(page, "Its tools").click()
    await expect(page.get_by_role("link", name="plain_").first).to_be_visible()

    await button(page, "More for plain").click()
    await page.get_by_role("menuitem", name="Edit").click()
    await expect(page.get_by_label("Variables")).to_have_value("API_KEY=[redacted]")
    await button(page, "More").click()
    await page.get_by_label("Other keys").fill('{"disabled": true}')
    await button(page, "Save").click()
    await expect(page.get_by_text("Disabled", exact=True)).to_be_visible()
    assert "a-written-secret" in (served.runtime.config.home / "mcp.json").read_text()
    await button(page, "More for plain").click()
    await page.get_by_role("menuitem", name="Remove").click()
    await button(page, "Remove").click()
    await expect(page.get_by_text("None yet.")).to_be_visible()


async def test_people_are_listed_with_their_spending_and_can_be_given_a_cap(served, visitor):
    model = served.runtime.config.settings.model
    await served.client.call("config.set", key=f'models.prices."{model}"', value={"input": 1000, "output": 0})
    analyst = await served.connect_as("analyst")
    served.model.play([Turn("Done.", usage=Usage(input_tokens=2000, output_tokens=10))])
    await run_task(analyst, (await analyst.call("session.create"))["session_id"])

    page = await visitor.open(served, "/settings/people")
    await button(page, "Limits of analyst").click()
    await page.get_by_label("Daily spend (USD)").fill("5")
    await button(page, "Save").click()

    row = page.get_by_role("region", name="People").get_by_role("listitem").first
    await expect(row).to_contain_text(
        re.compile(r"analystUser.*Last active.*Today\$2.00 of \$5.00.*2K tokens")
    )
