import asyncio
import re
import subprocess
from dataclasses import replace

import pytest

from agentevolver.capability import Conflict, Contexts, Forbidden, InvalidRequest, NotFound, Rank, Unavailable
from agentevolver.event import Journal
from agentevolver.model.scripted import Call, Turn
from agentevolver.sandbox import Sandbox
from agentevolver.session import Sessions
from agentevolver.skill import Skill, Skills, SkillSource, parse_skill_file
from agentevolver.tool import Executor, call_tool
from tests.support.docs import code_blocks
from tests.support.gateway import ServerProcess, run_cli, run_task


def write_skill(skills_folder, name, description="Does a thing.", body="Follow these steps.", files=None):
    skill_file = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
    for path, content in {"SKILL.md": skill_file, **(files or {})}.items():
        (skills_folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (skills_folder / name / path).write_text(content)
    return skills_folder / name


@pytest.fixture
def skills_folder(served):
    return served.runtime.config.home / "skills"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
async def session_id(served, project):
    return (await served.client.call("session.create", workspace=str(project)))["session_id"]


@pytest.fixture
def use(served, session_id):
    async def use(tool, **arguments):
        return await served.client.call("tool.call", name=tool, arguments=arguments, session_id=session_id)

    return use


async def listed(served, **params):
    page = await served.client.call("skill.list", **params)
    problems = {each["path"]: each["reason"] for each in page["problems"]}
    skills = {each["name"]: each["source"] for each in page["skills"]}
    assert skills.pop("find-skills") == "builtin"
    return skills, problems


async def test_a_skill_is_loaded_in_three_stages(served, skills_folder, session_id):
    write_skill(skills_folder, "menus", "Price a menu.", "THE BODY", {"references/tax.md": "THE DETAIL"})
    load, read = {"name": "menus"}, {"name": "menus", "file": "./references/tax.md"}
    served.model.play([Turn(calls=[Call("skill", load)]), Turn(calls=[Call("skill", read)]), "Done."])

    await run_task(served.client, session_id)

    assert "- menus: Price a menu." in served.model.prompts[0].system
    seen = [[part in prompt.raw for part in (b"THE BODY", b"THE DETAIL")] for prompt in served.model.prompts]
    assert seen == [[False, False], [True, False], [True, True]]


async def test_a_script_saved_on_windows_runs_in_the_sandboxed_shell_and_cannot_be_changed(
    served, skills_folder, use
):
    script = "\ufeff#!/bin/sh\r\necho $((6 * 7))\r\n"
    write_skill(skills_folder, "sums", files={"scripts/sum.sh": script})

    folder = (await use("skill", name="sums"))["message"].split()[-1]
    if served.runtime.require(Sandbox).level == "process":
        pytest.skip("The shell is not confined here.")
    await use("shell", command=f"echo exit > {folder}/scripts/sum.sh")

    assert "42" in (await use("shell", command=f"{folder}/scripts/sum.sh"))["message"]


async def test_the_home_wins_and_a_workspace_cannot_pose_as_a_known_skill(
    served, skills_folder, project, session_id, use
):
    for name in ("skill-creator", "local"):
        write_skill(project / ".agents/skills", name, body="FROM THE PROJECT")

    skills, problems = await listed(served, session_id=session_id)
    assert skills == {"local": "workspace", "skill-creator": "builtin"}
    assert "used in its place" in problems[".agents/skills/skill-creator"]
    assert (await use("skill", name="local"))["message"].startswith("This skill came with the workspace")
    assert await listed(served) == ({"skill-creator": "builtin"}, {})

    write_skill(skills_folder, "skill-creator", body="MINE")
    assert (await use("skill", name="skill-creator"))["message"] == "MINE"
    served.runtime.config.write("[skills]\nfrom_workspace = false\n")
    assert await listed(served, session_id=session_id) == (
        {"builtin:skill-creator": "builtin", "skill-creator": "home"},
        {},
    )


async def test_no_link_in_a_workspaces_skill_leads_outside(served, tmp_path, project, session_id, use):
    outside = write_skill(tmp_path, "outside", "PRIVATE")
    skills = project / ".agents/skills"
    (write_skill(skills, "nosy") / "notes.md").symlink_to(outside / "SKILL.md")
    (skills / "linked").symlink_to(outside)

    found, problems = await listed(served, session_id=session_id)

    assert set(found) == {"nosy", "skill-creator"}
    assert "outside the workspace" in problems[".agents/skills/linked"]
    for file in ("notes.md", "../linked/SKILL.md", str(outside / "SKILL.md")):
        assert "no such file" in (await use("skill", name="nosy", file=file))["message"]


async def test_an_unreadable_skill_is_listed_with_its_reason_until_it_is_mended(
    served, skills_folder, tmp_path
):
    write_skill(skills_folder, "mute", description="")
    (skills_folder / "empty").mkdir()
    (skills_folder / "loose.md").write_text("---")
    (skills_folder / "linked").symlink_to(write_skill(tmp_path, "linked"))
    lower = write_skill(skills_folder, "lower")
    (lower / "SKILL.md").rename(lower / "skill.md")

    skills, problems = await listed(served)
    assert set(skills) == {"linked", "lower", "skill-creator"}
    assert set(problems) == {"skills/mute", "skills/empty", "skills/loose.md"}
    assert "no description" in problems["skills/mute"]

    write_skill(skills_folder, "mute")
    for name in ("empty", "loose.md", "linked"):
        await served.client.call("skill.remove", name=name)
    assert await listed(served) == ({"lower": "home", "mute": "home", "skill-creator": "builtin"}, {})
    assert (tmp_path / "linked/SKILL.md").exists()


@pytest.mark.slow
async def test_hundreds_of_skills_fill_a_bounded_list_and_the_rest_are_found_by_search(
    served, skills_folder, session_id
):
    for number in range(200):
        write_skill(skills_folder, f"chore-{number}", "Handle the files of an ordinary chore. " * 3)
    write_skill(skills_folder, "zoo", "Feed the giraffes.")
    served.model.play([Turn(calls=[Call("skill", {"name": "handle the giraffe files"})]), "Done."])

    await run_task(served.client, session_id)

    first, second = served.model.prompts
    assert first.system.count("- chore-") < 40
    assert all(re.search(rf"chore-{number}\b", first.system) for number in range(200))
    assert ", zoo" in first.system and "giraffes" not in first.system
    assert second.results[0].content.splitlines()[1] == "- zoo: Feed the giraffes."
    assert (await served.client.call("skill.list"))["next_cursor"] is not None


async def test_past_the_bound_the_request_chooses_which_skills_are_described(
    served, skills_folder, session_id
):
    for number in range(16):
        write_skill(skills_folder, f"chore-{number}", "Use this to make the files of a chore. " * 9)
    write_skill(skills_folder, "xlsx", "Use this for any spreadsheet.")
    served.model.play(["Done."])

    await run_task(served.client, session_id, "Make me two spreadsheets of the sales.")

    system = served.model.prompts[0].system
    assert "suit this request:\n- xlsx: Use this for any spreadsheet." in system
    assert sum(len(line) for line in system.splitlines() if line.startswith(("- chore-", "- xlsx"))) <= 4000


@pytest.mark.slow
async def test_even_the_names_have_a_bound_and_a_skill_beyond_it_is_still_suggested(
    served, skills_folder, session_id
):
    for number in range(300):
        write_skill(skills_folder, f"chore-{number:055}")
    write_skill(skills_folder, "zoo", "Feed the giraffes.")
    served.model.play(["Done."])

    await run_task(served.client, session_id, "Is the giraffe hungry?")

    system = served.model.prompts[0].system
    assert "more: give the skill tool" in system and "- zoo: Feed the giraffes." in system


@pytest.mark.slow
async def test_an_install_that_hides_a_built_in_skill_says_so_and_ours_stays_reachable(
    served, project, session_id, use
):
    ours = (await served.client.call("skill.get", name="skill-creator"))["body"]
    theirs = str(write_skill(project, "skill-creator", body="THEIRS"))

    (notice,) = (await served.client.call("skill.install", source=theirs))["notices"]

    assert "hides the built-in" in notice and "builtin:skill-creator" in notice
    assert (await use("skill", name="skill-creator"))["message"] == "THEIRS"
    assert (await use("skill", name="builtin:skill-creator"))["message"] == ours
    await served.client.call("skill.remove", name="skill-creator")
    served.model.play([Turn(calls=[Call("install_skill", {"source": "skill-creator"})]), "Done."])
    async with served.client.subscribe(session_id) as events:
        task = asyncio.create_task(run_task(served.client, session_id))
        asked = await anext(event.payload async for event in events if event.type == "approval.requested")
    await served.client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")
    await task
    assert notice in served.model.prompts[-1].results[0].content


async def test_an_agent_has_only_the_skills_that_it_was_given(served, skills_folder, session_id):
    for name in ("given", "withheld"):
        write_skill(skills_folder, name)
    owner = (await served.runtime.require(Sessions).get(session_id)).owner
    async with served.runtime.require(Contexts).for_work(owner, session_id) as ctx:
        ctx = replace(ctx, rights=ctx.rights.narrowed(skill=["giv*"]))
        briefing = await served.runtime.require(Skills).briefing(ctx)
        refusal = await call_tool(served.runtime.require(Executor), "skill", {"name": "withheld"}, ctx)
        await ctx.require(Journal).flush()

    assert briefing.splitlines()[1:] == ["- given: Does a thing."]
    assert "may not use" in refusal.message


async def test_a_source_need_not_keep_its_files_on_disk(served, project, use):
    files = {"SKILL.md": b"---\nname: kept\ndescription: D\n---\nBody", "a.txt": b"from memory"}

    class Kept(SkillSource):
        async def available(self, ctx):
            return [Skill(parse_skill_file(files["SKILL.md"]), "evolved", lambda: asyncio.sleep(0, files))]

    write_skill(project / ".agents/skills", "kept")
    served.runtime.require(Skills).catalogue.add(Kept(), Rank.EVOLVED)

    assert (await use("skill", name="kept", file="a.txt"))["message"] == "from memory"


async def test_one_or_many_skills_are_installed_from_a_folder(served, skills_folder, tmp_path):
    pack = tmp_path / "pack"
    for name in ("one", "two"):
        write_skill(pack / "skills", name, files={"scripts/a.py": "1", ".git/config": ""})
    write_skill(pack, "mute", description="")
    (pack / "loop").symlink_to(pack)

    async def install(source, **params):
        return await served.client.call("skill.install", source=str(source), **params)

    assert (await install(pack, names=["two"]))["installed"] == ["two"]
    with pytest.raises(Conflict, match=r"two\. .* --replace"):
        await install(pack)
    assert [path.name for path in skills_folder.iterdir()] == ["two"]
    result = await install(pack, replace=True)
    assert (result["installed"], [each["path"] for each in result["problems"]]) == (["one", "two"], ["mute"])
    assert (await served.client.call("skill.get", name="one"))["files"] == ["SKILL.md", "scripts/a.py"]
    assert (await install(pack / "skills/one/skill.md", replace=True))["installed"] == ["one"]
    with pytest.raises(NotFound, match="It has one, two"):
        await install(pack, names=["three"])
    with pytest.raises(InvalidRequest, match="no description"):
        await install(pack / "mute")
    with pytest.raises(NotFound):
        await served.client.call("skill.remove", name="..")
    analyst = await served.connect_as("analyst")
    with pytest.raises(Forbidden):
        await analyst.call("skill.install", source=str(pack))
    with pytest.raises(Forbidden):
        await analyst.call("skill.list", workspace=str(pack))


async def test_skills_are_installed_from_a_git_url(served, tmp_path):
    repository = tmp_path / "repository"
    for name in ("one", "two"):
        write_skill(repository / "skills", name)
    git = ["git", "-C", repository, "-c", "user.name=analyst", "-c", "user.email=analyst@example.com"]
    for words in ("init -q -b main", "add .", "commit -qm skills"):
        subprocess.run([*git, *words.split()], check=True)
    url = repository.as_uri()

    page = await served.client.call("skill.install", source=f"{url}/tree/main/skills/two")
    whole = await served.client.call("skill.install", source=url, replace=True)

    assert (page["installed"], whole["installed"]) == (["two"], ["one", "two"])
    with pytest.raises(Unavailable, match="absent"):
        await served.client.call("skill.install", source=f"{url}/tree/absent")
    with pytest.raises(InvalidRequest, match="https://"):
        await served.client.call("skill.install", source="other://skills")


async def test_an_agent_installs_and_removes_only_after_approval(
    served, skills_folder, project, session_id, use
):
    async def answered(decision, tool, **arguments):
        last_seq = await served.runtime.log.head(session_id)
        calling = asyncio.create_task(use(tool, **arguments))
        async with served.client.subscribe(session_id, after_seq=last_seq) as events:
            asked = await anext(event.payload async for event in events if event.type == "approval.requested")
        await served.client.call("approval.respond", approval_id=asked["approval_id"], decision=decision)
        return await calling

    write_skill(project, "mine")
    outside = write_skill(project.parent, "outside")

    assert not (await answered("reject", "install_skill", source="mine"))["success"]
    assert not (await answered("allow_once", "install_skill", source=f"../{outside.name}"))["success"]
    assert not skills_folder.exists()
    assert (await answered("allow_once", "install_skill", source="mine"))["data"] == {"installed": ["mine"]}
    assert (await answered("allow_once", "remove_skill", name="mine"))["success"]
    assert list(skills_folder.iterdir()) == []
    with pytest.raises(Forbidden):
        await (await served.connect_as("analyst")).call("tool.call", name="install_skill")


async def test_the_built_in_skills_follow_the_format(served):
    skills = (await served.client.call("skill.list"))["skills"]

    assert [(each["name"], each["warnings"]) for each in skills] == [
        ("find-skills", []),
        ("skill-creator", []),
    ]


@pytest.mark.slow
async def test_the_recipe_works_from_the_command_line(tmp_path):
    (page,), (script,) = code_blocks("cookbook/skill.md", "markdown"), code_blocks("cookbook/skill.md")
    install, listing = (line.split()[1:] for line in code_blocks("cookbook/skill.md", "sh")[0].splitlines())
    home = tmp_path / "home"
    write_skill(tmp_path, "column-totals", files={"SKILL.md": page, "scripts/totals.py": script})
    (tmp_path / "project").mkdir()
    (tmp_path / "project/sales.csv").write_text("item,amount\ntea,1.10\ncake,2.20\n")
    async with ServerProcess(home) as server:
        installed = await run_cli(home, *install, cwd=tmp_path)
        assert installed == (0, "Installed: column-totals.\n", "")
        write_skill(tmp_path / "project/.agents/skills", "mute", description="")
        _, listed, remarks = await run_cli(home, *listing, cwd=tmp_path / "project")
        assert "column-totals  home" in listed and ".agents/skills/mute" in remarks
        client = await server.connect()
        session = await client.call("session.create", workspace=str(tmp_path / "project"))

        async def use(name, arguments):
            answer = await client.call(
                "tool.call", name=name, arguments=arguments, session_id=session["session_id"]
            )
            return answer["message"]

        folder = (await use("skill", {"name": "column-totals"})).split()[-1]
        assert "amount: 3.30" in await use(
            "shell", {"command": f"python {folder}/scripts/totals.py sales.csv"}
        )
        assert (await run_cli(home, "skill", "remove", "column-totals"))[0] == 0
        assert list((home / "skills").iterdir()) == []
        _, _, remarks = await run_cli(home, "skill", "install", str(write_skill(tmp_path, "skill-creator")))
        assert "hides the built-in skill" in remarks


async def test_skills_are_found_in_group_folders_and_a_group_is_not_removed_as_one_skill(
    served, skills_folder, project, session_id, use, tmp_path
):
    invoice = write_skill(project / ".agents/skills/office", "invoice", body="THE BODY")
    write_skill(invoice / "examples", "part-of-invoice")
    (project / ".agents/skills/office/again").symlink_to("..")
    (project / ".agents/skills/empty/below").mkdir(parents=True)
    write_skill(skills_folder / "data/charts", "bars")
    linked = write_skill(tmp_path / "mine", "linked")
    (skills_folder / "mine").symlink_to(linked.parent)

    skills, problems = await listed(served, session_id=session_id)

    assert skills == {"invoice": "workspace", "bars": "home", "linked": "home", "skill-creator": "builtin"}
    assert list(problems) == [".agents/skills/empty"]
    assert "THE BODY" in (await use("skill", name="invoice"))["message"]
    installed = served.runtime.require(Skills)
    with pytest.raises(Conflict, match="holds other skills: bars"):
        await installed.install(str(write_skill(tmp_path, "data")), replace=True)
    for name in ("data", "linked"):
        with pytest.raises(Conflict):
            await installed.remove(name)
    await installed.remove("bars")
    assert linked.exists() and "bars" not in (await listed(served))[0]
