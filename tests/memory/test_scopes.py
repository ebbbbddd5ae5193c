"""Where a fact is known: in the terminal and the dashboard alike, and in one project or in all."""

import json
import subprocess

import pytest

from agentevolver.store.schema import migrations
from tests.support.gateway import run_task, serving

from .test_memory import Extractor, content, new_session, next_prompt


async def remember(client, session_id, fact, **more):
    arguments = {"fact": fact, **more}
    return await client.call("tool.call", name="remember", arguments=arguments, session_id=session_id)


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_a_fact_reaches_the_dashboard_and_one_about_a_project_stays_with_it(tmp_path):
    shop, other, branch = tmp_path / "shop", tmp_path / "other", tmp_path / "branch"
    for folder in (shop / "docs", other):
        folder.mkdir(parents=True)
    git = ["git", "-C", shop, "-c", "user.name=analyst", "-c", "user.email=analyst@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m start", f"worktree add -q {branch}"):
        subprocess.run([*git, *words.split()], check=True)

    async with serving(tmp_path / "home") as served:
        client = served.client

        async def known(**session):
            prompt = await next_prompt(served, **session)
            return [word for word in ("metric", "tabs", "make ship") if word in prompt]

        session_id = await new_session(client, workspace=str(shop), source="terminal")
        await remember(client, session_id, "Prefers metric units")
        await remember(client, session_id, "This project uses tabs")
        await remember(client, session_id, "Deploy with make ship", project=True)

        for folder in (shop / "docs", branch):
            assert await known(workspace=str(folder)) == ["metric", "tabs", "make ship"]
        assert await known(workspace=str(other), source="terminal") == await known() == ["metric"]
        assert await known(workspace=str(shop), source="telegram") == []
        assert not (await remember(client, None, "Has no session", project=True))["success"]

        await remember(client, session_id, "Indents with spaces", replaces="tabs")
        await remember(client, session_id, "This repo is metric", replaces="Prefers metric")
        await remember(client, session_id, "", replaces="make ship")
        assert await content(client, project=str(shop)) == "- Indents with spaces\n- This repo is metric"
        assert await content(client) == ""

        await client.call("config.set", key="memory.extract_after", value=2)
        model = Extractor(served)
        facts = [{"text": "Tests run with tox", "project": True}, "Has a cat", "The repo has no CI"]
        model.answers.put_nowait(json.dumps({"facts": facts}))
        await run_task(client, await new_session(client, workspace=str(other)))
        await model.asked.get()
        await model.idle()
        assert await content(client, project=str(other)) == "- Tests run with tox\n- The repo has no CI"
        assert await content(client, source="terminal") == "- Has a cat"


async def keep_as_first_released(home, rows):
    def as_first_released(tx):
        first = next(each for each in migrations() if each.module == "memory")
        tx.execute("DROP TABLE memory_revisions")
        tx.execute(first.statements(tx.dialect)[0])
        tx.execute("DELETE FROM module_migrations WHERE module = 'memory' AND number = 2")
        for row in rows:
            tx.execute(
                "INSERT INTO memory_revisions VALUES ('', ?, 'default', ?, ?, ?, 'edited', '', ?, 1)", row
            )

    async with serving(home) as served:
        await served.runtime.store.write(as_first_released)


@pytest.mark.usefixtures("either_database")
async def test_the_first_releases_two_pages_are_joined_whole(tmp_path):
    shared, terminal = f"- Likes tea\n- {'a' * 15_000}", f"- Likes tea\n- {'b' * 15_000}"
    rows = [
        ("operator", "", 1, "- First", 0),
        ("operator", "", 2, shared, 1),
        ("operator", "terminal", 1, terminal, 0),
        ("operator", "telegram", 1, "- In a chat", 0),
        ("analyst", "terminal", 1, "- Early", 0),
        ("analyst", "terminal", 2, "- Late", 1),
    ]
    await keep_as_first_released(tmp_path, rows)

    async with serving(tmp_path) as served:
        client = served.client
        assert f"{shared}\n{terminal}" in await next_prompt(served, source="terminal")
        assert [await content(client, revision=number) for number in (1, 2, 3)] == [
            "- First",
            shared,
            terminal,
        ]
        assert await content(client, source="telegram") == "- In a chat"
        assert await content(client, user="analyst") == "- Late"
        assert (await client.call("memory.undo", user="analyst"))["content"] == "- Early"

        assert (await remember(client, None, "", replaces="tea"))["success"]
        assert await content(client) == f"- {'a' * 15_000}\n- {'b' * 15_000}"
        assert not (await remember(client, None, "One more"))["success"]


@pytest.mark.usefixtures("either_database")
async def test_joined_pages_keep_both_histories_and_a_change_drops_only_the_oldest_revision(tmp_path):
    rows = [
        ("operator", source, number, f"- {source} {number}", number - 1)
        for source in ("", "terminal")
        for number in range(51, 151)
    ]
    await keep_as_first_released(tmp_path, rows)

    async with serving(tmp_path) as served:
        client = served.client

        async def kept():
            return [each["revision"] for each in (await client.call("memory.history"))["revisions"]]

        before = await kept()
        assert [await content(client, revision=number) for number in before[:0:-1]] == [
            row[3] for row in rows
        ]

        changed = await client.call("memory.set", content="- After the upgrade")
        assert await kept() == [changed["revision"], *before[:-1]]
