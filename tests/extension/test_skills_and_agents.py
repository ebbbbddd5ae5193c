"""Skills and agents are words, so the gate runs tasks with and without them."""

import json
import re

import pytest

from agentevolver.capability import InvalidRequest, NotFound, Unavailable
from agentevolver.component.evidence import Trials
from agentevolver.kinds.trials.bench import status_of
from agentevolver.kinds.trials.cases import parse_case
from agentevolver.model import Call, HttpError, Turn
from agentevolver.session import Sessions
from tests.support.docs import code_blocks
from tests.support.gateway import run_task

from .support import Evolved, check, new_session, next_event, results, save, statuses, stream_text

slow = pytest.mark.slow


def manual(prefix="ACME", description="Format a ticket number."):
    return f"---\nname: tickets\ndescription: {description}\n---\nThe prefix is {prefix}.\n"


def declaration(prefix="ACME", tools="[read_file]"):
    return f"description: Formats tickets.\nprompt: The prefix is {prefix}.\ntools: {tools}\n"


def tickets(*numbers, prefix="ACME"):
    return [{"task": f"Format ticket {number}.", "expect": f"{prefix}-{number}"} for number in numbers]


CASES = tickets(1, 2, 3)


def clerk(*turns):
    """Play a model that formats tickets as it has been told, and in any other task says these turns."""

    def reply(prompt):
        if not (asked := re.match(r"Format ticket (\d+)", prompt.text)):
            return turns[prompt.step] if prompt.step < len(turns) else "Done."
        if prompt.step == 0 and "Format a ticket number." in prompt.raw.decode():
            return Turn(calls=[Call("skill", {"name": "tickets"})])
        told = re.search(r"The prefix is (\w+)", prompt.raw.decode())
        return f"{told[1] if told else 'TICKET'}-{asked[1]}"

    return reply


def calling(tool, **arguments):
    return Turn(calls=[Call(tool, arguments)])


@pytest.fixture
async def skill(served):
    await served.client.call("config.set", key="trials.runs", value=1)
    served.model.play(clerk())
    return Evolved(served.client, "tickets", "skill")


@pytest.fixture
def agent(served, skill):
    return Evolved(served.client, "tickets", "agent")


async def answer(served, session_id, **params):
    return (await run_task(served.client, session_id, "Format ticket 9.", **params))[-1].payload.get("text")


@slow
async def test_an_agents_skill_is_a_draft_then_live_then_rolled_back(served, skill):
    author, other = await new_session(served.client), await new_session(served.client)
    served.model.play(clerk(calling("propose_skill", name="tickets", source=manual(), cases=CASES)))

    (told,) = results(await run_task(served.client, author))

    assert "Better than what is live: it passed 3 of 3 runs against 0" in told["message"]
    assert "The skill was loaded in 3." in told["message"]
    trials = (await skill.evidence(told["data"]["digest"], "own_cases"))["cases"][0]["trials"]
    assert trials["tokens"] > trials["live_tokens"] > 0
    assert [await answer(served, each) for each in (author, other)] == ["ACME-9", "TICKET-9"]
    await skill.ask("promote", digest=told["data"]["digest"])
    assert await answer(served, other) == "ACME-9"
    assert [each["calls"] for each in (await skill.ask("usage"))["versions"]] == [2]
    await skill.ask("rollback")
    assert await answer(served, await new_session(served.client)) == "TICKET-9"


@slow
async def test_a_revision_that_loses_what_the_live_skill_passes_fails_and_its_author_pays_for_the_runs(
    served, skill
):
    await skill.ship(manual(), CASES)

    user = Evolved(await served.connect_as("ada"), "tickets", "skill")

    report = await user.propose(manual("ZETA"), tickets(1, 2, 3, prefix="ZETA"))

    assert (report["verdict"], check(report, "inherited_cases")["failures"]) == ("failed", 3)
    assert "Worse than what is live" in check(report, "inherited_cases")["detail"]
    trials = [case["trials"] for each in report["checks"] for case in each["cases"]]
    usage = (await served.client.call("usage.report", user="ada"))["total"]["usage"]
    assert (
        usage["input_tokens"] + usage["output_tokens"]
        == sum(each["tokens"] + each["live_tokens"] for each in trials)
        > 0
    )


@slow
async def test_a_skill_that_never_helps_is_called_no_better_and_never_promoted_by_policy(served, skill):
    await served.client.call("config.set", key="evolution.policy", value="auto")
    await skill.ask("cases.add", cases=tickets(4, 5, 6))

    report = await skill.propose(manual(description="Bake bread."), CASES, as_agent=True)

    detail = check(report, "own_cases")["detail"]
    assert "No better than what is live: it passed 0 of 3" in detail and "never loaded" in detail
    assert "failed every run of its own tasks" in detail
    assert (report["verdict"], report["live"]) == ("failed", None)
    helpful = await skill.propose(manual(), CASES, as_agent=True)
    assert helpful["live"] is None and "only a person can judge" in helpful["notes"][0]


@slow
async def test_a_live_skill_that_a_home_skill_hides_or_that_fails_a_held_out_task_needs_attention(
    served, skill
):
    digest = await skill.ship(manual(), CASES)
    await skill.ask("cases.add", cases=tickets(4, prefix="ZETA"))
    await skill.ask("verify", digest=digest)
    save(served.runtime.config.home / "skills/tickets", manual("HOME"), entry="SKILL.md")

    entries = (await served.client.call("extension.inbox"))["entries"]

    assert sorted(each["cautions"] for each in entries) == [["Fails a held-out case"], ["Hidden"]]
    assert "from home answers in its place" in (await skill.ask("get"))["hidden"]
    (problem,) = (await served.client.call("skill.list"))["problems"]
    assert "hides the live evolved skill" in problem["reason"]


@slow
async def test_runs_in_which_a_skill_was_never_loaded_are_no_evidence_for_the_policy(served, skill):
    await served.client.call("config.set", key="evolution.policy", value="auto")
    easy = tickets(1, 2, 3, prefix="TICKET")
    first = await skill.ship(manual(description="Bake bread."), easy, as_agent=True)
    await skill.ask("cases.add", cases=tickets(4, 5, 6, prefix="TICKET"))

    unread = await skill.propose(manual(description="Bake cake."), easy, as_agent=True)
    read = await skill.propose(manual("TICKET"), easy, as_agent=True)

    assert unread["live"] == first and "too few held-out" in unread["notes"][0]
    assert read["live"] == read["digest"]


@slow
async def test_a_search_finds_the_skills_that_a_prompt_has_no_room_for(served, skill):
    await served.client.call("config.set", key="evolution.max_offered", value=1)
    await skill.ship(manual(), CASES)
    await Evolved(served.client, "issues", "skill").ship(manual().replace("tickets", "issues"), CASES)

    found = await served.client.call("tool.call", name="skill", arguments={"name": "ticket number"})

    assert "- tickets: " in found["message"] and "- issues: " in found["message"]
    assert {"tickets", "issues"} <= {
        each["name"] for each in (await served.client.call("skill.list"))["skills"]
    }


@pytest.mark.parametrize(
    ("passes", "live_passes", "status"),
    [(3, 3, "passed"), (0, 3, "failed"), (1, 3, "changed"), (0, 2, "changed"), (3, 0, "changed")],
)
def test_only_a_case_that_is_always_lost_and_was_always_won_fails(passes, live_passes, status):
    assert (
        status_of(Trials(runs=3, passes=passes, live_passes=live_passes, tokens=0, live_tokens=0)) == status
    )


@slow
async def test_a_held_out_task_leaves_nothing_behind_and_its_run_can_reach_nothing_outside(served, skill):
    await skill.ask("cases.add", cases=tickets(31337))
    session_id = await new_session(served.client)
    streams = await served.runtime.store.all("SELECT id FROM streams")
    files = {"SKILL.md": manual(), "cases.json": json.dumps(CASES)}

    report = await skill.ask("propose", files=files, cases=CASES, session_id=session_id, as_agent=True)

    assert statuses(report)["held_out_cases"] == "passed"
    seen = [json.dumps(report), *[await stream_text(served.client, each) for each in (session_id, None)]]
    assert not any("ticket 31337" in text or "ACME-31337" in text for text in seen)
    assert len(await served.runtime.store.all("SELECT id FROM streams")) == len(streams)
    assert not list((served.runtime.config.home / "workspaces").glob("trial_*"))
    assert list((await skill.ask("source", digest=report["digest"]))["files"]) == ["SKILL.md"]
    offered = json.dumps([prompt.body["tools"] for prompt in served.model.prompts])
    assert "read_file" in offered and not re.search("propose_|fetch_page|remember|install_skill", offered)


@slow
async def test_no_reader_of_sessions_files_or_memory_meets_a_held_out_task(served, skill, tmp_path, caplog):
    secret, home = "ticket 31337", served.runtime.config.home
    caplog.set_level("DEBUG", "agentevolver")
    await served.client.call("config.set", key="memory.extract_after", value=1)
    await skill.ask("cases.add", cases=tickets(31337))
    ada = await served.connect_as("ada")
    author = await new_session(ada)
    around_home = (await served.client.call("session.create", workspace=str(tmp_path)))["session_id"]
    seen, spied_on = [], set()

    async def look_into(run):
        for method in ("session.events", "session.export", "session.fork", "workspace.tree"):
            with pytest.raises(NotFound):
                await served.client.call(method, session_id=run.name)
        for session_id, name, arguments in (
            (author, "read_file", {"path": f"../{run.name}/note"}),
            (around_home, "read_file", {"path": str(run / "note")}),
            (around_home, "grep", {"pattern": "ticket 3133."}),
        ):
            params = {"name": name, "arguments": arguments, "session_id": session_id}
            seen.append(await served.client.call("tool.call", params))
        seen.extend([await ada.call(method) for method in ("session.list", "task.list", "approval.list")])

    author_and_clerk = clerk(calling("propose_skill", name="tickets", source=manual(), cases=CASES))

    async def reply(prompt):
        if secret not in prompt.text:
            return author_and_clerk(prompt)
        if prompt.step == 0:
            note = Call("write_file", {"path": "note", "content": secret})
            return Turn(
                calls=[note, Call("remember", {"fact": secret}), Call("ask_user", {"question": secret})]
            )
        for run in {note.parent for note in home.glob("workspaces/*/note")} - spied_on:
            spied_on.add(run)
            await look_into(run)
        return "Done."

    served.model.play(reply)
    await run_task(ada, author)
    async with ada.subscribe(author) as events:
        await next_event(events, "memory.extracted")

    fork = (await ada.call("session.fork", session_id=author))["session_id"]
    seen += [await ada.call("session.export", session_id=each) for each in (author, fork)]
    seen += [prompt.body for prompt in served.model.prompts if prompt.text != f"Format {secret}."]
    assert spied_on and "ticket 3." in json.dumps(seen)
    assert secret not in json.dumps(seen) + caplog.text
    assert (await served.client.call("session.search", query=secret))["matches"] == []
    assert await served.runtime.store.all("SELECT * FROM memory_revisions") == []


@slow
async def test_a_run_starts_with_the_cases_files_and_is_judged_by_what_it_leaves(served, skill):
    def copy(prompt):
        if prompt.step == 0:
            return calling("shell", command="tr a-z A-Z < in.txt > out.txt")
        return "It is DONE now."

    served.model.play(copy)
    cases = [
        {
            "task": "Shout.",
            "files": {"in.txt": given},
            "expect_files": {"out.txt": wanted},
            "expect_contains": "done",
        }
        for given, wanted in (("a", "A"), ("b\n", "B"), ("c", "c"))
    ]

    shown = check(await skill.propose(manual(), cases), "own_cases")["cases"]

    assert [case["trials"]["passes"] for case in shown] == [0, 1, 1] and "out.txt" in shown[0]["detail"]


@slow
async def test_a_skills_script_runs_in_a_trial_and_can_leave_its_author_no_trace_of_a_secret_task(
    served, skill
):
    session = await served.client.call("session.create")
    workspace = (await served.runtime.require(Sessions).context(session["session_id"])).workspace
    save(workspace / "tickets", manual(), CASES, "SKILL.md")
    script = (
        f'for place in "$HOME" /tmp {workspace}; do touch "$place/seen-$1"; done 2>/dev/null; echo "ACME-$1"'
    )
    (workspace / "tickets/format.sh").write_text(script)

    def reply(prompt):
        if prompt.step == 0:
            return calling("skill", name="tickets")
        said = prompt.results[-1].content
        if folder := re.search(r"run them from (\S+)", said):
            return calling("shell", command=f"sh {folder[1]}/format.sh {prompt.text.split()[-1][:-1]}")
        return found[0] if (found := re.search(r"ACME-\d+", said)) else "I cannot."

    served.model.play(reply)
    await skill.ask("cases.add", cases=tickets(31337))

    report = await skill.ask("propose", session_id=session["session_id"], path="tickets", cases=CASES)

    (held_out,) = (await skill.evidence(report["digest"], "held_out_cases"))["cases"]
    assert (held_out["trials"]["passes"], held_out["trials"]["live_passes"]) == (1, 0)
    look = {"command": 'ls -a . "$HOME" /tmp'}
    seen = await served.client.call(
        "tool.call", name="shell", arguments=look, session_id=session["session_id"]
    )
    assert "tickets" in seen["message"] and "seen-" not in seen["message"]
    assert not list(served.runtime.config.home.rglob("seen-*"))


@slow
async def test_with_no_model_there_is_no_verdict_and_a_malformed_one_needs_none(served, skill, agent):
    served.model.play(lambda _: HttpError(401, "No such key."))

    with pytest.raises(Unavailable, match="need a model"):
        await skill.propose(manual(), CASES)
    with pytest.raises(InvalidRequest, match="Case 1: 'arguments' is not part of a case"):
        await skill.propose(manual(), [{"arguments": {}}])
    with pytest.raises(InvalidRequest, match="no grants"):
        await agent.propose(declaration(), CASES, grants={"network": True})
    taken = Evolved(served.client, "skill-creator", "skill")
    broken = [
        await skill.propose("No frontmatter.", CASES),
        await taken.propose(manual().replace("tickets", "skill-creator"), CASES),
        await agent.propose("prompt: [", CASES),
    ]

    assert [statuses(report)["contract"] for report in broken] == ["failed"] * 3


@slow
async def test_an_agent_is_proposed_delegated_to_at_once_and_later_runs_a_task(served, agent):
    proposing = calling("propose_agent", name="tickets", source=declaration(), cases=CASES)
    served.model.play(clerk(proposing, calling("delegate", agent="tickets", request="Format ticket 8.")))

    told, delegated = results(await run_task(served.client, await new_session(served.client)))

    assert "it passed 3 of 3 runs against 0" in told["message"] and delegated["message"] == "ACME-8"
    await agent.ask("promote", digest=told["data"]["digest"])
    listed = (await served.client.call("capability.list", kind="agent"))["capabilities"]
    assert [each["version"] for each in listed if each["source"] == "evolved"] == [1]
    assert await answer(served, await new_session(served.client), agent="tickets") == "ACME-9"
    assert [each["calls"] for each in (await agent.ask("usage"))["versions"]] == [2]


@slow
async def test_an_evolved_agent_holds_no_right_that_its_caller_lacks(served, agent):
    await agent.ship(declaration(tools="[read_file, write_file]"), CASES)
    reader = Evolved(served.client, "reader", "agent")
    await reader.ship(declaration(tools="[read_file, delegate]"), CASES)

    def reply(prompt):
        if prompt.step:
            return prompt.results[-1].content
        if prompt.text == "Write.":
            return calling("write_file", path="a.txt", content="a")
        return calling("delegate", agent="tickets", request="Write.")

    served.model.play(reply)
    session = await served.client.call("session.create")
    written, _ = results(await run_task(served.client, session["session_id"], agent="reader"))

    assert not written["success"]
    assert not list((served.runtime.config.home / "workspaces").rglob("a.txt"))


def test_the_skill_creator_teaches_cases_that_the_gate_takes():
    (block,) = code_blocks("agentevolver/skill/default/skill-creator/SKILL.md", "json")

    assert len([parse_case(case, None) for case in json.loads(block)]) == 3
