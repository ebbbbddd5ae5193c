"""Components as plain files: read however they were saved, watched in the home, and carried between homes."""

import codecs
import json
import re

import pytest

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.extension import ComponentFolder, component_folders, read_bundle, write_folder
from agentevolver.extension.cli.transfer import with_uploads
from tests.support.gateway import serving

from .support import DOUBLES, Evolved, double, doubles, new_session, next_event, save


async def scanned(served):
    (status,) = (await served.client.call("extension.scan"))["folders"]
    return status["state"], status["detail"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_folder_reads_the_same_however_it_was_saved(tmp_path, encoding):
    folder = tmp_path / "double"
    save(folder, double(), [{"arguments": {"x": "é"}, "files": {"a": {"from": "cases/a.bin"}}, "expect": 1}])
    (folder / "cases").mkdir()
    (folder / "cases/a.bin").write_bytes(codecs.BOM_UTF16)
    plain = read_bundle(folder, tmp_path / "home")

    for name in ("tool.py", "cases.json"):
        (folder / name).write_text((folder / name).read_text(), encoding, newline="\r\n")
    (folder / "cases.json").rename(folder / "Cases.JSON")
    for debris in (".DS_Store", "tool.py~", ".tool.py.swp", "Thumbs.db", ".env"):
        (folder / debris).write_bytes(b"\0")

    assert read_bundle(folder, tmp_path / "home") == plain
    assert plain.proposal.files == {"tool.py": double()}
    assert plain.proposal.cases[0]["files"] == {"a": {"base64": "//4="}}


@pytest.mark.parametrize(
    ("cases", "cause"),
    [
        ("", "the file is empty"),
        ('[\n{"expect": 1},\n]', "is not JSON: remove the comma"),
        ("[{'expect': 1}]", "double quotes"),
        ('[{"expect": 1, "expect": 2}]', "'expect' twice"),
        ('[{"expect": NaN}]', "NaN is not"),
        ('{"expect": 1}', "must hold a list"),
        ('[{"files": {"a": {"from": "../secret"}}}]', "not a file inside"),
        ("```json\n[]\n```", "Markdown fence"),
        pytest.param("[" * 100_000, "cannot be read", id="deep"),
    ],
)
def test_a_faulty_file_of_cases_is_refused_with_the_cause(tmp_path, cases, cause):
    save(tmp_path / "double", double())
    (tmp_path / "double/cases.json").write_text(cases)
    (tmp_path / "secret").write_text("Mine.")

    with pytest.raises(AgentEvolverError, match=re.escape(cause)):
        read_bundle(tmp_path / "double", tmp_path / "home")


async def test_a_path_that_no_file_could_have_is_a_stated_error(served, tool, tmp_path):
    session_id = await new_session(served.client)

    for path in ("a" * 300, "a/" * 2000, "a" * 100_000, "a\0"):
        with pytest.raises(AgentEvolverError) as refused:
            await tool.ask("propose", session_id=session_id, path=path, cases=DOUBLES)
        assert refused.value.code in ("invalid_request", "not_found"), refused.value
    with pytest.raises(AgentEvolverError, match="does not exist"):
        read_bundle(*component_folders(tmp_path / ("a" * 300)), served.runtime.config.home)


@pytest.mark.slow
async def test_a_save_goes_live_through_the_gate_and_a_broken_one_leaves_it_serving(served, tool):
    folder = served.runtime.config.home / "components/double"
    async with served.client.subscribe(None) as stream:
        save(folder, double())
        live = (await next_event(stream, "extension.promoted"))["digest"]

    (folder / "tool.py").write_text(double()[:20])
    assert (await scanned(served))[0] == "failed"
    (folder / "tool.py").write_text(double("return x + x"))
    (folder / "cases.json").write_text(json.dumps(DOUBLES)[:30])
    assert (await scanned(served))[0] == "unchecked"
    assert (await tool.live(), (await tool.call(x=4))["data"]) == (live, 8)

    (folder / "cases.json").write_text(json.dumps(DOUBLES))
    assert (await scanned(served))[0] == "live" and await tool.live() != live


async def test_a_linked_folder_is_no_operators_save_once_agents_can_write_there(served, tool, tmp_path):
    save(folder := tmp_path / "project/double", double())
    served.runtime.require(ComponentFolder).path.mkdir(exist_ok=True)
    (served.runtime.require(ComponentFolder).path / "double").symlink_to(folder)
    assert (await scanned(served))[0] == "live"
    live = await tool.live()

    session = await served.client.call("session.create", workspace=str(folder.parent))
    arguments = {"path": "double/tool.py", "content": double("return x + x")}
    await served.client.call(
        "tool.call", name="write_file", arguments=arguments, session_id=session["session_id"]
    )

    state, detail = await scanned(served)
    assert (state, await tool.live()) == ("unchecked", live) and "agents can write" in detail


@pytest.mark.slow
async def test_a_save_undoes_neither_a_rollback_nor_anothers_version_even_after_a_restart(tmp_path):
    folder = tmp_path / "home/components/double"
    async with serving(tmp_path / "home") as served:
        save(folder, double())
        assert (await scanned(served))[0] == "live"
        await Evolved(served.client).ask("rollback")
    async with serving(tmp_path / "home") as served:
        tool = Evolved(served.client)
        await scanned(served)
        save(folder, double(), doubles(1, 2, 3, 4))
        assert "rolled back before" in (await scanned(served))[1] and await tool.live() is None

        theirs = await tool.ship(double("return x + x"))
        save(folder, double("return 2 * x"))
        assert "did not come from this folder" in (await scanned(served))[1] and await tool.live() == theirs

        await tool.ask("promote", digest=(await tool.ask("get"))["versions"][-1]["digest"])
        save(folder, double("return x << 1"))
        assert (await scanned(served))[0] == "live"


@pytest.mark.slow
async def test_an_export_is_the_same_version_in_another_home_and_holds_no_secret_unasked(
    served, tool, tmp_path
):
    await tool.ask("cases.add", cases=doubles(4242))
    first = await tool.ship(double(), doubles(7, 8, 9))
    digest = await tool.ship(double("return x + x"), description="Twice as much.")
    mistaken = [{"arguments": {"x": 1}, "expect": 3}]
    await tool.propose(double("return x + x"), mistaken, description="Twice as much.")
    await tool.call(await new_session(served.client), x=5151)

    plain, whole = [(await tool.ask("export", held_out=each))["files"] for each in (False, True)]

    assert json.loads((await tool.ask("export", digest=first))["files"]["cases.json"]) == doubles(7, 8, 9)
    assert "4242" not in str(plain) and "5151" not in str(whole)
    async with serving(tmp_path / "other") as other:
        write_folder(tmp_path / "other/components/renamed", tmp_path / "other", whole, replace=False)
        assert (await scanned(other))[0] == "live"
        copy = Evolved(other.client)
        assert await copy.live() == digest
        totals = [(await copy.evidence(digest, name))["total"] for name in ("own_cases", "held_out_cases")]
        assert totals == [6, 1]


def test_a_folder_without_an_entry_file_says_what_it_needs(tmp_path):
    with pytest.raises(InvalidRequest, match=r"SKILL\.md, agent\.yaml"):
        read_bundle(tmp_path, tmp_path / "home")


async def test_a_file_saved_without_a_folder_is_not_passed_over_in_silence(served):
    components = served.runtime.require(ComponentFolder).path
    components.mkdir(exist_ok=True)
    (components / "double.py").write_text(double())
    (components / "README.md").write_text("Ours.")

    assert await scanned(served) == ("unchecked", "Give it a folder, with its cases.json.")


async def test_a_large_file_that_is_not_base64_is_refused_as_a_small_one_is(served, tool):
    url_safe = {"base64": "ab-_" * 20_000}  # A lenient decoder drops these two characters.
    cases = await with_uploads(served.client, [DOUBLES[0] | {"files": {"a.bin": url_safe}}])

    with pytest.raises(InvalidRequest, match="not valid base64"):
        await tool.ask("cases.add", cases=cases)
