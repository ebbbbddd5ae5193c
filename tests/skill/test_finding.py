"""Searching the sources that the operator lists."""

import asyncio
import subprocess

import pytest

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.model import Call, Turn
from tests.support.gateway import run_task

from .test_skills import write_skill


@pytest.mark.slow
async def test_an_agent_finds_a_skill_in_the_listed_sources_and_installs_it_after_approval(served, tmp_path):
    client, repository, folder = served.client, tmp_path / "repository", tmp_path / "folder"
    write_skill(repository / "skills", "pdf", "Fill in PDF forms.")
    write_skill(folder, "tax", "Prepare tax forms.", body="THE STEPS")
    write_skill(folder, "menus", "Price a menu.")
    git = ["git", "-C", repository, "-c", "user.name=analyst", "-c", "user.email=analyst@example.com"]
    for words in ("init -q", "add .", "commit -qm skills"):
        subprocess.run([*git, *words.split()], check=True)
    with pytest.raises(InvalidRequest, match="No source is listed"):
        await client.call("skill.search", query="forms")
    for wrong in ("relative/folder", "https://analyst@example.com/skills.git"):
        with pytest.raises(AgentEvolverError, match="sources"):
            await client.call("config.set", key="skills.sources", value=[wrong])
    sources = [str(tmp_path / "absent"), str(folder), repository.as_uri()]
    await client.call("config.set", key="skills.sources", value=sources)

    found = await (await served.connect_as("analyst")).call("skill.search", query="pdf forms")

    assert [(each["name"], each["source"]) for each in found["skills"]] == [
        ("pdf", sources[2]),
        ("tax", sources[1]),
    ]
    assert [each["path"] for each in found["problems"]] == sources[:1]

    repository.rename(tmp_path / "moved")  # Its list is kept, so it is not cloned again.
    calls = [
        Call("skill", {"name": "find-skills"}),
        Call("search_skill_sources", {"query": "tax forms"}),
        Call("install_skill", {"source": str(folder), "names": ["tax"]}),
        Call("skill", {"name": "tax"}),
    ]
    served.model.play([*(Turn(calls=[each]) for each in calls), "Done."])
    session_id = (await client.call("session.create"))["session_id"]
    task = asyncio.create_task(run_task(client, session_id))
    async with (await served.connect()).subscribe(session_id, after_seq=0) as events:
        asked = await anext(event.payload async for event in events if event.type == "approval.requested")
    await client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")

    guide, matches, _, loaded = [
        each.payload["message"] for each in await task if each.type == "tool.completed"
    ]
    assert asked["name"] == "install_skill" and "search_skill_sources" in guide
    assert "- tax (source" in matches and "- pdf (source" in matches and "menus" not in matches
    assert loaded == "THE STEPS"
