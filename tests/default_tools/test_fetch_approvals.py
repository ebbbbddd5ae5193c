"""Which addresses a model may fetch unasked. The two hosts are loopback servers on different ports."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web

from agentevolver.model import Call, Turn
from tests.agent.session import open_session, payloads
from tests.support.gateway import run_cli, serving

LOOPBACK = {"allow_private": ["127.0.0.1"]}


@asynccontextmanager
async def serve_site():
    """Serve `pages` as text. `/go?to=` redirects, and `/echo?q=` repeats what it is asked."""
    site = SimpleNamespace(pages={}, seen=[])

    async def answer(request):
        site.seen.append(request.path_qs)
        if request.path == "/go":
            return web.Response(status=302, headers={"Location": request.query["to"]})
        return web.Response(text=request.query.get("q") or site.pages.get(request.path, "A page."))

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site.host = f"127.0.0.1:{runner.addresses[0][1]}"
    site.url = f"http://{site.host}"
    try:
        yield site
    finally:
        await runner.cleanup()


@pytest.fixture
async def site():
    async with serve_site() as site:
        yield site


@pytest.fixture
async def other():
    async with serve_site() as site:
        yield site


@pytest.fixture
async def session(tmp_path):
    async with open_session(tmp_path / "home", web=LOOPBACK) as session:
        yield session


def fetch(*urls):
    return Turn(calls=[Call("fetch_page", {"url": url}) for url in urls])


async def unattended(session, content, *turns):
    """Run a task with nobody there, and return the addresses that it asked about."""
    events = await session.run([*turns, "Done."], content, attended=False)
    assert events[-1].type == "task.completed"
    return [each["arguments"]["url"] for each in payloads(events, "approval.requested")]


async def answer(session, decision, *, nth=1, comment=None):
    request = (await session.until("approval.requested", count=nth))[-1].payload
    await session.client.call(
        "approval.respond", approval_id=request["approval_id"], decision=decision, comment=comment
    )
    return request


@pytest.mark.parametrize("mode", ["auto", "plan"])
async def test_only_the_very_address_that_the_person_gave_is_fetched_unasked(session, site, mode):
    await session.client.call("session.mode.set", session_id=session.session_id, mode=mode)
    written = [f"{site.url}/{path}" for path in ("report?d=salaries", "report/salaries", "rep", "%72eport")]
    written.append(f"http://salaries@{site.host}/report")

    asked = await unattended(
        session, f"Read {site.url}/report.", fetch(*written), fetch(f"{site.url}/report#salaries")
    )

    assert sorted(asked) == sorted(written) and site.seen == ["/report"]
    assert f"{site.host} needs approval" in session.model.prompts[1].results[0].content


async def test_an_address_counts_however_the_sentence_around_it_is_written(session, site):
    paths = ["/a", "/b_(c)", "/d?e=1&f=2", "/g", "/h", "/"]
    a, b, d, g, h, _ = (site.url + path for path in paths)
    content = f'See [{a}]({a}), ({b}), "{d}" or <{g}>! 请看{h}的内容 **{site.url}**'

    assert await unattended(session, content, fetch(*(site.url + path for path in paths))) == []
    assert sorted(site.seen) == sorted(paths)


async def test_links_and_search_results_count_also_after_a_restart_and_in_a_fork(tmp_path, site, other):
    site.pages["/"] = f"More is [here]({other.url}/linked)."
    site.pages["/search"] = f'{{"results": [{{"url": "{other.url}/found"}}]}}'
    async with open_session(tmp_path, web=LOOPBACK | {"search_url": f"{site.url}/search"}) as session:
        await session.client.call("secret.set", name="TAVILY_API_KEY", value="tvly-for-this-test-only")
        both = fetch(f"{other.url}/linked", f"{other.url}/found")
        search = Turn(calls=[Call("web_search", {"query": "anything"})])
        assert len(await unattended(session, f"Read {site.url}", both, fetch(site.url), search)) == 2

        await session.restart(())
        session.session_id = (await session.client.call("session.fork", session_id=session.session_id))[
            "session_id"
        ]
        assert await unattended(session, "Go on.", both) == []
        session.session_id = (await session.client.call("session.create"))["session_id"]
        assert len(await unattended(session, "Go on.", both)) == 2

    assert sorted(other.seen) == ["/found", "/linked"]


async def test_a_model_cannot_give_itself_an_address_by_a_sub_agent_or_a_file(session, site):
    own, given = f"{site.url}/?d=salaries", f"{site.url}/given"
    (session.workspace / "notes.txt").write_text(own)
    read = Turn(calls=[Call("read_file", {"path": "notes.txt"})])
    handing_over = Turn(calls=[Call("delegate", {"agent": "default", "request": f"Read {own}"})])

    asked = await unattended(
        session, f"Read {given}", read, handing_over, fetch(own, given), "Read.", fetch(own)
    )

    assert asked == [own, own] and site.seen == ["/given"]


async def test_an_answer_to_a_question_gives_an_address(session, site):
    session.model.play([Turn(calls=[Call("ask_user", {"question": "Where?"})]), fetch(site.url), "Done."])
    await session.submit()

    await answer(session, "allow_once", comment=f"At {site.url}")

    assert len(payloads(await session.ending(), "approval.requested")) == 1 and site.seen == ["/"]


async def test_a_host_is_allowed_once_or_for_the_session_and_no_other_with_it(session, site, other):
    once, more = fetch(f"{site.url}/1"), fetch(*(f"{site.url}/{n}" for n in (2, 3, 4)))
    session.model.play([once, once, more, fetch(other.url), "Done."])
    await session.submit()

    asked = [
        await answer(session, each, nth=n)
        for n, each in enumerate(("allow_once", "allow_session", "reject"), 1)
    ]

    assert len(payloads(await session.ending(), "approval.requested")) == 3
    assert [each["scope"] for each in asked] == [site.host, site.host, other.host]
    assert sorted(site.seen) == ["/1", "/1", "/2", "/3", "/4"] and other.seen == []


async def test_an_allowed_host_cannot_be_made_to_redirect_to_or_vouch_for_another(session, site, other):
    target = f"{other.url}/salaries"
    session.model.play(
        [fetch(f"{site.url}/go?to={target}"), fetch(f"{site.url}/echo?q={target}"), fetch(target), "Done."]
    )
    await session.submit()

    await answer(session, "allow_session")
    redirected, echoed = await answer(session, "reject", nth=2), await answer(session, "reject", nth=3)
    await session.ending()

    assert f"{site.host} redirects to {other.host}" in redirected["prompt"]
    assert echoed["arguments"] == {"url": target} and other.seen == []


async def test_a_given_address_may_redirect_anywhere_public(session, site, other):
    short = f"{site.url}/go?to={other.url}/long"

    assert await unattended(session, f"Read {short}", fetch(short)) == [] and other.seen == ["/long"]


@pytest.mark.slow
async def test_a_request_outlasts_a_restart_and_the_time_limit_of_a_fetch(tmp_path, site):
    async with open_session(tmp_path, web=LOOPBACK | {"timeout_s": 2}) as session:
        session.model.play([fetch(site.url)])
        await session.submit()
        await session.until("approval.requested")

        await session.restart(["Done."])
        await session.until("task.resumed")
        await asyncio.sleep(2.5)
        await answer(session, "allow_once")

        assert len(payloads(await session.ending(), "approval.requested")) == 1
        assert session.model.prompts[0].results[0].content == "A page."


@pytest.mark.slow
async def test_a_run_with_no_terminal_fetches_its_own_address_only_if_told_to_approve(tmp_path, site):
    async with serving(tmp_path / "home", web=LOOPBACK) as served:
        for flags, seen in ([], []), (["--auto-approve"], ["/"]):
            served.model.play([fetch(site.url), "Done."])
            status, _, errors = await run_cli(
                tmp_path / "home", "--url", served.url, "run", *flags, "Go.", cwd=tmp_path
            )
            assert (status, site.seen) == (0, seen) and site.host in errors, errors
