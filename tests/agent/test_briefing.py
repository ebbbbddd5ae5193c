"""What a model is told of its surroundings, and what outlasts a summary."""

import platform
import re
import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest

from agentevolver.model import Call, HttpError, Turn

from .session import open_session, payloads

TOO_LONG = HttpError(400, "prompt is too long: 9000 tokens > 8000 maximum", code="context_length_exceeded")


def calling(name, **arguments):
    return Turn(calls=[Call(name, arguments)])


def put(session, files):
    for path, text in files.items():
        (session.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (session.workspace / path).write_text(text)


def git(session, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=session.workspace, check=True, capture_output=True)


async def told(session, **params):
    """Run a task, and return its system prompt with the updates so far."""
    await session.run(["Done."], **params)
    prompt = session.model.prompts[-1]
    return "\n".join([prompt.system, *prompt.updates])


@pytest.fixture
def repository(session, monkeypatch):
    monkeypatch.setattr("agentevolver.agent.surroundings.GIT_WAIT_S", 30)
    put(session, {"a.txt": "one"})
    git(session, "init", "--initial-branch=trunk")
    git(session, "add", ".")
    git(session, "commit", "-m", "Begin")


@pytest.fixture
def in_india():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "IST-5:30")
        time.tzset()
        yield timezone(timedelta(hours=5.5))
    time.tzset()


async def test_the_model_is_told_the_date_the_system_and_the_workspace(session, in_india):
    before = datetime.now(in_india)

    text = await told(session)

    assert any(f"{each:%A, %Y-%m-%d}" in text for each in (before, datetime.now(in_india)))
    assert "IST (UTC+0530)" in text and not re.search(r"\d:\d\d", text)
    assert platform.machine() in text and f'"{session.workspace}"' in text and "git repo" not in text


async def test_what_is_said_of_the_sandbox_is_true_and_follows_the_settings(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    async with open_session(tmp_path / "home", shell={"writable": [str(shared)], "timeout_s": 45}) as session:
        command = f'touch a "$HOME/a" "${{TMPDIR:?}}/a" {shared}/a'
        await session.run([calling("shell", command=command), "Done."])

    first, second = session.model.prompts
    assert f"It can write the workspace, $HOME, $TMPDIR, {shared}," in first.system
    assert "45 seconds" in first.system and second.results[0].success


async def test_an_agent_is_told_nothing_of_what_its_tools_cannot_reach(session, repository):
    session.declare("talker", "tools: [think]")
    session.declare("terse", "short_prompt: true\nagents: []\nskills: []")

    talker = await told(session, agent="talker")
    await told(session, agent="terse")

    assert "Today is" in talker and not re.search("workspace|sandbox|git|system", talker)
    assert session.model.prompts[-1].system == "You are terse."


@pytest.mark.slow
async def test_the_git_state_is_told_as_it_changes(session, repository):
    assert 'on the branch "trunk". Its tracked files have no uncommitted changes.' in await told(session)
    put(session, {"a.txt": "two"})
    assert 'on the branch "trunk". Its tracked files have uncommitted changes.' in await told(session)
    git(session, "checkout", "--detach")
    (session.workspace / ".git/rebase-merge").mkdir()
    assert "with a detached HEAD. A rebase is under way." in await told(session)


@pytest.mark.parametrize("level", [None, "process"])
async def test_what_a_repositorys_settings_name_never_runs_unconfined(tmp_path, monkeypatch, level):
    monkeypatch.setattr("agentevolver.agent.surroundings.GIT_WAIT_S", 30)
    async with open_session(tmp_path / "home", **({"sandbox": level} if level else {})) as session:
        put(session, {"a.txt": "one", ".gitattributes": "*.txt filter=mark"})
        git(session, "init", "--initial-branch=trunk")
        git(session, "add", ".")
        git(session, "commit", "-m", "Begin")
        marks = [tmp_path / "mark", session.workspace / "mark"]
        for key in ("filter.mark.clean", "core.fsmonitor"):
            git(session, "config", key, f"touch {marks[0]} {marks[1]}; cat")
        put(session, {"a.txt": "two"})

        text = await told(session)

        assert '"trunk"' in text and ("no sandbox" in text) == bool(level)
        assert not any(mark.exists() for mark in marks)
        git(session, "-c", "core.fsmonitor=false", "diff", "HEAD")
        assert all(mark.exists() for mark in marks)


async def test_a_task_does_not_wait_for_a_git_that_hangs(session, repository, monkeypatch):
    monkeypatch.setattr("agentevolver.agent.surroundings.GIT_WAIT_S", 0.3)
    monkeypatch.setattr("agentevolver.agent.surroundings.GIT_TIMEOUT_S", 600)
    git(session, "config", "filter.slow.clean", "sleep 600")
    put(session, {"a.txt": "two", ".gitattributes": "*.txt filter=slow"})

    text = await told(session)

    assert '"trunk"' in text and "uncommitted" not in text


async def test_claude_md_is_read_only_where_there_is_no_agents_md(session):
    put(session, {"CLAUDE.md": "Use tabs."})
    assert "The project's CLAUDE.md:\nUse tabs." in await told(session)

    put(session, {"AGENTS.md": "Use spaces.", "CLAUDE.md": "Use neither."})
    text = await told(session)
    assert "Use spaces." in text and "Use neither." not in text


async def test_a_subfolders_instructions_come_with_its_first_file_and_again_only_after_a_summary(session):
    put(session, {"web/AGENTS.md": "WEB RULE", "web/ui/CLAUDE.md": "UI RULE", "web/ui/a": "", "web/b": ""})
    put(session, {"node_modules/x/AGENTS.md": "THEIR RULE", "node_modules/x/c": ""})

    async def rules(*script):
        results = payloads(await session.run([*script, "Done."]), "tool.completed")
        return sorted(re.findall(r"\w+ RULE", " ".join(each["message"] for each in results)))

    reads = [Call("read_file", {"path": path}) for path in ("web/ui/a", "web/b", "node_modules/x/c")]
    assert await rules(Turn(calls=reads)) == ["UI RULE", "WEB RULE"]
    await session.restart(())
    assert await rules(Turn(calls=reads)) == []
    assert await rules(TOO_LONG, "So far.", TOO_LONG, "So far.", Turn(calls=reads[1:])) == ["WEB RULE"]
    direct = await session.client.call(
        "tool.call", name="read_file", arguments={"path": "web/ui/a"}, session_id=session.session_id
    )
    assert "RULE" not in direct["message"]


@pytest.mark.slow
async def test_the_checklist_and_the_jobs_outlast_summaries_that_omit_them(session):
    session.declare("helper", "tools: [todo]")
    events = await session.run(
        [
            calling("todo", items=["Stale"]),
            calling("todo", items=["[x] Fetch", "[>] Clean", "Plot " + "x" * 100_000]),
            calling("shell", command="sleep 600", background=True),
            calling("delegate", agent="helper", request="Help."),
            *(calling("todo", items=["The helper's"]), "Helped."),
            *(calling("list_dir", path="."), TOO_LONG, "Nothing to say.", "Done."),
        ]
    )
    job = payloads(events, "tool.completed")[2]["data"]["job"]
    await session.run([calling("list_dir", path="."), TOO_LONG, "Still nothing.", "Done."])

    summary = session.model.prompts[-1].messages[0].text
    assert "Still nothing." in summary and "Your checklist:\n[x] Fetch\n[>] Clean\n[ ] Plot x" in summary
    assert f"- {job} (running): sleep 600" in summary
