import json
import socket

import pytest

from agentevolver.capability import Forbidden, NotFound, NotVerified
from agentevolver.kinds.default.tool.cases import unexpected
from agentevolver.model import HttpError
from tests.support.gateway import serving

from .support import (
    DOUBLES,
    Evolved,
    check,
    double,
    doubles,
    new_session,
    play,
    proposing,
    statuses,
    stream_text,
)

ARGUMENT, ANSWER = 7310561, 14621122


@pytest.mark.slow
async def test_an_author_learns_only_how_many_held_out_cases_failed(served, tool):
    await tool.ask("cases.add", cases=doubles(ARGUMENT, ARGUMENT + 1, 4))
    noisy = double("print(x)\nif x > 100:\n    raise KeyError(x)\nreturn x * 2")
    analyst = await served.connect_as("analyst")
    session_id = await new_session(analyst)

    (told,) = await play(served, session_id, proposing(noisy))

    assert "2 held-out cases failed." in told["message"]
    digest, theirs = told["data"]["digest"], Evolved(analyst)
    seen = [
        await theirs.ask("review", digest=digest),
        await theirs.ask("get"),
        await theirs.ask("calls"),
        await tool.ask("get"),
        await stream_text(analyst, session_id),
        await stream_text(served.client, None),
        [prompt.body for prompt in served.model.prompts],
    ]
    assert str(ARGUMENT) not in json.dumps(seen) and str(ANSWER) not in json.dumps(seen)
    assert check(seen[0]["verification"], "held_out_cases")["total"] == 0
    assert str(ANSWER) in json.dumps(await tool.evidence(digest, "held_out_cases"))
    for method, params in [
        ("cases.list", {}),
        ("promote", {"digest": digest}),
        ("verify", {"digest": digest}),
    ]:
        with pytest.raises(Forbidden):
            await theirs.ask(method, **params)
    with pytest.raises(NotFound):
        await Evolved(await served.connect_as("reviewer")).ask("source", digest=digest)


@pytest.mark.slow
async def test_a_fault_of_the_gates_own_quotes_no_held_out_case(served, tool, monkeypatch, caplog):
    def faulty(case, data):
        return unexpected(case, data) if data != ANSWER else int(f"{data}?")

    monkeypatch.setattr("agentevolver.kinds.default.tool.bench.unexpected", faulty)
    await tool.ask("cases.add", cases=doubles(ARGUMENT))

    (told,) = await play(served, await new_session(served.client), proposing(double()))

    assert "no verdict" in told["message"] and "ValueError" in caplog.text
    assert str(ANSWER) not in told["message"] + caplog.text


@pytest.mark.slow
async def test_held_out_cases_have_no_network_and_leave_no_file_for_a_later_call(served, tool):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
        import contextlib, os, socket, tempfile
        notes = [os.path.join(folder, "note") for folder in (".", tempfile.gettempdir())]
        if x == 0:
            return [path for path in notes if os.path.exists(path)]
        for path in notes:
            with contextlib.suppress(OSError):
                open(path, "w").write(str(x))
        with contextlib.suppress(OSError), socket.create_connection({listener.getsockname()}, 5) as peer:
            peer.sendall(str(x).encode())
        return x * 2
        """
        await tool.ask("cases.add", cases=doubles(ARGUMENT))
        session_id = await new_session(served.client)
        cases = [*DOUBLES[:2], DOUBLES[2] | {"expect_files": {"note": "3"}}]
        asked = await tool.propose(
            double(body), cases, mutates=True, grants={"network": True}, session_id=session_id
        )

        assert statuses(await tool.ask("grant", digest=asked["digest"]))["held_out_cases"] == "passed"

        listener.setblocking(False)
        heard = []
        with pytest.raises(BlockingIOError):
            while True:
                with listener.accept()[0] as peer:
                    heard.append(peer.recv(99))
    assert heard == [b"1", b"2", b"3"]
    assert (await tool.call(session_id, x=0))["data"] == []


@pytest.mark.slow
async def test_tries_run_out_and_only_an_operator_gives_them_back(served, tool):
    await served.client.call("config.set", key="evolution.tries_per_day", value=1)
    await tool.ask("cases.add", cases=doubles(9))

    await tool.propose(double("return 0"), as_agent=True)
    assert (await tool.ask("get"))["tries_left"] == 1
    await tool.propose(double("return x * 2 % 10"), as_agent=True)
    spent = await tool.propose(double(), as_agent=True)

    assert spent["verdict"] == "failed" and "limit of 1 tries" in check(spent, "held_out_cases")["detail"]
    await tool.ask("tries.reset")
    assert (await tool.propose(double(), as_agent=True))["verdict"] == "passed"


@pytest.mark.slow
async def test_the_examiner_sees_no_code_is_asked_once_and_a_person_settles_each_disagreement(tmp_path):
    async with serving(tmp_path / "home", second_author="off") as served:
        tool, session_id = Evolved(served.client), await new_session(served.client)
        written = [*doubles(5, -4), {"arguments": {"x": 6}, "expect": 13}, {"nonsense": 1}]
        opinion = f"Here they are:\n```json\n{json.dumps(written)}\n```"
        first = proposing(double("return abs(x) * 2"), doubles(111, 222, 333))

        (told,) = await play(served, session_id, first, opinion, content="I keep needing twice a number.")

        asked = served.model.prompts[1].raw.decode()
        assert "I keep needing twice" in asked and "Multiply a whole number" in asked
        assert "abs(" not in asked and "222" not in asked
        assert (told["success"], told["data"]["verdict"], told["data"]["draft"]) == (True, "disputed", True)
        (told,) = await play(served, session_id, proposing(double()))
        buggy, correct = [each["digest"] for each in (await tool.ask("get"))["versions"]]
        cases = (await tool.evidence(buggy, "held_out_cases"))["cases"]
        disputed = {each["given"]: each["case_id"] for each in cases if each["status"] == "disputed"}
        assert disputed.keys() == {'{"x": -4}', '{"x": 6}'}

        await tool.ask("cases.settle", case_id=disputed['{"x": -4}'], ruling="uphold")
        with pytest.raises(NotVerified, match="disputed"):
            await tool.ask("promote", digest=correct)
        await tool.ask("cases.settle", case_id=disputed['{"x": 6}'], ruling="dismiss")

        assert [each["verdict"] for each in (await tool.ask("get"))["versions"]] == ["failed", "passed"]
        assert (await tool.ask("promote", digest=correct))["live"] == correct


@pytest.mark.slow
async def test_an_examiner_that_fails_is_asked_again_and_one_that_abstains_is_not(tmp_path):
    async with serving(tmp_path / "home") as served:
        tool = Evolved(served.client)
        served.model.play([HttpError(500), "[]"])

        reports = [await tool.propose(double(), examine=examine) for examine in (False, True, True, True)]

        assert {(each["verdict"], statuses(each)["held_out_cases"]) for each in reports} == {
            ("passed", "skipped")
        }
        said = ["gave no opinion" in check(each, "held_out_cases")["detail"] for each in reports]
        assert (said, len(served.model.prompts)) == ([False, True, False, False], 2)
        spent = await served.client.call("usage.report", user="operator", purpose="examiner")
        assert spent["total"]["usage"]["input_tokens"] > 0
